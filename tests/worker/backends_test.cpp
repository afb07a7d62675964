// The same behaviour at both levels, on every back end.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <cstring>
#include <random>

#include "accelscope/system.hpp"
#include "drivers/cuda.hpp"
#include "workers.hpp"

namespace accelscope::test {
namespace {

class Backend : public testing::TestWithParam<std::tuple<std::string, WorkerLevel>> {
 protected:
  void SetUp() override {
    const std::string selector = std::get<0>(GetParam());
    if (selector == "cuda:0" && !cuda::unavailable_reason().empty()) {
      GTEST_SKIP() << "no GPU: " << cuda::unavailable_reason();
    }
    if (selector.starts_with("opencl")) {
      const std::size_t count = System::current().visible_devices("opencl").size();
      if (std::stoul(selector.substr(7)) >= count) GTEST_SKIP() << "there is no " << selector;
    }
    if (selector == "ascend:0") fake_ascend();
    worker.emplace(started({{selector}, std::get<1>(GetParam())}));
  }

  std::optional<Worker> worker;

 private:
  void fake_ascend() {
    const std::string fakes = build_dir() / "lib/fakes";
    const auto script = folder_.write("script", "acl.0.free 1000000000\nacl.0.total 2000000000\n");
    setenv("FAKE_DRIVER", script.c_str(), 1);
    setenv("LD_LIBRARY_PATH", (fakes + "/acl:" + fakes + "/dcmi").c_str(), 1);
    for (const char* library : {"/acl/libascendcl.so", "/dcmi/libdcmi.so"}) {
      ASSERT_NE(dlopen((fakes + library).c_str(), RTLD_NOW), nullptr) << dlerror();
    }
    System::current().refresh();
  }

  TempDir folder_;
};

TEST_P(Backend, CopiesKeepEveryByte) {
  std::string data(9 * kMiB + 3, '\0');
  std::mt19937_64 random(1);
  for (std::size_t at = 0; at < data.size(); at += 61) data[at] = static_cast<char>(random());
  const Buffer first = worker->malloc(data.size());
  const Buffer second = worker->malloc(data.size() - 5);
  worker->copy_to_device_async(first, bytes_of(data));
  worker->copy_async(second, first, second.size, 0, 5);
  EXPECT_TRUE(worker->copy_from_device_async(second, second.size).get() == data.substr(5));
  worker->copy_to_device(first, bytes_of("abc"), 7);
  EXPECT_TRUE(contents(*worker, first) == data.replace(7, 3, "abc"));
}

TEST_P(Backend, CommittedHoldsPooledBytesUntilTrimmed) {
  EXPECT_EQ(worker->committed_device_memory(), 0);
  const Buffer buffer = worker->malloc(64 * kMiB);
  const std::uint64_t committed = worker->committed_device_memory();
  EXPECT_GE(committed, 64 * kMiB);
  EXPECT_EQ(worker->allocator_stats().live_bytes, 64 * kMiB);
  worker->free_async(buffer);
  EXPECT_EQ(worker->committed_device_memory(), committed);
  worker->free(worker->malloc(64 * kMiB));
  const AllocatorStats stats = worker->allocator_stats();
  EXPECT_EQ(stats.peak_committed_bytes, committed);
  EXPECT_EQ(stats.peak_live_bytes, 64 * kMiB);
  EXPECT_EQ(stats.live_bytes, 0);
  EXPECT_EQ(worker->trim(), committed);
  EXPECT_EQ(worker->committed_device_memory(), 0);
}

TEST_P(Backend, RunsOutOfMemoryAndGoesOn) {
  const bool simulated = std::get<0>(GetParam()).starts_with("sim");
  EXPECT_EQ(worker->supports(Capability::malloc),
            simulated ? Support::simulated : Support::hardware);
  const DeviceMemoryInfo info = worker->device_memory_info();
  EXPECT_EQ(info.simulated, simulated);
  EXPECT_LE(info.free, info.total);
  for (const std::uint64_t size : {info.total + 1, UINT64_MAX}) {
    EXPECT_THAT([&] { (void)worker->malloc(size); },
                Fails(ErrorCode::out_of_memory, " is free of "));
  }
  EXPECT_EQ(worker->committed_device_memory(), 0);
  EXPECT_EQ(worker->malloc(1).simulated, simulated);
  EXPECT_EQ(worker->submit(tasks(), "name_device").get(), worker->device_id());
}

class AscendBackend : public Backend {};

TEST_P(AscendBackend, CommittedCountsPaddingAndHugePages) {
  const std::uint64_t before = worker->device_memory_info().free;
  for (const std::uint64_t size : {std::uint64_t{1}, kMiB - 32, kMiB, 2 * kMiB - 32, 2 * kMiB}) {
    (void)worker->malloc(size);
    EXPECT_EQ(worker->committed_device_memory(), before - worker->device_memory_info().free);
  }
  EXPECT_EQ(worker->committed_device_memory(), 512 + 9 * kMiB);
}

const auto kLevels = testing::Values(WorkerLevel::host, WorkerLevel::chip);

std::string case_name(const testing::TestParamInfo<Backend::ParamType>& info) {
  std::string name = std::get<0>(info.param);
  std::erase(name, ':');
  return name + (std::get<1>(info.param) == WorkerLevel::host ? "_children" : "_chip");
}

INSTANTIATE_TEST_SUITE_P(
    Local, Backend,
    testing::Combine(testing::Values("sim:mi300x", "host", "opencl:0", "ascend:0"), kLevels),
    case_name);
INSTANTIATE_TEST_SUITE_P(Local, AscendBackend,
                         testing::Combine(testing::Values("ascend:0"), kLevels), case_name);
INSTANTIATE_TEST_SUITE_P(Gpu, Backend,
                         testing::Combine(testing::Values("cuda:0", "opencl:1"), kLevels),
                         case_name);

TEST(GpuWorker, AgreesWithTheDriverInTheSameChild) {
  if (!cuda::unavailable_reason().empty()) GTEST_SKIP() << "no GPU: " << cuda::unavailable_reason();
  Worker worker = started({{"cuda:0"}});
  const auto before = worker.device_memory_info();
  const Buffer buffer = worker.malloc(kGiB);
  const auto [free, total] = worker.device_memory_info();
  std::size_t direct[2] = {};
  worker.submit(tasks(), "ask_cuda").get().copy(reinterpret_cast<char*>(direct), sizeof direct);
  EXPECT_EQ(free, direct[0]);
  EXPECT_EQ(total, direct[1]);
  EXPECT_NEAR(before.free - free, worker.committed_device_memory(), 8 * kMiB);

  // It fits the device but not what is free, so the driver itself refuses.
  EXPECT_THAT([&] { (void)worker.malloc(before.free); },
              Fails(ErrorCode::out_of_memory, "other allocators and programs hold"));
  EXPECT_NEAR(worker.committed_device_memory(), kGiB, 64 * kMiB);
  worker.free(buffer);
  worker.trim();
  EXPECT_NEAR(worker.device_memory_info().free, before.free, 8 * kMiB);
}

}  // namespace
}  // namespace accelscope::test
