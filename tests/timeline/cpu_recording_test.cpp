#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <set>
#include <thread>

#include "accelscope/trace.hpp"
#include "collector.hpp"
#include "core/input_file.hpp"
#include "every_kind.hpp"
#include "spins.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace accelscope::test {
namespace {
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::Pair;

void mark(Timeline timeline, Place place = {}) {
  this_thread_place() = place;
  Recorder(timeline).instant<"mark">();
}

TEST(CpuRecording, EveryKindOfEventArrives) {
  for (const bool each : {false, true}) {
    Collector got({.device = "HOST", .flush_each_event = each});
    record_every_kind(got.session.timeline(), 2'000'000'000);
    EXPECT_EQ(got.session.close().events, 13);
    EXPECT_THAT(got.spellings(), ElementsAre(Pair(kEveryKind, 1)));
  }
}

TEST(CpuRecording, DebugValuesKeepTypeAndSourceLine) {
  Collector got({.device = "host"});
  const float half = -0.5F;
  const int line = __LINE__ + 3;
  {
    Recorder recorder(got.session.timeline());
    ACCELSCOPE_VALUE(recorder, half);
    recorder.value<"where">(&half);
    recorder.value<"signed">(short{-2});
  }
  got.session.close();
  const auto& events = got.tracks.begin()->second.events;
  EXPECT_EQ(got.session.name(events.at(0).name),
            "half (cpu_recording_test.cpp:" + std::to_string(line) + ")");
  EXPECT_EQ(events[0].kind, EventKind::float_value);
  EXPECT_EQ(std::bit_cast<double>(events[0].value), -0.5);
  EXPECT_EQ(events.at(1).kind, EventKind::address_value);
  EXPECT_EQ(events[1].value, reinterpret_cast<std::uintptr_t>(&half));
  EXPECT_EQ(events.at(2).kind, EventKind::signed_value);
  EXPECT_EQ(static_cast<std::int64_t>(events[2].value), -2);
}

TEST(CpuRecording, AValueWithAConditionComesWithItsMaskAndCount) {
  Collector got({.device = "host"});
  const std::string place = " (cpu_recording_test.cpp:" + std::to_string(__LINE__ + 3) + ")=";
  {
    Recorder recorder(got.session.timeline());
    for (const short x : {3, -4, 5}) ACCELSCOPE_VALUE_IF(recorder, x < 0, x);
  }
  got.session.close();
  EXPECT_EQ(got.spell(got.tracks.begin()->second),
            "x" + place + "-4 lanes of x" + place + "1 count of x" + place + "1");
}

TEST(CpuRecording, OnlyChosenBlocksAndWarpsRecord) {
  Collector got(
      {.device = "host", .warp_mask = 0b10, .first_block = 3, .block_count = 5, .block_stride = 4});
  for (unsigned block = 0; block < 20; ++block) {
    for (const unsigned warp : {0, 1}) mark(got.session.timeline(), {.block = block, .warp = warp});
  }
  got.session.close();
  std::vector<std::pair<int, int>> recorded;
  recorded.reserve(got.tracks.size());
  for (const auto& [key, track] : got.tracks) recorded.emplace_back(key.block, key.warp);
  EXPECT_THAT(recorded, ElementsAre(Pair(3, 1), Pair(7, 1)));
}

TEST(CpuRecording, EventsBeyondAGroupAreKept) {
  Collector got({.device = "host"});
  {
    Recorder recorder(got.session.timeline());
    Group group = recorder.reserve<2>();
    for (unsigned i = 0; i < 1000; ++i) group.instant(i);
  }
  EXPECT_EQ(got.session.close().dropped, 0);
  EXPECT_TRUE(got.all_numbered(1000));
}

TEST(CpuRecording, OnlyChosenLaunchesOfEachKernelRecord) {
  Collector got({.device = "host", .launch_count = 2, .launch_stride = 3});
  for (unsigned long long launch = 0; launch < 20; ++launch)
    mark(got.session.launch(launch % 2 == 0 ? "even" : "odd"), {.launch = launch});
  got.session.close();
  std::vector<std::uint64_t> recorded;
  recorded.reserve(got.tracks.size());
  for (const auto& [key, track] : got.tracks) recorded.push_back(key.launch);
  EXPECT_THAT(recorded, ElementsAre(0, 1, 6, 7));
}

TEST(CpuRecording, NamesThatShareASlotStayApart) {
  const std::array<std::array<unsigned, 2>, 2> texts{{{1, 'a'}, {1, 'b'}}};
  Collector got({.device = "host"});
  {
    Recorder recorder(got.session.timeline());
    for (unsigned i = 0; i < 4; ++i)
      auto scope = recorder.scope(Name(7 + i % 2 * protocol::kNameBuckets, texts.at(i % 2).data()));
  }
  got.session.close();
  EXPECT_THAT(got.spellings(), ElementsAre(Pair("+a -a +b -b +a -a +b -b", 1)));
}

TEST(CpuRecording, AKernelOfTheFirstProtocolIsToldOf) {
  const TempDir dir;
  Session session({.device = "host", .path = dir / "t"});
  // All that such a kernel does: it finds another version than 1, and leaves its own.
  auto* words = reinterpret_cast<unsigned*>(session.timeline().handle);
  ASSERT_GT(words[0], 1);
  warp::store(words + 1, 1U);
  session.close();
  EXPECT_THAT(trace::Reader(dir / "t").info().warnings,
              ElementsAre(testing::HasSubstr("recorder version 1 recorded nothing; rebuild")));
}

TEST(CpuRecording, HotLoopsNestWithEachOtherAndWithPlainEvents) {
  Collector got({.device = "host"});
  unsigned number = 0;
  {
    Recorder recorder(got.session.timeline());
    recorder.repeat<1>(150, [&](Group& outer, int) {
      recorder.repeat<2>(20, [&](Group& middle, int) {
        middle.instant(number++);
        recorder.repeat<1>(7, [&](Group& inner, int) { inner.instant(number++); });
        recorder.instant(number++);
        middle.instant(number++);
      });
      outer.instant(number++);
    });
  }
  EXPECT_EQ(got.session.close().dropped, 0);
  EXPECT_TRUE(got.all_numbered(150 * 201));
}

void nest(Recorder& recorder, unsigned depth) {
  if (depth == 0) return;
  const auto scope = recorder.scope(depth * 1000);  // The outer ones take two words.
  nest(recorder, depth - 1);
}

TEST(CpuRecording, ScopesNestDeeperThanAChunkHolds) {
  Collector got({.device = "host"});
  {
    Recorder recorder(got.session.timeline());
    nest(recorder, 1500);
  }
  EXPECT_EQ(got.session.close().events, 3000);
  const auto& events = got.tracks.begin()->second.events;
  for (std::size_t i = 0; i < 1500; ++i) {
    ASSERT_EQ(events.at(i).name, kNumericId | (1500 - i) * 1000);
    ASSERT_EQ(events.at(2999 - i).name, events[i].name);
  }
}

TEST(CpuRecording, ALoopRecordsItsStepsInOrderBetweenOtherEvents) {
  for (const unsigned turns : {0, 1, 45, 1000}) {
    for (const bool each : {false, true}) {
      Collector got({.device = "host", .flush_each_event = each});
      EXPECT_EQ(record_loop(got.session.timeline(), turns), turns * (turns + 1));
      EXPECT_EQ(got.session.close().dropped, 0);
      EXPECT_THAT(got.spellings(), ElementsAre(Pair(spelling_of_loop(turns), 1)));
    }
  }
  EXPECT_EQ(record_loop({}, 1000), 1000 * 1001);
}

TEST(CpuRecording, ALoopsScopesSpanTheirSteps) {
  Collector got({.device = "host"});
  record_spins(got.session.timeline(), 500);
  got.session.close();
  EXPECT_TRUE(got.all_scopes_span_their_spins(500));
}

TEST(CpuRecording, OtherEventsInsideALoopAreKept) {
  Collector got({.device = "host"});
  {
    Recorder recorder(got.session.timeline());
    recorder.loop(1, marked<"a">(), [&](int) {
      const auto scope = recorder.scope<"b">();
      recorder.reserve<1>().instant(1);
      recorder.loop(2, marked<"c">());
    });
  }
  EXPECT_EQ(got.session.close().dropped, 0);
  EXPECT_THAT(got.spellings(), ElementsAre(Pair("!a +b !#1 !c !c -b", 1)));
}

TEST(CpuRecording, ATrackEndsEvenIfNothingIsLeftToSend) {
  Collector got({.device = "host", .flush_each_event = true});
  mark(got.session.timeline());
  this_thread_place().block = 1;
  { const Recorder silent(got.session.timeline()); }
  got.session.close();
  ASSERT_EQ(got.tracks.size(), 1);
  EXPECT_TRUE(got.tracks.begin()->second.ended);
}

TEST(CpuRecording, AHandleIsOffWhilePausedAndAfterItsSession) {
  Timeline kept;
  mark(kept);
  {
    Collector got({.device = "host"});
    kept = got.session.timeline();
    got.session.pause();
    mark(kept, {.block = 1});
    got.session.resume();
    mark(kept, {.block = 2});
    EXPECT_EQ(got.session.close().events, 1);
    EXPECT_EQ(got.tracks.begin()->first.block, 2);
    EXPECT_THAT([&] { got.session.flush(); }, Fails(ErrorCode::bad_input, "closed"));
  }
  Collector later({.device = "host"});
  mark(kept);
  EXPECT_EQ(later.session.close().events, 0);
}

TEST(CpuRecording, ARecorderMayOutliveItsSession) {
  std::optional<Session> session(std::in_place, SessionOptions{.device = "host", .timeout = 1h});
  Recorder recorder(session->timeline());
  EXPECT_EQ(session->close().events, 0);
  session.reset();
  for (unsigned i = 0; i < 100'000; ++i) recorder.instant<"late">();
}

TEST(CpuRecording, ALaterSessionTakesTheBoardOnlyWhenNoRecorderIsLeft) {
  const auto board_of_a_session = [] {
    Session session({.device = "host"});
    mark(session.timeline());
    EXPECT_EQ(session.close().events, 1);
    return recorder_detail::board_of(session.timeline().handle);
  };
  std::optional<Session> first(std::in_place, SessionOptions{.device = "host"});
  const protocol::Board* board = recorder_detail::board_of(first->timeline().handle);
  {
    Recorder late(first->timeline());
    first.reset();
    EXPECT_NE(board_of_a_session(), board);
    late.instant<"late">();
  }
  std::set<const protocol::Board*> boards;
  for (int i = 0; i < 50; ++i) boards.insert(board_of_a_session());
  EXPECT_LE(boards.size(), 2);
}

TEST(CpuRecording, EventsArriveBeforeTheWarpEnds) {
  Collector got({.device = "host"});
  Recorder recorder(got.session.timeline());
  recorder.begin<"stuck here">();
  got.session.flush();
  EXPECT_THAT(got.spellings(), ElementsAre(Pair("+stuck here", 1)));
  got.session.close();
}

TEST(CpuRecording, TheFileHoldsHostScopesAndTheFlowToALaunch) {
  const TempDir dir;
  Session session({.device = "host", .path = dir / "t.ascope"});
  {
    const HostScope scope(session, "step");
    mark(session.launch("kernel"));
  }
  session.close();

  trace::Reader reader(dir / "t.ascope");
  std::map<std::int64_t, std::string> by_time;
  std::set<std::uint64_t> flows;
  while (const trace::Batch* batch = reader.next()) {
    for (const accelscope::Run& run : batch->runs) {
      for (const Event& event : run.events) {
        by_time[event.time_ns] = reader.name(event.name);
        if (event.kind == EventKind::launch) flows.insert(event.value);
        if (event.kind == EventKind::instant) flows.insert(run.flow);
      }
    }
  }
  using testing::_;
  EXPECT_THAT(by_time,
              ElementsAre(Pair(_, "step"), Pair(_, "kernel"), Pair(_, "mark"), Pair(_, "step")));
  EXPECT_THAT(flows, ElementsAre(1));
  EXPECT_TRUE(reader.info().complete);
  EXPECT_TRUE(reader.info().sources.at(0).simulated);
}

TEST(CpuRecording, BadOptionsAreNamedAndLeaveAnOlderTrace) {
  const TempDir dir;
  const auto old = dir.write("old.ascope", "precious");
  EXPECT_THAT([&] { Session({.device = "host", .path = old, .ring_bytes = 3000}); },
              Fails(ErrorCode::bad_input, "ring_bytes"));
  EXPECT_THAT([&] { Session({.device = "host", .path = old, .pool_bytes = 3000}); },
              Fails(ErrorCode::bad_input, "pool_bytes must be at least"));
  EXPECT_THROW(Session({.device = "no such device", .path = old}), Error);
  EXPECT_EQ(read_file(old, 99), "precious");
  EXPECT_THAT([&] { Session({.device = "host", .path = dir / "missing/t"}); },
              Fails(ErrorCode::bad_input, "missing/t"));
}

TEST(CpuRecording, AForkedChildsUseOfTheHandleIsRefusedAndToldOf) {
  const TempDir dir;
  Session session({.device = "host", .path = dir / "t", .timeout = 1h});
  const Timeline timeline = session.timeline();
  const pid_t child = fork();
  if (child == 0) {
    Recorder recorder(timeline);
    for (unsigned i = 0; i < 5'000'000; ++i) recorder.instant(1);  // More than the pool holds.
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  mark(timeline);
  EXPECT_EQ(session.close().events, 1);
  const trace::Reader reader(dir / "t");
  EXPECT_FALSE(reader.info().complete);
  EXPECT_THAT(reader.info().warnings, testing::ElementsAre(testing::HasSubstr("forked child")));
}

TEST(CpuRecording, AForkedChildLeavesTheSessionToItsParent) {
  const TempDir dir;
  std::optional<Session> session(std::in_place,
                                 SessionOptions{.device = "host", .path = dir / "t"});
  const pid_t child = fork();
  if (child == 0) {
    session.reset();
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_FALSE(trace::Reader(dir / "t").info().closed);
  mark(session->timeline());
  EXPECT_EQ(session->close().events, 1);
}

}  // namespace
}  // namespace accelscope::test
