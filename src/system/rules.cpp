#include "system/rules.hpp"

#include <algorithm>

#include "core/fields.hpp"
#include "core/log.hpp"
#include "core/parse.hpp"
#include "core/usage.hpp"

namespace accelscope {
namespace {

Count least(const Count& left, const Count& right) {
  if (!left || !right) return left ? right : left;
  return *right < *left ? right : left;
}

void check_range(Reading<double>& reading, double low, double high) {
  if (!reading || (*reading >= low && *reading <= high)) return;
  reading = Unknown{Reason::invalid, fmt::format("the driver reports {:g}", *reading)};
}

void edit_processes(DeviceInfo& info, auto&& edit) {
  if (!info.processes) return;
  std::vector<Process> processes = *info.processes;
  edit(processes);
  info.processes = {std::move(processes), info.processes.source()};
}

std::string loggable(const std::vector<std::string>& words) { return join(words); }
const auto& loggable(const auto& value) { return value; }

}  // namespace

bool has_own_module(const Memory& memory) {
  return std::any_of(memory.modules.begin(), memory.modules.end(),
                     [](const MemoryModule& module) { return module.on_device; });
}

void combine_modules(Memory& memory) {
  std::optional<MemoryFigures> all;
  for (const MemoryModule& module : memory.modules) {
    if (!module.on_device) continue;
    if (!all) {
      all = module;
      continue;
    }
    all->max_clock_mhz = least(all->max_clock_mhz, module.max_clock_mhz);
    all->bus_width_bits = least(all->bus_width_bits, module.bus_width_bits);
    all->peak_bytes_per_second = add(all->peak_bytes_per_second, module.peak_bytes_per_second);
  }
  if (!all) return;
  fill_gap(memory.type, all->type);
  fill_gap(memory.max_clock_mhz, all->max_clock_mhz);
  fill_gap(memory.bus_width_bits, all->bus_width_bits);
  fill_gap(memory.peak_bytes_per_second, all->peak_bytes_per_second);
}

void share_with_sole_module(Memory& memory) {
  const auto on_device = [](const MemoryModule& module) { return module.on_device; };
  if (std::count_if(memory.modules.begin(), memory.modules.end(), on_device) != 1) return;
  MemoryModule& module = *std::find_if(memory.modules.begin(), memory.modules.end(), on_device);
  fill_gap(module.type, memory.type);
  fill_gap(module.max_clock_mhz, memory.max_clock_mhz);
  fill_gap(module.bus_width_bits, memory.bus_width_bits);
  fill_gap(module.peak_bytes_per_second, memory.peak_bytes_per_second);
}

void check_sensors(DeviceInfo& info) {
  check_range(info.utilization_percent, 0, 100);
  check_range(info.temperature_celsius, -100, 250);
  check_range(info.power_watts, 0, 50'000);
  Health& health = info.health;
  check_range(health.power_limit_watts, 1, 50'000);
  check_range(health.memory_temperature_celsius, -100, 250);
  for (auto* share : {&health.memory_utilization_percent, &health.encoder_utilization_percent,
                      &health.decoder_utilization_percent}) {
    check_range(*share, 0, 100);
  }
}

void attribute_memory(DeviceInfo& info) {
  Count listed = info.processes ? Count(0) : info.processes.unknown();
  edit_processes(info, [&](std::vector<Process>& processes) {
    std::stable_sort(processes.begin(), processes.end(), [](const Process& a, const Process& b) {
      return a.memory_bytes.value_or(0) > b.memory_bytes.value_or(0);
    });
    for (Process& process : processes) {
      listed = add(listed, process.memory_bytes);
      check_range(process.utilization_percent, 0, 100);
    }
  });
  const Count& used = info.memory.used_bytes;
  Count& rest = info.memory.unattributed_bytes;
  if (was_read(rest)) return;
  if (!info.memory.shared_pool.empty()) {
    rest = unsupported("other partitions' processes use the same memory");
  } else if (!used || !listed) {
    rest = used ? listed : used;
  } else if (*listed > *used) {
    rest = Unknown{Reason::invalid, "the processes add up to more than is used; some may share"};
  } else {
    rest = {*used - *listed, info.simulated ? Source::simulated : Source::derived};
  }
}

void mark_held_idle(DeviceInfo& info) {
  if (!info.processes) {
    info.held_idle = info.processes.unknown();
  } else if (info.processes->empty()) {
    info.held_idle = {false, Source::derived};
  } else if (!info.utilization_percent) {
    info.held_idle = info.utilization_percent.unknown();
  } else {
    info.held_idle = {*info.utilization_percent < 1, Source::derived};
  }
}

void explain_unread(const Query& query, const Unknown& why, DeviceInfo& info) {
  const auto explain = [&](Part part, const char*, auto& reading) {
    if (asks_for(query, part) && !was_read(reading)) reading = why;
  };
  visit_all(info, explain);
  if (!query.process_utilization) return;
  edit_processes(info, [&](std::vector<Process>& processes) {
    for (Process& process : processes) {
      explain(Part::process_utilization, "", process.utilization_percent);
    }
  });
}

void drop_unasked(const Query& query, DeviceInfo& info) {
  const auto drop = [&](Part part, const char*, auto& reading) {
    if (!asks_for(query, part)) reading = Unknown{};
  };
  visit_all(info, drop);
  edit_processes(info, [&](std::vector<Process>& processes) {
    for (Process& process : processes) visit_process(process, drop);
  });
}

void log_sources(const DeviceInfo& info) {
  if (!log::verbose()) return;
  const auto write = [&]<class T>(Part, const char* key, const Reading<T>& reading) {
    if (reading) {
      const char* source = to_string(reading.source());
      log::debug("{} {} = {} ({}, {} back end)", info.id, key, loggable(*reading), source,
                 info.backend);
    } else if (was_read(reading)) {
      log::debug("{} {} is unknown ({})", info.id, key, reading.unknown().text());
    }
  };
  visit_device(info, write);
  visit_memory(info.memory, write);
  visit_health(info.health, write);
  for (const DeviceInfo& part : info.partitions) log_sources(part);
}

}  // namespace accelscope
