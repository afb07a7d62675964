#pragma once

#include "accelscope/machine.hpp"

// What holds for every device, whichever back end read it.
namespace accelscope {

[[nodiscard]] bool has_own_module(const Memory& memory);

/// Clock and bus width are the least of the device's modules', and the peak is their sum.
void combine_modules(Memory& memory);

/// A device's only module has the device's figures.
void share_with_sole_module(Memory& memory);

/// Sensor values that cannot be true become unknown.
void check_sensors(DeviceInfo& info);

/// Sorts the processes, largest first, and works out what none of them accounts for.
void attribute_memory(DeviceInfo& info);

void mark_held_idle(DeviceInfo& info);

/// Gives `why` to each value that the query asks for and that is still unread.
void explain_unread(const Query& query, const Unknown& why, DeviceInfo& info);

void drop_unasked(const Query& query, DeviceInfo& info);

/// In verbose mode, logs where each value came from.
void log_sources(const DeviceInfo& info);

}  // namespace accelscope
