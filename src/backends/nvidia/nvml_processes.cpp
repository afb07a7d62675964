#include <algorithm>
#include <chrono>
#include <cstring>
#include <map>

#include "backends/nvidia/nvml_probe.hpp"
#include "core/fields.hpp"
#include "core/usage.hpp"

namespace accelscope::nvidia {
namespace {

constexpr unsigned kMaxProcesses = 1 << 16;
constexpr int kMaxAttempts = 8;

// By process and GPU instance: one that both computes and draws is in two lists with one size.
using Sizes = std::map<std::pair<unsigned, unsigned>, unsigned long long>;

unsigned instance_of(const nvml::ProcessInfo& process) { return process.gpuInstanceId; }
unsigned instance_of(const nvml::ProcessInfoV1& /*process*/) { return 0; }

/// Room for a list of processes. Early R535 drivers write 8 bytes more an entry than their call
/// declares and do not say so, so there is room to spare, and the length is found from the answer.
template <class Info>
class ProcessList {
 public:
  explicit ProcessList(std::size_t entries) : words_(entries * kRoomEach / 8, kUntouched) {}

  [[nodiscard]] Info* data() { return reinterpret_cast<Info*>(words_.data()); }

  void add_to(Sizes& sizes, std::size_t count) const {
    constexpr std::size_t kLonger = sizeof(Info) + 8;
    const bool declared_fits = has_plausible_ids(count, sizeof(Info));
    const bool is_longer = declared_fits != has_plausible_ids(count, kLonger)
                               ? !declared_fits
                               : words_[count * sizeof(Info) / 8] != kUntouched;
    for (std::size_t i = 0; i < count; ++i) {
      const Info process = entry(i, is_longer ? kLonger : sizeof(Info));
      sizes.emplace(std::pair(process.pid, instance_of(process)), process.usedGpuMemory);
    }
  }

 private:
  static constexpr std::size_t kRoomEach = 64;
  static constexpr std::uint64_t kUntouched = 0xa5a5a5a5a5a5a5a5;

  [[nodiscard]] Info entry(std::size_t index, std::size_t length) const {
    Info process{};
    std::memcpy(&process, &words_[index * length / 8], sizeof process);
    return process;
  }

  [[nodiscard]] bool has_plausible_ids(std::size_t count, std::size_t length) const {
    for (std::size_t i = 0; i < count; ++i) {
      const unsigned pid = entry(i, length).pid;
      if (pid == 0 || pid > INT32_MAX) return false;
    }
    return true;
  }

  std::vector<std::uint64_t> words_;
};

template <class Info>
nvml::Result collect(nvml::Result (*call)(nvml::Handle, unsigned*, Info*), nvml::Handle handle,
                     Sizes& sizes) {
  unsigned room = 64;
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    ProcessList<Info> list(room);
    unsigned count = room;
    const nvml::Result result = call(handle, &count, list.data());
    if (result == nvml::kInsufficientSize && count <= kMaxProcesses) {
      room = 2 * std::max(count, room);  // It may grow again meanwhile.
      continue;
    }
    if (result == nvml::kSuccess) list.add_to(sizes, std::min(count, room));
    return result;
  }
  return nvml::kInsufficientSize;
}

// The driver keeps samples only of processes that did some work, so the others did none.
std::map<std::uint64_t, Reading<double>> read_shares(const Gpu& gpu,
                                                     const std::vector<Process>& processes) {
  using namespace std::chrono;
  const unsigned long long since = (system_clock::now().time_since_epoch() - 2s) / 1us;
  std::vector<nvml::ProcessSample> samples;
  auto count = static_cast<unsigned>(processes.size() + 128);
  nvml::Result result = nvml::kInsufficientSize;
  for (int attempt = 0;
       result == nvml::kInsufficientSize && attempt < kMaxAttempts && count <= kMaxProcesses;
       ++attempt) {
    samples.resize(std::size_t{2} * count);
    count = samples.size();
    result = gpu.api.nvmlDeviceGetProcessUtilization(gpu.handle, samples.data(), &count, since);
  }
  samples.resize(result == nvml::kSuccess ? std::min<std::size_t>(count, samples.size()) : 0);
  std::map<std::uint64_t, nvml::ProcessSample> latest;
  for (const nvml::ProcessSample& sample : samples) {
    if (sample.timeStamp >= latest[sample.pid].timeStamp) latest[sample.pid] = sample;
  }
  std::map<std::uint64_t, Reading<double>> shares;
  for (const Process& process : processes) {
    shares[process.pid] = result == nvml::kSuccess || result == nvml::kNotFound
                              ? Reading<double>(latest[process.pid].smUtil)
                              : explain(gpu.api, "nvmlDeviceGetProcessUtilization", result);
  }
  return shares;
}

}  // namespace

Reading<std::vector<Process>> read_processes(const Gpu& gpu, ProcessTable& table) {
  const auto& [api, handle] = gpu;
  Sizes sizes;
  nvml::Result result = collect(api.nvmlDeviceGetComputeRunningProcesses_v3, handle, sizes);
  // The other lists fail on parts that cannot draw or serve MPS, which loses no process.
  if (result == nvml::kFunctionNotFound) {
    result = collect(api.nvmlDeviceGetComputeRunningProcesses, handle, sizes);
    collect(api.nvmlDeviceGetGraphicsRunningProcesses, handle, sizes);
  } else {
    collect(api.nvmlDeviceGetGraphicsRunningProcesses_v3, handle, sizes);
    collect(api.nvmlDeviceGetMPSComputeRunningProcesses_v3, handle, sizes);
  }
  if (result != nvml::kSuccess) return explain(api, "nvmlDeviceGetComputeRunningProcesses", result);

  std::vector<Process> processes;
  for (const auto& [key, size] : sizes) {
    const Count bytes = size == nvml::kNotAvailable
                            ? Count(unsupported("the driver does not tell this process's memory"))
                            : Count(size);
    if (!processes.empty() && processes.back().pid == key.first) {
      processes.back().memory_bytes = add(processes.back().memory_bytes, bytes);
    } else {
      processes.push_back(table.driver_process(key.first, bytes));
    }
  }
  return processes;
}

void NvmlProbe::read_process_utilization(const Query& query, ProcessTable& table,
                                         DeviceInfo& info) const {
  if (!info.processes || info.processes->empty()) return;
  std::vector<Process> processes = *info.processes;
  // A monitor need not ask where the device's own figure decides it. A container may hide others.
  const Reading<double>& whole = info.utilization_percent;
  if (query.interval_ms != 0 && whole &&
      (*whole == 0 || (processes.size() == 1 && table.has_host_ids()))) {
    for (Process& process : processes) process.utilization_percent = {*whole, Source::derived};
  } else {
    const auto has_all = [&](const auto& kept) {
      return std::all_of(processes.begin(), processes.end(),
                         [&](const Process& one) { return kept.contains(one.pid); });
    };
    const auto shares = process_shares_.get(
        query, [&] { return read_shares(gpu(), processes); }, has_all);
    for (Process& process : processes) process.utilization_percent = shares->at(process.pid);
  }
  info.processes = std::move(processes);
}

}  // namespace accelscope::nvidia
