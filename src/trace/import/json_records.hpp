#pragma once

#include <functional>

#include "trace/import/fields.hpp"
#include "trace/import/json_window.hpp"

namespace accelscope::trace {

struct JsonRest {
  Fields values;  ///< Those outside the lists, and an empty one for each list.
  /// Entries of "traceevents" that are not valid JSON. In any other list, one is an error.
  std::uint64_t broken_records = 0;
  std::vector<std::uint64_t> broken_lines;  ///< The first few.
};

/// Streams a JSON object's lists, a record at a time. Nested keys are joined with dots. A bare list
/// counts as "traceevents".
JsonRest read_json_records(JsonWindow& text, std::string_view file,
                           const std::function<void(const Fields&)>& on_record);

}  // namespace accelscope::trace
