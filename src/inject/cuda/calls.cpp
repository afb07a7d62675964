#include "inject/cuda/calls.hpp"

#include <algorithm>

namespace accelscope::inject {
namespace {

// Callbacks can be turned on and off in the middle of a call, so an exit is matched by its ids.
struct OpenCall {
  std::uint32_t correlation = 0;
  std::uint32_t id = 0;
  std::int64_t start_ns = 0;
};
thread_local std::array<OpenCall, 2> open_calls;

}  // namespace

bool mentions(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(),
                     [&](std::string_view word) { return name.find(word) != name.npos; });
}

// A framework asks several questions for each launch. They take no time, but recording them would.
unsigned CallRecorder::add_function(int domain, std::uint32_t id, std::string_view name) {
  const bool runtime = domain == cupti::kRuntimeDomain;
  const bool question = mentions(name, {"Get", "PeekAt", "Query", "IsCapturing", "CaptureMode",
                                        "Occupancy", "SetDevice", "CallConfiguration"});
  Function& function = functions_[runtime][id];
  function.starts_work =
      !question && !mentions(name, {"Node"}) && mentions(name, {"Launch", "Memcpy", "Memset"});
  const bool worth_a_span = runtime || function.starts_work ||
                            mentions(name, {"Synchronize", "WaitEvent", "cuMemAlloc", "cuMemFree",
                                            "cuMemCreate", "cuModuleLoad", "cuGraphInstantiate"});
  return function.wanted_by = (worth_a_span && !question ? unsigned{kCalls} : 0) |
                              (function.starts_work && !runtime ? unsigned{kStacks} : 0);
}

void CallRecorder::on_call(int domain, std::uint32_t id, const cupti::Call& call) {
  const bool runtime = domain == cupti::kRuntimeDomain;
  Function& function = functions_[runtime][id];
  const unsigned wants = process_.wants() & function.wanted_by;
  OpenCall& open = open_calls[runtime];
  if (call.callbackSite == cupti::kEnter) {
    if ((wants & kStacks) != 0) {
      activity_.note_stack(call.correlationId, process_.tables.stacks.capture().id);
    }
    // What the runtime asks of the driver is a part of its own call.
    const bool inner =
        !runtime && open_calls[1].id != 0 && open_calls[1].correlation == call.correlationId;
    if ((wants & kCalls) != 0 && !inner) open = {call.correlationId, id, now_ns()};
    return;
  }
  if (open.id != id || open.correlation != call.correlationId) return;
  open.id = 0;
  if (function.label == 0) function.label = process_.tables.label(call.functionName) + 1;
  process_.push({.time_ns = open.start_ns,
                 .value = static_cast<std::uint64_t>(now_ns() - open.start_ns),
                 .track = this_thread_id(),
                 .flow = function.starts_work ? flow_of(call.correlationId) : 0,
                 .label = function.label - 1,
                 .source = Tables::kHostSource});
}

}  // namespace accelscope::inject
