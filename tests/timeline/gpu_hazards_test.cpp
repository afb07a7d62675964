#include <thread>

#include "gpu_fixture.hpp"

namespace accelscope::test {
namespace {
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::Pair;
using testing::UnorderedElementsAre;
using GpuHazards = GpuFixture;

std::string times(unsigned count, const std::string& text) {
  std::string all = text;
  for (unsigned i = 1; i < count; ++i) all += " " + text;
  return all;
}

TEST_F(GpuHazards, FullOccupancyAtBarriersWithATinyPoolAndASlowReader) {
  Collector got({.drain_threads = 1, .pool_bytes = 12 << 20});
  gpu->launch("numbered_at_barriers", gpu->sm_count() * 3, 1024, got.session.timeline(), 500U);
  const SessionStats stats = got.session.close();
  EXPECT_EQ(stats.events, gpu->sm_count() * 3 * 32 * 500);
  EXPECT_GT(stats.stalls, 0);
  EXPECT_TRUE(got.all_numbered(500));
}

TEST_F(GpuHazards, WarpsBeyondThePoolBorrowLogs) {
  Collector got({}, tiny_pool(2, 4, 4));
  gpu->launch("numbered_at_barriers", 20, 256, got.session.timeline(), 50U);
  EXPECT_EQ(got.session.close().events, 20 * 8 * 50);
  EXPECT_TRUE(got.all_numbered(50));
}

TEST_F(GpuHazards, AStoppedHostCostsExactlyCountedDrops) {
  for (const auto timeout : {0ms, 100ms}) {
    Gate gate;
    Collector got({.timeout = timeout, .on_run = gate.callback(), .pool_bytes = 32 << 20});
    gpu->launch("numbered", 200, 128, got.session.timeline(), 20'001U);
    cuda::synchronize();
    gate.open();
    const SessionStats stats = got.session.close();
    EXPECT_GT(stats.dropped, 0);
    EXPECT_EQ(stats.events + stats.dropped, 200 * 4 * 20'001);
  }
}

// Each of these waits for the kernel inside the driver, while the kernel waits for our copies.
TEST_F(GpuHazards, TheProgramsOwnCallsDoNotStarveAKernel) {
  void* pinned = nullptr;
  cuda::check(cuda::driver().cuMemHostAlloc(&pinned, 4, 0), "pinning");
  const std::map<std::string, std::function<void(cuda::Address)>> calls{
      {"copy",
       [](cuda::Address at) {
         int word = 0;
         cuda::driver().cuMemcpyDtoH_v2(&word, at, sizeof word);
       }},
      {"stream",
       [&](cuda::Address at) {
         cuda::driver().cuMemcpyDtoHAsync_v2(pinned, at, 4, nullptr);
         cuda::driver().cuStreamSynchronize(nullptr);
       }},
      {"free", [](cuda::Address) { const cuda::Array<char> another(64 << 20); }},
      {"load",
       [](cuda::Address) {
         const cuda::Program again(0, embedded::test_kernels());
         again.launch("spin", 1, 32, Timeline{}, 0ULL);
       }},
      {"pin", [](cuda::Address) {
         void* memory = nullptr;
         cuda::driver().cuMemHostAlloc(&memory, 1 << 20, 0);
         cuda::driver().cuMemFreeHost(memory);
       }}};
  const cuda::Array<int> word(1);
  for (const auto& [name, call] : calls) {
    Collector got({.timeout = 2s, .pool_bytes = 64 << 20});
    gpu->launch("numbered", 200, 128, got.session.timeline(), 20'000U);
    call(word.address());
    EXPECT_EQ(got.session.close().events, 200 * 4 * 20'000) << name;
    EXPECT_TRUE(got.all_numbered(20'000)) << name;
  }
}

TEST_F(GpuHazards, MarkedLaunchesWaitOutsideTheirKernels) {
  Session session({.drain_threads = 1});
  for (int i = 0; i < 600; ++i) gpu->launch("numbered", 30, 128, session.launch("numbered"), 3000U);
  const SessionStats stats = session.close();
  EXPECT_EQ(stats.events, 600 * 120 * 3000);
  EXPECT_EQ(stats.stalls, 0);
}

TEST_F(GpuHazards, AProducerWith24RegistersRecordsBesideWgmma) {
  if (gpu->context().attribute(cuda::kComputeCapabilityMajor) != 9) GTEST_SKIP() << "needs Hopper";
  const cuda::Program program(0, embedded::specialised_kernel());
  const cuda::Array<std::uint16_t> ones(std::vector<std::uint16_t>(1024, 0x3C00));
  const cuda::Array<float> out(4 * 128);
  Collector got({});
  program.launch("specialised", 4, 256, got.session.timeline(), ones.address(), 500, out.address());
  got.session.close();
  EXPECT_THAT(out.read(), testing::Each(64 * 500));
  EXPECT_THAT(got.spellings(), UnorderedElementsAre(Pair(times(500, "+produce copy=0 -produce"), 4),
                                                    Pair(times(500, "copy=0 +mma !issued -mma"), 4),
                                                    Pair(times(500, "+mma !issued -mma"), 12)));
}

TEST_F(GpuHazards, HighLanesExitEarly) {
  Collector got({});
  gpu->launch("early_exit", 10, 96, got.session.timeline(), 0U, 2U, 1000U);
  got.session.close();
  EXPECT_THAT(got.spellings(), ElementsAre(Pair("+all " + times(1000, "!stayed") + " -all", 30)));
}

TEST_F(GpuHazards, TheLowestLaneExitsEarly) {
  Collector got({});
  gpu->launch("early_exit", 10, 96, got.session.timeline(), 7U, 20U, 100U);
  got.session.close();
  EXPECT_THAT(got.spellings(),
              UnorderedElementsAre(Pair("+all -all", 30), Pair(times(100, "!stayed"), 30)));
}

TEST_F(GpuHazards, BothSidesOfABranchRecord) {
  Collector got({});
  const cuda::Array<unsigned> sink(1);
  gpu->launch("branches", 20, 64, got.session.timeline(), 150U, sink.address());
  EXPECT_EQ(got.session.close().dropped, 0);
  EXPECT_EQ(got.tracks.size(), 80);
  for (const auto& [key, track] : got.tracks) {
    std::string text = got.spell(track);
    if (key.lane == 0) {
      EXPECT_TRUE(text == times(150, "+turn +even -even -turn")) << text.substr(0, 99);
      continue;
    }
    // Lanes that happen to begin a turn apart from the others record it too.
    const std::string apart = "+turn +odd -odd -turn";
    for (std::size_t at = 0; (at = text.find(apart)) != std::string::npos;)
      text.replace(at, apart.size(), "+odd -odd");
    EXPECT_TRUE(text == times(150, "+odd -odd")) << key.lane << text.substr(0, 99);
  }
}

TEST_F(GpuHazards, EveryLaneOfAFullGridRecordsAlone) {
  Collector got({});
  gpu->launch("one_lane_at_a_time", 1200, 256, got.session.timeline());
  got.session.close();
  EXPECT_THAT(got.spellings(), ElementsAre(Pair("!mine", 1200 * 256)));
}

TEST_F(GpuHazards, OneElectedLaneRecords) {
  Collector got({});
  gpu->launch("elected", 10, 64, got.session.timeline(), 19U, 3001U);
  got.session.close();
  EXPECT_TRUE(got.all_numbered(3001));
  EXPECT_EQ(got.tracks.size(), 20);
  EXPECT_EQ(got.tracks.begin()->first.lane, 19);
}

TEST_F(GpuHazards, AGroupKeepsWhatOneLaneReaches) {
  Collector got({});
  gpu->launch("group_in_a_branch", 3, 32, got.session.timeline());
  EXPECT_EQ(got.session.close().dropped, 0);
  EXPECT_THAT(got.spellings(), ElementsAre(Pair("!all", 3), Pair("!one", 3)));
}

TEST_F(GpuHazards, ALoopsStepsMayDivideTheWarp) {
  Collector got({});
  const cuda::Array<unsigned> sink(1);
  gpu->launch("divided_loop", 20, 64, got.session.timeline(), 700U, sink.address());
  EXPECT_EQ(got.session.close().dropped, 0);
  EXPECT_THAT(got.spellings(), ElementsAre(Pair(times(700, "+step -step"), 40)));
}

// A trap ends the context for good, so it happens in a process of its own.
[[noreturn]] void trap_and_report(const cuda::Program& gpu, bool flush_each_event) {
  Collector got({.flush_each_event = flush_each_event});
  gpu.launch("trap_after", 1, 32, got.session.timeline(), 1050U,
             flush_each_event ? 0ULL : 150'000'000ULL);
  try {
    got.session.close();
  } catch (const Error&) {
    const auto& events = got.tracks.begin()->second.events;
    std::fprintf(stderr, "%zu of %s\n", events.size(), got.session.name(events.at(0).name).c_str());
  }
  std::_Exit(0);
}

TEST_F(GpuHazards, ATrapLeavesEveryEventButTheLatest) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(trap_and_report(*gpu, false), testing::ExitedWithCode(0), "^1050 of before the trap");
  EXPECT_EXIT(trap_and_report(*gpu, true), testing::ExitedWithCode(0), "^1050 of before the trap");
}

}  // namespace
}  // namespace accelscope::test
