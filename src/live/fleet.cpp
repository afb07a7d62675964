#include <httplib.h>

#include <map>

#include "cli/live.hpp"
#include "core/fail.hpp"
#include "core/health.hpp"
#include "core/json_limits.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "system/json.hpp"
#include "system/visibility.hpp"
#include "views/choice.hpp"

namespace accelscope::live {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kMostBytes = 64 << 20;
constexpr JsonLimits kLimits{.depth = 16, .values = 4'000'000, .keys = 1000};
constexpr const char* kQuery =
    R"x({__name__=~"accelscope_(device|partition)_(info|health|processes|utilization_ratio|memory_(free|total|used|reserved)_bytes)",simulated=""})x";

Json ask(const std::string& url) {
  if (!url.starts_with("http://") && !url.starts_with("https://")) {
    fail(ErrorCode::bad_input, "--prometheus: \"{}\" is not a URL such as http://prometheus:9090",
         url);
  }
  const std::size_t slash = std::min(url.find('/', url.find("//") + 2), url.size());
  std::string prefix = url.substr(slash);
  if (prefix.ends_with('/')) prefix.pop_back();
  httplib::Client client(url.substr(0, slash));
  client.set_connection_timeout(5);
  client.set_read_timeout(30);
  std::string body;
  const auto result = client.Get(prefix + "/api/v1/query", {{"query", kQuery}}, httplib::Headers(),
                                 [&](const char* data, std::size_t size) {
                                   return body.append(data, size).size() <= kMostBytes;
                                 });
  if (body.size() > kMostBytes) {
    fail(ErrorCode::unavailable, "{}: the answer is over {} MiB", url, kMostBytes >> 20);
  }
  if (!result) {
    fail(ErrorCode::unavailable, "{}: no answer ({})", url, httplib::to_string(result.error()));
  }
  if (result->status != 200) {
    fail(ErrorCode::unavailable, "{}: HTTP status {}: {}", url, result->status,
         trim(body.substr(0, 200)));
  }
  try {
    check_json_limits(body, url, kLimits);
  } catch (const Error& error) {
    throw Error(ErrorCode::unavailable, error.what());
  }
  return Json::parse(body);
}

DeviceInfo& find_or_add(std::vector<DeviceInfo>& devices, const std::string& id,
                        const std::string& vendor) {
  for (DeviceInfo& device : devices) {
    if (device.id == id) return device;
  }
  DeviceInfo& device =
      devices.emplace_back(DeviceInfo{.id = id, .vendor = vendor, .backend = vendor});
  device.memory.free_bytes = Unknown{Reason::unsupported, "Prometheus has no series for it"};
  return device;
}

void add_series(std::map<std::string, Machine>& fleet, const Json& series) {
  const Json& labels = series.at("metric");
  const auto text = [&](const char* key) { return labels.value(key, std::string()); };
  DeviceInfo* device =
      &find_or_add(fleet[text("instance")].devices, text("device"), text("vendor"));
  if (labels.contains("partition")) {
    device = &find_or_add(device->partitions, text("partition"), text("vendor"));
  }
  const std::string metric = text("__name__");
  if (metric.ends_with("_info")) {
    for (const auto& [key, fact] : {std::pair("name", &device->name),
                                    {"uuid", &device->uuid},
                                    {"pci", &device->pci},
                                    {"driver_version", &device->driver_version},
                                    {"compute_mode", &device->compute_mode},
                                    {"compute_partition", &device->compute_partition}}) {
      if (labels.contains(key)) *fact = text(key);
    }
    device->memory.shared_pool = text("shared_pool");
    if (const auto index = parse_unsigned(text("runtime_index"))) device->runtime_index = *index;
  }
  const auto value = parse_decimal(series.at("value").at(1).get<std::string>());
  if (value && metric.ends_with("_health")) {
    device->health.verdict = std::string(*value >= 2   ? kFailing
                                         : *value >= 1 ? kWarning
                                                       : kHealthy);
  }
  if (value && metric.ends_with("_utilization_ratio")) device->utilization_percent = 100 * *value;
  // It matters only whether there are any.
  if (value && metric.ends_with("_processes"))
    device->processes = std::vector<Process>(*value > 0 ? 1 : 0);
  Memory& memory = device->memory;
  for (const auto& [ending, bytes] : {std::pair("_free_bytes", &memory.free_bytes),
                                      {"_total_bytes", &memory.total_bytes},
                                      {"_used_bytes", &memory.used_bytes},
                                      {"_reserved_bytes", &memory.reserved_bytes}}) {
    if (value && *value < 1e18 && metric.ends_with(ending))
      *bytes = static_cast<std::uint64_t>(*value);
  }
}

std::map<std::string, Machine> read_fleet(const std::string& url) {
  std::map<std::string, Machine> fleet;
  try {
    const Json answer = ask(url);
    for (const Json& series : answer.at("data").at("result")) add_series(fleet, series);
  } catch (const Json::exception&) {
    fail(ErrorCode::unavailable, "{}: the answer is not that of a Prometheus server", url);
  }
  if (fleet.empty()) {
    fail(ErrorCode::unavailable, "{}: knows no accelerator; does it scrape `accelscope serve`?",
         url);
  }
  return fleet;
}

}  // namespace

int pick_in_fleet(const std::string& prometheus_url, std::uint64_t count,
                  std::uint64_t min_free_bytes, cli::Format format) {
  constexpr std::size_t kMostListed = 4;
  // What this machine's runtimes may see says nothing about the others.
  for (const detail::Runtime& runtime : detail::runtimes()) unsetenv(runtime.variable);
  unsetenv("HIP_VISIBLE_DEVICES");
  std::optional<Choice> best;
  std::string instance;
  std::vector<std::string> objections;
  for (auto& [name, machine] : read_fleet(prometheus_url)) {
    try {
      Choice choice = pick(System(std::move(machine)), {}, count, min_free_bytes);
      if (best && choice.rank >= best->rank) continue;
      best = std::move(choice);
      instance = name;
    } catch (const Error& error) {
      if (count == 0) throw;
      if (objections.size() < kMostListed) objections.push_back(name + ": " + error.what());
    }
  }
  if (!best) fail(ErrorCode::unavailable, "no machine will do. {}", join(objections, ". "));
  if (format == cli::Format::json) {
    OrderedJson json = OrderedJson::parse(views::choice_json(*best));
    json["instance"] = instance;
    cli::print(dump_json(json) + "\n");
  } else if (format == cli::Format::csv) {
    cli::print(fmt::format("instance,variable,value\n{},{},{}\n", csv_cell(instance),
                           best->variable, csv_cell(best->value)));
  } else {
    cli::print(fmt::format("{} {}={}\n", printable(instance), best->variable, best->value));
  }
  return 0;
}

}  // namespace accelscope::live
