#pragma once

#include <map>
#include <string>
#include <vector>

#include "accelscope/detail/protocol.hpp"
#include "ptx/edits.hpp"
#include "ptx/module.hpp"

namespace accelscope::ptx {

/// The pieces of detail/routines.cuh, ready to paste.
class Routines {
 public:
  /// From that file's PTX.
  explicit Routines(std::string_view compiled);
  [[nodiscard]] const std::string& operator[](std::string_view name) const;

 private:
  std::map<std::string, std::string, std::less<>> pieces_;
};

/// Writes the recorder's PTX for one kernel, in which lane 0 of each warp records.
class Weaver {
 public:
  /// `may_diverge`: an event may be reached by only some of a warp's lanes.
  Weaver(const Function& kernel, const Routines& routines, bool may_diverge);

  /// Makes room for two words, and for the untested events up to protocol::kMaxOpenEnds. The place
  /// must be in no inner block.
  [[nodiscard]] std::string make_room();
  /// Goes before a read of the clock that may follow a barrier. A barrier blocks its warp only some
  /// cycles later, and the assembler waits those out before this, but not before such a read.
  [[nodiscard]] std::string settle() const;
  /// Reads the clock for the appends that follow. With `tests`, it makes room first.
  [[nodiscard]] std::string stamp(bool tests);
  /// `value` is a 64-bit operand, or empty.
  [[nodiscard]] std::string append(protocol::Kind kind, std::string_view name,
                                   std::string_view value = {});
  /// The same, where a predicate holds.
  [[nodiscard]] std::string append_if(std::string_view predicate, protocol::Kind kind,
                                      std::string_view name, std::string_view value = {});
  /// An event before the track opens. It reads the clock here, and `open` appends it. In a session
  /// that must store each event at once, the first opens the track itself.
  [[nodiscard]] std::string keep(protocol::Kind kind, std::string_view name);

  /// Asks for the log, with the handle that is in `accelscope_handle`.
  [[nodiscard]] std::string claim() const;
  /// Opens the track, which waits for that log. Call it after all appends.
  [[nodiscard]] std::string open() const;

  /// Declares the state, runs `entry` first and `exit` last in each thread, and closes the track.
  void finish(Edits& edits, std::string_view entry, std::string_view exit = {}) const;

 private:
  [[nodiscard]] std::string lanes() const;
  [[nodiscard]] std::string list_symbol() const;
  [[nodiscard]] std::string open_at_now() const;

  const Function& kernel_;
  const Routines& routines_;
  bool may_diverge_;
  bool has_barriers_;
  std::map<std::string, std::uint32_t, std::less<>> places_;
  std::string list_;
  std::string rare_blocks_;
  std::vector<std::string> kept_;  // The append of each.
  std::uint32_t tests_ = 0;
};

[[nodiscard]] bool is_barrier(const Statement& statement);

/// Makes each thread end in `code`, which must end with a `ret`.
void end_with(const Function& kernel, std::string_view code, Edits& edits);

/// The first statement that is no declaration, or else the body's closing brace.
[[nodiscard]] std::string_view start_of_code(const Function& function);

}  // namespace accelscope::ptx
