// The C++ API of version 0.1. Usage: compat_cpp TRACE
#include <accelscope/accelscope.hpp>
#include <accelscope/recorder.hpp>

#include "check.hpp"

int main(int argc, char** argv) {
  CHECK(argc == 2);
  const auto [free, total] = accelscope::device("sim:mi300x").memory_info();
  CHECK(free == total && total == std::uint64_t{192} << 30);
  CHECK(accelscope::total_dies("mi300x", "cpx") == 1);
  CHECK(*accelscope::System::current().read().host.memory.total_bytes > 0);

  accelscope::Worker worker({.devices = {"host", "sim:mi300x"}});
  worker.start();
  const accelscope::Buffer buffer = worker.malloc(4096, 1);
  CHECK(worker.device_memory_info(1).free == total - 4096);
  CHECK(worker.committed_device_memory(1) == 4096);
  worker.free(buffer);
  try {
    worker.free_async(buffer).get();
    CHECK(false);
  } catch (const accelscope::Error& error) {
    CHECK(error.code() == accelscope::ErrorCode::freed_buffer);
  }

  accelscope::Session session({.device = "host", .path = argv[1]});
  {
    accelscope::Recorder recorder(session.timeline());
    const auto scope = recorder.scope<"work">();
  }
  CHECK(session.close().events == 2);
  accelscope::trace::Reader reader(argv[1]);
  const accelscope::trace::Summary summary = accelscope::trace::summarize(reader);
  CHECK(summary.info.complete && summary.scopes.at(0).name == "work");
}
