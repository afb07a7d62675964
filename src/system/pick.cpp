#include "system/pick.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <set>

#include "accelscope/system.hpp"
#include "core/fail.hpp"
#include "core/health.hpp"
#include "core/parse.hpp"
#include "core/units.hpp"
#include "core/usage.hpp"
#include "system/visibility.hpp"

namespace accelscope {
namespace {

using detail::Runtime;

constexpr double kBusyPercent = 20;

struct Candidate {
  const DeviceInfo* device;
  const DeviceInfo* whole;          ///< The device itself, or the one that it is a partition of.
  std::vector<std::string> tokens;  ///< What stands for it in the variable.

  [[nodiscard]] std::uint64_t free() const { return device->memory.free_bytes.value_or(0); }
  [[nodiscard]] bool is_held() const { return device->processes && !device->processes->empty(); }

  [[nodiscard]] Rank rank() const {
    const bool is_busy = device->utilization_percent.value_or(0) >= kBusyPercent;
    return {whole->health.verdict.value_or("") == kWarning, is_busy, is_held(),
            UINT64_MAX - free()};
  }
};

class Vendor {
 public:
  Vendor(const System& system, const Runtime& runtime) : runtime_(runtime) {
    // With no variable set CUDA may use any GPU or MIG instance, and its order does not matter.
    if (is_cuda() && std::getenv(runtime.variable) == nullptr) return;
    visible_.emplace();
    for (const Device& seen : system.visible_devices(runtime.names[0])) visible_->insert(seen.id());
  }

  // A device that the runtime sees in parts is offered in parts if their free memory is known, and
  // else as all of them together.
  [[nodiscard]] std::vector<Candidate> candidates(const DeviceInfo& device) const {
    const bool in_parts = is_cuda() ? device.compute_partition.value_or("") == "MIG"
                                    : !device.runtime_index && !device.partitions.empty();
    if (!in_parts) return {{&device, &device, tokens(device)}};
    std::vector<Candidate> parts;
    Candidate whole{&device, &device, {}};
    for (const DeviceInfo& part : device.partitions) {
      const std::vector<std::string> own = tokens(part);
      whole.tokens.insert(whole.tokens.end(), own.begin(), own.end());
      if (part.memory.free_bytes || is_cuda()) parts.push_back({&part, &device, own});
    }
    return parts.empty() ? std::vector{whole} : parts;
  }

 private:
  [[nodiscard]] bool is_cuda() const { return runtime_.names[0] == "cuda"; }

  [[nodiscard]] std::vector<std::string> tokens(const DeviceInfo& device) const {
    if (device.simulated || (visible_ && !visible_->contains(device.id))) return {};
    // The value goes to a shell, and a snapshot's UUID could hold anything.
    const std::string uuid = device.uuid.value_or("");
    const bool is_plain = uuid.find_first_not_of("GPUMI-/0123456789abcdefABCDEF") == uuid.npos;
    if (runtime_.takes_uuids && !uuid.empty() && is_plain) return {uuid};
    if (!device.runtime_index) return {};
    // Where a mask names tiles of a device, as "0.1" does, its index alone would name them all.
    const std::string index = std::to_string(*device.runtime_index);
    const char* mask = std::getenv(runtime_.variable);
    std::vector<std::string> tiles;
    for (const std::string_view item : split(mask != nullptr ? mask : "", ',')) {
      if (item.starts_with(index + ".") && parse_unsigned(item.substr(index.size() + 1)))
        tiles.emplace_back(item);
    }
    return tiles.empty() ? std::vector{index} : tiles;
  }

  const Runtime& runtime_;
  std::optional<std::set<std::string>> visible_;
};

// An MPS server holds an exclusive GPU so that others can share it.
bool serves_mps(const DeviceInfo& device) {
  return std::any_of(device.processes->begin(), device.processes->end(), [](const Process& one) {
    return one.name.value_or("").starts_with("nvidia-cuda-mps");
  });
}

// Empty if it will do.
std::string objection(const Candidate& candidate, const Runtime& runtime, std::uint64_t count,
                      std::uint64_t min_free) {
  const DeviceInfo& device = *candidate.device;
  const Count& free = device.memory.free_bytes;
  if (!free)
    return fmt::format("{}: free memory is unknown ({})", device.id, free.unknown().text());
  if (candidate.tokens.empty()) {
    return device.id + ": is not visible to a runtime" + detail::settings_of(runtime);
  }
  if (is_failing(*candidate.whole)) {
    return fmt::format(
        "{}: is failing ({})", device.id,
        join(candidate.whole->health.reasons.value_or({"by its last report"}), "; "));
  }
  const std::string mode = candidate.whole->compute_mode.value_or("");
  if (mode == "prohibited") return device.id + ": its compute mode lets no process use it";
  if (mode == "exclusive" && candidate.is_held() && !serves_mps(device)) {
    return device.id + ": is in exclusive mode and taken" + largest_holders(device, 1);
  }
  const bool is_mig = device.vendor == "nvidia" &&
                      (&device != candidate.whole || device.uuid.value_or("").starts_with("MIG-"));
  if (is_mig && count > 1 && !detail::sees_several_mig_instances(*candidate.whole)) {
    return device.id + ": before driver 570, a process that uses a MIG instance sees no other";
  }
  if (*free >= min_free) return {};
  return fmt::format("{}: needs {} but {} is free{}", device.id, format_bytes(min_free),
                     format_bytes(*free), largest_holders(device, 1));
}

Choice make_choice(const Runtime& runtime, const std::vector<Candidate>& chosen,
                   const Machine& machine) {
  Choice choice{runtime.variable, "", machine, chosen.back().rank()};
  choice.machine.devices.clear();
  choice.machine.chips.clear();
  std::vector<std::string> tokens;
  for (const Candidate& candidate : chosen) {
    choice.machine.devices.push_back(*candidate.device);
    tokens.insert(tokens.end(), candidate.tokens.begin(), candidate.tokens.end());
  }
  if (!runtime.takes_uuids) {  // These runtimes want ascending indices.
    std::sort(tokens.begin(), tokens.end(), [](const std::string& a, const std::string& b) {
      return parse_decimal(a) < parse_decimal(b);
    });
  }
  choice.value = join(tokens, ",");
  return choice;
}

}  // namespace

Choice pick(const System& system, const std::vector<std::string>& selectors, std::uint64_t count,
            std::uint64_t min_free_bytes) {
  if (count == 0) fail(ErrorCode::bad_input, "the number of devices to pick must be at least 1");
  const Machine machine = system.read({.health = true}, selectors);
  std::vector<std::string> objections;
  std::vector<Candidate> best;
  const Runtime* best_runtime = nullptr;
  std::size_t most = 0;
  for (const Runtime& runtime : detail::runtimes()) {
    std::optional<Vendor> vendor;
    std::vector<Candidate> fit;
    std::set<std::string> pools;
    for (const DeviceInfo& device : machine.devices) {
      if (device.vendor != runtime.vendor) continue;
      if (!vendor) vendor.emplace(system, runtime);
      for (const Candidate& candidate : vendor->candidates(device)) {
        std::string why = objection(candidate, runtime, count, min_free_bytes);
        const std::string& pool = candidate.device->memory.shared_pool;
        if (why.empty() && !pool.empty() && !pools.insert(pool).second) {
          why = candidate.device->id + ": shares its memory with one that is counted";
        }
        why.empty() ? fit.push_back(candidate) : objections.push_back(why);
      }
    }
    most = std::max(most, fit.size());
    if (fit.size() < count) continue;
    std::stable_sort(fit.begin(), fit.end(),
                     [](const auto& a, const auto& b) { return a.rank() < b.rank(); });
    fit.resize(count);
    if (best_runtime != nullptr && fit.back().rank() >= best.back().rank()) continue;
    best = std::move(fit);
    best_runtime = &runtime;
  }
  if (best_runtime != nullptr) return make_choice(*best_runtime, best, machine);
  constexpr std::size_t kMostListed = 8;
  objections.resize(std::min(objections.size(), kMostListed));
  if (machine.devices.empty())
    objections.emplace_back("no accelerator was found; see `accelscope doctor`");
  fail(ErrorCode::unavailable, "{} asked for, and {} of one vendor will do{}{}", count, most,
       objections.empty() ? "" : ". ", join(objections, ". "));
}

}  // namespace accelscope
