#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "trace/format/format.hpp"

// The records that give names their attributes and stacks. Each distinct one is stored once.
namespace accelscope::trace {

/// The writer's side. Not thread-safe.
class DetailEncoder {
 public:
  /// These give a name's index: for a text, and for one that stands for no text of its own.
  using Intern = std::function<std::uint32_t(std::string_view)>;
  using Reserve = std::function<std::optional<std::uint32_t>()>;

  DetailEncoder(Intern intern, Reserve reserve)
      : intern_(std::move(intern)), reserve_(std::move(reserve)) {}

  std::uint32_t add_frame(std::uint32_t caller, std::string_view text);
  /// Once the names have run out, it gives the plain one.
  std::uint32_t add_name(std::string_view text, const Details& details);

  [[nodiscard]] std::size_t pending_bytes() const { return pending_.view().size(); }
  /// The records that were made since the last call.
  [[nodiscard]] std::string take_pending();

 private:
  std::uint32_t publish(std::string_view text);
  void add_record(RecordType type, std::uint32_t index, std::string_view body);

  Intern intern_;
  Reserve reserve_;
  std::vector<bool> published_;
  std::unordered_map<std::uint64_t, std::uint32_t> frames_;
  std::unordered_map<std::string, std::uint32_t> names_;
  ByteWriter pending_;
};

/// The reader's side.
class DetailTable {
 public:
  using Names = std::unordered_map<std::uint32_t, std::string>;

  /// Returns how many bytes it now holds for this record. Throws Malformed.
  std::size_t read(RecordType type, ByteReader body, Names& names);

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] const Details* details(std::uint32_t name) const;
  [[nodiscard]] std::uint32_t plain_name(std::uint32_t name) const;
  [[nodiscard]] Frame frame(std::uint32_t stack, const Names& names) const;

 private:
  struct Entry {
    std::uint32_t plain = 0;
    Details details;
  };
  struct Node {
    std::uint32_t caller = 0;
    std::uint32_t text = 0;
  };

  std::unordered_map<std::uint32_t, Entry> entries_;
  std::unordered_map<std::uint32_t, Node> frames_;
};

}  // namespace accelscope::trace
