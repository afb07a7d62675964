#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "stacks/modules.hpp"

namespace accelscope::stacks {

/// The C library converts only to the encoding of the locale, which belongs to the program.
void append_utf8(std::string& text, std::uint32_t point);

/// Reads the calling thread's Python frames without the interpreter's lock. Taking that lock under
/// a driver or an allocator could deadlock, and a thread's own frames cannot change while it is
/// in a call. Knows CPython 3.10 to 3.14, with the lock.
class Python {
 public:
  /// An instruction. A freed code object's address can be used again, so its name is part of it.
  struct Place {
    const char* code = nullptr;
    const char* name = nullptr;
    int first_line = 0;
    int offset = 0;

    friend bool operator==(const Place&, const Place&) = default;
  };

  /// Nothing in a process that has no such interpreter.
  [[nodiscard]] static std::optional<Python> find();

  /// Appends up to `most` frames, the innermost first.
  void read(std::vector<Place>& places, std::size_t most) const;
  /// "step (train.py:12)". The frame must still be running.
  [[nodiscard]] std::string describe(const Place& place) const;
  [[nodiscard]] const Module& interpreter() const { return interpreter_; }

  struct Layout;

 private:
  [[nodiscard]] std::string text_of(const char* string) const;

  const Layout* layout_ = nullptr;
  Module interpreter_;
  const char* (*thread_state_)() = nullptr;
  int (*line_of_)(const char* code, int offset) = nullptr;
  const void* code_type_ = nullptr;
};

}  // namespace accelscope::stacks
