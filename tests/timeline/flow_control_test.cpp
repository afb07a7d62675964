#include <barrier>
#include <random>
#include <thread>

#include "collector.hpp"
#include "every_kind.hpp"
#include "recording/producers/kernel/ring_reader.hpp"
#include "support/errors.hpp"
#include "workloads/numbered_events.hpp"

namespace accelscope::test {
namespace {
using namespace std::chrono_literals;
using workloads::record_numbered;

SessionOptions tiny_rings() {
  return {
      .device = "host", .timeout = 1h, .batch_words = 9, .ring_bytes = 4096, .drain_threads = 2};
}

recording::Overrides pool_of(unsigned home, unsigned spare) {
  return {.shape = [=](recording::PoolShape& shape) {
    shape = {home, 1, spare, 2, shape.ring_words};
  }};
}

template <class Body>
void on_threads(unsigned count, Body body) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (unsigned i = 0; i < count; ++i) {
    threads.emplace_back([=] {
      this_thread_place() = {.block = i, .sm = i};
      body(i);
    });
  }
}

TEST(FlowControl, ASlowReaderLosesNothingAndTheWaitIsMarked) {
  SessionOptions options = tiny_rings();
  options.on_run = [](const accelscope::Run&) { std::this_thread::sleep_for(50us); };
  Collector got(options);
  on_threads(4, [&](unsigned) { record_numbered(got.session.timeline(), 10'003); });
  const SessionStats stats = got.session.close();
  EXPECT_TRUE(got.all_numbered(10'003));
  EXPECT_EQ(stats.events, 40'012);
  EXPECT_EQ(stats.dropped, 0);
  EXPECT_GT(stats.stalls, 0);
  EXPECT_GT(got.tracks.begin()->second.stall_ns, 0);
}

TEST(FlowControl, ALoopWaitsForASlowReaderAndTheWaitIsMarked) {
  for (const bool bursts : {false, true}) {
    SessionOptions options = tiny_rings();
    options.bursts = bursts;
    options.batch_words = 100;
    options.on_run = [](const accelscope::Run&) { std::this_thread::sleep_for(200us); };
    Collector got(options);
    on_threads(4, [&](unsigned) { record_loop(got.session.timeline(), 2001); });
    EXPECT_EQ(got.session.close().dropped, 0);
    EXPECT_TRUE(got.spellings() ==
                (std::map<std::string, std::size_t>{{spelling_of_loop(2001), 4}}));
    EXPECT_GT(got.tracks.begin()->second.stall_ns, 0);
  }
}

TEST(FlowControl, ALoopCountsWhatAStoppedReaderOrALackOfRingsCosts) {
  Gate gate;
  SessionOptions options = tiny_rings();
  options.timeout = 0ms;
  options.on_run = gate.callback();
  Collector got(options, pool_of(1, 0));
  {
    this_thread_place() = {.block = 7};
    Recorder owner(got.session.timeline());
    on_threads(1, [&](unsigned) { record_loop(got.session.timeline(), 100); });
    owner.loop(5000, marked<"turn">());
  }
  gate.open();
  const SessionStats stats = got.session.close();
  EXPECT_GT(stats.dropped, 500);
  EXPECT_EQ(stats.events + stats.dropped, 502 + 5000);
}

TEST(FlowControl, BurstsWaitOnTheDeviceAndOverflowWithoutLoss) {
  for (const unsigned events : {50, 20'000}) {
    SessionOptions options = tiny_rings();
    options.bursts = true;
    Collector got(options, pool_of(2, 4));
    on_threads(4, [&](unsigned thread) {
      for (unsigned block = thread; block < 12; block += 4) {
        this_thread_place().block = block;
        Recorder recorder(got.session.timeline());
        for (unsigned i = 0; i < events; ++i) recorder.instant(i);
      }
    });
    EXPECT_EQ(got.session.close().events, 12 * events);
    EXPECT_TRUE(got.all_numbered(events));
  }
}

TEST(FlowControl, ManyShortWarpsShareFewRings) {
  for (const unsigned seed : {1, 2, 3}) {
    SessionOptions options = tiny_rings();
    options.batch_words = std::mt19937(seed)() % 50 + 1;
    Collector got(options, pool_of(2, 1));
    on_threads(6, [&](unsigned thread) {
      std::mt19937 random(seed * 100 + thread);
      for (unsigned block = thread; block < 300; block += 6) {
        this_thread_place() = {.block = block, .sm = static_cast<unsigned>(random() % 3)};
        Recorder recorder(got.session.timeline());
        for (unsigned i = 0; i < 20; ++i) recorder.instant(i);
      }
    });
    EXPECT_EQ(got.session.close().events, 6000);
    EXPECT_TRUE(got.all_numbered(20));
  }
}

TEST(FlowControl, AWarpWithNoRingNeverWaitsForOneAtABarrier) {
  Collector got(tiny_rings(), pool_of(1, 0));
  std::barrier barrier(5);
  on_threads(5, [&](unsigned) {
    Recorder recorder(got.session.timeline());
    for (unsigned i = 0; i < 100; ++i) {
      recorder.instant(i);
      barrier.arrive_and_wait();
    }
  });
  EXPECT_EQ(got.session.close().events, 500);
  EXPECT_TRUE(got.all_numbered(100));
}

TEST(FlowControl, AStoppedReaderCostsExactlyCountedDrops) {
  for (const auto timeout : {0ms, 20ms}) {
    Gate gate;
    SessionOptions options = tiny_rings();
    options.timeout = timeout;
    options.on_run = gate.callback();
    Collector got(options);
    on_threads(3, [&](unsigned) {
      Recorder recorder(got.session.timeline());
      for (unsigned i = 0; i < 20'000; ++i) recorder.instant(i * 50'000);  // Some take two words.
    });
    gate.open();
    const SessionStats stats = got.session.close();
    EXPECT_GT(stats.dropped, 0);
    EXPECT_EQ(stats.events + stats.dropped, 60'000);
  }
}

TEST(FlowControl, TheNextPacketSaysHowManyWereDroppedBeforeIt) {
  Gate gate;
  SessionOptions options = tiny_rings();
  options.timeout = 0ms;
  options.on_run = gate.callback();
  Collector got(options);
  {
    Recorder recorder(got.session.timeline());
    for (unsigned i = 0; i < 1000; ++i) recorder.instant(i);
    gate.open();
    got.session.flush();
  }
  got.session.close();
  const auto& track = got.tracks.begin()->second;
  EXPECT_GT(track.dropped, 0);
  EXPECT_EQ(track.events.size() + track.dropped, 1000);
  EXPECT_EQ(track.events.back().name, kNumericId | 999);
}

TEST(FlowControl, AThrowingCallbackStallsNobody) {
  SessionOptions options = tiny_rings();
  options.on_run = [](const accelscope::Run&) { throw Error(ErrorCode::io, "sink broke"); };
  Session session(options);
  record_numbered(session.timeline(), 5000);
  EXPECT_THAT([&] { session.close(); }, Fails(ErrorCode::io, "sink broke"));
  EXPECT_EQ(session.stats().dropped, 5000);
}

class OneRing : public testing::Test {
 protected:
  // Writes the words of a packet, but for one that is left out.
  void write(recording::u32 position, recording::u32 size, recording::u32 missing = ~0U) {
    for (recording::u32 i = 0; i < size; ++i) {
      const recording::u64 word = i == 0 ? size | position << protocol::kPositionShift : i;
      const recording::u64 lap = ((position + i) & 128) == 0 ? protocol::kLapBit : 0;
      if (i != missing) pool.slots(0)[(position + i) % 128] = word | lap;
    }
    *pool.head_hint(0) = position + size;
  }

  recording::PoolShape shape{1, 1, 0, 0, 128};
  std::unique_ptr<void, void (*)(void*)> memory{
      std::memset(std::aligned_alloc(4096, 2 << 20), 0, 2 << 20),
      [](void* block) { std::free(block); }};
  recording::RingPool pool{shape, memory.get()};
  recording::RingReader reader{pool, 0};
  recording::PacketBuffer buffer{};
  recording::Packet packet;
};

TEST_F(OneRing, APacketIsTakenOnlyWhenItsLastWordArrives) {
  for (recording::u32 position = 0; position < 1000; position += 48) {
    write(position, 48, position % 47);
    ASSERT_FALSE(reader.take(buffer, packet));
    write(position, 48);
    ASSERT_TRUE(reader.take(buffer, packet));
    EXPECT_EQ(packet.records.back(), 47);
  }
}

TEST_F(OneRing, ARewoundRingIsSkippedAndWorksAgain) {
  write(0, 16);
  ASSERT_TRUE(reader.take(buffer, packet));
  write(0, 32);  // The replayed kernel sends a longer packet from the same place.
  const auto now = recording::RingReader::Clock::now();
  EXPECT_FALSE(reader.take(buffer, packet));
  EXPECT_FALSE(reader.skip_if_stuck(now));
  EXPECT_TRUE(reader.skip_if_stuck(now + 1s));
  write(32, 16);
  EXPECT_TRUE(reader.take(buffer, packet));
}

}  // namespace
}  // namespace accelscope::test
