// Devices and chips.
#include "accelscope/system.hpp"
#include "c_api/boundary.hpp"
#include "system/json.hpp"
#include "system/machine_json.hpp"
#include "views/ledger.hpp"

using namespace accelscope;
using namespace accelscope::c_api;

struct accelscope_device : Device {};

namespace {

template <class T>
T element(const std::vector<T>& list, std::size_t index) {
  if (index >= list.size())
    fail(ErrorCode::bad_input, "index {} is not below the count, {}", index, list.size());
  return list[index];
}

const Catalog& chips() { return System::current().catalog(); }

const Chip& find_chip(const char* name) {
  const std::vector<const Chip*> found = chips().select(REQUIRED(name));
  if (found.size() != 1)
    fail(ErrorCode::bad_input, "\"{}\" stands for {} chips; name one", name, found.size());
  return *found[0];
}

accelscope_chip describe(const Chip& chip) {
  const auto fact = [](std::optional<std::uint64_t> value) {
    return value ? static_cast<std::int64_t>(*value) : -1;
  };
  return {0,
          chip.key.c_str(),
          chip.vendor.c_str(),
          chip.name.c_str(),
          chip.arch.c_str(),
          fact(chip.dies),
          fact(chip.compute_units),
          fact(chip.memory.size_bytes),
          fact(chip.memory.published_bytes_per_second)};
}

}  // namespace

accelscope_status accelscope_device_count(size_t* count) {
  return produce(count, [] { return System::current().devices().size(); });
}

accelscope_status accelscope_device_at(size_t index, accelscope_device** device) {
  return produce(
      device, [&] { return new accelscope_device{element(System::current().devices(), index)}; });
}

accelscope_status accelscope_device_open(const char* selector, accelscope_device** device) {
  return produce(device,
                 [&] { return new accelscope_device{accelscope::device(REQUIRED(selector))}; });
}

void accelscope_device_release(accelscope_device* device) { delete device; }

const char* accelscope_device_id(const accelscope_device* device) {
  return device != nullptr ? device->id().c_str() : "";
}

accelscope_status accelscope_device_memory_info(const accelscope_device* device,
                                                accelscope_memory_info* info) {
  return produce_sized(info, [&] { return to_c(REQUIRED(device)->memory_info()); });
}

accelscope_status accelscope_device_memory_clock_rate(const accelscope_device* device,
                                                      uint32_t* mhz) {
  return produce(mhz, [&] { return REQUIRED(device)->memory_clock_rate(); });
}

accelscope_status accelscope_device_memory_bus_width(const accelscope_device* device,
                                                     uint32_t* bits) {
  return produce(bits, [&] { return REQUIRED(device)->memory_bus_width(); });
}

accelscope_status accelscope_device_partition_count(const accelscope_device* device,
                                                    size_t* count) {
  return produce(count, [&] { return REQUIRED(device)->partitions().size(); });
}

accelscope_status accelscope_device_partition_at(const accelscope_device* device, size_t index,
                                                 accelscope_device** partition) {
  return produce(partition, [&] {
    return new accelscope_device{element(REQUIRED(device)->partitions(), index)};
  });
}

accelscope_status accelscope_device_json(const accelscope_device* device, char** json) {
  return produce(json, [&] { return duplicate(device_json(REQUIRED(device)->info())); });
}

accelscope_status accelscope_memory_ledger(char** json) {
  return produce(json, [] { return duplicate(views::ledger_json(memory_ledger())); });
}

accelscope_status accelscope_chip_count(size_t* count) {
  return produce(count, [] { return chips().chips().size(); });
}

accelscope_status accelscope_chip_at(size_t index, accelscope_chip* chip) {
  return produce_sized(chip, [&] { return describe(*element(chips().chips(), index)); });
}

accelscope_status accelscope_chip_find(const char* name, accelscope_chip* chip) {
  return produce_sized(chip, [&] { return describe(find_chip(name)); });
}

accelscope_status accelscope_chip_json(const char* name, char** json) {
  return produce(json, [&] { return duplicate(dump_json(chip_json(find_chip(name)), false)); });
}

accelscope_status accelscope_total_dies(const char* chip, const char* partition, uint64_t* dies) {
  return produce(dies, [&] { return total_dies(REQUIRED(chip), or_empty(partition)); });
}
