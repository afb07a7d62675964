// The plain values of machine.hpp. An unknown reading is None, with its reason in `unknown`.
#include "bindings.hpp"
#include "core/fields.hpp"
#include "system/machine_json.hpp"

template <class T>
struct nanobind::detail::type_caster<accelscope::Reading<T>> {
  NB_TYPE_CASTER(accelscope::Reading<T>, optional_name(make_caster<T>::Name))

  static handle from_cpp(const Value& reading, rv_policy /*policy*/,
                         cleanup_list* cleanup) noexcept {
    if (!reading) return none().release();
    if constexpr (std::is_same_v<T, std::string>) {
      return accelscope::python::to_text(*reading).release();
    } else {
      return make_caster<T>::from_cpp(*reading, rv_policy::copy, cleanup);
    }
  }
};

namespace accelscope::python {
namespace {

using TextByKey = nb::typed<nb::dict, nb::str, nb::str>;

// `visit_all(value, visitor)` lists the readings of a T.
template <class T, class... Bases, class VisitAll>
nb::class_<T, Bases...> with_readings(nb::module_& module, const char* name, VisitAll visit_all) {
  const auto notes = [visit_all](bool known) {
    return [visit_all, known](const T& value) {
      TextByKey result;
      visit_all(value, [&](Part, const char* key, const auto& reading) {
        if (bool(reading) != known) return;
        result[key] = to_text(known ? to_string(reading.source()) : reading.unknown().text());
      });
      return result;
    };
  };
  return nb::class_<T, Bases...>(module, name)
      .def_prop_ro("unknown", notes(false), "Why each attribute that is None is unknown.")
      .def_prop_ro("sources", notes(true), "Where each known attribute came from.");
}

void bind_memory(nb::module_& module) {
  with_readings<MemoryFigures>(module, "MemoryFigures",
                               [](auto& value, auto visit) { visit_figures(value, visit); })
      .def_ro("total_bytes", &MemoryFigures::total_bytes)
      .def_ro("free_bytes", &MemoryFigures::free_bytes)
      .def_ro("used_bytes", &MemoryFigures::used_bytes)
      .def_ro("reserved_bytes", &MemoryFigures::reserved_bytes)
      .def_ro("type", &MemoryFigures::type)
      .def_ro("max_clock_mhz", &MemoryFigures::max_clock_mhz)
      .def_ro("bus_width_bits", &MemoryFigures::bus_width_bits)
      .def_ro("peak_bytes_per_second", &MemoryFigures::peak_bytes_per_second);
  nb::class_<MemoryModule, MemoryFigures>(module, "MemoryModule")
      .def_ro("name", &MemoryModule::name)
      .def_ro("on_device", &MemoryModule::on_device);
  with_readings<Memory, MemoryFigures>(module, "Memory",
                                       [](auto& value, auto visit) { visit_memory(value, visit); })
      .def_ro("unified", &Memory::unified)
      .def_ro("unattributed_bytes", &Memory::unattributed_bytes)
      .def_ro("modules", &Memory::modules)
      .def_ro("shared_pool", &Memory::shared_pool);
}

void bind_health(nb::module_& module) {
  nb::class_<DeviceEvent>(module, "DeviceEvent")
      .def_ro("unix_time_ms", &DeviceEvent::unix_time_ms)
      .def_ro("kind", &DeviceEvent::kind)
      .def_ro("code", &DeviceEvent::code)
      .def_ro("text", &DeviceEvent::text);
  with_readings<Health>(module, "Health",
                        [](auto& health, auto visit) {
                          visit_health(health, visit);
                          visit(Part::health, "events", health.events);
                        })
      .def_ro("verdict", &Health::verdict)
      .def_ro("reasons", &Health::reasons)
      .def_ro("recovery_action", &Health::recovery_action)
      .def_ro("power_limit_watts", &Health::power_limit_watts)
      .def_ro("energy_joules", &Health::energy_joules)
      .def_ro("memory_temperature_celsius", &Health::memory_temperature_celsius)
      .def_ro("memory_utilization_percent", &Health::memory_utilization_percent)
      .def_ro("encoder_utilization_percent", &Health::encoder_utilization_percent)
      .def_ro("decoder_utilization_percent", &Health::decoder_utilization_percent)
      .def_ro("ecc_corrected", &Health::ecc_corrected)
      .def_ro("ecc_uncorrected", &Health::ecc_uncorrected)
      .def_ro("ecc_corrected_lifetime", &Health::ecc_corrected_lifetime)
      .def_ro("ecc_uncorrected_lifetime", &Health::ecc_uncorrected_lifetime)
      .def_ro("retired_pages", &Health::retired_pages)
      .def_ro("remapped_rows_corrected", &Health::remapped_rows_corrected)
      .def_ro("remapped_rows_uncorrected", &Health::remapped_rows_uncorrected)
      .def_ro("memory_repair_pending", &Health::memory_repair_pending)
      .def_ro("memory_repair_failed", &Health::memory_repair_failed)
      .def_ro("pcie_generation", &Health::pcie_generation)
      .def_ro("pcie_max_generation", &Health::pcie_max_generation)
      .def_ro("pcie_width", &Health::pcie_width)
      .def_ro("pcie_max_width", &Health::pcie_max_width)
      .def_ro("pcie_sent_bytes_per_second", &Health::pcie_sent_bytes_per_second)
      .def_ro("pcie_received_bytes_per_second", &Health::pcie_received_bytes_per_second)
      .def_ro("pcie_replays", &Health::pcie_replays)
      .def_ro("pcie_corrected_errors", &Health::pcie_corrected_errors)
      .def_ro("pcie_fatal_errors", &Health::pcie_fatal_errors)
      .def_ro("fabric_links_up", &Health::fabric_links_up)
      .def_ro("fabric_links_down", &Health::fabric_links_down)
      .def_ro("fabric_sent_bytes", &Health::fabric_sent_bytes)
      .def_ro("fabric_received_bytes", &Health::fabric_received_bytes)
      .def_ro("fabric_errors", &Health::fabric_errors)
      .def_ro("events", &Health::events);
}

void bind_device_info(nb::module_& module) {
  with_readings<Process>(module, "Process",
                         [](auto& value, auto visit) { visit_process(value, visit); })
      .def_ro("pid", &Process::pid)
      .def_ro("name", &Process::name)
      .def_ro("memory_bytes", &Process::memory_bytes)
      .def_ro("user", &Process::user)
      .def_ro("command", &Process::command)
      .def_ro("job", &Process::job)
      .def_ro("container", &Process::container)
      .def_ro("pod_uid", &Process::pod_uid)
      .def_ro("pod", &Process::pod)
      .def_ro("namespace", &Process::pod_namespace)
      .def_ro("utilization_percent", &Process::utilization_percent);
  with_readings<Link>(module, "Link",
                      [](auto& link, auto visit) {
                        visit(Part::details, "bytes_per_second", link.bytes_per_second);
                      })
      .def_ro("peer", &Link::peer)
      .def_ro("type", &Link::type)
      .def_ro("bytes_per_second", &Link::bytes_per_second);
  with_readings<DeviceInfo>(module, "DeviceInfo",
                            [](auto& device, auto visit) {
                              visit_device(device, visit);
                              visit(Part::processes, "processes", device.processes);
                              visit(Part::details, "links", device.links);
                            })
      .def_ro("id", &DeviceInfo::id)
      .def_ro("vendor", &DeviceInfo::vendor)
      .def_ro("backend", &DeviceInfo::backend)
      .def_ro("simulated", &DeviceInfo::simulated)
      .def_ro("name", &DeviceInfo::name)
      .def_ro("pci", &DeviceInfo::pci)
      .def_ro("pci_id", &DeviceInfo::pci_id)
      .def_ro("uuid", &DeviceInfo::uuid)
      .def_ro("runtime_index", &DeviceInfo::runtime_index)
      .def_ro("chip", &DeviceInfo::chip)
      .def_ro("arch", &DeviceInfo::arch)
      .def_ro("compute_units", &DeviceInfo::compute_units)
      .def_ro("dies", &DeviceInfo::dies)
      .def_ro("compute_partition", &DeviceInfo::compute_partition)
      .def_ro("memory_partition", &DeviceInfo::memory_partition)
      .def_ro("numa_node", &DeviceInfo::numa_node)
      .def_ro("memory", &DeviceInfo::memory)
      .def_ro("utilization_percent", &DeviceInfo::utilization_percent)
      .def_ro("temperature_celsius", &DeviceInfo::temperature_celsius)
      .def_ro("power_watts", &DeviceInfo::power_watts)
      .def_ro("processes", &DeviceInfo::processes)
      .def_ro("links", &DeviceInfo::links)
      .def_ro("partitions", &DeviceInfo::partitions)
      .def_ro("driver_version", &DeviceInfo::driver_version)
      .def_ro("compute_mode", &DeviceInfo::compute_mode)
      .def_ro("held_idle", &DeviceInfo::held_idle)
      .def_ro("clock_mhz", &DeviceInfo::clock_mhz)
      .def_ro("max_clock_mhz", &DeviceInfo::max_clock_mhz)
      .def_ro("memory_clock_mhz", &DeviceInfo::memory_clock_mhz)
      .def_ro("throttle_reasons", &DeviceInfo::throttle_reasons)
      .def_ro("health", &DeviceInfo::health)
      .def("to_json", &device_json)
      .def("__repr__", [](const DeviceInfo& info) { return "<DeviceInfo " + info.id + ">"; });
}

}  // namespace

void bind_machine(nb::module_& module) {
  bind_memory(module);
  bind_health(module);
  bind_device_info(module);
  with_readings<NumaNode>(module, "NumaNode",
                          [](auto& value, auto visit) { visit_numa_node(value, visit); })
      .def_ro("index", &NumaNode::index)
      .def_ro("cpus", &NumaNode::cpus)
      .def_ro("total_bytes", &NumaNode::total_bytes);
  nb::class_<BackendStatus>(module, "BackendStatus")
      .def_ro("name", &BackendStatus::name)
      .def_prop_ro("state", [](const BackendStatus& status) { return to_string(status.state); })
      .def_ro("detail", &BackendStatus::detail)
      .def_ro("advice", &BackendStatus::advice);
  nb::class_<Machine>(module, "Machine")
      .def_ro("unix_time_ms", &Machine::unix_time_ms)
      .def_ro("host", &Machine::host)
      .def_ro("numa_nodes", &Machine::numa_nodes)
      .def_ro("devices", &Machine::devices)
      .def_ro("backends", &Machine::backends)
      .def_ro("chips", &Machine::chips)
      .def(
          "to_json", [](const Machine& machine) { return machine_json(machine, true); },
          "The text of a snapshot file.");
}

}  // namespace accelscope::python
