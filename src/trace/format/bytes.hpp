#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace accelscope::trace {

/// Differences wrap, so any two 64-bit numbers have one.
constexpr std::uint64_t zigzag(std::uint64_t number) {
  return (number << 1) ^ (0 - (number >> 63));
}
constexpr std::uint64_t unzigzag(std::uint64_t code) { return (code >> 1) ^ (0 - (code & 1)); }

constexpr std::size_t kMaxVarintSize = 10;

inline std::uint8_t* put_varint(std::uint8_t* to, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) *to++ = static_cast<std::uint8_t>(number | 0x80);
  *to++ = static_cast<std::uint8_t>(number);
  return to;
}

/// A growing buffer that hot loops can fill through a plain pointer.
class ByteWriter {
 public:
  /// Where to write up to `count` bytes. Pass their end to `advance_to`.
  [[gnu::always_inline]] std::uint8_t* room(std::size_t count) {
    if (size_ + count > bytes_.size()) [[unlikely]] {
      grow(count);
    }
    return bytes_.data() + size_;
  }
  void advance_to(const std::uint8_t* end) { size_ = end - bytes_.data(); }

  [[gnu::always_inline]] ByteWriter& number(std::uint64_t value) {
    advance_to(put_varint(room(kMaxVarintSize), value));
    return *this;
  }
  ByteWriter& signed_number(std::uint64_t value) { return number(zigzag(value)); }
  ByteWriter& raw(std::string_view data) {
    advance_to(std::copy(data.begin(), data.end(), room(data.size())));
    return *this;
  }
  ByteWriter& text(std::string_view data) { return number(data.size()).raw(data); }

  [[nodiscard]] std::string_view view() const {
    return {reinterpret_cast<const char*>(bytes_.data()), size_};
  }
  void clear() { size_ = 0; }

 private:
  [[gnu::noinline]] void grow(std::size_t count) { bytes_.resize(2 * (size_ + count)); }

  std::vector<std::uint8_t> bytes_;
  std::size_t size_ = 0;
};

/// Thrown inside the reader, which reports the block as damaged and goes on.
struct Malformed {
  const char* cause = "its content is malformed";
};

inline void require(bool condition) {
  if (!condition) throw Malformed{};
}

class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes = {})
      : at_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  [[gnu::always_inline]] std::uint64_t number() {
    if (at_ != end_ && static_cast<std::uint8_t>(*at_) < 0x80)
      return static_cast<std::uint8_t>(*at_++);
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      require(at_ != end_ && shift < 64);
      const auto byte = static_cast<std::uint8_t>(*at_++);
      value |= std::uint64_t{byte & 0x7Fu} << shift;
      if (byte < 0x80) return value;
    }
  }
  /// The same, with no branch between one byte and two.
  [[gnu::always_inline]] std::uint64_t short_number() {
    if (left() < 2 || (at_[0] & at_[1] & 0x80) != 0) [[unlikely]] {
      return number();
    }
    const std::uint64_t first = static_cast<std::uint8_t>(at_[0]);
    const std::uint64_t more = first >> 7;
    const std::uint64_t second = static_cast<std::uint8_t>(at_[1]) * more;
    at_ += 1 + more;
    return (first & 0x7F) | second << 7;
  }
  std::uint64_t number_below(std::uint64_t limit) {
    const std::uint64_t value = number();
    require(value < limit);
    return value;
  }
  std::uint64_t signed_number() { return unzigzag(number()); }
  std::string_view raw(std::uint64_t size) {
    require(size <= left());
    at_ += size;
    return {at_ - size, size};
  }
  std::string_view text() { return raw(number()); }
  [[nodiscard]] std::size_t left() const { return end_ - at_; }

 private:
  const char* at_;
  const char* end_;
};

}  // namespace accelscope::trace
