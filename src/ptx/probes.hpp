#pragma once

#include "ptx/sheet_layout.hpp"
#include "ptx/sites.hpp"
#include "ptx/weaver.hpp"

namespace accelscope::ptx {

struct ProbeOptions {
  SiteKinds kinds;
  /// Makes each wait a scope, in place of one sum at the end, to show where a warp is stuck.
  bool shows_hangs = false;
  /// Its launches can be given a sheet, which it takes in place of logs if its events are few.
  bool is_offered_sheets = false;
};

struct Probes {
  std::vector<Site> sites;  ///< In order of their lines.
  std::optional<SheetLayout> sheet;
};

/// Makes an unedited kernel record its sites. `entry` must set `accelscope_handle`.
Probes add_probes(const Function& kernel, const Places& places, const Routines& routines,
                  ProbeOptions options, std::string_view entry, Edits& edits);

}  // namespace accelscope::ptx
