#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>
#include <map>
#include <random>
#include <thread>

#include "core/input_file.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "trace/format/format.hpp"
#include "trace/format/writer.hpp"
#include "views/trace_summary.hpp"

namespace accelscope::trace {
namespace {

using Events = std::vector<Event>;
using ByBlock = std::map<std::uint64_t, Events>;

ByBlock read_all(Reader& reader) {
  ByBlock tracks;
  while (const Batch* batch = reader.next()) {
    for (const Run& run : batch->runs) {
      Events& events = tracks[run.track.block];
      events.insert(events.end(), run.events.begin(), run.events.end());
    }
  }
  return tracks;
}

class TraceFile : public testing::Test {
 protected:
  // Three blocks, each with one track: an instant at 1000 times its number.
  std::string three_blocks() {
    Writer writer(path);
    writer.add_source({.name = "chip", .simulated = true});
    writer.add_clock_sync(0, {0, 500, 0});
    Writer::Stream stream(writer);
    for (std::uint64_t block = 0; block < 3; ++block) {
      const Event event{static_cast<std::int64_t>(block) * 1000, 0, writer.intern("tick")};
      stream.append({.track = {.block = block}, .events = {&event, 1}});
      stream.flush();
    }
    writer.finish();
    return read_file(path, 1 << 20);
  }

  test::TempDir dir;
  std::filesystem::path path = dir / "t.ascope";
};

TEST_F(TraceFile, KeepsRandomEventsFromSeveralThreads) {
  Writer writer(path);
  writer.add_source({.name = "chip"});
  for (int i = 0; i < 400; ++i) writer.intern("name " + std::to_string(i));
  ByBlock written{{0, {}}, {1, {}}};
  const auto record = [&](std::uint64_t block, Events& events) {
    std::mt19937_64 random(block);
    Writer::Stream stream(writer);
    std::int64_t time = -5000;
    while (events.size() < 100'000) {
      const std::size_t start = events.size();
      for (std::size_t left = random() % (2 << random() % 13); left > 0; --left) {
        const auto kind = static_cast<EventKind>(random() % 12);
        const std::uint32_t name = random() % 4 == 0 ? random() | kNumericId : random() % 400;
        time += static_cast<std::int64_t>(random() % (1ULL << random() % 36));
        events.push_back({time, has_value(kind) ? random() >> random() % 64 : 0, name, kind});
      }
      stream.append({.track = {.block = block}, .events = std::span(events).subspan(start)});
    }
  };
  std::thread other(record, 1, std::ref(written[1]));
  record(0, written.at(0));
  other.join();
  writer.finish();

  Reader reader(path);
  EXPECT_TRUE(read_all(reader) == written);
  EXPECT_TRUE(reader.info().complete);
  EXPECT_EQ(reader.name(399), "name 399");
  EXPECT_EQ(writer.events_written(), written[0].size() + written[1].size());
  EXPECT_EQ(writer.bytes_written(), file_size(path));
}

TEST_F(TraceFile, KeepsRegularStreamsWithRareSurprises) {
  Writer writer(path);
  writer.add_source({});
  for (const char* name : {"a", "b", "c"}) writer.intern(name);
  std::mt19937_64 random(1);
  const std::array<std::int64_t, 8> surprises{127, 128, 129, 200, 32767, 32768, 32769, 1LL << 40};
  Events events;
  std::int64_t time = 0;
  for (std::uint32_t i = 0; i < 150'000; ++i) {
    time += random() % 50 == 0 ? surprises[random() % 8] : random() % 2;
    // The ids count up through the largest one.
    Event event{time, 0, i / 1000 % 2 == 0 ? (i - 500) | kNumericId : i % 3};
    if (random() % 100 == 0) event.kind = static_cast<EventKind>(random() % 12);
    events.push_back(event);
  }
  Writer::Stream(writer).append({.events = events});
  Reader reader(path);
  EXPECT_TRUE(read_all(reader)[0] == events);
  EXPECT_LT(writer.bytes_written(), 2 * events.size());
}

TEST_F(TraceFile, KeepsWhatARunSaysAndFollowsDrift) {
  Writer writer(path);
  writer.add_source({.name = "chip", .device_json = "{}", .sm_count = 132});
  writer.add_clock_sync(0, {1'000'000, 5'000'000, 0});
  const Events events{{999'000, 0, kNumericId}, {1'500'000, 0, kNumericId}};
  const Track track{.launch = ~0ULL, .block = 1ULL << 40, .warp = 31, .lane = 7};
  Writer::Stream(writer).append({track, events, 99, 12, 3, 2'000'000, 40, true});
  writer.add_clock_sync(0, {2'000'000, 6'001'000, 0});
  writer.add_dropped(0, 4);
  writer.add_dropped(0, 5);
  writer.add_warning("careful");
  writer.finish();

  Reader reader(path);
  const accelscope::Run run = reader.next()->runs[0];
  EXPECT_EQ(run.track, track);
  EXPECT_EQ(std::tuple(run.sm, run.flow, run.dropped, run.last), std::tuple(99, 12, 3, true));
  EXPECT_EQ(std::tuple(run.stall_at_ns, run.stall_ns), std::tuple(6'001'000, 40));
  EXPECT_EQ(run.events[0].time_ns, 4'999'000);
  EXPECT_EQ(run.events[1].time_ns, 5'500'500);
  EXPECT_EQ(reader.info().untracked_dropped, 9);
  EXPECT_EQ(reader.info().warnings, std::vector<std::string>{"careful"});
  EXPECT_EQ(reader.info().sources[0].device_json, "{}");
  EXPECT_EQ(reader.info().origin.pid, getpid());
}

TEST_F(TraceFile, ASmallFileCannotClaimManySources) {
  Writer writer(path);
  const Events events{{1, 0, kNumericId}};
  Writer::Stream(writer).append({.track = {.source = 60'000}, .events = events});
  const Reader reader(path);
  EXPECT_EQ(reader.info().sources.size(), 0);
  EXPECT_EQ(reader.info().damage.size(), 1);
}

// With a parser callback, this list takes minutes.
TEST_F(TraceFile, ALongDescriptionIsKeptAndADeepOneLeftOut) {
  std::string wide = "[";
  for (int i = 0; i < 340'000; ++i) wide += "{},";
  Summary summary;
  summary.info.sources = {{.device_json = wide + "12345]"},
                          {.device_json = std::string(33, '[') + "678" + std::string(33, ']')}};
  const std::string json = views::summary_json(summary);
  EXPECT_NE(json.find("12345"), json.npos);
  EXPECT_EQ(json.find("678"), json.npos);
}

TEST_F(TraceFile, AFlippedBitCostsOnlyItsBlock) {
  const std::string clean = three_blocks();
  for (std::size_t at = 0; at < clean.size(); ++at) {
    SCOPED_TRACE(at);
    std::string bytes = clean;
    bytes[at] = static_cast<char>(bytes[at] ^ 1 << at % 8);
    Reader reader = Reader::from_buffer(bytes);
    const ByBlock tracks = read_all(reader);
    ASSERT_GE(tracks.size(), 2);
    for (const auto& [block, events] : tracks) {
      ASSERT_EQ(events, (Events{{static_cast<std::int64_t>(block) * 1000 + 500, 0, 0}}));
    }
    ASSERT_EQ(reader.name(0), "tick");
    ASSERT_TRUE(reader.info().sources[0].simulated);
    ASSERT_FALSE(reader.info().complete);
    ASSERT_EQ(reader.info().damage.size(), 1);
    const Damage& damage = reader.info().damage[0];
    ASSERT_TRUE(damage.offset <= at && at < damage.offset + damage.size);
  }
}

TEST_F(TraceFile, ACutFileGivesItsWholeBlocks) {
  const std::string clean = three_blocks();
  std::vector<std::uint64_t> ends;
  for (Reader reader(path); const Batch* batch = reader.next();) ends.push_back(batch->offset);
  for (std::size_t size = kFileHeaderSize; size < clean.size(); ++size) {
    Reader reader = Reader::from_buffer(std::string_view(clean).substr(0, size));
    const auto whole = std::upper_bound(ends.begin(), ends.end(), size) - ends.begin();
    ASSERT_EQ(read_all(reader).size(), whole) << size;
    ASSERT_FALSE(reader.info().complete);
    ASSERT_TRUE(reader.info().damage.empty());
  }
}

TEST_F(TraceFile, CanBeReadWhileItGrows) {
  Writer writer(path);
  writer.add_source({});
  Reader reader(path);
  EXPECT_FALSE(reader.refresh());
  const Event event{7, 0, kNumericId};
  Writer::Stream(writer).append({.events = {&event, 1}});
  EXPECT_EQ(reader.next(), nullptr);
  EXPECT_TRUE(reader.refresh());
  EXPECT_EQ(read_all(reader)[0], Events{event});
  EXPECT_FALSE(reader.info().closed);
  writer.finish();
  EXPECT_TRUE(reader.refresh() && reader.info().complete);
}

TEST_F(TraceFile, SkipsBlocksOutsideAWindow) {
  three_blocks();
  Reader reader(path);
  reader.rewind({1400, 1600});
  const Batch* batch = reader.next();
  EXPECT_EQ(batch->runs[0].track.block, 1);
  EXPECT_TRUE(batch->after_gap);
  EXPECT_EQ(reader.next(), nullptr);
}

TEST_F(TraceFile, RefusesABlockThatUnpacksPastTheLimit) {
  const std::string zeros(kMaxBlockBytes + 1, '\0');
  const BlockPacker::Part part{zeros};
  BlockPacker packer;
  const std::string bytes = file_header() + std::string(packer.pack({}, {&part, 1}));
  EXPECT_THAT(Reader::from_buffer(bytes).info().damage.at(0).cause, testing::HasSubstr("16 MiB"));
}

TEST_F(TraceFile, AFullDiskLosesEventsButCountsThem) {
  Writer writer(path);
  writer.add_source({});
  Writer::Stream stream(writer);
  const Event event{7, 0, kNumericId};
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{2000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  for (int i = 0; i < 50; ++i) {
    stream.append({.events = {&event, 1}});
    stream.flush();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  EXPECT_THAT([&] { writer.finish(); }, test::Fails(ErrorCode::io, "writing failed"));
  EXPECT_GT(writer.events_lost(), 0);
  Reader reader(path);
  EXPECT_EQ(read_all(reader)[0].size() + writer.events_lost(), 50);
  EXPECT_FALSE(reader.info().complete);
}

TEST_F(TraceFile, SaysWhyItCannotStart) {
  const auto open = [](const std::string& bytes) {
    return [bytes] { (void)Reader::from_buffer(bytes); };
  };
  EXPECT_THAT(open(file_header(3)), test::Fails(ErrorCode::bad_input, "version 3, newer"));
  EXPECT_THAT(open("{\"traceEvents\": []}"), test::Fails(ErrorCode::bad_input, "not an accel"));
  EXPECT_THAT(open(""), test::Fails(ErrorCode::bad_input, "is empty"));
  EXPECT_THAT([&] { Writer(dir / "no/t"); }, test::Fails(ErrorCode::bad_input, "cannot be writ"));
}

}  // namespace
}  // namespace accelscope::trace
