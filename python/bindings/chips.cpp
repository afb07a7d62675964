#include "accelscope/system.hpp"
#include "bindings.hpp"

namespace accelscope::python {
namespace {

std::vector<Chip> copies(const std::vector<const Chip*>& chips) {
  std::vector<Chip> result;
  result.reserve(chips.size());
  for (const Chip* chip : chips) result.push_back(*chip);
  return result;
}

void bind_parts(nb::module_& module) {
  nb::class_<ComputeMode>(module, "ComputeMode")
      .def_ro("name", &ComputeMode::name)
      .def_ro("partitions", &ComputeMode::partitions);
  nb::class_<MemoryMode>(module, "MemoryMode")
      .def_ro("name", &MemoryMode::name)
      .def_ro("partitions", &MemoryMode::partitions)
      .def_ro("compute_modes", &MemoryMode::compute_modes);
  nb::class_<MigProfile>(module, "MigProfile")
      .def_ro("name", &MigProfile::name)
      .def_ro("instances", &MigProfile::instances)
      .def_ro("memory_bytes", &MigProfile::memory_bytes);
  nb::class_<ChipCache>(module, "ChipCache")
      .def_ro("name", &ChipCache::name)
      .def_ro("bytes", &ChipCache::bytes);
  nb::class_<ChipArithmetic>(module, "ChipArithmetic")
      .def_ro("type", &ChipArithmetic::type)
      .def_ro("operations_per_second", &ChipArithmetic::operations_per_second);
  nb::class_<ChipMemory>(module, "ChipMemory")
      .def_ro("type", &ChipMemory::type)
      .def_ro("unified", &ChipMemory::unified)
      .def_ro("size_bytes", &ChipMemory::size_bytes)
      .def_ro("stacks", &ChipMemory::stacks)
      .def_ro("clock_mhz", &ChipMemory::clock_mhz)
      .def_ro("bus_width_bits", &ChipMemory::bus_width_bits)
      .def_ro("transfers_per_clock", &ChipMemory::transfers_per_clock)
      .def_ro("published_bytes_per_second", &ChipMemory::published_bytes_per_second)
      .def_ro("measured_total_bytes", &ChipMemory::measured_total_bytes)
      .def_ro("measured_reserved_bytes", &ChipMemory::measured_reserved_bytes);
}

}  // namespace

void bind_chips(nb::module_& module) {
  bind_parts(module);
  nb::class_<Chip>(module, "Chip", "The facts about one model. An empty one is not confirmed.")
      .def_ro("key", &Chip::key)
      .def_ro("vendor", &Chip::vendor)
      .def_ro("name", &Chip::name)
      .def_ro("series", &Chip::series)
      .def_ro("architecture", &Chip::architecture)
      .def_ro("arch", &Chip::arch)
      .def_ro("note", &Chip::note)
      .def_ro("aliases", &Chip::aliases)
      .def_ro("physical_ids", &Chip::physical_ids)
      .def_ro("virtual_ids", &Chip::virtual_ids)
      .def_ro("shared_ids", &Chip::shared_ids)
      .def_ro("dies", &Chip::dies)
      .def_ro("compute_units", &Chip::compute_units)
      .def_ro("caches", &Chip::caches)
      .def_ro("memory", &Chip::memory)
      .def_ro("compute_modes", &Chip::compute_modes)
      .def_ro("memory_modes", &Chip::memory_modes)
      .def_ro("mig_profiles", &Chip::mig_profiles)
      .def_ro("arithmetic", &Chip::arithmetic)
      .def_ro("power_watts", &Chip::power_watts)
      .def_ro("host_link", &Chip::host_link)
      .def_ro("fabric", &Chip::fabric)
      .def_ro("fabric_bytes_per_second", &Chip::fabric_bytes_per_second)
      .def_ro("sources", &Chip::sources)
      .def("__repr__", [](const Chip& chip) { return "<Chip " + chip.key + ">"; });

  nb::class_<Catalog>(module, "Catalog", "The built-in chips and those in ACCELSCOPE_CATALOG.")
      .def("__init__", [](Catalog* self) { new (self) Catalog(Catalog::from_environment()); })
      .def("add_file", &Catalog::add_file, "path"_a)
      .def("add_text", &Catalog::add_text, "yaml"_a, "origin"_a = "<text>")
      .def(
          "chips",
          [](const Catalog& self, std::string_view vendor) { return copies(self.chips(vendor)); },
          "vendor"_a = "")
      .def(
          "find",
          [](const Catalog& self, std::string_view name) {
            const Chip* chip = self.find(name);
            return chip != nullptr ? std::optional(*chip) : std::nullopt;
          },
          "name"_a, "By key, name or alias.")
      .def(
          "select",
          [](const Catalog& self, std::string_view name) { return copies(self.select(name)); },
          "name"_a, "That chip, or every model of that architecture, series or vendor.")
      .def("total_dies", &Catalog::total_dies, "chip"_a, "partition"_a = "");

  module.def(
      "chips",
      [](std::string_view name) {
        const Catalog& catalog = System::current().catalog();
        return copies(name.empty() ? catalog.chips() : catalog.select(name));
      },
      "name"_a = "", "Every chip, or those of one name, architecture, series or vendor.");
  module.def("total_dies", &total_dies, "chip"_a, "partition"_a = "",
             "The dies in one partition of a chip, or in the whole chip. It queries no device.");
}

}  // namespace accelscope::python
