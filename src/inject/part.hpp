#pragma once

#include <filesystem>
#include <optional>
#include <set>

#include "inject/tables.hpp"
#include "trace/format/writer.hpp"

namespace accelscope::inject {

/// One trace file of a process. It is made when it first has something to hold, and what cannot
/// be written is lost without a word to the program.
class Part {
 public:
  Part(Tables& tables, std::filesystem::path path) : tables_(tables), path_(std::move(path)) {}

  void add(const Record& record);
  void add_dropped(std::uint64_t count);
  void add_warnings(const std::vector<std::string>& warnings);
  void flush();
  void finish();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  [[nodiscard]] bool open();
  std::uint32_t source_for(std::uint16_t source);
  std::uint32_t name_for(std::uint32_t label);
  void end_run();

  Tables& tables_;
  std::filesystem::path path_;
  bool tried_ = false;
  std::optional<trace::Writer> writer_;
  std::optional<trace::Writer::Stream> stream_;
  std::vector<std::uint32_t> sources_;  // These two hold the file's number plus 1, or 0.
  std::vector<std::uint32_t> names_;
  std::set<std::pair<std::uint16_t, std::uint64_t>> labelled_tracks_;
  Run run_;
  std::vector<Event> events_;
};

}  // namespace accelscope::inject
