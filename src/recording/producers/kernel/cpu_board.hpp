#pragma once

#include <span>

#include "accelscope/detail/protocol.hpp"

namespace accelscope::recording {

/// Throws `unavailable`. Pages are taken as they are touched.
[[nodiscard]] std::span<char> map_zeros(std::size_t bytes);

/// The board of a session of CPU threads, and the memory that it leads to. Handles and recorders
/// may outlive the session, so a later one takes the board over only when no recorder is left.
class CpuBoard {
 public:
  CpuBoard();
  CpuBoard(const CpuBoard&) = delete;
  CpuBoard& operator=(const CpuBoard&) = delete;
  ~CpuBoard();

  [[nodiscard]] protocol::u64 address() const;
  [[nodiscard]] protocol::u64 handle() const;
  /// Zeros that stay mapped for as long as a recorder can reach them.
  [[nodiscard]] protocol::u64 allocate(protocol::u64 bytes, protocol::u64 alignment);

  /// Whether a forked child has tried to record with its copy of the handle.
  [[nodiscard]] bool refused_a_child() const;

  struct Record;

 private:
  Record* record_;
};

}  // namespace accelscope::recording
