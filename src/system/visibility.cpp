#include "system/visibility.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <set>

#include "core/deadline.hpp"
#include "core/fail.hpp"
#include "core/log.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "core/uuid.hpp"
#include "drivers/cuda.hpp"
#include "system/lookup.hpp"

namespace accelscope::detail {
namespace {

using Entries = std::vector<Entry>;
using Items = std::vector<std::string_view>;

std::optional<Items> items_of(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? std::optional(split(value, ',')) : std::nullopt;
}

bool contains(const Entries& list, const Entry& entry) {
  return std::find(list.begin(), list.end(), entry) != list.end();
}

// What the runtime numbers when no variable is set.
Entries indexed(const Entries& devices) {
  Entries units = with_partitions(devices);
  std::erase_if(units, [](const Entry& entry) { return !entry->identity().runtime_index; });
  std::stable_sort(units.begin(), units.end(), [](const Entry& a, const Entry& b) {
    return *a->identity().runtime_index < *b->identity().runtime_index;
  });
  return units;
}

Entry with_index(const Entries& units, std::optional<std::uint64_t> index) {
  for (const Entry& unit : units) {
    if (*unit->identity().runtime_index == index) return unit;
  }
  return nullptr;
}

bool names_uuid(std::string_view item) {
  return item.starts_with("GPU-") || item.starts_with("MIG-");
}

Entry at_place(const Entries& units, std::optional<std::uint64_t> place) {
  return place && *place < units.size() ? units[*place] : nullptr;
}

Entry only_with_prefix(const Entries& units, std::string_view prefix) {
  const Entries found = find_uuid_prefix(units, prefix);
  return found.size() == 1 ? found[0] : nullptr;
}

// An index, a UUID prefix, or MIG-<the GPU's UUID>/<GPU instance>/<compute instance>.
Entry cuda_item(const Entries& gpus, std::string_view item) {
  if (!names_uuid(item)) return at_place(gpus, parse_unsigned(item));
  for (const Entry& unit : with_partitions(gpus)) {
    if (unit->probe().older_uuid == item) return unit;
  }
  return only_with_prefix(gpus, item);
}

// ROCr takes any letter case, and reads a number as C does.
Entry rocr_item(const Entries& units, std::string_view item) {
  const std::string text = lowercase(item);
  if (text.starts_with("gpu-")) return only_with_prefix(units, text);
  char* end = nullptr;
  const long place = std::strtol(text.c_str(), &end, 0);
  return !text.empty() && *end == '\0' ? at_place(units, place) : nullptr;
}

// HIP takes the first UUID that holds the item, or a number with no padding or leading zero.
Entry hip_item(const Entries& units, std::string_view item) {
  for (const Entry& unit : units) {
    if (item.starts_with("GPU-") && unit->identity().uuid.value_or("").starts_with(item))
      return unit;
  }
  const auto place = parse_unsigned(item);
  return place && std::to_string(*place) == item ? at_place(units, place) : nullptr;
}

enum class OnRepeat { empty_the_list, end_the_list, skip_it };

// In every runtime, an invalid item ends the list.
Entries choose(const Entries& units, const Items& items,
               Entry (*find)(const Entries&, std::string_view), OnRepeat on_repeat) {
  Entries chosen;
  for (const std::string_view item : items) {
    const Entry entry = find(units, item);
    if (!entry) break;
    if (!contains(chosen, entry)) {
      chosen.push_back(entry);
    } else if (on_repeat != OnRepeat::skip_it) {
      return on_repeat == OnRepeat::empty_the_list ? Entries() : chosen;
    }
  }
  return chosen;
}

// A GPU in MIG mode stands for its instances, of which CUDA takes one for each GPU instance.
Entries with_mig_instances(const Entries& chosen) {
  Entries units;
  std::set<std::string> pools;
  for (const Entry& entry : chosen) {
    for (const Entry& unit : entry->partitions().empty() ? Entries{entry} : entry->partitions()) {
      const DeviceInfo& identity = unit->identity();
      if (unit->is_partition() && !sees_several_mig_instances(identity)) return {unit};
      const std::string& pool = identity.memory.shared_pool;
      const bool has_none = identity.compute_partition.value_or("") == "MIG";
      if (!has_none && pools.insert(pool.empty() ? identity.id : pool).second)
        units.push_back(unit);
    }
  }
  return units;
}

std::optional<Entries> ask_cuda(const Entries& gpus) {
  if (!cuda::unavailable_reason().empty()) return {};
  const cuda::Driver& api = cuda::driver();
  int count = 0;
  if (api.cuDeviceGetCount(&count) != cuda::kSuccess) return {};
  Entries order;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cuda::Ordinal device = 0;
    cuda::Uuid uuid{};
    if (api.cuDeviceGet(&device, ordinal) != cuda::kSuccess ||
        api.cuDeviceGetUuid_v2(&uuid, device) != cuda::kSuccess) {
      return {};
    }
    order.push_back(find_uuid(gpus, format_uuid(uuid.bytes)));
    if (!order.back()) return {};
  }
  return order;
}

// CUDA puts the fastest first by default, which is PCI order only among equals.
bool cuda_order_is_unclear(const Entries& gpus, const std::optional<Items>& items) {
  if (items && std::all_of(items->begin(), items->end(), names_uuid)) return false;
  const char* order = std::getenv("CUDA_DEVICE_ORDER");
  const bool by_bus = order != nullptr && std::string_view(order) == "PCI_BUS_ID";
  const auto model = [](const Entry& gpu) {
    return gpu->identity().pci_id.value_or("") + gpu->identity().name.value_or("");
  };
  return gpus.size() > 1 && std::any_of(gpus.begin(), gpus.end(), [&](const Entry& gpu) {
           return !gpu->partitions().empty() || (!by_bus && model(gpu) != model(gpus[0]));
         });
}

Entries visible_to_cuda(const Entries& devices,
                        std::optional<std::chrono::milliseconds> cuda_time) {
  const Entries gpus = indexed(devices);
  const auto items = items_of("CUDA_VISIBLE_DEVICES");
  if (cuda_time && cuda_order_is_unclear(gpus, items)) {
    log::debug("the GPUs are not alike, so the CUDA driver is asked for their order");
    Pending<std::optional<Entries>> asked("cuInit", [gpus] { return ask_cuda(gpus); });
    const auto* order = asked.wait(deadline_in(*cuda_time));
    if (order == nullptr) {
      fail(ErrorCode::timed_out,
           "the CUDA driver did not tell its order in time; select by id or UUID");
    }
    if (*order) return **order;
    log::debug("CUDA did not tell its order, so PCI order stands in");
  }
  return with_mig_instances(items ? choose(gpus, *items, cuda_item, OnRepeat::empty_the_list)
                                  : gpus);
}

// ROCr filters first, and HIP numbers what is left. HIP reads CUDA's variable if its own is unset.
Entries visible_to_hip(const Entries& devices) {
  Entries units = indexed(devices);
  if (const auto items = items_of("ROCR_VISIBLE_DEVICES")) {
    units = choose(units, *items, rocr_item, OnRepeat::end_the_list);
  }
  for (const char* variable : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
    const char* value = std::getenv(variable);
    if (value == nullptr) continue;
    Items items;
    for (std::string_view rest = value; !rest.empty();) items.push_back(take_until(rest, ','));
    return choose(units, items, hip_item, OnRepeat::skip_it);
  }
  return units;
}

// The back end saw only what the driver let through, and "0.1" narrows a device to one tile.
Entries visible_to_level_zero(const Entries& devices) {
  Entries units = indexed(devices);
  const auto items = items_of("ZE_AFFINITY_MASK");
  if (!items || items->empty()) return units;
  std::erase_if(units, [&](const Entry& unit) {
    return std::none_of(items->begin(), items->end(), [&](std::string_view item) {
      return parse_unsigned(take_until(item, '.')) == *unit->identity().runtime_index;
    });
  });
  return units;
}

Entries visible_to_acl(const Entries& devices) {
  Entries units = indexed(devices);
  const auto items = items_of("ASCEND_RT_VISIBLE_DEVICES");
  if (!items) return units;
  Entries chosen;
  for (const std::string_view item : *items) {
    const Entry entry = with_index(units, parse_unsigned(item));
    if (!entry || contains(chosen, entry)) break;
    // ACL refuses a list that does not ascend, and then has no device at all.
    if (!chosen.empty() &&
        *entry->identity().runtime_index < *chosen.back()->identity().runtime_index) {
      return {};
    }
    chosen.push_back(entry);
  }
  return chosen;
}

}  // namespace

const std::vector<Runtime>& runtimes() {
  static const auto* const all =
      new std::vector<Runtime>{{"nvidia", "CUDA_VISIBLE_DEVICES", true, {"cuda"}},
                               {"amd", "ROCR_VISIBLE_DEVICES", true, {"hip", "rocm"}},
                               {"intel", "ZE_AFFINITY_MASK", false, {"ze", "xpu", "level_zero"}},
                               {"ascend", "ASCEND_RT_VISIBLE_DEVICES", false, {"npu", "acl"}}};
  return *all;
}

bool sees_several_mig_instances(const DeviceInfo& device) {
  const std::string version = device.driver_version.value_or("");
  return parse_unsigned(version.substr(0, version.find('.'))).value_or(0) >= 570;
}

std::string settings_of(const Runtime& runtime) {
  std::vector<const char*> variables{runtime.variable};
  if (runtime.names[0] == "hip") {
    variables.insert(variables.end(), {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"});
  }
  std::string text;
  for (const char* variable : variables) {
    const char* value = std::getenv(variable);
    if (value != nullptr)
      text += fmt::format(" {} {}={}", text.empty() ? "with" : "and", variable, value);
  }
  return text;
}

const Runtime* find_runtime(std::string_view name) {
  for (const Runtime& runtime : runtimes()) {
    if (std::count(runtime.names.begin(), runtime.names.end(), name) != 0) return &runtime;
  }
  return nullptr;
}

std::vector<Entry> visible_to(const Runtime& runtime, const std::vector<Entry>& devices,
                              std::optional<std::chrono::milliseconds> cuda_time) {
  const std::string_view vendor = runtime.vendor;
  Entries own = devices;
  std::erase_if(own, [&](const Entry& entry) { return entry->identity().vendor != vendor; });
  if (vendor == "nvidia") return visible_to_cuda(own, cuda_time);
  if (vendor == "amd") return visible_to_hip(own);
  return vendor == "intel" ? visible_to_level_zero(own) : visible_to_acl(own);
}

}  // namespace accelscope::detail
