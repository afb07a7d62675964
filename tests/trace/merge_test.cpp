#include "trace/merge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "core/input_file.hpp"
#include "support/files.hpp"
#include "trace/format/block_decoder.hpp"
#include "trace/format/block_file.hpp"
#include "trace/format/writer.hpp"

namespace accelscope::trace {
namespace {
namespace fs = std::filesystem;

constexpr int kBlocks = 12;
constexpr std::int64_t kBlockNs = 10'000;

// Each part numbers the same names in another order.
void write_part(const fs::path& path, unsigned seed) {
  std::mt19937_64 random(seed);
  Writer writer(path);
  for (const SourceKind kind :
       {SourceKind::device, SourceKind::host, SourceKind::ledger, SourceKind::kernel}) {
    writer.add_source({.kind = kind, .name = fmt::format("source {}", static_cast<int>(kind))});
  }
  writer.add_clock_sync(writer.add_source({.kind = SourceKind::device, .name = "ahead"}), {0, 70});
  writer.label_track(0, 1, "a stream");
  const auto name = [&]() -> std::uint32_t {
    const std::string text = fmt::format("name {}", random() % 300);
    if (random() % 4 == 0) return random() % 9 | kNumericId;
    if (random() % 2 == 0) return writer.intern(text);
    return writer.intern(text, {.stack = writer.add_frame(0, "frame of " + text)});
  };
  Writer::Stream stream(writer);
  for (std::int64_t time = 0; time < kBlocks * kBlockNs; time += 10) {
    const std::uint32_t source = random() % 5;
    constexpr std::array kRare{EventKind::begin, EventKind::end, EventKind::launch};
    const EventKind kind =
        source == 1 && random() % 100 == 0 ? kRare[random() % 3] : EventKind::span;
    const Event event{time, has_value(kind) ? random() % 9 : 0, name(), kind};
    stream.append({.track = {.block = random() % 2, .source = source},
                   .events = {&event, 1},
                   .flow = random() % 3,
                   .dropped = random() % 50 / 49});
    if ((time + 10) % kBlockNs == 0) stream.flush();
  }
  writer.finish();
}

std::multiset<std::string> contents_of(const fs::path& path) {
  Reader reader(path);
  std::multiset<std::string> lines;
  while (const Batch* batch = reader.next()) {
    for (const Run& run : batch->runs) {
      const std::string track =
          fmt::format("{} {} {} {}", run.track.source, reader.info().sources[run.track.source].name,
                      run.track.block, reader.track_label(run.track.source, run.track.block));
      if (run.dropped != 0) lines.insert(track + " dropped");
      for (const Event& event : run.events) {
        const Details* details = reader.details(event.name);
        lines.insert(fmt::format("{} {} {} {} {} {} {}", track, run.flow, event.time_ns,
                                 static_cast<int>(event.kind), event.value, reader.name(event.name),
                                 reader.stack(details != nullptr ? details->stack : 0)));
      }
    }
  }
  EXPECT_TRUE(reader.info().damage.empty());
  return lines;
}

class Merge : public testing::Test {
 protected:
  Merge() {
    for (unsigned seed = 0; seed < parts.size(); ++seed) write_part(parts[seed], seed);
  }

  std::multiset<std::string> merged(MergeOptions options, bool is_trusted) {
    options.trusts_inputs = is_trusted;
    merge_traces(parts, output, options);
    return contents_of(output);
  }

  test::TempDir dir;
  std::vector<fs::path> parts{dir / "a", dir / "b", dir / "c"};
  fs::path output = dir / "all";
};

TEST_F(Merge, CopyingWholeBlocksGivesWhatDecodingThemDoes) {
  const std::vector<TimeRange> windows{{kBlockNs / 2, 4 * kBlockNs + 5}, {.from_ns = 7 * kBlockNs}};
  for (const MergeOptions& options :
       {MergeOptions(),
        MergeOptions{.label_sources = false, .windows = windows, .series = {0, 1, 1}}}) {
    const std::multiset<std::string> decoded = merged(options, false);
    EXPECT_GT(decoded.size(), 25'000);
    EXPECT_TRUE(merged(options, true) == decoded);
  }
}

TEST_F(Merge, ABlockThatIsCopiedTwiceHasBothShiftsOfItsFlows) {
  merge_traces(parts, dir / "once", {.trusts_inputs = true});
  parts = {parts[0], dir / "once"};
  EXPECT_TRUE(merged({}, true) == merged({}, false));
}

TEST_F(Merge, CopiesGoodBlocksAndReportsADamagedOne) {
  std::string bytes = read_file(parts[1], 16 << 20);
  std::vector<BlockFile::Block> of_device;
  BlockFile file{std::string_view(bytes)};
  for (auto block = file.find(0); block; block = file.find(block->end())) {
    if (block->header.type == BlockType::events && block->header.source == 0)
      of_device.push_back(*block);
  }
  bytes[of_device.at(3).end() - 1] ^= 1;
  parts[1] = dir.write("b", bytes);
  const std::multiset<std::string> decoded = merged({}, false);
  EXPECT_TRUE(merged({}, true) == decoded);
  const Reader reader(output);
  EXPECT_FALSE(reader.info().complete);
  EXPECT_FALSE(reader.info().lost_times.empty());

  // Only a copied block has a shift for its flows.
  BlockFile joined(output);
  int copied = 0;
  for (auto block = joined.find(0); block; block = joined.find(block->end())) {
    if (block->header.type != BlockType::events) continue;
    ByteReader payload(joined.payload(*block));
    const std::uint64_t size = read_column_sizes(payload)[column::source];
    copied += read_source_column(ByteReader(payload.raw(size))).second != 0 ? 1 : 0;
  }
  EXPECT_GE(copied, 2 * 2 * kBlocks - 2);
}

}  // namespace
}  // namespace accelscope::trace
