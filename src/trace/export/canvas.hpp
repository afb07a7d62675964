#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "accelscope/trace.hpp"
#include "core/output_file.hpp"

namespace accelscope::trace {

/// Gathers small pieces for an OutputFile.
class OutputBuffer {
 public:
  explicit OutputBuffer(OutputFile& file) : file_(file) {}

  /// Append whole items to it.
  std::string& text() {
    if (text_.size() >= (256 << 10)) flush();
    return text_;
  }
  void flush() {
    file_.write(text_);
    text_.clear();
  }

 private:
  OutputFile& file_;
  std::string text_;
};

/// A named value beside a slice or an instant. `kind` tells how to read the bits.
struct Note {
  const char* name = nullptr;
  std::uint64_t bits = 0;
  EventKind kind = EventKind::unsigned_value;
  const std::string* text = nullptr;  ///< If set, it is the value.
};

struct Slice {
  std::uint32_t row = 0;
  std::uint32_t label = 0;
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  std::span<const Note> notes;
  std::uint64_t flow = 0;           ///< An arrow comes here from the instant with this flow.
  bool starts_with_parent = false;  ///< The slice around it comes later, and has the same start.
  bool starts_flow = false;         ///< The arrow leaves from here instead.
  bool detailed = false;            ///< Its notes are texts and signed numbers, of any length.
};

/// A timeline viewer's file. Groups, rows and labels are numbered from 1 by the caller, and
/// declared before use. Slices on one row nest, and children come before their parents.
class Canvas {
 public:
  enum class RowKind { slices, counter, byte_counter };

  virtual ~Canvas() = default;
  /// `parent` is 0 at the top. Siblings show in order of `rank`.
  virtual void add_group(std::uint32_t id, std::uint32_t parent, const std::string& title,
                         std::int32_t rank) = 0;
  virtual void add_row(std::uint32_t id, std::uint32_t group, const std::string& title,
                       std::int32_t rank, RowKind kind) = 0;
  /// An id may be given a new text.
  virtual void add_label(std::uint32_t id, const std::string& text) = 0;
  virtual void draw_slice(const Slice& slice) = 0;
  /// At `start_ns`. An arrow leaves from it if it has a flow.
  virtual void draw_instant(const Slice& instant) = 0;
  virtual void draw_level(std::uint32_t row, std::int64_t time_ns, std::int64_t level) = 0;
  virtual void draw_fraction(std::uint32_t row, std::int64_t time_ns, double level) = 0;
  virtual void finish() = 0;
};

[[nodiscard]] std::unique_ptr<Canvas> perfetto_canvas(OutputBuffer& output);
[[nodiscard]] std::unique_ptr<Canvas> chrome_canvas(OutputBuffer& output);

void draw_timeline(Reader& reader, const ExportOptions& options, Canvas& canvas);
void write_csv(Reader& reader, const ExportOptions& options, OutputBuffer& output);
void write_xrt_json(Reader& reader, const ExportOptions& options, OutputBuffer& output);

}  // namespace accelscope::trace
