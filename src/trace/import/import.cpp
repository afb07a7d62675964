#include "trace/import/import.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/input_file.hpp"
#include "core/text.hpp"
#include "trace/format/format.hpp"
#include "trace/import/aie_results.hpp"
#include "trace/import/torch_trace.hpp"
#include "trace/import/xrt_timeline.hpp"

namespace accelscope::trace {
namespace {

constexpr std::size_t kMaxWholeTextBytes = std::size_t{1} << 30;
constexpr std::size_t kMaxRawBytes = 64 << 20;
constexpr std::size_t kSniffedBytes = 256;

bool is_text(std::string_view bytes) {
  // Zeros aside, which UTF-16 brings, text starts with little but printable ASCII.
  const std::string_view start = bytes.substr(0, kSniffedBytes);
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
         text.find_first_not_of(" \t\r\n:[]{},\"", at + kKey.size()) == std::string_view::npos;
}

bool is_json_in_utf8(std::string_view start) {
  if (start.starts_with("\xEF\xBB\xBF")) start.remove_prefix(3);
  const std::size_t first = start.find_first_not_of(" \t\r\n");
  return first != start.npos && (start[first] == '{' || start[first] == '[') &&
         start.substr(0, 2).find('\0') == start.npos;
}

enum class Imported { npu, torch, names };

Imported import_json(JsonWindow text, const std::string& file, XrtTimeline& timeline,
                     Writer& writer) {
  if (const std::string_view all = text.ahead();
      all.size() < JsonWindow::kLookahead && is_empty_timeline(trim(all))) {
    timeline.end_json({file});
    return Imported::npu;
  }
  TorchTrace torch(writer);
  const JsonRest rest = read_json_records(text, file, [&](const Fields& entry) {
    if (entry.unit == "record_timer_ts") timeline.add_record(entry);
    if (entry.unit == "events") timeline.add_name(entry);
    if (entry.unit == "traceevents") torch.add(entry);
  });
  const Fields& header = rest.values;
  if (header.find("record_timer_ts")) {
    timeline.end_json(header);
    return Imported::npu;
  }
  if (header.find("traceevents")) {
    torch.write(rest);
    return Imported::torch;
  }
  if (!header.find("events")) header.reject("has no list named record_timer_ts or traceEvents");
  return Imported::names;
}

Imported import_text(std::string start, InputStream& input, XrtTimeline& timeline, Writer& writer) {
  if (is_json_in_utf8(start)) {
    return import_json({std::move(start), &input}, input.name, timeline, writer);
  }
  input.append_rest(start, kMaxWholeTextBytes, "text other than JSON in UTF-8");
  std::string whole = normalize_text(std::move(start), input.name);
  if (is_json_in_utf8(trim(whole))) {
    return import_json({std::move(whole), nullptr}, input.name, timeline, writer);
  }
  if (import_aie_results(whole, input.name, writer)) return Imported::npu;
  fail(ErrorCode::bad_input, "{}: is not XRT's or a profiler's; the formats that are read are {}",
       input.name, kFormatsRead);
}

void import_names(const std::filesystem::path& path, XrtTimeline& timeline) {
  const std::string file = path.string();
  JsonWindow text(read_text_file(path, kMaxRawBytes), nullptr);
  const JsonRest rest = read_json_records(text, file, [&](const Fields& entry) {
    if (entry.unit == "events") timeline.add_name(entry);
  });
  if (!rest.values.find("events"))
    rest.values.reject("has no list named events, as dpu_timestamp_info.json does");
}

void import_all(const std::vector<std::filesystem::path>& inputs,
                const std::optional<std::filesystem::path>& names, const ImportOptions& options,
                Writer& writer) {
  XrtTimeline timeline(writer, options);
  std::vector<InputFile> raw;
  std::vector<Imported> found;
  const bool told_raw = options.layout || options.segments;
  for (const std::filesystem::path& path : inputs) {
    InputStream input(path, !told_raw);
    std::string start;
    while (start.size() < kSniffedBytes && input.append_to(start)) {
    }
    if (start.empty()) fail(ErrorCode::bad_input, "{}: is empty", input.name);
    if (start.starts_with(kFileMagic)) {
      fail(ErrorCode::bad_input, "{}: is an accelscope trace already; see trace merge", input.name);
    }
    if (is_text(start) && (!told_raw || start.size() >= 64)) {
      found.push_back(import_text(std::move(start), input, timeline, writer));
      continue;
    }
    input.append_rest(start, kMaxRawBytes,
                      fmt::format("a raw buffer; the formats that are read are {}", kFormatsRead));
    raw.push_back({input.name, std::move(start)});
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
  if (names) import_names(*names, timeline);
  timeline.write();
}

}  // namespace

Info import_files(const std::vector<std::filesystem::path>& inputs,
                  const std::optional<std::filesystem::path>& names,
                  const std::filesystem::path& output, const ImportOptions& options) {
  std::vector<std::filesystem::path> paths = inputs;
  if (names) paths.push_back(*names);
  OutputFile file(output, paths);
  Writer writer(file, {});
  try {
    import_all(inputs, names, options, writer);
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::unavailable, "there is not enough memory to import into {}", output.string());
  }
  writer.finish();
  file.commit();
  return {.warnings = writer.warnings(), .events = writer.events_written()};
}

}  // namespace accelscope::trace
