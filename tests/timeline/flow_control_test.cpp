#include <barrier>
#include <numeric>
#include <random>
#include <thread>

#include "collector.hpp"
#include "every_kind.hpp"
#include "recording/producers/kernel/log_reader.hpp"
#include "recording/producers/kernel/pacer.hpp"
#include "support/errors.hpp"
#include "workloads/numbered_events.hpp"

namespace accelscope::test {
namespace {
using namespace std::chrono_literals;
using workloads::record_numbered;

SessionOptions patient() { return {.device = "host", .timeout = 1h, .drain_threads = 2}; }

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
  SessionOptions options = patient();
  options.on_run = [](const accelscope::Run&) { std::this_thread::sleep_for(50us); };
  Collector got(options, tiny_pool(4, 1, 2));
  on_threads(4, [&](unsigned) { record_numbered(got.session.timeline(), 10'003); });
  const SessionStats stats = got.session.close();
  EXPECT_TRUE(got.all_numbered(10'003));
  EXPECT_EQ(stats.events, 40'012);
  EXPECT_EQ(stats.dropped, 0);
  EXPECT_GT(stats.stalls, 0);
  EXPECT_GT(got.tracks.begin()->second.stall_ns, 0);
}

TEST(FlowControl, ManyShortWarpsShareFewLogs) {
  for (const unsigned seed : {1, 2, 3}) {
    SessionOptions options = patient();
    Collector got(options, tiny_pool(2, 1, 1));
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

TEST(FlowControl, MoreThreadsThanLogsAllRecordWithoutWaiting) {
  constexpr unsigned kThreads = 256;
  Session session({.device = "host"});
  std::barrier all(kThreads);
  on_threads(kThreads, [&](unsigned) {
    Recorder recorder(session.timeline());
    all.arrive_and_wait();
    for (unsigned i = 0; i < 1000; ++i) recorder.instant(i);
    all.arrive_and_wait();
  });
  const SessionStats stats = session.close();
  EXPECT_EQ(stats.events, kThreads * 1000);
  EXPECT_EQ(stats.stalls, 0);
}

TEST(FlowControl, AWarpWithNoLogNeverWaitsForOneAtABarrier) {
  Collector got(patient(), tiny_pool(1, 1, 1));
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
    SessionOptions options = patient();
    options.timeout = timeout;
    options.on_run = gate.callback();
    Collector got(options, tiny_pool(4, 1, 2));
    on_threads(9, [&](unsigned) {  // Some have to borrow.
      Recorder recorder(got.session.timeline());
      for (unsigned i = 0; i < 20'000; ++i) recorder.instant(i * 50'000);  // Some take two words.
    });
    gate.open();
    const SessionStats stats = got.session.close();
    EXPECT_GT(stats.dropped, 0);
    EXPECT_EQ(stats.events + stats.dropped, 180'000);
  }
}

TEST(FlowControl, TheNextRunSaysHowManyWereDroppedBeforeIt) {
  Gate gate;
  SessionOptions options = patient();
  options.timeout = 0ms;
  options.on_run = gate.callback();
  Collector got(options, tiny_pool(4, 1, 2));
  {
    Recorder recorder(got.session.timeline());
    for (unsigned i = 0; i < 900; ++i) recorder.instant(i);
    gate.open();
    got.session.flush();
    for (unsigned i = 900; i < 1000; ++i) recorder.instant(i);
  }
  got.session.close();
  const auto& track = got.tracks.begin()->second;
  EXPECT_GT(track.dropped, 0);
  EXPECT_EQ(track.events.size() + track.dropped, 1000);
  EXPECT_EQ(track.events.back().name, kNumericId | 999);
}

TEST(FlowControl, AThrowingCallbackStallsNobody) {
  SessionOptions options = patient();
  options.on_run = [](const accelscope::Run&) { throw Error(ErrorCode::io, "sink broke"); };
  Session session(options);
  record_numbered(session.timeline(), 5000);
  EXPECT_THAT([&] { session.close(); }, Fails(ErrorCode::io, "sink broke"));
  EXPECT_EQ(session.stats().dropped, 5000);
}

// As a driver is while another thread waits in it: no copy returns while the mutex is held.
class BlockableTarget final : public recording::Target {
 public:
  using u64 = recording::u64;
  explicit BlockableTarget(std::mutex& driver) : driver_(driver) {}

  [[nodiscard]] trace::Source describe() const override { return cpu_->describe(); }
  [[nodiscard]] recording::CycleClock cycle_clock() const override { return cpu_->cycle_clock(); }
  [[nodiscard]] recording::LogCounts log_counts() const override { return cpu_->log_counts(); }
  u64 default_pool_bytes() override { return cpu_->default_pool_bytes(); }
  recording::Addresses allocate(const recording::PoolShape& shape) override {
    recording::Addresses at = cpu_->allocate(shape);
    at.is_direct = false;
    return at;
  }
  void* host_buffer(std::size_t bytes) override { return cpu_->host_buffer(bytes); }
  void read(void* to, u64 from, std::size_t bytes) override { cpu_->read(to, from, bytes); }
  void write(u64 to, const void* from, std::size_t bytes) override { cpu_->write(to, from, bytes); }
  void finish_reads() override {
    is_waiting_ = true;
    const std::lock_guard lock(driver_);
    is_waiting_ = false;
  }
  void finish_writes() override {}
  [[nodiscard]] bool can_be_blocked() const override { return true; }
  [[nodiscard]] bool is_blocked() const override { return is_waiting_; }
  void wait_for_kernels() override {}
  std::optional<trace::ClockSync> sync_clock() override { return std::nullopt; }

 private:
  std::unique_ptr<Target> cpu_ = recording::make_cpu_target();
  std::mutex& driver_;
  std::atomic<bool> is_waiting_ = false;
};

TEST(FlowControl, ABlockedDriverLosesNothing) {
  std::mutex driver;
  Collector got(patient(), tiny_pool(4, 1, 2), std::make_unique<BlockableTarget>(driver));
  const Timeline timeline = got.session.timeline();
  // The same tracks go on while it is blocked and while it is not, through many times the spill.
  std::barrier phase(4);
  on_threads(4, [&](unsigned thread) {
    Recorder recorder(timeline);
    for (unsigned number = 0, turn = 0; turn < 6; ++turn) {
      std::unique_lock lock(driver, std::defer_lock);
      if (thread == 0 && turn % 2 == 0) lock.lock();
      phase.arrive_and_wait();
      for (unsigned i = 0; i < 30'000; ++i) recorder.instant(number++ & 0xFFFF);
      phase.arrive_and_wait();
    }
  });
  EXPECT_EQ(got.session.close().events, 4 * 6 * 30'000);
  EXPECT_TRUE(got.all_numbered(6 * 30'000));
}

// A chunk may be copied with any of its words still on their way.
TEST(LogReader, TakesEachEventOnceInWhateverOrderItsWordsArrive) {
  using namespace protocol;
  const auto texts = std::make_unique<Texts>();
  const auto board = std::make_unique<Board>();
  // The cursor's high half must not change.
  alignas(512) std::array<u64, 64> whole{};
  recorder_detail::Log log{.limit = 1};
  log.move_to(reinterpret_cast<u64>(whole.data()));
  std::vector<u64> expected;
  for (unsigned segment = 0; segment < 3; ++segment) {
    recorder_detail::open_segment(0, log, 0, 0);
    for (unsigned i = 0; i < 3; ++i) {
      expected.push_back(expected.size() * 20'000);
      log.append_if(true, warp::cycles(),
                    recorder_detail::entry_for(kInstant, static_cast<u32>(expected.back())));
    }
    recorder_detail::close_segment(board.get(), log, kClose);
  }

  for (unsigned seed = 0; seed < 200; ++seed) {
    std::vector<u64> seen;
    recording::Output output({.on_run = [&](const accelscope::Run& run) {
      for (const Event& event : run.events) seen.push_back(event.name & ~kNumericId);
    }});
    recording::LogReader reader(output, 0, {{1, 1.0}}, *texts);
    recording::LogPlace place;
    std::mt19937 random(seed);
    std::vector<unsigned> order(whole.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    std::erase_if(order, [&](unsigned word) { return whole.at(word) == 0; });
    std::array<u64, 64> arrived{};
    for (const unsigned word : order) {
      arrived.at(word) = whole.at(word);
      ASSERT_EQ(reader.read(place, arrived, random() % 2 == 0), word == order.back());
    }
    ASSERT_EQ(seen, expected);
  }
}

TEST(Pacer, AdmitsWhatFitsByWhatEarlierLaunchesUsed) {
  recording::Pacer pacer(8000, 1s);
  EXPECT_TRUE(pacer.has_room(64));
  EXPECT_FALSE(pacer.has_room(65));
  pacer.admit(65);  // No launch has started, so it gives up.
  pacer.tell(
      {.started_flow = 100, .used_chunks = 10'000, .free_chunks = 4000, .has_backlog = true});
  EXPECT_TRUE(pacer.has_room(130));  // 30 launches of 100 chunks, and a margin of 1,000.
  EXPECT_FALSE(pacer.has_room(131));
}

TEST(Pacer, KeepsRoomForTheRestOfTheLatestLaunch) {
  recording::Pacer pacer(8000, 1s);
  pacer.tell({.started_flow = 40, .used_chunks = 80'000, .free_chunks = 7500});
  EXPECT_TRUE(pacer.has_room(43));  // Three launches of 2,000 chunks.
  pacer.tell({.started_flow = 41, .used_chunks = 80'100, .free_chunks = 7400, .has_backlog = true});
  EXPECT_TRUE(pacer.has_room(43));
  EXPECT_FALSE(pacer.has_room(44));
  pacer.tell({.started_flow = 41, .used_chunks = 82'000, .free_chunks = 7500, .has_backlog = true});
  EXPECT_TRUE(pacer.has_room(44));
  EXPECT_FALSE(pacer.has_room(45));
}

TEST(Pacer, ALaunchLargerThanThePoolWaitsOnlyForTheBacklog) {
  recording::Pacer pacer(8000, 1h);
  pacer.tell({.started_flow = 1, .used_chunks = 90'000, .free_chunks = 10, .has_backlog = true});
  EXPECT_FALSE(pacer.has_room(2));
  const std::jthread waiting([&] { pacer.admit(2); });
  pacer.tell({.started_flow = 1, .used_chunks = 90'000, .free_chunks = 8000});
  EXPECT_TRUE(pacer.has_room(2));
  EXPECT_FALSE(pacer.has_room(3));
}

}  // namespace
}  // namespace accelscope::test
