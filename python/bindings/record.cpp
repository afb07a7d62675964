#include <nanobind/stl/map.h>

#include "bindings.hpp"
#include "launcher/own_recording.hpp"

namespace accelscope::python {

void bind_record(nb::module_& module) {
  using launcher::OwnRecording;
  using Seconds = std::optional<double>;
  nb::class_<OwnRecording>(module, "OwnRecording", "What is behind `accelscope.record`.")
      .def(
          "__init__",
          [](OwnRecording* self, const std::filesystem::path& path, bool calls, bool stacks,
             bool ledger, bool tensor_stacks, Seconds delay, Seconds duration, Seconds keep_last,
             bool paused, std::optional<std::string> inside, std::optional<std::string> sites,
             std::optional<std::uint64_t> warm_up) {
            const auto length = [](Seconds seconds, const char* name) {
              return seconds ? std::optional(from_seconds(*seconds, name)) : std::nullopt;
            };
            new (self) OwnRecording({.output = std::filesystem::absolute(path),
                                     .calls = calls,
                                     .stacks = stacks,
                                     .ledger = ledger,
                                     .tensor_stacks = tensor_stacks,
                                     .delay = length(delay, "delay"),
                                     .duration = length(duration, "duration"),
                                     .keep_last = length(keep_last, "keep_last"),
                                     .starts_paused = paused,
                                     .inside = std::move(inside),
                                     .sites = std::move(sites),
                                     .warm_up = warm_up});
          },
          "path"_a, "calls"_a, "stacks"_a, "ledger"_a, "tensor_stacks"_a, "delay"_a.none(),
          "duration"_a.none(), "keep_last"_a.none(), "paused"_a, "inside"_a.none(),
          "sites"_a.none(), "warm_up"_a.none(), WithoutGil())
      .def("variables", &OwnRecording::variables)
      .def("start", &OwnRecording::start, WithoutGil())
      .def(
          "learn",
          [](const OwnRecording& self, std::uintptr_t function, const std::string& name,
             const nb::bytes& image) {
            self.learn(reinterpret_cast<const void*>(function), name.c_str(), image.c_str());
          },
          "function"_a, "name"_a, "image"_a)
      .def("set_open", &OwnRecording::set_open, "open"_a, WithoutGil())
      .def("stop", &OwnRecording::stop, WithoutGil());
}

}  // namespace accelscope::python
