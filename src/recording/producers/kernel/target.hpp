#pragma once

#include <memory>
#include <optional>

#include "core/units.hpp"
#include "recording/producers/kernel/cycle_clock.hpp"
#include "recording/producers/kernel/ring_pool.hpp"
#include "trace/format/writer.hpp"

namespace accelscope::recording {

/// Where producers run. It owns the memory that they share with the host, and frees all of it but
/// the control block, which handles point to.
class Target {
 public:
  virtual ~Target() = default;

  [[nodiscard]] virtual trace::Source describe() const = 0;
  [[nodiscard]] virtual CycleClock cycle_clock() const = 0;

  /// The pool that suits this device, without the ring size.
  [[nodiscard]] virtual PoolShape pool_shape() const = 0;

  /// Allocates the rings. `settings` has the fields of the control block that the user chose.
  virtual const RingPool& open(const PoolShape& shape, const protocol::Control& settings) = 0;
  [[nodiscard]] virtual u64 control_address() const = 0;

  virtual void set_recording(bool on) = 0;
  /// Throws if a producer has faulted.
  virtual void wait_for_producers() = 0;
  /// Copies the burst rings that no warp holds to the host, and returns when that is done.
  virtual void sweep() = 0;
  [[nodiscard]] virtual protocol::Control read_control() = 0;
  /// Nothing where the producers use the host's clock.
  [[nodiscard]] virtual std::optional<trace::ClockSync> sync_clock() = 0;
};

/// A record's address leads to its staging area, which must so be aligned to its size.
[[nodiscard]] inline protocol::Staging* first_staging_in(u64 address) {
  return reinterpret_cast<protocol::Staging*>(round_up(address, protocol::kStagingBytes));
}

/// Completes a control block with what the pool decides.
[[nodiscard]] inline protocol::Control control_for(protocol::Control settings,
                                                   const RingPool& pool) {
  settings.warps_per_sm = pool.shape().warps_per_sm;
  settings.home_rings = pool.shape().home_rings();
  settings.spare_rings = pool.shape().spare_rings;
  settings.lent_rings = pool.shape().lent_rings;
  settings.heartbeat = pool.heartbeat();
  settings.names = pool.names();
  return settings;
}

[[nodiscard]] std::unique_ptr<Target> make_cpu_target();
/// An empty selector is the calling thread's CUDA device.
[[nodiscard]] std::unique_ptr<Target> make_cuda_target(const std::string& selector);

}  // namespace accelscope::recording
