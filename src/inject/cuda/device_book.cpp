#include "inject/cuda/device_book.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <utility>

namespace accelscope::inject {
namespace {

using namespace trace::ledger;

// In a burst of calls, the reading after one serves as the reading before the next.
constexpr std::int64_t kFreshNs = 500'000;
constexpr std::size_t kOthersListed = 5;

std::vector<nvml::ProcessInfoV1> processes_on(const CudaDevices::Device& device) {
  std::vector<nvml::ProcessInfoV1> list(device.nvml != nullptr ? 64 : 0);
  for (unsigned count = list.size(); !list.empty(); count = list.size()) {
    const nvml::Result result =
        device.nvml->nvmlDeviceGetComputeRunningProcesses(device.handle, &count, list.data());
    const bool again = result == nvml::kInsufficientSize && count > list.size();
    list.resize(again ? 2 * count : result == nvml::kSuccess ? count : 0);
    if (!again) break;
  }
  std::erase_if(list,
                [](const auto& process) { return process.usedGpuMemory == nvml::kNotAvailable; });
  return list;
}

std::optional<nvml::Memory> memory_of(const CudaDevices::Device& device) {
  nvml::Memory memory{};
  const bool known = device.nvml != nullptr &&
                     device.nvml->nvmlDeviceGetMemoryInfo(device.handle, &memory) == nvml::kSuccess;
  return known ? std::optional(memory) : std::nullopt;
}

/// Lets this thread ask the driver things while another captures a graph.
class BesideCaptures {
 public:
  explicit BesideCaptures(const LoadedDriver& driver) : driver_(driver) {
    driver_.cuThreadExchangeStreamCaptureMode(&mode_);
  }
  BesideCaptures(const BesideCaptures&) = delete;
  BesideCaptures& operator=(const BesideCaptures&) = delete;
  ~BesideCaptures() { driver_.cuThreadExchangeStreamCaptureMode(&mode_); }

 private:
  const LoadedDriver& driver_;
  int mode_ = cuda::kRelaxedCapture;
};

}  // namespace

DeviceBook::DeviceBook(Ledger& ledger, const LoadedDriver& driver,
                       const CudaDevices::Device& device, int ordinal)
    : ledger_(ledger),
      driver_(driver),
      device_(device),
      ordinal_(ordinal),
      book_(ledger.open_book(device.id)) {
  unsigned flags = 0;
  int active = 0;
  driver_.cuDevicePrimaryCtxGetState(ordinal, &flags, &active);
  const Reading reading = read(true);
  Ledger::Entry entry(ledger_);
  late_ = has_context_ = active != 0 || reading.own.value_or(0) != 0;
  entry.describe(book_, {device_.id, "no context has been made", false, late_});
  if (late_ && reading.own) cause_ = Owner{unasked::kEarlier};
  settle(entry, reading);
}

DeviceBook::Reading DeviceBook::read(bool whole, cuda::Pool pool) {
  Reading reading;
  Basis basis = Basis::undecided;
  bool graphs = false;
  {
    const Ledger::Entry entry(ledger_);
    reading.version = version_;
    basis = basis_;
    graphs = whole && graph_account_;
    if (pool != nullptr && !pools_.contains(pool)) reading.pools.emplace_back(pool, 0);
    for (const auto& [known, sums] : pools_) {
      if ((whole && !sums.retired) || known == pool)
        reading.pools.emplace_back(known, sums.reserved);
    }
  }
  if (graphs || !reading.pools.empty()) {
    const BesideCaptures allowed(driver_);
    for (auto& [known, bytes] : reading.pools)
      driver_.cuMemPoolGetAttribute(known, cuda::kPoolReservedBytes, &bytes);
    std::int64_t bytes = 0;
    if (graphs && driver_.cuDeviceGetGraphMemAttribute(ordinal_, cuda::kGraphReservedBytes,
                                                       &bytes) == cuda::kSuccess) {
      reading.graph_bytes = bytes;
    }
  }
  if (!whole) return reading;
  if (basis == Basis::undecided || basis == Basis::process) {
    for (const auto& process : processes_on(device_)) {
      if (process.pid == static_cast<unsigned>(getpid()))
        reading.own = reading.own.value_or(0) + process.usedGpuMemory;
    }
    // A process that has been listed leaves the list with its last context.
    if (basis == Basis::process && !reading.own) reading.own = 0;
  }
  if (basis == Basis::undecided || basis == Basis::device) {
    if (const auto memory = memory_of(device_)) reading.all = memory->used;
  }
  return reading;
}

Ledger::Failure DeviceBook::describe_failure(std::optional<std::uint64_t> asked) {
  Ledger::Failure failure{.asked = asked, .stack = ledger_.here()};
  if (const auto memory = memory_of(device_)) failure.free = memory->free;
  std::vector<nvml::ProcessInfoV1> others = processes_on(device_);
  const std::size_t listed = others.size();
  std::erase_if(others,
                [](const auto& process) { return process.pid == static_cast<unsigned>(getpid()); });
  const bool same_ids = others.size() != listed;
  std::sort(others.begin(), others.end(),
            [](const auto& a, const auto& b) { return a.usedGpuMemory > b.usedGpuMemory; });
  others.resize(std::min(others.size(), kOthersListed));
  for (const auto& process : others) {
    std::string name = "an id outside this container, which may be this process's";
    if (same_ids && !std::getline(std::ifstream(fmt::format("/proc/{}/comm", process.pid)), name))
      name = "unknown";
    failure.others.emplace_back(fmt::format("{} ({})", process.pid, name), process.usedGpuMemory);
  }
  return failure;
}

void DeviceBook::begin_call(bool measured) {
  if (measured) {
    const auto is_fresh = [&] {
      const Ledger::Entry entry(ledger_);
      return basis_ == Basis::process && !cause_ && now_ns() - settled_ns_ < kFreshNs;
    };
    if (!is_fresh()) reconcile();
  }
  const Ledger::Entry entry(ledger_);
  ++calls_;
  ++version_;
}

void DeviceBook::reconcile() {
  if (calls_ != 0) return;
  const Reading reading = read(true);
  Ledger::Entry entry(ledger_);
  if (calls_ == 0 && reading.version == version_) settle(entry, reading);
}

// No call waits for another, since that could deadlock. Where calls overlap, each gets what it
// asked for, and the next quiet reading gives the rest to the one that most likely caused it.
void DeviceBook::end_call(Ledger::Entry& entry, const Reading& reading,
                          std::optional<Owner> cause) {
  const bool measured = cause.has_value();
  if (measured && (!cause_ || std::string_view(cause->kind) != kRounding))
    cause_ = std::move(cause);
  const bool alone = --calls_ == 0 && reading.version == version_;
  ++version_;
  alone&& measured ? settle(entry, reading) : update_pools(entry, reading);
}

void DeviceBook::change(Ledger::Entry& entry, Ledger::Account account, std::int64_t bytes,
                        std::int64_t count) {
  entry.change(book_, account, bytes, count);
  total_ += bytes;
}

void DeviceBook::change_pool(cuda::Pool pool, std::int64_t live_bytes, std::string_view library) {
  const auto [known, added] = pools_.try_emplace(pool);
  if (added) known->second.cache = ledger_.account({kPoolCache, {0, library}});
  known->second.live += live_bytes;
  if (live_bytes > 0) known->second.retired = false;  // A new pool at the same address.
}

void DeviceBook::retire_pool(cuda::Pool pool) {
  if (const auto known = pools_.find(pool); known != pools_.end()) known->second.retired = true;
}

void DeviceBook::watch_graph_memory(const Owner& owner) {
  if (!graph_account_) graph_account_ = ledger_.account(owner);
}

void DeviceBook::update_pools(Ledger::Entry& entry, const Reading& reading) {
  for (const auto& [handle, reserved] : reading.pools) {
    if (const auto pool = pools_.find(handle); pool != pools_.end())
      pool->second.reserved = reserved;
  }
  for (auto& [handle, pool] : pools_) {
    const std::int64_t cached =
        pool.retired ? 0 : std::max<std::int64_t>(pool.reserved - pool.live, 0);
    change(entry, pool.cache, cached - std::exchange(pool.written, cached), 0);
  }
  std::erase_if(pools_,
                [](const auto& pool) { return pool.second.retired && pool.second.live == 0; });
  if (reading.graph_bytes) {
    change(entry, *graph_account_,
           *reading.graph_bytes - std::exchange(graph_bytes_, *reading.graph_bytes), 0);
  }
}

void DeviceBook::decide_basis(Ledger::Entry& entry, const Reading& reading) {
  if (basis_ != Basis::undecided || !has_context_) return;
  basis_ = reading.own ? Basis::process : reading.all ? Basis::device : Basis::none;
  const char* words =
      reading.own ? "the driver's figure for this process"
      : reading.all
          ? "the sizes asked for, and the whole device's figure around each call, which other "
            "processes can disturb; the driver gives no figure for this process"
          : "the sizes asked for alone; NVML gives no figure for this device";
  entry.describe(book_, {device_.id, words, reading.own.has_value(), late_});
}

std::optional<std::int64_t> DeviceBook::figure(const Reading& reading) const {
  if (basis_ == Basis::process) return reading.own;
  return basis_ == Basis::device && reading.all ? std::optional(*reading.all - others_)
                                                : std::nullopt;
}

std::int64_t DeviceBook::surplus(const Reading& reading) const {
  return calls_ == 1 && reading.version == version_ ? figure(reading).value_or(total_) - total_ : 0;
}

void DeviceBook::settle(Ledger::Entry& entry, const Reading& reading) {
  decide_basis(entry, reading);
  update_pools(entry, reading);
  settled_ns_ = now_ns();
  const std::optional<Owner> cause = std::exchange(cause_, std::nullopt);
  if (const auto bytes = figure(reading); bytes && (cause || basis_ == Basis::process)) {
    charge(entry, cause.value_or(Owner{kUnexplained}), *bytes - total_);
  }
  if (reading.all) others_ = *reading.all - total_;
}

// What the driver gives back is taken from the latest owners of that kind. A context takes all
// kinds with it.
void DeviceBook::charge(Ledger::Entry& entry, const Owner& owner, std::int64_t bytes) {
  const auto take_from = [&](auto& holders) {
    while (bytes < 0 && !holders.empty()) {
      auto& [account, held] = holders.back();
      const std::int64_t taken = std::min(held, -bytes);
      change(entry, account, -taken, 0);
      bytes += taken;
      held -= taken;
      if (held == 0) holders.pop_back();
    }
  };
  const std::string_view kind = owner.kind;
  const bool nets = kind == kRounding || kind == kUnexplained;
  if (!nets) take_from(unasked_[kind]);
  for (auto& [other, holders] : unasked_) {
    if (kind == unasked::kContext) take_from(holders);
  }
  if (bytes == 0) return;
  if (bytes < 0 && !nets) return change(entry, ledger_.account({kUnexplained}), bytes, 0);
  const Ledger::Account account = ledger_.account(owner);
  change(entry, account, bytes, 0);
  if (nets) return;
  auto& holders = unasked_[kind];
  if (holders.empty() || holders.back().first != account) holders.emplace_back(account, 0);
  holders.back().second += bytes;
}

}  // namespace accelscope::inject
