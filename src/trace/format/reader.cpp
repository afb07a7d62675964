#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "accelscope/trace.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "trace/format/block_decoder.hpp"
#include "trace/format/block_file.hpp"
#include "trace/format/detail_table.hpp"
#include "trace/format/launch_index.hpp"
#include "trace/format/stored_block.hpp"

namespace accelscope::trace {
namespace {

constexpr std::size_t kMaxReports = 10'000;        // Of damage, and of warnings.
constexpr std::size_t kMaxTableBytes = 128 << 20;  // Names, labels, sources and syncs together.
constexpr std::size_t kEntryBytes = 96;            // What one entry costs beside its text.
constexpr std::size_t kSpareSources = 16;
constexpr std::size_t kMaxStackDepth = 1024;
constexpr std::size_t kMaxRemembered = 1 << 17;  // Blocks that can be skipped with no read.

/// What it takes to tell whether a block of events is wanted.
struct BlockOutline {
  std::uint64_t offset = 0;
  std::int64_t first_ns = 0;
  std::int64_t last_ns = 0;
  std::uint32_t stream = 0;
  std::uint32_t sequence = 0;
  std::uint32_t source = 0;
  bool has_times = false;
};

BlockOutline outline_of(const BlockFile::Block& block) {
  const BlockHeader& header = block.header;
  return {block.offset,
          header.first_ns,
          header.last_ns,
          header.stream,
          header.sequence,
          header.source,
          (header.flags & kHasTimes) != 0};
}

}  // namespace

struct Reader::State {
  struct SourceState {
    ClockMap clock;
    std::int64_t first_ns = INT64_MAX;
    std::int64_t last_ns = INT64_MIN;
    std::uint64_t dropped = 0;
    std::uint64_t events = 0;
    bool described = false;
  };

  template <class Bytes>
  explicit State(const Bytes& bytes) : file(bytes) {
    if (!file.check_header()) report(0, kFileHeaderSize, "the file header's checksum is wrong");
    scan();
  }

  void report(std::uint64_t offset, std::uint64_t size, const char* cause) {
    info.complete = false;
    if (reported.size() < kMaxReports && reported.insert(offset).second) {
      info.damage.push_back({offset, size, cause});
    }
  }

  void lose(TimeRange range) {
    const auto same = [&](const TimeRange& other) {
      return other.from_ns <= range.from_ns && other.to_ns >= range.to_ns;
    };
    if (std::any_of(info.lost_times.begin(), info.lost_times.end(), same)) return;
    info.lost_times.push_back(info.lost_times.size() < 1000 ? range : TimeRange{});
  }

  void charge(std::size_t bytes) {
    table_bytes += bytes + kEntryBytes;
    if (table_bytes > kMaxTableBytes) {
      fail(ErrorCode::bad_input, "{}: its names and descriptions are over the limit of {} MiB",
           file.name(), kMaxTableBytes >> 20);
    }
  }

  SourceState& source_state(std::uint64_t index) {
    // A description takes a block, so a small file cannot make us keep many sources.
    require(index < kMaxSources && index < kSpareSources + file.size() / sizeof(BlockHeader));
    if (index >= sources.size()) {
      sources.resize(index + 1);
      info.sources.resize(index + 1, {.name = "unknown source"});
    }
    return sources[index];
  }

  void describe(std::uint64_t index, const Source& source) {
    charge(source.name.size() + source.clock.size() + source.device_json.size());
    source_state(index).described = true;
    info.sources[index] = source;
  }

  void read_record(RecordType type, ByteReader body) {
    const auto time = [&] { return bounded_time(body.signed_number()); };
    const auto text = [&] { return valid_utf8(body.raw(body.number_below(kMaxNameBytes + 1))); };
    switch (type) {
      case RecordType::origin:
        info.origin = {text(), text(), body.number(), time(), time()};
        break;
      case RecordType::source: {
        const std::uint64_t index = body.number();
        describe(index, get_source(body));
        break;
      }
      case RecordType::clock_sync: {
        ClockMap& clock = source_state(body.number()).clock;
        charge(0);
        clock.add({time(), time(), time()});
        break;
      }
      case RecordType::dropped: {
        SourceState& source = source_state(body.number());
        source.dropped = std::max(source.dropped, body.number());
        break;
      }
      case RecordType::warning:
        if (std::string warning = text();
            warned.size() < kMaxReports && warned.insert(checksum(warning)).second) {
          charge(warning.size());
          info.warnings.push_back(std::move(warning));
        }
        break;
      case RecordType::track_label: {
        const std::pair<std::uint32_t, std::uint64_t> track{body.number(), body.number()};
        charge((labels[track] = text()).size());
        break;
      }
      case RecordType::incomplete:
        marked_incomplete = true;
        break;
      case RecordType::lost_time:
        lose({time(), time()});
        break;
      case RecordType::text:
      case RecordType::frame:
      case RecordType::details:
        charge(details.read(type, body, names));
        break;
    }
  }

  void note_events(const BlockHeader& header) {
    SourceState& source = source_state(header.source);
    if ((header.flags & kHasSync) != 0) {
      source.clock.add({header.sync_source_ns, header.sync_host_ns, header.sync_error_ns});
    }
    if ((header.flags & kHasTimes) != 0) {
      source.first_ns = std::min(source.first_ns, header.first_ns);
      source.last_ns = std::max(source.last_ns, header.last_ns);
    }
    info.events += header.events;
    source.events += header.events;
    std::uint32_t& expected = scanned_sequences[header.stream];
    if (header.sequence != expected && !marked_incomplete) missing_blocks = true;
    expected = header.sequence + 1;
  }

  // Reads every header and the small record blocks, so that all syncs are known before any event.
  void scan() {
    while (!info.closed) {
      const auto block = file.find(scanned);
      if (!block || block->end() > file.size()) break;
      if (block->offset != scanned) {
        report(scanned, block->offset - scanned, "a block's header is damaged");
      }
      scanned = block->end();
      try {
        if (block->header.type == BlockType::events) {
          note_events(block->header);
          if (event_blocks.size() < kMaxRemembered) event_blocks.push_back(outline_of(*block));
        } else if (block->header.type == BlockType::launch_index) {
          charge(0);
          std::ignore = file.payload(*block);  // To report its damage to every reader.
          index_blocks.push_back(*block);
        } else if (block->header.type == BlockType::records ||
                   block->header.type == BlockType::end) {
          info.closed = block->header.type == BlockType::end;
          for (ByteReader records(file.payload(*block)); records.left() != 0;) {
            const auto type = static_cast<RecordType>(records.number_below(256));
            read_record(type, ByteReader(records.text()));
          }
        }
      } catch (const Malformed& malformed) {
        report(block->offset, scanned - block->offset, malformed.cause);
      }
    }
    check_tail();
    update_info();
  }

  // Fewer bytes than a block are what a killed or running writer leaves, and no damage.
  void check_tail() {
    const std::uint64_t left = file.size() - scanned;
    if (info.closed && left != 0) {
      report(scanned, left, "these bytes follow the end of the trace");
    } else if (left >= sizeof(BlockHeader)) {
      const auto block = file.find(scanned);
      const std::uint64_t size = block ? block->offset - scanned : left;
      if (size != 0) report(scanned, size, "a block's header is damaged");
    }
  }

  void update_info() {
    std::int64_t start = INT64_MAX;
    std::int64_t end = INT64_MIN;
    info.untracked_dropped = 0;
    for (SourceState& source : sources) {
      source.clock.prepare();
      info.untracked_dropped += source.dropped;
      if (source.first_ns > source.last_ns) continue;
      start = std::min(start, source.clock.to_host(source.first_ns));
      end = std::max(end, source.clock.to_host(source.last_ns));
    }
    info.start_ns = start <= end ? start : 0;
    info.end_ns = start <= end ? end : 0;
    info.bytes = file.size();
    if (missing_blocks) lose({});
    info.complete = info.closed && info.damage.empty() && !marked_incomplete && !missing_blocks;
  }

  TimeRange host_times(const BlockOutline& block) const {
    if (!block.has_times) return {};
    const ClockMap& clock = sources[block.source].clock;
    return {clock.to_host(block.first_ns), clock.to_host(block.last_ns)};
  }

  bool skips(const BlockOutline& block) {
    const SourceKind kind = info.sources[block.source].kind;
    const bool described = sources[block.source].described;
    if (!kinds.empty() && described && std::count(kinds.begin(), kinds.end(), kind) == 0) {
      return true;
    }
    if (only_kernels_keep_to_window && (kind != SourceKind::kernel || !described)) return false;
    const TimeRange times = host_times(block);
    if (window.touches(times.from_ns, times.to_ns)) return false;
    if (only_kernels_keep_to_window) {
      std::uint32_t& expected = read_sequences[block.stream];
      if (block.sequence == expected) ++expected;
    }
    return true;
  }

  // Moves the cursor over the remembered blocks that are not wanted.
  void skip_ahead() {
    auto block = std::ranges::lower_bound(event_blocks, cursor, {}, &BlockOutline::offset);
    if (block == event_blocks.end()) return;
    while (block + 1 != event_blocks.end() && skips(*block)) ++block;
    cursor = block->offset;
  }

  void learn(const BlockHeader& header, const Source& source,
             std::span<const BlockDecoder::Symbol> symbols) {
    if (!sources[header.source].described) describe(header.source, source);
    for (const BlockDecoder::Symbol& symbol : symbols) {
      if (symbol.name == kNumericId || names.contains(symbol.name)) continue;
      charge((names[symbol.name] = valid_utf8(symbol.text)).size());
    }
  }

  // Whatever is amiss is left for `decode` to report.
  bool offer(const BlockFile::Block& block, const Taker& take) {
    const BlockHeader& header = block.header;
    std::uint32_t& expected = read_sequences[header.stream];
    if (header.sequence != expected || !sources[header.source].clock.is_the_hosts()) return false;
    std::optional<StoredBlock> stored;
    try {
      stored.emplace(header, file.stored(block), file.unpacker());
    } catch (const Malformed&) {
      return false;
    }
    learn(header, stored->source(), stored->symbols());
    if (!take(*stored)) return false;
    ++expected;
    return true;
  }

  void decode(const BlockFile::Block& block) {
    const BlockHeader& header = block.header;
    decoder.decode(header, file.payload(block), sources[header.source].clock);
    learn(header, decoder.source(), decoder.symbols());
    std::uint32_t& expected = read_sequences[header.stream];
    batch = {decoder.runs(), header.stream, header.sequence != expected, block.end()};
    expected = header.sequence + 1;
  }

  BlockFile file;
  Info info;
  std::vector<SourceState> sources;
  DetailTable::Names names;
  DetailTable details;
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::string> labels;
  std::set<std::uint64_t> reported;
  std::set<std::uint64_t> warned;
  std::size_t table_bytes = 0;
  bool marked_incomplete = false;
  bool missing_blocks = false;

  std::uint64_t scanned = kFileHeaderSize;
  std::unordered_map<std::uint32_t, std::uint32_t> scanned_sequences;

  std::vector<BlockOutline> event_blocks;
  std::vector<BlockFile::Block> index_blocks;

  std::uint64_t cursor = kFileHeaderSize;
  std::unordered_map<std::uint32_t, std::uint32_t> read_sequences;
  TimeRange window;
  bool only_kernels_keep_to_window = false;
  std::vector<SourceKind> kinds;  // Empty for all.
  BlockDecoder decoder;
  Batch batch;
};

Reader::Reader(const std::filesystem::path& path) : state_(std::make_unique<State>(path)) {}
Reader::Reader(std::unique_ptr<State> state) : state_(std::move(state)) {}
Reader Reader::from_buffer(std::string_view bytes) {
  return Reader(std::make_unique<State>(bytes));
}
Reader::Reader(Reader&&) noexcept = default;
Reader& Reader::operator=(Reader&&) noexcept = default;
Reader::~Reader() = default;

const Info& Reader::info() const { return state_->info; }

const Batch* Reader::next() { return next_but({}); }

const Batch* Reader::next_but(const Taker& take) {
  State& state = *state_;
  while (state.cursor < state.scanned) {
    state.skip_ahead();
    const auto block = state.file.find(state.cursor);
    if (!block) fail(ErrorCode::io, "{}: was overwritten while it was read", state.file.name());
    state.cursor = block->end();
    const BlockHeader& header = block->header;
    if (header.type != BlockType::events || header.source >= state.sources.size()) continue;
    if (state.skips(outline_of(*block)) || (take && state.offer(*block, take))) continue;
    try {
      state.decode(*block);
      return &state.batch;
    } catch (const Malformed& malformed) {
      state.report(block->offset, block->end() - block->offset, malformed.cause);
      state.lose(state.host_times(outline_of(*block)));
    }
  }
  return nullptr;
}

void Reader::rewind(TimeRange window) {
  state_->cursor = kFileHeaderSize;
  state_->read_sequences.clear();
  state_->window = window;
  state_->only_kernels_keep_to_window = false;
  state_->kinds.clear();
}

void Reader::rewind_to(std::initializer_list<SourceKind> kinds) {
  rewind();
  state_->kinds = kinds;
}

void Reader::rewind_kernels(TimeRange window) {
  rewind(window);
  state_->only_kernels_keep_to_window = true;
}

bool Reader::read_launch_index(const std::function<void(const LaunchPiece&)>& visit) {
  State& state = *state_;
  if (!state.info.closed || state.index_blocks.empty()) return false;
  std::vector<std::uint64_t> events(state.sources.size());
  for (const BlockFile::Block& block : state.index_blocks) {
    try {
      for (LaunchIndexDecoder pieces(state.file.payload(block)); !pieces.done();) {
        LaunchPiece piece = pieces.next();
        require(piece.source < events.size());
        if (state.info.sources[piece.source].kind != SourceKind::kernel) return false;
        const ClockMap& clock = state.sources[piece.source].clock;
        piece.time = {clock.to_host(piece.time.from_ns), clock.to_host(piece.time.to_ns)};
        events[piece.source] += piece.events;
        visit(piece);
      }
    } catch (const Malformed& malformed) {
      state.report(block.offset, block.end() - block.offset, malformed.cause);
      return false;
    }
  }
  for (std::size_t source = 0; source < events.size(); ++source) {
    const bool of_kernels = state.info.sources[source].kind == SourceKind::kernel;
    if (of_kernels && events[source] != state.sources[source].events) return false;
  }
  return true;
}

bool Reader::refresh() {
  const std::uint64_t before = state_->scanned;
  state_->file.refresh();
  if (state_->file.size() < before) {
    fail(ErrorCode::io, "{}: was overwritten while it was read", state_->file.name());
  }
  state_->scan();
  return state_->scanned != before;
}

std::string Reader::name(std::uint32_t name) const {
  const auto found = state_->names.find(plain_name(name));
  return found != state_->names.end() ? found->second : fmt::format("#{}", name & ~kNumericId);
}

const Details* Reader::details(std::uint32_t name) const { return state_->details.details(name); }
std::uint32_t Reader::plain_name(std::uint32_t name) const {
  return state_->details.plain_name(name);
}
bool Reader::has_details() const { return !state_->details.empty(); }
Frame Reader::frame(std::uint32_t stack) const {
  return state_->details.frame(stack, state_->names);
}

std::vector<std::string> Reader::stack(std::uint32_t stack) const {
  std::vector<std::string> frames;
  for (; stack != 0 && frames.size() < kMaxStackDepth; stack = frame(stack).caller) {
    frames.emplace_back(frame(stack).text);
  }
  return frames;
}

std::string Reader::track_label(std::uint32_t source, std::uint64_t block) const {
  const auto found = state_->labels.find({source, block});
  return found != state_->labels.end() ? found->second : std::string();
}

std::vector<std::uint64_t> Reader::labelled_tracks(std::uint32_t source) const {
  std::vector<std::uint64_t> blocks;
  for (auto label = state_->labels.lower_bound({source, 0});
       label != state_->labels.end() && label->first.first == source; ++label) {
    blocks.push_back(label->first.second);
  }
  return blocks;
}

std::int64_t Reader::clock_error_ns(std::uint32_t source) const {
  return source < state_->sources.size() ? state_->sources[source].clock.error_ns() : 0;
}

}  // namespace accelscope::trace
