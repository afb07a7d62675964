#include "drivers/opencl.hpp"

#include "accelscope/opencl_session.hpp"
#include "accelscope/trace.hpp"
#include "recording/producers/host/host_events.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace accelscope::test {
namespace {
using namespace opencl;

constexpr const char* kSource = R"(
kernel void work(uint turns, ACCELSCOPE_TIMELINE) {
  ACCELSCOPE_OPEN(recorder);
  for (uint turn = 0; turn < turns; ++turn) {
    accelscope_begin(&recorder, ACCELSCOPE_NAME ( "a \"turn\"" ));
    barrier(CLK_LOCAL_MEM_FENCE);
    accelscope_count(&recorder, ACCELSCOPE_NAME("bytes"), -3);
    accelscope_end(&recorder, ACCELSCOPE_NAME("a \"turn\""));
  }
  accelscope_instant(&recorder, 1000000);
  if (get_group_id(0) % 2) return; else { /* } return */ }
})";
constexpr std::uint64_t kWarps = 6 * 2;

struct Outcome {
  SessionStats stats;
  trace::Summary summary;
  bool streamed = false;
  std::int64_t started_ns = 0;
  std::int64_t ended_ns = 0;
};

// Runs every test on every device: PoCL in CI, and the GPU too where there is one.
class OpenClRecording : public testing::Test {
 protected:
  void SetUp() override {
    std::string error;
    api = load(error);
    if (api != nullptr) devices = list_devices(*api);
    if (devices.empty()) GTEST_SKIP() << "no OpenCL device " << error;
  }

  Outcome record(Handle device, OpenClOptions options, unsigned turns, int launches) {
    Result result = kSuccess;
    Handle context = api->clCreateContext(nullptr, 1, &device, nullptr, nullptr, &result);
    Handle queue = api->clCreateCommandQueue(context, device, 0, &result);
    options.session.path = dir / "t";
    OpenClSession session(static_cast<_cl_command_queue*>(queue), options);
    const std::string source = OpenClSession::prepare(kSource);
    const char* text = source.c_str();
    Handle program = api->clCreateProgramWithSource(context, 1, &text, nullptr, &result);
    check(
        api->clBuildProgram(program, 1, &device, session.build_options().c_str(), nullptr, nullptr),
        "building");
    Handle kernel = api->clCreateKernel(program, "work", &result);
    api->clSetKernelArg(kernel, 0, sizeof turns, &turns);
    const auto launch = [&] {
      const std::size_t items = kWarps * 32;
      const std::size_t group = 64;
      check(api->clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &group, 0, nullptr,
                                        nullptr),
            "launching");
    };

    Outcome outcome{.streamed = session.streams(), .started_ns = recording::host_time_ns()};
    for (int i = 0; i < launches; ++i) {
      session.bind(static_cast<_cl_kernel*>(kernel), 1, "work");
      launch();
    }
    outcome.stats = session.close();
    outcome.ended_ns = recording::host_time_ns();
    launch();  // The kernel outlives the session.
    check(api->clFinish(queue), "running after the session");

    trace::Reader reader(dir / "t");
    outcome.summary = trace::summarize(reader);
    EXPECT_EQ(outcome.summary.info.sources.at(0).clock, session.clock());
    std::printf("%s: %s, %s\n", outcome.summary.info.sources[0].name.c_str(),
                session.clock().c_str(), outcome.streamed ? "streamed" : "buffered");
    api->clReleaseKernel(kernel);
    api->clReleaseProgram(program);
    api->clReleaseCommandQueue(queue);
    api->clReleaseContext(context);
    return outcome;
  }

  const Library* api = nullptr;
  std::vector<Handle> devices;
  TempDir dir;
};

TEST_F(OpenClRecording, ScopesAndCountersArriveOnTheHostClock) {
  for (Handle device : devices) {
    for (const bool never_stream : {false, true}) {
      const Outcome got = record(device, {.never_stream = never_stream}, 100, 2);
      EXPECT_EQ(got.stats.events, 2 * kWarps * 301);
      EXPECT_EQ(got.summary.launches.size(), 2);
      EXPECT_EQ(got.summary.scopes.at(0).name, "a \"turn\"");
      EXPECT_EQ(got.summary.scopes[0].count, 2 * kWarps * 100);
      EXPECT_GT(got.summary.scopes[0].total_ns, 0);
      using trace::MarkStats;
      EXPECT_THAT(got.summary.marks,
                  testing::Contains(testing::Field(&MarkStats::sum, -600 * std::int64_t{kWarps})));
      EXPECT_THAT(got.summary.marks,
                  testing::Contains(testing::Field(&MarkStats::name, "#1000000")));
      EXPECT_GT(got.summary.info.start_ns, got.started_ns - 50'000'000);
      EXPECT_LT(got.summary.info.end_ns, got.ended_ns + 50'000'000);
    }
  }
}

TEST_F(OpenClRecording, ATinyBufferStreamsAllOrCountsItsOverflowExactly) {
  for (Handle device : devices) {
    for (const bool never_stream : {false, true}) {
      const Outcome got =
          record(device, {.buffer_bytes = 8192, .never_stream = never_stream}, 500, 2);
      EXPECT_EQ(got.stats.events + got.stats.dropped, 2 * kWarps * 1501);
      EXPECT_EQ(got.stats.dropped == 0, got.streamed);
      EXPECT_EQ(got.summary.dropped, got.stats.dropped);
    }
  }
}

TEST_F(OpenClRecording, OnlyChosenLaunchesRecord) {
  const OpenClOptions options{.session = {.launch_count = 2, .launch_stride = 2}};
  EXPECT_EQ(record(devices[0], options, 1, 7).stats.events, 2 * kWarps * 4);
}

TEST_F(OpenClRecording, OnlyChosenWarpsRecord) {
  const OpenClOptions options{.session = {.warp_mask = 2, .first_block = 1, .block_stride = 3}};
  EXPECT_EQ(record(devices[0], options, 1, 1).stats.events, 2 * 4);
  EXPECT_THAT([&] { record(devices[0], {.buffer_bytes = 5000}, 1, 1); },
              Fails(ErrorCode::bad_input, "buffer_bytes"));
}

}  // namespace
}  // namespace accelscope::test
