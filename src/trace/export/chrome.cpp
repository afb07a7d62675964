#include <fmt/compile.h>

#include <bit>
#include <cmath>
#include <utility>
#include <vector>

#include "trace/analysis/event_text.hpp"
#include "trace/export/canvas.hpp"

namespace accelscope::trace {
namespace {

/// Chrome's JSON has two levels: a group is a process, and a row is a thread.
class ChromeCanvas final : public Canvas {
 public:
  explicit ChromeCanvas(OutputBuffer& output) : output_(output) {
    output_.text() += R"({"displayTimeUnit":"ns","traceEvents":[)";
  }

  void add_group(std::uint32_t id, std::uint32_t parent, const std::string& title,
                 std::int32_t rank) override {
    const std::int64_t order = parent != 0 ? tracks_[parent].order + 1 + rank : rank * 4096LL;
    declare(id, {id, parent != 0 ? tracks_[parent].title + ": " + title : title, order});
    add_metadata(id, "process", tracks_[id].title, order);
  }

  void add_row(std::uint32_t id, std::uint32_t group, const std::string& title, std::int32_t rank,
               RowKind kind) override {
    declare(id, {group, json_string(title)});
    if (kind == RowKind::slices) add_metadata(id, "thread", title, rank);
  }

  void add_label(std::uint32_t id, const std::string& text) override {
    if (id >= labels_.size()) labels_.resize(id + 1);
    labels_[id] = json_string(text);
  }

  void draw_slice(const Slice& slice) override {
    open('X', slice.row, labels_[slice.label], slice.start_ns);
    add_time("dur", slice.end_ns - slice.start_ns);
    close(slice.notes);
    if (slice.flow != 0) add_flow(slice.starts_flow ? 's' : 'f', slice);
  }

  void draw_instant(const Slice& instant) override {
    // An arrow can only leave from a slice.
    open(instant.flow != 0 ? 'X' : 'i', instant.row, labels_[instant.label], instant.start_ns);
    output_.text() += instant.flow != 0 ? R"(,"dur":0)" : R"(,"s":"t")";
    close(instant.notes);
    if (instant.flow != 0) add_flow('s', instant);
  }

  void draw_level(std::uint32_t row, std::int64_t time_ns, std::int64_t level) override {
    open('C', row, tracks_[row].title, time_ns);
    const Note note{"value", static_cast<std::uint64_t>(level), EventKind::signed_value};
    close({&note, 1});
  }

  void draw_fraction(std::uint32_t row, std::int64_t time_ns, double level) override {
    open('C', row, tracks_[row].title, time_ns);
    const Note note{"value", std::bit_cast<std::uint64_t>(level), EventKind::float_value};
    close({&note, 1});
  }

  void finish() override { output_.text() += "\n]}\n"; }

 private:
  struct TrackInfo {
    std::uint32_t group = 0;
    std::string title;
    std::int64_t order = 0;
  };

  void declare(std::uint32_t id, TrackInfo track) {
    if (id >= tracks_.size()) tracks_.resize(id + 1);
    tracks_[id] = std::move(track);
  }

  template <class Format, class... Args>
  void print(const Format& format, const Args&... args) {
    fmt::format_to(std::back_inserter(output_.text()), format, args...);
  }

  void add_time(const char* key, std::int64_t time_ns) {
    print(FMT_COMPILE(",\"{}\":{}.{:03}"), key, time_ns / 1000, time_ns % 1000);
  }

  void open(char phase, std::uint32_t track, std::string_view quoted_name, std::int64_t time_ns) {
    print(FMT_COMPILE("{}\n{{\"ph\":\"{}\",\"pid\":{},\"tid\":{},\"name\":{}"),
          std::exchange(separator_, ","), phase, tracks_[track].group, track, quoted_name);
    add_time("ts", time_ns);
  }

  void close(std::span<const Note> notes) {
    const char* before = R"(,"args":{)";
    for (const Note& note : notes) {
      const bool as_text =
          note.text != nullptr || note.kind == EventKind::address_value ||
          (note.kind == EventKind::float_value && !std::isfinite(std::bit_cast<double>(note.bits)));
      const std::string value =
          note.text ? *note.text : value_text({.value = note.bits, .kind = note.kind});
      print(FMT_COMPILE("{}{}:{}"), std::exchange(before, ","), json_string(note.name),
            as_text ? json_string(value) : value);
    }
    output_.text() += notes.empty() ? "}" : "}}";
  }

  void add_metadata(std::uint32_t id, const char* what, const std::string& title,
                    std::int64_t order) {
    open('M', id, fmt::format("\"{}_name\"", what), 0);
    output_.text() += R"(,"args":{"name":)" + json_string(title) + "}}";
    open('M', id, fmt::format("\"{}_sort_index\"", what), 0);
    const Note note{"sort_index", static_cast<std::uint64_t>(order), EventKind::signed_value};
    close({&note, 1});
  }

  void add_flow(char phase, const Slice& slice) {
    open(phase, slice.row, "\"launch\"", slice.start_ns);
    output_.text() += fmt::format(R"(,"cat":"launch","bp":"e","id":"{:#x}"}})", slice.flow);
  }

  OutputBuffer& output_;
  std::vector<TrackInfo> tracks_;
  std::vector<std::string> labels_;
  const char* separator_ = "";
};

}  // namespace

std::unique_ptr<Canvas> chrome_canvas(OutputBuffer& output) {
  return std::make_unique<ChromeCanvas>(output);
}

}  // namespace accelscope::trace
