#pragma once

#include <cstdint>
#include <map>
#include <string_view>

namespace accelscope::ptx {

/// The sections of a cubin or a program. It refers to the bytes, which must outlive it.
class Elf {
 public:
  /// Throws `bad_input`.
  explicit Elf(std::string_view bytes);

  /// Empty if there is none.
  [[nodiscard]] std::string_view section(std::string_view name) const;
  /// By their names, of those whose name starts so.
  [[nodiscard]] std::map<std::string_view, std::string_view> sections_starting(
      std::string_view start) const;
  [[nodiscard]] bool is_cubin() const { return is_cubin_; }
  /// The symbol that each offset of a section is relocated by.
  [[nodiscard]] std::map<std::uint64_t, std::uint32_t> relocations(std::string_view name) const;
  /// Where the last section or table ends.
  [[nodiscard]] std::uint64_t size() const { return size_; }

 private:
  std::map<std::string_view, std::string_view> sections_;
  std::uint64_t size_ = 0;
  bool is_cubin_ = false;
};

}  // namespace accelscope::ptx
