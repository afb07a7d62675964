#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "accelscope/trace.hpp"

namespace accelscope::trace {

using LineSink = std::function<void(std::string_view)>;

/// Prints each debug value, and each loss, as a line. Whenever it has caught up with a trace that
/// is not closed it calls `wait`, and stops if that returns false.
void tail_values(Reader& reader, const Filter& filter, const LineSink& print,
                 const std::function<bool()>& wait);

/// Prints the last event and the open scopes of each warp that has not finished.
void print_whereabouts(Reader& reader, const Filter& filter, const LineSink& print);

}  // namespace accelscope::trace
