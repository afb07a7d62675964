// The OpenCL recording calls of version 0.1. Usage: compat_opencl TRACE
#include <accelscope/opencl_session.hpp>

#include "check.hpp"
#include "drivers/opencl.hpp"

namespace {
constexpr int kSkipped = 77;
constexpr const char* kSource = R"(
void events(AccelscopeRecorder* recorder) {
  accelscope_instant(recorder, 7);
  accelscope_async_begin(recorder, ACCELSCOPE_NAME("copy"), 3);
  accelscope_async_end(recorder, ACCELSCOPE_NAME("copy"), 3);
  accelscope_count(recorder, ACCELSCOPE_NAME("bytes"), -5);
  accelscope_gauge(recorder, ACCELSCOPE_NAME("depth"), 2);
  accelscope_value(recorder, ACCELSCOPE_NAME("signed"), -1);
  accelscope_float(recorder, ACCELSCOPE_NAME("float"), 0.5f);
}
kernel void work(ACCELSCOPE_TIMELINE) {
  ACCELSCOPE_OPEN(recorder);
  accelscope_begin(&recorder, ACCELSCOPE_NAME("scope"));
  events(&recorder);
  accelscope_flush(&recorder);
  accelscope_end(&recorder, ACCELSCOPE_NAME("scope"));
  accelscope_close(&recorder);
})";
}  // namespace

int main(int argc, char** argv) {
  using namespace accelscope;
  CHECK(argc == 2);
  std::string error;
  const opencl::Library* api = opencl::load(error);
  const auto devices = api != nullptr ? opencl::list_devices(*api) : std::vector<opencl::Handle>();
  if (devices.empty()) {
    std::printf("skipped: no OpenCL device %s\n", error.c_str());
    return kSkipped;
  }
  opencl::Result result = 0;
  auto* context = api->clCreateContext(nullptr, 1, devices.data(), nullptr, nullptr, &result);
  auto* queue = api->clCreateCommandQueue(context, devices[0], 0, &result);
  for (const bool never_stream : {false, true}) {
    std::uint32_t first_name = 0;
    OpenClSession session(static_cast<_cl_command_queue*>(queue),
                          {.session = {.path = argv[1],
                                       .warp_mask = 1,
                                       .on_run =
                                           [&](const Run& run) {
                                             for (const Event& event : run.events)
                                               if (event.kind == EventKind::begin)
                                                 first_name = event.name;
                                           }},
                           .buffer_bytes = 1 << 20,
                           .never_stream = never_stream});
    const std::string source = OpenClSession::prepare(kSource);
    const char* text = source.c_str();
    auto* program = api->clCreateProgramWithSource(context, 1, &text, nullptr, &result);
    CHECK(api->clBuildProgram(program, 1, devices.data(), session.build_options().c_str(), nullptr,
                              nullptr) == 0);
    auto* kernel = api->clCreateKernel(program, "work", &result);
    session.bind(static_cast<_cl_kernel*>(kernel), 0, "work");
    const std::size_t items = 64;
    CHECK(api->clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &items, 0, nullptr,
                                      nullptr) == 0);
    session.flush();
    CHECK(!session.clock().empty() && !(never_stream && session.streams()));
    CHECK(session.name(first_name) == "scope");
    CHECK(session.close().events == 9);
  }
}
