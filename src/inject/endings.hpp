#pragma once

namespace accelscope::inject {

/// Calls `finish` when the process exits, calls `_exit`, or dies of a SIGTERM that it does not
/// handle: the last two are how the workers of a pool end. `finish` must be safe in a signal
/// handler. The program's status and its view of its signals stay as they were.
void call_at_end(void (*finish)());

}  // namespace accelscope::inject
