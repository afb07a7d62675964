#include "system/snapshot.hpp"

#include <cmath>
#include <set>

#include "core/fail.hpp"
#include "core/fields.hpp"
#include "core/input_file.hpp"
#include "core/json_limits.hpp"
#include "core/text.hpp"
#include "system/json.hpp"
#include "system/machine_json.hpp"

namespace accelscope {
namespace {

using Json = nlohmann::json;

constexpr JsonLimits kLimits{.depth = 32, .values = 500'000, .keys = 20'000};
constexpr std::size_t kMaxDevices = 8192;   // With partitions.
constexpr std::size_t kMaxItems = 100'000;  // In all lists together.

constexpr std::size_t kItemsPerModule = 8;  // One holds that many readings.

void check_limit(std::size_t count, std::size_t limit, const char* what) {
  if (count > limit) fail(ErrorCode::bad_input, "holds more than the limit of {} {}", limit, what);
}

/// A value and its path in the file. A missing key has no value.
struct Node {
  const Json* value;
  std::string path;

  Node operator[](const std::string& key) const {
    if (!given()) return {nullptr, {}};
    expect(value->is_object(), "an object");
    const auto found = value->find(key);
    return {found != value->end() ? &*found : nullptr, path.empty() ? key : path + "." + key};
  }

  [[nodiscard]] bool given() const { return value != nullptr && !value->is_null(); }

  void expect(bool holds, const char* what) const {
    if (!holds) fail(ErrorCode::bad_input, "\"{}\" must be {}", path, what);
  }
};

template <class Enum>
std::optional<Enum> parse_name(std::string_view name, Enum last) {
  for (int number = 0; number <= static_cast<int>(last); ++number) {
    if (lowercase(trim(name)) == to_string(Enum(number))) return Enum(number);
  }
  return {};
}

class Reader {
 public:
  Machine read(const Node& root) {
    Machine machine;
    get(root["unix_time_ms"], machine.unix_time_ms);
    get_device(root["host"], machine.host);
    get(root["numa_nodes"], machine.numa_nodes);
    get(root["devices"], machine.devices);
    get(root["backends"], machine.backends);
    get(root["chips"], machine.chips);
    return machine;
  }

 private:
  /// The object whose "unknown" and "sources" explain the readings below it.
  struct Owner {
    Node unknown;
    Node sources;
    std::size_t path_size;
  };

  static void get(const Node& node, std::string& text) {
    if (!node.given()) return;
    node.expect(node.value->is_string(), "text");
    text = node.value->get<std::string>();
  }

  static void get(const Node& node, bool& flag) {
    if (!node.given()) return;
    node.expect(node.value->is_boolean(), "true or false");
    flag = node.value->get<bool>();
  }

  static void get(const Node& node, double& number) {
    node.expect(node.value->is_number(), "a number");
    number = node.value->get<double>();
  }

  static void get(const Node& node, std::uint64_t& number) {
    if (!node.given()) return;
    // Some tools write every number as a float.
    const double real = node.value->is_number_float() ? node.value->get<double>() : -1;
    node.expect(node.value->is_number_unsigned() ||
                    (real >= 0 && real < 0x1p63 && real == std::floor(real)),
                "a whole number from 0 up");
    number = node.value->get<std::uint64_t>();
  }

  static void get(const Node& node, std::optional<std::uint64_t>& number) {
    if (node.given()) get(node, number.emplace());
  }

  static void get_parts(const Node& node, std::uint64_t& number) {
    get(node, number);
    node.expect(number >= 1 && number <= kMaxDevices, "a number of parts from 1 up");
  }

  template <class T>
  void get(const Node& node, std::vector<T>& items) {
    if (!node.given()) return;
    node.expect(node.value->is_array(), "a list");
    items_ += node.value->size() * (std::is_same_v<T, MemoryModule> ? kItemsPerModule : 1);
    check_limit(items_, kMaxItems, "items");
    for (const Json& element : *node.value) {
      const Node item{&element, fmt::format("{}.{}", node.path, items.size())};
      item.expect(item.given(), "given");
      get(item, items.emplace_back());
    }
  }

  template <class T>
  void get(const Node& node, Reading<T>& reading) {
    if (node.value == nullptr) return;
    std::string note;
    get((node.given() ? owner_.sources : owner_.unknown)[node.path.substr(owner_.path_size)], note);
    if (node.given()) {
      T value{};
      get(node, value);
      reading = {std::move(value), parse_name(note, Source::simulated).value_or(Source::driver)};
      return;
    }
    const std::size_t colon = std::min(note.find(':'), note.size());
    const auto reason = parse_name(note.substr(0, colon), Reason::invalid);
    if (reason && reason != Reason::not_read) {
      reading = Unknown{*reason, note.substr(std::min(colon + 2, note.size()))};
    } else {
      reading = unsupported(note.empty() ? "the snapshot gives no reason" : note);
    }
  }

  auto reader(const Node& object) {
    return
        [this, &object](Part, const char* key, auto& reading) { this->get(object[key], reading); };
  }

  void own(const Node& node) { owner_ = {node["unknown"], node["sources"], node.path.size() + 1}; }

  void get(const Node& node, MemoryModule& module) {
    get(node["name"], module.name);
    get(node["on_device"], module.on_device);
    visit_figures(module, reader(node));
  }

  void get(const Node& node, Process& process) {
    node["pid"].expect(node["pid"].given(), "given");
    get(node["pid"], process.pid);
    visit_process(process, reader(node));
  }

  void get(const Node& node, Link& link) {
    get(node["peer"], link.peer);
    get(node["type"], link.type);
    get(node["bytes_per_second"], link.bytes_per_second);
  }

  static void get(const Node& node, DeviceEvent& event) {
    get(node["unix_time_ms"], event.unix_time_ms);
    get(node["kind"], event.kind);
    get(node["code"], event.code);
    get(node["text"], event.text);
  }

  void get_device(const Node& node, DeviceInfo& device) {
    own(node);
    get(node["id"], device.id);
    get(node["vendor"], device.vendor);
    get(node["backend"], device.backend);
    get(node["simulated"], device.simulated);
    for (std::string* word : {&device.id, &device.vendor, &device.backend})
      *word = lowercase(trim(*word));
    visit_device(device, reader(node));
    const Node memory = node["memory"];
    visit_memory(device.memory, reader(memory));
    get(memory["unified"], device.memory.unified);
    get(memory["shared_pool"], device.memory.shared_pool);
    get(memory["modules"], device.memory.modules);
    get(node["processes"], device.processes);
    get(node["links"], device.links);
    const Node health = node["health"];
    visit_health(device.health, reader(health));
    get(health["events"], device.health.events);
  }

  void get(const Node& node, DeviceInfo& device) {
    get_device(node, device);
    node["id"].expect(!device.id.empty() && ids_.insert(device.id).second,
                      "an id that no other has");
    check_limit(ids_.size(), kMaxDevices, "devices");
    get(node["partitions"], device.partitions);
    for (const DeviceInfo& part : device.partitions) {
      node["partitions"].expect(part.partitions.empty(), "one level deep");
    }
  }

  void get(const Node& node, NumaNode& numa) {
    own(node);
    get(node["index"], numa.index);
    visit_numa_node(numa, reader(node));
  }

  static void get(const Node& node, BackendStatus& status) {
    std::string state;
    get(node["name"], status.name);
    get(node["state"], state);
    get(node["detail"], status.detail);
    get(node["advice"], status.advice);
    const auto known = parse_name(state, BackendState::timed_out);
    node["state"].expect(known.has_value(), "ok, absent, failed or timed out");
    status.state = *known;
  }

  static void get(const Node& node, ChipCache& cache) {
    get(node["name"], cache.name);
    get(node["bytes"], cache.bytes);
  }

  static void get(const Node& node, ChipArithmetic& peak) {
    get(node["type"], peak.type);
    get(node["operations_per_second"], peak.operations_per_second);
  }

  static void get(const Node& node, ComputeMode& mode) {
    get(node["name"], mode.name);
    get_parts(node["partitions"], mode.partitions);
  }

  void get(const Node& node, MemoryMode& mode) {
    get(node["name"], mode.name);
    get_parts(node["partitions"], mode.partitions);
    get(node["compute_modes"], mode.compute_modes);
  }

  static void get(const Node& node, MigProfile& profile) {
    get(node["name"], profile.name);
    get_parts(node["instances"], profile.instances);
    get(node["memory_bytes"], profile.memory_bytes);
  }

  void get(const Node& node, Chip& chip) {
    visit_chip(chip, [&](const char* key, auto& fact) { get(node[key], fact); });
    get_parts(node["dies"], chip.dies);
    visit_chip_memory(chip.memory,
                      [&](const char* key, auto& fact) { get(node["memory"][key], fact); });
    get(node["arithmetic"], chip.arithmetic);
    get(node["caches"], chip.caches);
    get(node["compute_modes"], chip.compute_modes);
    get(node["memory_modes"], chip.memory_modes);
    get(node["mig_profiles"], chip.mig_profiles);
  }

  Owner owner_{};
  std::set<std::string> ids_;
  std::size_t items_ = 0;
};

Machine parse_text(const std::string& text) {
  Json root = Json::parse(text);
  if (!root.is_object() || !root.contains("schema") || !root.contains("host") ||
      !root.contains("devices") || !root["schema"].is_number() || root["schema"] < 1) {
    fail(ErrorCode::bad_input,
         "is not a snapshot: it needs \"schema\" (a number), \"host\" and \"devices\"");
  }
  if (root["schema"] > kMachineSchema) {
    fail(ErrorCode::bad_input, "has schema {}, which is newer than this accelscope reads ({})",
         root["schema"].dump(), kMachineSchema);
  }
  const Node top{&root, ""};
  top["devices"].expect(root["devices"].is_array(), "a list");
  return Reader().read(top);
}

}  // namespace

Machine parse_snapshot(std::string_view bytes, std::string_view origin) {
  std::string text = normalize_text(std::string(bytes), origin);
  check_json_limits(text, origin, kLimits, [&](std::string_view key) {
    lowercase(key).copy(text.data() + (key.data() - text.data()), key.size());
  });
  try {
    return parse_text(text);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    fail(ErrorCode::bad_input, "{}: is not a snapshot, or is cut short:{}", origin,
         shorten(valid_utf8(message.substr(message.find(']') + 1, 1000)), 200));
  } catch (const Error& error) {
    fail(ErrorCode::bad_input, "{}: {}", origin, error.what());
  }
}

Machine load_snapshot(const std::filesystem::path& path) {
  return parse_snapshot(read_file(path, kMaxSnapshotBytes), path.string());
}

}  // namespace accelscope
