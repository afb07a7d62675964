#pragma once

#include "inject/cuda/activity.hpp"

namespace accelscope::inject {

/// Records runtime and driver calls, and the stacks of those that give the device work.
class CallRecorder {
 public:
  CallRecorder(Process& process, ActivityReader& activity)
      : process_(process), activity_(activity) {}

  /// Tells of a function that CUPTI has. Returns the `Want` bits that need its callback.
  unsigned add_function(int domain, std::uint32_t id, std::string_view name);
  void on_call(int domain, std::uint32_t id, const cupti::Call& call);

 private:
  struct Function {
    unsigned wanted_by = 0;
    bool starts_work = false;
    std::atomic<std::uint32_t> label = 0;  // Plus 1.
  };

  Process& process_;
  ActivityReader& activity_;
  std::array<std::array<Function, cupti::kCallbackIds>, 2> functions_;  // Driver, then runtime.
};

/// Whether any of the words is a part of the name.
[[nodiscard]] bool mentions(std::string_view name, std::initializer_list<std::string_view> words);

}  // namespace accelscope::inject
