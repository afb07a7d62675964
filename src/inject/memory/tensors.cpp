#include "inject/memory/tensors.hpp"

#include <dlfcn.h>

#include <cstring>
#include <utility>

#include "inject/imports.hpp"

namespace accelscope::inject {
namespace {

using namespace trace::ledger;

// c10::reportMemoryUsageToProfiler and reportOutOfMemoryToProfiler, of c10/core/Allocator.h. The
// names hold the parameters' types, so a PyTorch that changes those is simply not heard.
constexpr const char* kUsageReport = "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE";
constexpr const char* kFailureReport = "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE";
constexpr std::int8_t kCuda = 1;

Tensors* listener = nullptr;
unsigned listening_generation = 0;

template <class Function>
Function* original(const char* name) {
  void* library = dlopen("libc10.so", RTLD_LAZY | RTLD_NOLOAD);
  return reinterpret_cast<Function*>(dlsym(library != nullptr ? library : RTLD_DEFAULT, name));
}

Owner framework(const char* kind, std::uint32_t stack = 0) {
  return {kind, {stack, kFramework}, kInside};
}

}  // namespace

Tensors::Tensors(Ledger& ledger, std::function<void(int, std::uint64_t)> on_failure)
    : ledger_(ledger),
      on_failure_(std::move(on_failure)),
      unknown_tensors_(ledger.account(framework(kTensors))),
      fragments_(ledger.account(framework(kFragmented))) {}

void Tensors::listen() {
  listener = this;
  listening_generation = generation();
  replace_imports(replacement);
}

void* Tensors::replacement(const char* name) {
  if (std::strcmp(name, kUsageReport) == 0) return reinterpret_cast<void*>(on_usage);
  return std::strcmp(name, kFailureReport) == 0 ? reinterpret_cast<void*>(on_out_of_memory)
                                                : nullptr;
}

void Tensors::on_usage(void* address, std::int64_t change, std::size_t allocated,
                       std::size_t reserved, Device device) {
  static const auto report = original<decltype(on_usage)>(kUsageReport);
  if (report != nullptr) report(address, change, allocated, reserved, device);
  if (device.type != kCuda || generation() != listening_generation || !listener->ledger_.is_on())
    return;
  if (change > 0) listener->ledger_.succeed(std::nullopt);
  listener->record(reinterpret_cast<std::uintptr_t>(address), change);
}

void Tensors::on_out_of_memory(std::int64_t size, std::size_t allocated, std::size_t reserved,
                               Device device) {
  static const auto report = original<decltype(on_out_of_memory)>(kFailureReport);
  if (report != nullptr) report(size, allocated, reserved, device);
  if (device.type != kCuda || generation() != listening_generation || !listener->ledger_.is_on())
    return;
  listener->ledger_.succeed(std::nullopt);  // This failure replaces those of its tries.
  listener->on_failure_(device.index, size);
  Ledger::let_failure_stand();
}

void Tensors::add_block(Ledger::Entry& entry, std::uint64_t address, std::int64_t size,
                        Ledger::Book book, const Owner& owner) {
  remove_block(entry, address);
  blocks_[address] = {size, book, owner};
}

void Tensors::remove_block(Ledger::Entry& entry, std::uint64_t address) {
  auto block = blocks_.extract(address);
  if (!block || !block.mapped().in_cache) return;
  move_block(entry, block.mapped(), false);
  write_sums(entry);
}

// The block's own account stays as it is, and one of the inner layer cancels it.
void Tensors::move_block(Ledger::Entry& entry, Block& block, bool into_cache) {
  block.in_cache = into_cache;
  block.owner.layer = kInside;
  const int sign = into_cache ? -1 : 1;
  entry.change(block.book, ledger_.account(block.owner), sign * block.size, sign);
  caches_[block.book].highest = 0;
}

void Tensors::write_sums(Ledger::Entry& entry) {
  for (auto& [book, cache] : caches_) {
    const Sums before = std::exchange(cache.written, cache.now);
    entry.change(book, unknown_tensors_, cache.now.bytes - before.bytes,
                 cache.now.count - before.count);
    entry.change(book, fragments_, cache.now.fragmented - before.fragmented, 0);
  }
}

void Tensors::record(std::uint64_t address, std::int64_t change) {
  const bool allocates = change > 0;
  const int sign = allocates ? 1 : -1;
  const std::uint32_t stack =
      allocates && Process::get().wants(kTensorStacks) ? ledger_.here().id : 0;
  const std::uint64_t end = address + sign * change;

  Ledger::Entry entry(ledger_);
  auto next = blocks_.upper_bound(address);
  if (next != blocks_.begin() && std::prev(next)->first + std::prev(next)->second.size > address)
    --next;
  // What lies in no block that we know is a part of what came before the ledger.
  if (next == blocks_.end() || next->first >= end) return;
  const Ledger::Book book = next->second.book;
  Cache& cache = caches_[book];
  if (!allocates && cache.live > cache.highest) {
    cache.highest = cache.live;
    write_sums(entry);
    entry.begin_another();
  }

  // An expandable segment is many blocks, and a tensor may lie across them.
  std::int64_t known = 0;
  bool grew = false;
  for (; next != blocks_.end() && next->first < end; ++next) {
    auto& [start, block] = *next;
    if (!block.in_cache && !allocates) continue;
    if (!block.in_cache) move_block(entry, block, grew = true);
    const auto fragments = [&block = block] {
      return block.live > 0 ? block.size - block.live : 0;
    };
    const std::int64_t part = std::min(end, start + block.size) - std::max(address, start);
    cache.now.fragmented -= fragments();
    block.live += sign * part;
    cache.now.fragmented += fragments();
    known += sign * part;
  }
  if (known == 0) return;
  cache.live += known;

  if (stack != 0) {
    const auto [account, added] = accounts_.try_emplace(stack);
    if (added) account->second = ledger_.account(framework(kTensors, stack));
    entry.change(book, tensors_[address] = account->second, known, 1);
  } else if (const auto tensor = allocates || tensors_.empty() ? decltype(tensors_)::node_type()
                                                               : tensors_.extract(address)) {
    entry.change(book, tensor.mapped(), known, -1);
  } else {
    cache.now.bytes += known;
    cache.now.count += sign;
  }
  if (grew) write_sums(entry);
}

}  // namespace accelscope::inject
