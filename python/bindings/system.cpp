#include "accelscope/system.hpp"

#include <fmt/core.h>

#include "bindings.hpp"
#include "system/pick.hpp"

namespace accelscope::python {
namespace {

using Selectors = std::optional<std::vector<Selector>>;

std::vector<std::string> texts(const Selectors& selectors) {
  std::vector<std::string> result;
  if (!selectors) return result;
  for (const Selector& selector : *selectors) result.push_back(selector.text);
  return result;
}

void bind_memory_info(nb::module_& module) {
  using Info = DeviceMemoryInfo;
  nb::class_<Info>(module, "DeviceMemoryInfo", "Device-wide bytes. It unpacks as `free, total`.")
      .def(nb::init<std::uint64_t, std::uint64_t, bool>(), "free"_a, "total"_a,
           "simulated"_a = false)
      .def_ro("free", &Info::free)
      .def_ro("total", &Info::total)
      .def_ro("free_bytes", &Info::free)
      .def_ro("total_bytes", &Info::total)
      .def_ro("simulated", &Info::simulated)
      .def("__iter__",
           [](const Info& info) {
             return nb::typed<nb::iterator, int>(nb::iter(nb::make_tuple(info.free, info.total)));
           })
      .def("__len__", [](const Info&) { return 2; })
      .def("__getitem__",
           [](const Info& info, int index) {
             if (index < -2 || index > 1) throw nb::index_error();
             return index % 2 == 0 ? info.free : info.total;
           })
      .def(
          "__eq__",
          [](const Info& a, const Info& b) {
            return a.free == b.free && a.total == b.total && a.simulated == b.simulated;
          },
          nb::is_operator(), nb::sig("def __eq__(self, other: object, /) -> bool"))
      .def("__hash__", [](const Info& info) { return (info.free * 31 + info.total) >> 1; })
      .def("__reduce__",
           [](const Info& info) -> nb::typed<nb::tuple, nb::object, nb::object> {
             return nb::make_tuple(nb::type<Info>(),
                                   nb::make_tuple(info.free, info.total, info.simulated));
           })
      .def("__repr__", [](const Info& info) {
        return fmt::format("DeviceMemoryInfo(free={}, total={}, simulated={})", info.free,
                           info.total, info.simulated ? "True" : "False");
      });
}

void bind_device(nb::module_& module) {
  nb::class_<Device>(module, "Device", "A device or partition. Its calls create no context.")
      .def_prop_ro("id", &Device::id)
      .def_prop_ro("identity", &Device::identity, "What is known with no further query.")
      .def_prop_ro("simulated", [](const Device& self) { return self.identity().simulated; })
      .def("memory_info", &Device::memory_info, WithoutGil(), "Raises where it is unknown.")
      .def("memory_clock_rate", &Device::memory_clock_rate, WithoutGil(), "The maximum, in MHz.")
      .def("memory_bus_width", &Device::memory_bus_width, WithoutGil(), "In bits.")
      .def(
          "info",
          [](const Device& self, bool details, bool sensors, bool processes, bool owners,
             bool clocks, bool health, bool utilization) {
            return self.info({details, sensors, processes, owners, clocks, health, utilization});
          },
          nb::kw_only(), "details"_a = true, "sensors"_a = true, "processes"_a = true,
          "process_owners"_a = false, "clocks"_a = false, "health"_a = false,
          "process_utilization"_a = false, WithoutGil())
      .def("partitions", &Device::partitions)
      .def(
          "__eq__", [](const Device& a, const Device& b) { return a.id() == b.id(); },
          nb::is_operator(), nb::sig("def __eq__(self, other: object, /) -> bool"))
      .def("__hash__", [](const Device& self) { return std::hash<std::string>()(self.id()) >> 1; })
      .def("__repr__", [](const Device& self) { return "<Device " + self.id() + ">"; });
}

}  // namespace

void bind_system(nb::module_& module) {
  bind_memory_info(module);
  bind_device(module);
  nb::class_<Choice>(module, "Choice", "The freest devices, and the variable that selects them.")
      .def_ro("variable", &Choice::variable)
      .def_ro("value", &Choice::value)
      .def_prop_ro("devices", [](const Choice& choice) { return choice.machine.devices; });

  using Path = std::filesystem::path;
  nb::class_<System>(module, "System", "A machine's devices, found on first use.")
      .def(
          "__init__",
          [](System* self, const std::optional<Path>& root, const Catalog* catalog, double limit) {
            new (self) System(SystemOptions{root.value_or(Path()),
                                            catalog ? *catalog : Catalog::from_environment(),
                                            from_seconds(limit, "deadline")});
          },
          nb::kw_only(), "root"_a = nb::none(), "catalog"_a = nb::none(), "deadline"_a = 3.0)
      .def_static("current", &System::current, "This machine.")
      .def_static(
          "from_snapshot",
          [](const Path& path, const Catalog* catalog) {
            return System::from_snapshot(path, catalog ? *catalog : Catalog::from_environment());
          },
          "path"_a, "catalog"_a = nb::none(), WithoutGil())
      .def("devices", &System::devices, WithoutGil())
      .def(
          "device",
          [](const System& self, const Selector& which) { return self.device(which.text); },
          "selector"_a, WithoutGil())
      .def("visible_devices", &System::visible_devices, "runtime"_a, WithoutGil(),
           "What cuda, hip, ze, npu or opencl sees, in the order of its ordinals.")
      .def("ordinal", &System::ordinal, "device"_a, "runtime"_a, WithoutGil())
      .def(
          "read",
          [](const System& self, const Selectors& which, bool details, bool sensors, bool processes,
             bool owners, bool clocks, bool health, bool utilization) {
            return self.read({details, sensors, processes, owners, clocks, health, utilization},
                             texts(which));
          },
          "devices"_a = nb::none(), nb::kw_only(), "details"_a = true, "sensors"_a = true,
          "processes"_a = true, "process_owners"_a = false, "clocks"_a = false, "health"_a = false,
          "process_utilization"_a = false, WithoutGil(),
          "Reads the devices at the same time. One that misses the deadline says so.")
      .def(
          "pick",
          [](const System& self, std::uint64_t count, std::uint64_t min_free,
             const Selectors& which) { return pick(self, texts(which), count, min_free); },
          "count"_a = 1, nb::kw_only(), "min_free"_a = 0, "devices"_a = nb::none(), WithoutGil())
      .def("refresh", &System::refresh)
      .def_prop_ro("catalog", [](const System& self) { return self.catalog(); });

  module.def(
      "device", [](const Selector& which) { return device(which.text); }, "selector"_a = 0,
      WithoutGil(), "By id, UUID, PCI address, ordinal such as 'cuda:0', place or torch.device.");
  module.def(
      "devices", [] { return System::current().devices(); }, WithoutGil(),
      "This machine's physical accelerators.");
}

}  // namespace accelscope::python
