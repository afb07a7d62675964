#pragma once

#include <vector>

#include "accelscope/trace.hpp"
#include "trace/analysis/device_work.hpp"
#include "trace/analysis/launch_meter.hpp"

// Each of these adds to `summary.findings`. docs/traces.md lists their thresholds.
namespace accelscope::trace {

/// Recorder stalls that are long enough to change a launch's time.
void find_stalls(const Launches& launches, const LaunchMeter& meter, Summary& summary);
/// Kernels that ran slower with sites than without.
void find_slower_twins(const DeviceWork& work, Summary& summary);
/// Idle devices, and launches that the host cannot keep up with.
void find_idle_devices(const DeviceWork& work, Summary& summary);
/// Idle tails, stragglers, waiting roles, and warps that reach a barrier last.
void find_uneven_work(const Reader& reader, const Launches& launches, const LaunchMeter& meter,
                      const std::vector<std::string>& roles, Summary& summary);
/// Reads the ledgers, and rewinds.
void find_growing_memory(Reader& reader, Summary& summary);

}  // namespace accelscope::trace
