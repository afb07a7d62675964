#include "trace/import/timer_records.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/fail.hpp"

namespace accelscope::trace {
namespace {

constexpr std::array<std::string_view, 3> kLayouts{"counted", "pairs", "triples"};
constexpr std::uint64_t kMaxSegments = 256;

std::uint32_t word_at(std::string_view bytes, std::size_t offset) {
  std::uint32_t word = 0;
  std::memcpy(&word, bytes.data() + offset, sizeof word);
  return word;
}

std::uint64_t step(const TimerBuffer& buffer, std::size_t to) {
  const std::vector<TimerRecord>& records = buffer.records;
  const std::uint64_t cycles =
      records[to].cycle - records[(to != 0 ? to : records.size()) - 1].cycle;
  return buffer.narrow ? cycles & UINT32_MAX : cycles;
}

struct Segment {
  TimerBuffer buffer;
  std::size_t stray_at = std::string_view::npos;  // The first byte set after the last record.
};

Segment read_counted(const InputFile& file) {
  const std::string_view bytes = file.bytes;
  if (bytes.size() < 4) fail(ErrorCode::bad_input, "{}: the count at byte 0 is cut", file.name);
  const std::size_t count = word_at(bytes, 0);
  const std::size_t room = (bytes.size() - 4) / 8;
  if (count > room) {
    fail(ErrorCode::bad_input,
         "{}: the count at byte 0 is {}, but the buffer holds {} records; the next, at byte {}, is "
         "{}",
         file.name, count, room, 4 + 8 * room, (bytes.size() - 4) % 8 != 0 ? "cut" : "missing");
  }
  Segment segment{{.narrow = true, .maybe_full = count == room},
                  bytes.find_first_not_of('\0', 4 + 8 * count)};
  for (std::size_t at = 4; at < 4 + 8 * count; at += 8) {
    segment.buffer.records.push_back({word_at(bytes, at), word_at(bytes, at + 4)});
  }
  return segment;
}

Segment read_until_zeros(const InputFile& file, std::size_t at, std::size_t end, bool narrow) {
  const std::string_view bytes = std::string_view(file.bytes).substr(0, end);
  const std::size_t size = narrow ? 8 : 12;
  Segment segment{{.narrow = narrow}};
  for (; at + size <= end; at += size) {
    const std::uint64_t high = narrow ? 0 : word_at(bytes, at + 4);
    const TimerRecord record{word_at(bytes, at), high << 32 | word_at(bytes, at + size - 4)};
    if (record == TimerRecord{}) break;
    segment.buffer.records.push_back(record);
  }
  segment.buffer.maybe_full = at + size > end;
  segment.stray_at = bytes.find_first_not_of('\0', at);
  if (segment.buffer.maybe_full && segment.stray_at != std::string_view::npos) {
    fail(ErrorCode::bad_input, "{}: the record at byte {} is cut: it has {} of its {} bytes",
         file.name, at, end - at, size);
  }
  return segment;
}

bool runs_forward(const TimerBuffer& buffer) {
  const std::size_t oldest = wrap_index(buffer);
  const std::uint64_t longest = std::uint64_t{1} << (buffer.narrow ? 31 : 42);
  for (std::size_t i = 0; i < buffer.records.size(); ++i) {
    if (i != oldest && step(buffer, i) >= longest) return false;
  }
  return true;
}

struct Attempt {
  RawBuffers buffers;
  bool clean = true;    // Only zeros follow the records.
  bool ordered = true;  // And time runs forward.
};

Attempt read_as(std::span<const InputFile> files, std::string_view layout, std::size_t segments) {
  Attempt attempt;
  for (const InputFile& file : files) {
    const std::size_t size = file.bytes.size() / segments;
    if (segments > 1 && file.bytes.size() % (4 * segments) != 0) {
      fail(ErrorCode::bad_input, "{}: its {} bytes do not make {} equal segments", file.name,
           file.bytes.size(), segments);
    }
    std::vector<TimerBuffer>& sync = attempt.buffers.syncs.emplace_back();
    for (std::size_t i = 0; i < segments; ++i) {
      Segment segment = layout == "counted"
                            ? read_counted(file)
                            : read_until_zeros(file, i * size, (i + 1) * size, layout == "pairs");
      if (segment.stray_at != std::string_view::npos) {
        attempt.clean = false;
        attempt.buffers.warnings.push_back(fmt::format(
            "{}: ignored the data at byte {}, which follows the last record{}", file.name,
            segment.stray_at, layout == "triples" ? "; if it is a segment, give --segments" : ""));
      }
      attempt.ordered = attempt.ordered && runs_forward(segment.buffer);
      sync.push_back(std::move(segment.buffer));
    }
  }
  return attempt;
}

// Takes the fewest segments that explain every byte. Tiny ones would explain anything.
Attempt read_as(std::span<const InputFile> files, std::string_view layout,
                std::optional<std::uint64_t> segments) {
  if (segments || layout != "triples") return read_as(files, layout, segments.value_or(1));
  for (std::size_t count = 1; count <= std::min<std::size_t>(32, files[0].bytes.size() / 48);
       ++count) {
    try {
      Attempt attempt = read_as(files, layout, count);
      if (attempt.clean && attempt.ordered) return attempt;
    } catch (const Error&) {
      continue;
    }
  }
  return read_as(files, layout, 1);
}

}  // namespace

std::size_t wrap_index(const TimerBuffer& buffer) {
  if (!buffer.maybe_full || buffer.records.size() < 2) return 0;
  std::size_t oldest = 0;
  std::uint64_t longest = 0;
  std::uint64_t next_longest = 0;
  for (std::size_t i = 1; i < buffer.records.size(); ++i) {
    const std::uint64_t cycles = step(buffer, i);
    next_longest = std::max(next_longest, std::min(longest, cycles));
    if (cycles > longest) {
      longest = cycles;
      oldest = i;
    }
  }
  const std::uint64_t closing = step(buffer, 0);
  if (!buffer.narrow) {
    const bool one_step_back = longest > INT64_MAX && std::max(next_longest, closing) <= INT64_MAX;
    return one_step_back ? oldest : 0;
  }
  // A 32-bit timer steps back when it wraps, too. But only in a wrapped buffer does the first
  // record follow closely on the last.
  return closing < longest / 16 && closing <= 64 * next_longest + (1 << 20) ? oldest : 0;
}

RawBuffers read_raw_buffers(std::span<const InputFile> files, const ImportOptions& options) {
  if (options.segments && (*options.segments == 0 || *options.segments > kMaxSegments ||
                           options.layout.value_or("triples") != "triples")) {
    fail(ErrorCode::bad_input, "--segments takes 1 to {}, and the layout triples", kMaxSegments);
  }
  if (options.layout || options.segments) {
    const std::string layout = options.layout.value_or("triples");
    if (std::find(kLayouts.begin(), kLayouts.end(), layout) == kLayouts.end()) {
      fail(ErrorCode::bad_input, "unknown layout \"{}\"; choose counted, pairs or triples", layout);
    }
    return read_as(files, layout, options.segments).buffers;
  }
  RawBuffers found;
  std::vector<std::string_view> fitting;
  std::string causes;
  for (const std::string_view layout : kLayouts) {
    try {
      Attempt attempt = read_as(files, layout, std::nullopt);
      if (attempt.clean && attempt.ordered) {
        fitting.push_back(layout);
        found = std::move(attempt.buffers);
      } else {
        causes += fmt::format(" As {}, {}.", layout,
                              attempt.clean ? "time steps back" : "data follows the last record");
      }
    } catch (const Error& error) {
      causes += fmt::format(" As {}, {}.", layout, error.what());
    }
  }
  if (fitting.empty()) {
    fail(ErrorCode::bad_input,
         "{}: is none of the formats that are read: {}. It fits no layout of the last.{}",
         files[0].name, kFormatsRead, causes);
  }
  if (fitting.size() > 1) {
    fail(ErrorCode::bad_input,
         "{}: the layout is ambiguous, as both {} and {} fit; give --layout counted, pairs or "
         "triples",
         files[0].name, fitting[0], fitting[1]);
  }
  return found;
}

}  // namespace accelscope::trace
