#include "accelscope/trace.hpp"
#include "core/dynamic_library.hpp"
#include "every_kind.hpp"
#include "gpu_fixture.hpp"
#include "recording/producers/host/host_events.hpp"
#include "support/files.hpp"

namespace accelscope::test {
namespace {
using testing::ElementsAre;
using testing::Pair;
using GpuRecording = GpuFixture;

TEST_F(GpuRecording, EveryKindOfEventArrivesFromBlocksOfAnyShape) {
  for (const bool each : {false, true}) {
    Collector got({.flush_each_event = each});
    gpu->launch("every_kind", {2, 3, 4}, {5, 7, 2}, got.session.timeline(), 2'000'000'000U);
    EXPECT_EQ(got.session.close().dropped, 0);
    EXPECT_THAT(got.spellings(), ElementsAre(Pair(kEveryKind, 24 * 3)));
    EXPECT_EQ(got.tracks.rbegin()->first.block, 23);
    EXPECT_EQ(got.tracks.rbegin()->first.warp, 2);
  }
}

TEST_F(GpuRecording, LoopsRecordFromWholeAndPartialWarps) {
  for (const unsigned turns : {0, 1, 45, 1000}) {
    for (const SessionOptions& options :
         {SessionOptions{}, {.flush_each_event = true}, {.bursts = true}, {.ring_bytes = 4096}}) {
      Collector got(options);
      const cuda::Array<unsigned> sum(1);
      gpu->launch("looped", 10, 32 + 11, got.session.timeline(), turns, sum.address());
      EXPECT_EQ(got.session.close().dropped, 0);
      EXPECT_EQ(sum.read()[0], 430 * turns * (turns + 1));
      EXPECT_TRUE(got.spellings() ==
                  (std::map<std::string, std::size_t>{{spelling_of_loop(turns), 20}}))
          << turns;
    }
  }
}

TEST_F(GpuRecording, ALoopsScopesSpanTheirSteps) {
  Collector got({});
  gpu->launch("spins", 4, 32 + 7, got.session.timeline(), 500U);
  got.session.close();
  EXPECT_TRUE(got.all_scopes_span_their_spins(500));
}

TEST_F(GpuRecording, FarMoreWarpsThanLogs) {
  Collector got({});
  gpu->launch("numbered", 30'000, 128, got.session.timeline(), 11U);
  EXPECT_EQ(got.session.close().events, 30'000 * 4 * 11);
  EXPECT_TRUE(got.all_numbered(11));
  std::set<std::uint32_t> sms;
  for (const auto& [key, track] : got.tracks) sms.insert(track.sms.begin(), track.sms.end());
  EXPECT_EQ(sms.size(), gpu->sm_count());
}

TEST_F(GpuRecording, OnlyChosenBlocksAndWarpsRecord) {
  Collector got({.warp_mask = 0b100, .first_block = 3, .block_count = 5, .block_stride = 4});
  gpu->launch("numbered", 100, 128, got.session.timeline(), 3U);
  got.session.close();
  ASSERT_EQ(got.tracks.size(), 2);
  EXPECT_EQ(got.tracks.begin()->first.block, 3);
  EXPECT_EQ(got.tracks.rbegin()->first.block, 7);
  EXPECT_EQ(got.tracks.rbegin()->first.warp, 2);
}

TEST_F(GpuRecording, ConcurrentKernelsAndSessionsStayApart) {
  Collector first({});
  Collector second({});
  std::array<cuda::Stream, 4> streams{};
  for (cuda::Stream& stream : streams) {
    cuda::check(cuda::driver().cuStreamCreate(&stream, cuda::kStreamNonBlocking), "stream");
    gpu->launch_on(stream, "numbered", 50, 64, first.session.timeline(), 5000U);
    gpu->launch_on(stream, "every_kind", 10, 32, second.session.timeline(), 2'000'000'000U);
  }
  first.session.close();
  second.session.close();
  EXPECT_EQ(first.launches(), 4);
  EXPECT_EQ(first.tracks.size(), 400);
  EXPECT_TRUE(first.all_numbered(5000));
  EXPECT_THAT(second.spellings(), ElementsAre(Pair(kEveryKind, 40)));
}

// A captured launch, through the few driver calls that only this test needs.
class Graph {
 public:
  explicit Graph(const std::function<void(cuda::Stream)>& enqueue) {
    void* graph = nullptr;
    cuda::check(cuda::driver().cuStreamCreate(&stream_, cuda::kStreamNonBlocking), "stream");
    call("cuStreamBeginCapture_v2", stream_, 0);
    enqueue(stream_);
    call("cuStreamEndCapture", stream_, &graph);
    call("cuGraphInstantiateWithFlags", &executable_, graph, 0ULL);
  }
  void replay() { call("cuGraphLaunch", executable_, stream_); }

 private:
  template <class... Args>
  void call(const char* name, Args... args) {
    cuda::Result (*function)(Args...) = nullptr;
    ASSERT_TRUE(library_.find(name, function));
    cuda::check(function(args...), name);
  }

  DynamicLibrary library_{"libcuda.so.1"};
  cuda::Stream stream_ = nullptr;
  void* executable_ = nullptr;
};

TEST_F(GpuRecording, GraphReplaysAreSeparateLaunchesAndOutliveTheSession) {
  std::optional<Collector> got(std::in_place, SessionOptions{});
  Graph graph([&](cuda::Stream stream) {
    gpu->launch_on(stream, "numbered", 3, 64, got->session.timeline(), 9U);
    gpu->launch_on(stream, "numbered", 5000, 128, got->session.timeline(), 9U);
  });
  for (int i = 0; i < 10; ++i) graph.replay();
  got->session.close();
  EXPECT_EQ(got->launches(), 20);
  EXPECT_EQ(got->tracks.size(), 10 * (6 + 20'000));
  EXPECT_TRUE(got->all_numbered(9));

  got.emplace(SessionOptions{});
  graph.replay();
  EXPECT_EQ(got->session.close().events, 0);
}

TEST_F(GpuRecording, AScopeAcrossACounterWrapLandsOnTheHostClock) {
  const TempDir dir;
  Session session({.path = dir / "t"});
  gpu->launch("spin", 1, 32, Timeline{}, 0ULL);
  cuda::synchronize();
  const std::int64_t before = recording::host_time_ns();
  gpu->launch("spin", 1, 32, session.timeline(), 2'600'000'000ULL);
  cuda::synchronize();
  const std::int64_t after = recording::host_time_ns();
  session.close();

  trace::Reader reader(dir / "t");
  const trace::Summary summary = trace::summarize(reader);
  EXPECT_NEAR(summary.scopes.at(0).total_ns, 2.6e9, 2.6e5);
  EXPECT_GE(summary.info.start_ns + reader.clock_error_ns(0), before);
  EXPECT_LE(summary.info.end_ns - reader.clock_error_ns(0), after);
  EXPECT_LT(reader.clock_error_ns(0), 50'000);
  EXPECT_FALSE(summary.info.sources.at(0).simulated);
}

}  // namespace
}  // namespace accelscope::test
