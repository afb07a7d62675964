#pragma once

#include "ptx/sites.hpp"
#include "ptx/weaver.hpp"

namespace accelscope::ptx {

struct ProbeOptions {
  SiteKinds kinds;
  /// Makes each wait a scope, in place of one sum at the end, to show where a warp is stuck.
  bool shows_hangs = false;
};

/// Makes an unedited kernel record its sites. `entry` must set `accelscope_handle`. Returns the
/// sites in order of their lines.
std::vector<Site> add_probes(const Function& kernel, const Places& places, const Routines& routines,
                             ProbeOptions options, std::string_view entry, Edits& edits);

}  // namespace accelscope::ptx
