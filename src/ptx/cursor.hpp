#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "core/fail.hpp"

namespace accelscope::ptx {

/// Reads the fields of a binary in order. Past its end it throws `bad_input`, naming `what`.
class Cursor {
 public:
  Cursor(std::string_view bytes, const char* what) : rest_(bytes), what_(what) {}

  void require(bool condition) const {
    if (!condition) fail(ErrorCode::bad_input, "{} is cut short or damaged", what_);
  }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  std::string_view bytes(std::uint64_t count) {
    require(count <= rest_.size());
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  [[nodiscard]] Cursor after(std::uint64_t count) const {
    Cursor further = *this;
    further.bytes(count);
    return further;
  }

  template <class T>
  T fixed() {
    T value{};
    bytes(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  /// Up to a zero byte.
  std::string_view text() {
    const std::string_view taken = bytes(rest_.find('\0'));
    bytes(1);
    return taken;
  }
  std::uint64_t leb128(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      require(shift < 64);
      const auto byte = fixed<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte >= 0x80) continue;
      return is_signed && byte >= 0x40 && shift < 57 ? value | ~std::uint64_t{0} << (shift + 7)
                                                     : value;
    }
  }

 private:
  std::string_view rest_;
  const char* what_;
};

}  // namespace accelscope::ptx
