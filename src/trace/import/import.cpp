#include "trace/import/import.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cstring>

#include "core/fail.hpp"
#include "core/input_file.hpp"
#include "core/text.hpp"
#include "trace/format/format.hpp"
#include "trace/import/aie_results.hpp"
#include "trace/import/torch_trace.hpp"
#include "trace/import/xrt_timeline.hpp"

namespace accelscope::trace {
namespace {

constexpr std::size_t kMaxInputBytes = std::size_t{1} << 30;
constexpr std::size_t kMaxRawBytes = 64 << 20;

void unzip(InputFile& file) {
  if (!file.bytes.starts_with("\x1f\x8b\x08") || file.bytes.size() < 18) return;
  std::uint32_t size = 0;
  std::memcpy(&size, file.bytes.data() + file.bytes.size() - sizeof size, sizeof size);
  if (size > kMaxInputBytes) {
    fail(ErrorCode::bad_input, "{}: is cut, or unzips to over the limit of 1 GiB", file.name);
  }
  z_stream stream{};
  stream.next_in = reinterpret_cast<const Bytef*>(file.bytes.data());
  stream.avail_in = file.bytes.size();
  std::string plain;
  int status = inflateInit2(&stream, MAX_WBITS + 16);
  while (status == Z_OK && stream.total_out <= size) {
    plain.resize(stream.total_out + (1 << 20));
    stream.next_out = reinterpret_cast<Bytef*>(plain.data() + stream.total_out);
    stream.avail_out = 1 << 20;
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  if (status != Z_STREAM_END || stream.avail_in != 0) {
    fail(ErrorCode::bad_input, "{}: its gzip data is cut or broken at byte {}", file.name,
         stream.total_in);
  }
  plain.resize(stream.total_out);
  file.bytes = std::move(plain);
}

bool is_text(const InputFile& file) {
  // Zeros aside, which UTF-16 brings, text starts with little but printable ASCII.
  const std::string_view start = std::string_view(file.bytes).substr(0, 256);
  if (start.find(std::string_view("\0\0\0\0", 4)) != std::string_view::npos) return false;
  std::size_t printable = 0;
  for (const unsigned char byte : start) {
    const bool space = byte == '\t' || byte == '\n' || byte == '\r' || byte == '\033';
    if (byte != 0 && byte < ' ' && !space) return false;
    printable += byte != 0 && byte < 0x7F ? 1 : 0;
  }
  return 5 * printable >= 2 * start.size();
}

// XRT strips the quotes from the empty entry of an empty list, which can break the JSON.
bool is_empty_timeline(std::string_view text) {
  constexpr std::string_view kKey = "\"record_timer_ts\"";
  const std::size_t at = text.rfind(kKey);
  return at != std::string_view::npos && text.ends_with('}') &&
         text.find_first_not_of(" \t\n:[]{},\"", at + kKey.size()) == std::string_view::npos;
}

enum class Imported { npu, torch, names };

Imported import_json(std::string_view text, const std::string& file, XrtTimeline& timeline,
                     Writer& writer) {
  if (is_empty_timeline(text)) {
    timeline.end_json({file});
    return Imported::npu;
  }
  TorchTrace torch(writer);
  const Fields header = read_json_records(text, file, [&](const Fields& entry) {
    if (entry.unit == "record_timer_ts") timeline.add_record(entry);
    if (entry.unit == "events") timeline.add_name(entry);
    if (entry.unit == "traceevents") torch.add(entry);
  });
  if (header.find("record_timer_ts")) {
    timeline.end_json(header);
    return Imported::npu;
  }
  if (header.find("traceevents")) {
    torch.write(header);
    return Imported::torch;
  }
  if (!header.find("events")) header.reject("has no list named record_timer_ts or traceEvents");
  return Imported::names;
}

Imported import_text(InputFile file, XrtTimeline& timeline, Writer& writer) {
  const std::string whole = normalize_text(std::move(file.bytes), file.name);
  const std::string_view text = trim(whole);
  if (text.starts_with('{') || text.starts_with('[')) {
    return import_json(std::string_view(whole).substr(0, text.data() + text.size() - whole.data()),
                       file.name, timeline, writer);
  }
  if (import_aie_results(whole, file.name, writer)) return Imported::npu;
  fail(ErrorCode::bad_input,
       "{}: is not XRT's timeline JSON, an AIE Profile or AIE Debug table, or a torch.profiler "
       "trace; for a raw debug buffer give --layout",
       file.name);
}

void import_names(InputFile file, XrtTimeline& timeline) {
  const std::string text = normalize_text(std::move(file.bytes), file.name);
  const Fields rest = read_json_records(text, file.name, [&](const Fields& entry) {
    if (entry.unit == "events") timeline.add_name(entry);
  });
  if (!rest.find("events"))
    rest.reject("has no list named events, as dpu_timestamp_info.json does");
}

}  // namespace

void import_buffers(std::vector<InputFile> inputs, std::optional<InputFile> names,
                    const ImportOptions& options, Writer& writer) {
  XrtTimeline timeline(writer, options);
  std::vector<InputFile> raw;
  std::vector<Imported> found;
  for (InputFile& file : inputs) {
    if (file.bytes.empty()) fail(ErrorCode::bad_input, "{}: is empty", file.name);
    if (file.bytes.starts_with(kFileMagic)) {
      fail(ErrorCode::bad_input, "{}: is an accelscope trace already; see trace merge", file.name);
    }
    const bool told_raw = options.layout || options.segments;
    if (!told_raw) unzip(file);
    if (is_text(file) && (!told_raw || file.bytes.size() >= 64)) {
      found.push_back(import_text(std::move(file), timeline, writer));
      continue;
    }
    if (file.bytes.size() > kMaxRawBytes) {
      fail(ErrorCode::bad_input, "{}: is over the limit of 64 MiB for a raw buffer", file.name);
    }
    raw.push_back(std::move(file));
    found.push_back(Imported::npu);
  }
  const auto has = [&](Imported kind) { return std::count(found.begin(), found.end(), kind) != 0; };
  if (has(Imported::npu) && has(Imported::torch)) {
    fail(ErrorCode::bad_input,
         "NPU and torch.profiler files share no clock; import them apart, then use trace merge");
  }
  if (!raw.empty()) timeline.add_raw(raw);
  if (timeline.empty() && (names || has(Imported::names))) {
    fail(ErrorCode::bad_input,
         "names were given, but no XRT timeline or raw buffer to use them on");
  }
  if (names) import_names(std::move(*names), timeline);
  timeline.write();
}

Info import_files(const std::vector<std::filesystem::path>& inputs,
                  const std::optional<std::filesystem::path>& names,
                  const std::filesystem::path& output, const ImportOptions& options) {
  std::vector<std::filesystem::path> paths = inputs;
  if (names) paths.push_back(*names);
  OutputFile file(output, paths);
  std::vector<InputFile> files;
  files.reserve(inputs.size());
  for (const auto& path : inputs) files.push_back({path.string(), read_file(path, kMaxInputBytes)});
  std::optional<InputFile> names_file;
  if (names) names_file = {names->string(), read_file(*names, kMaxRawBytes)};

  Writer writer(file, {});
  import_buffers(std::move(files), std::move(names_file), options, writer);
  writer.finish();
  file.commit();
  return {.warnings = writer.warnings(), .events = writer.events_written()};
}

}  // namespace accelscope::trace
