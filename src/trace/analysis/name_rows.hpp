#pragma once

#include <array>
#include <string>
#include <vector>

#include "trace/analysis/flat_map.hpp"
#include "trace/format/format.hpp"

namespace accelscope::trace {

/// Numbers the names that get a row. The rest share two rows, which keeps memory flat.
class NameRows {
 public:
  explicit NameRows(const Reader& reader) : reader_(reader) {}

  [[gnu::always_inline]] std::uint32_t of(std::uint32_t name) {
    const std::vector<std::uint32_t>& table = tables_[name >> 31];
    const std::uint32_t index = name & ~kNumericId;
    return index < table.size() && table[index] != kNone ? table[index] : look_up(name);
  }
  [[nodiscard]] const std::string& text(std::size_t row) const { return texts_[row]; }
  [[nodiscard]] static bool is_shared(std::size_t row) { return row < 2; }
  [[nodiscard]] std::size_t size() const { return texts_.size(); }

 private:
  static constexpr std::uint32_t kNone = UINT32_MAX;
  // These and the members below are indexed by whether a name is a numeric id.
  static constexpr std::array<std::size_t, 2> kMaxRows{8192, 1024};
  static constexpr std::array<std::size_t, 2> kMaxTable{kMaxNames, 1 << 16};

  // Names that differ only in their details share a row.
  std::uint32_t look_up(std::uint32_t name) {
    const std::uint32_t plain = reader_.plain_name(name);
    if (plain == name) return add(name);
    std::vector<std::uint32_t>& table = tables_[0];
    if (name >= table.size()) table.resize(name + 1, kNone);
    const std::uint32_t row = table[plain] != kNone ? table[plain] : add(plain);
    return table[name] = row;
  }

  std::uint32_t add(std::uint32_t name) {
    const std::uint32_t numeric = name >> 31;
    const std::uint32_t index = name & ~kNumericId;
    const bool large = index >= kMaxTable[numeric];
    if (large && name <= highest_id_) {
      if (const std::uint32_t* known = large_ids_.find(name)) return *known;
    }
    std::uint32_t row = numeric;
    if (counts_[numeric] < kMaxRows[numeric]) {
      ++counts_[numeric];
      row = texts_.size();
      texts_.push_back(reader_.name(name));
      if (large) {
        large_ids_[name] = row;
        highest_id_ = std::max(highest_id_, name);
      }
    }
    if (large) return row;
    std::vector<std::uint32_t>& table = tables_[numeric];
    if (index >= table.size()) table.resize(index + 1, kNone);
    return table[index] = row;
  }

  const Reader& reader_;
  std::vector<std::string> texts_{"(other names)", "(other ids)"};
  std::array<std::vector<std::uint32_t>, 2> tables_;
  std::array<std::size_t, 2> counts_{};
  FlatMap<std::uint64_t, std::uint32_t> large_ids_;
  std::uint32_t highest_id_ = 0;
};

}  // namespace accelscope::trace
