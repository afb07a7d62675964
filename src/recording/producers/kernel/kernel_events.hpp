#pragma once

#include <memory>
#include <mutex>

#include "recording/options.hpp"
#include "recording/output.hpp"
#include "recording/producer.hpp"
#include "recording/producers/kernel/sheets.hpp"

namespace accelscope::recording {

/// What users do not choose.
using ShapeOverride = std::function<void(PoolShape&)>;

/// The events of CUDA kernels, or of CPU threads. It takes its pool when a handle is first asked
/// for.
class KernelEvents final : public Producer {
 public:
  KernelEvents(Output& output, std::unique_ptr<Target> target, SessionOptions options,
               ShapeOverride shape);
  ~KernelEvents() override;

  /// A handle, which is off if this launch is not among the chosen. Those with no name count as
  /// one kernel. `mark` is called with the flow of a named one, once the pool has room for it.
  [[nodiscard]] Timeline launch(std::optional<std::string_view> name,
                                const std::function<void(std::uint64_t)>& mark = {});
  /// As Sheets has them. The shape must have set some aside, and `launch` must have been called.
  [[nodiscard]] std::optional<std::uint64_t> lend_sheet(const SheetOrder& order);
  void cancel_sheet(std::uint64_t address);

  void set_paused(bool paused) override;
  void flush() override;
  void close() override;
  void catch_up() override;
  [[nodiscard]] SessionStats stats() const override;

 private:
  struct Running;

  [[nodiscard]] std::shared_ptr<Running> running() const;
  void sync_clock();
  void stop(Running& running);

  Output& output_;
  SessionOptions options_;
  ShapeOverride shape_;
  std::uint32_t source_;

  mutable std::mutex mutex_;  // Guards the rest, and is never held while waiting for kernels.
  std::shared_ptr<Target> target_;
  std::shared_ptr<Running> running_;
  LaunchChoice choice_;
  Timeline on_;
  Timeline off_;
  bool is_paused_ = false;
  bool is_closed_ = false;
  SessionStats final_;
};

}  // namespace accelscope::recording
