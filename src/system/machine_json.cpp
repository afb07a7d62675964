#include "system/machine_json.hpp"

#include <fmt/core.h>

#include "core/fields.hpp"
#include "system/json.hpp"

namespace accelscope {
namespace {

using Json = OrderedJson;

// An ordered object searches itself on insertion and copies itself as it grows, so keys, which are
// known to be new, are appended to room made beforehand.
Json object_with_room(std::size_t keys) {
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(keys);
  return object;
}

Json& append(Json& object, std::string key, Json value) {
  return object.get_ref<Json::object_t&>().emplace_back(std::move(key), std::move(value)).second;
}

// Writes readings, and gathers their sources and reasons by path.
class Annotations {
 public:
  template <class T>
  bool note(const std::string& path, const Reading<T>& reading) {
    if (reading) {
      sources_.emplace_back(path, to_string(reading.source()));
    } else if (was_read(reading)) {
      unknown_.emplace_back(path, reading.unknown().text());
    }
    return was_read(reading);
  }

  auto writer(Json& object, std::string prefix) {
    return [this, &object, prefix = std::move(prefix)](Part, const char* key, const auto& reading) {
      if (note(prefix + key, reading)) append(object, key, reading ? Json(*reading) : Json());
    };
  }

  /// `write(item, path_prefix)` gives each element.
  template <class T, class Write>
  void list(Json& object, const std::string& prefix, const char* key,
            const Reading<std::vector<T>>& items, Write write) {
    if (!note(prefix + key, items)) return;
    Json& array = append(object, key, items ? Json::array() : Json());
    for (std::size_t i = 0; items && i < items->size(); ++i) {
      array.push_back(write((*items)[i], fmt::format("{}.{}.", key, i)));
    }
  }

  void finish(Json& object) {
    for (const auto& [key, pairs] : {std::pair("unknown", &unknown_), {"sources", &sources_}}) {
      Json& map = append(object, key, object_with_room(pairs->size()));
      for (auto& [path, text] : *pairs) append(map, std::move(path), std::move(text));
    }
  }

 private:
  std::vector<std::pair<std::string, std::string>> sources_;
  std::vector<std::pair<std::string, std::string>> unknown_;
};

Json to_json(const Memory& memory, Annotations& notes) {
  Json object = object_with_room(12);
  visit_memory(memory, notes.writer(object, "memory."));
  append(object, "unified", memory.unified);
  if (!memory.shared_pool.empty()) append(object, "shared_pool", memory.shared_pool);
  Json& modules = append(object, "modules", Json::array());
  for (const MemoryModule& module : memory.modules) {
    Json item = object_with_room(10);
    append(item, "name", module.name);
    append(item, "on_device", module.on_device);
    visit_figures(module, notes.writer(item, fmt::format("memory.modules.{}.", modules.size())));
    modules.push_back(std::move(item));
  }
  return object;
}

Json to_json(const Health& health, Annotations& notes) {
  Json object = object_with_room(34);
  visit_health(health, notes.writer(object, "health."));
  notes.list(object, "health.", "events", health.events, [](const DeviceEvent& event, auto&&) {
    return Json{{"unix_time_ms", event.unix_time_ms},
                {"kind", event.kind},
                {"code", event.code},
                {"text", event.text}};
  });
  return object;
}

Json to_json(const DeviceInfo& device) {
  Annotations notes;
  Json object = object_with_room(34);
  append(object, "id", device.id);
  append(object, "vendor", device.vendor);
  append(object, "backend", device.backend);
  append(object, "simulated", device.simulated);
  visit_device(device, notes.writer(object, ""));
  append(object, "memory", to_json(device.memory, notes));
  notes.list(object, "", "processes", device.processes,
             [&](const Process& process, std::string path) {
               Json item = object_with_room(11);
               append(item, "pid", process.pid);
               visit_process(process, notes.writer(item, std::move(path)));
               return item;
             });
  notes.list(object, "", "links", device.links, [&](const Link& link, std::string path) {
    Json item = {{"peer", link.peer}, {"type", link.type}};
    notes.writer(item, std::move(path))(Part::details, "bytes_per_second", link.bytes_per_second);
    return item;
  });
  if (was_read(device.health.verdict)) append(object, "health", to_json(device.health, notes));
  Json& partitions = append(object, "partitions", Json::array());
  for (const DeviceInfo& part : device.partitions) partitions.push_back(to_json(part));
  notes.finish(object);
  return object;
}

Json to_json(const NumaNode& node) {
  Annotations notes;
  Json object = {{"index", node.index}};
  visit_numa_node(node, notes.writer(object, ""));
  notes.finish(object);
  return object;
}

Json to_json(const BackendStatus& status) {
  return {{"name", status.name},
          {"state", to_string(status.state)},
          {"detail", status.detail},
          {"advice", status.advice}};
}

Json to_json(const ChipCache& cache) { return {{"name", cache.name}, {"bytes", cache.bytes}}; }

Json to_json(const ChipArithmetic& peak) {
  return {{"type", peak.type}, {"operations_per_second", peak.operations_per_second}};
}

Json to_json(const ComputeMode& mode) {
  return {{"name", mode.name}, {"partitions", mode.partitions}};
}

Json to_json(const MemoryMode& mode) {
  return {
      {"name", mode.name}, {"partitions", mode.partitions}, {"compute_modes", mode.compute_modes}};
}

Json to_json(const MigProfile& mig) {
  return {{"name", mig.name}, {"instances", mig.instances}, {"memory_bytes", mig.memory_bytes}};
}

Json to_json(const Chip& chip) { return chip_json(chip); }

template <class T>
Json to_array(const std::vector<T>& items) {
  Json array = Json::array();
  for (const T& item : items) array.push_back(to_json(item));
  return array;
}

Json fact(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json fact(const std::optional<std::uint64_t>& number) { return or_null(number); }
Json fact(const auto& value) { return value; }

}  // namespace

std::string dump_json(const OrderedJson& value, bool indented) {
  return value.dump(indented ? 2 : -1, ' ', false, Json::error_handler_t::replace);
}

OrderedJson chip_json(const Chip& chip) {
  Json object = object_with_room(28);
  visit_chip(chip, [&](const char* key, const auto& value) { append(object, key, fact(value)); });
  Json& memory = append(object, "memory", Json::object());
  visit_chip_memory(chip.memory,
                    [&](const char* key, const auto& value) { append(memory, key, fact(value)); });
  append(object, "arithmetic", to_array(chip.arithmetic));
  append(object, "caches", to_array(chip.caches));
  append(object, "compute_modes", to_array(chip.compute_modes));
  append(object, "memory_modes", to_array(chip.memory_modes));
  append(object, "mig_profiles", to_array(chip.mig_profiles));
  return object;
}

OrderedJson device_tree(const DeviceInfo& device) { return to_json(device); }

std::string device_json(const DeviceInfo& device) { return dump_json(to_json(device), false); }

std::string machine_json(const Machine& machine, bool indented) {
  Json object = object_with_room(8);
  append(object, "schema", kMachineSchema);
  append(object, "unix_time_ms", machine.unix_time_ms);
  append(object, "host", to_json(machine.host));
  append(object, "numa_nodes", to_array(machine.numa_nodes));
  append(object, "devices", to_array(machine.devices));
  append(object, "backends", to_array(machine.backends));
  append(object, "chips", to_array(machine.chips));
  return dump_json(object, indented);
}

}  // namespace accelscope
