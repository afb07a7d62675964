#pragma once

#include "accelscope/detail/protocol.hpp"
#include "accelscope/session.hpp"

namespace accelscope::recording {
using protocol::u32;
using protocol::u64;

/// How many logs a device needs.
struct LogCounts {
  u32 sms = 0;
  u32 warps_per_sm = 0;
  u32 spare = 0;  ///< These two are powers of two.
  u32 lent = 0;

  [[nodiscard]] u32 home() const { return sms * warps_per_sm; }
  [[nodiscard]] u32 all() const { return home() + spare + lent; }
};

/// Each log may keep a chunk for ever, so there are always more chunks than logs.
struct PoolShape {
  LogCounts logs;
  u32 chunk_bytes = 0;
  u32 chunks = 0;
  u32 sheet_chunks = 0;  ///< These follow the others, and no log gets them.

  /// Gives sheets a third of the chunks that logs can spare.
  void set_aside_sheets() { chunks -= sheet_chunks = (chunks - logs.all()) / 3; }
  [[nodiscard]] u64 pool_bytes() const { return (u64{chunks} + sheet_chunks) * chunk_bytes; }
  [[nodiscard]] u32 tickets() const;
  [[nodiscard]] u64 supply_bytes() const;
  [[nodiscard]] u64 witness_bytes() const;
};

/// The shape that the options ask for. `default_bytes` suits the device.
[[nodiscard]] PoolShape shape_for(const SessionOptions& options, LogCounts logs, u64 default_bytes);

}  // namespace accelscope::recording
