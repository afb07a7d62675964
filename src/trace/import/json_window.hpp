#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "trace/import/input_stream.hpp"

namespace accelscope::trace {

/// The part of a JSON text that is being read. Bytes that are not UTF-8 are replaced.
class JsonWindow {
 public:
  /// The most that one record or value may take.
  static constexpr std::size_t kLookahead = 4 << 20;

  /// `start` was read already, and `rest` has more unless it is null.
  JsonWindow(std::string start, InputStream* rest);

  /// What follows. It is shorter than kLookahead only at the end of the text.
  [[nodiscard]] std::string_view ahead();
  void skip(std::size_t bytes) { at_ += bytes; }

  /// Skips white space and gives the next character, or 0 at the end.
  char peek();
  /// Skips the next character if it is that one.
  bool take(char wanted);

  [[nodiscard]] std::uint64_t offset() const { return forgotten_ + at_; }
  [[nodiscard]] std::uint64_t line();

 private:
  void refill();

  InputStream* rest_;
  std::string unchecked_;
  std::string text_;
  std::size_t at_ = 0;
  std::uint64_t forgotten_ = 0;
  std::size_t counted_ = 0;  // Where `line_` was last right.
  std::uint64_t line_ = 1;
};

}  // namespace accelscope::trace
