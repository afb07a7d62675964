#include "inject/cuda/allocations.hpp"

namespace accelscope::inject {
namespace {

bool is_apart(const Owner& owner) { return std::string_view(owner.layer) == trace::ledger::kApart; }

}  // namespace

const Allocations::Allocation* Allocations::find(const Key& key) const {
  const auto found = live_.find(key);
  return found != live_.end() ? &found->second : nullptr;
}

const Allocations::Allocation* Allocations::mapped_at(std::uint64_t address) const {
  const auto mapping = mappings_.find(address);
  return mapping != mappings_.end() ? find({Space::physical, mapping->second}) : nullptr;
}

void Allocations::post(Ledger::Entry& entry, const Allocation& allocation, int sign) {
  DeviceBook& book = *allocation.book;
  if (is_apart(allocation.owner))
    return entry.change(book.id(), allocation.account, sign * allocation.bytes, sign);
  book.change(entry, allocation.account, sign * allocation.bytes, sign);
  if (allocation.pool != nullptr)
    book.change_pool(allocation.pool, sign * allocation.bytes, allocation.owner.stack.library);
}

void Allocations::add(Ledger::Entry& entry, const Key& key, Allocation allocation) {
  if (const auto known = live_.find(key); known != live_.end()) {
    // An import can be opened twice. Anything else was freed by a call that has yet to return.
    if (is_apart(allocation.owner) && known->second.owner.kind == allocation.owner.kind)
      return retain(key);
    known->second.references = 1;
    release(entry, key, 0);
  }
  allocation.account = ledger_.account(allocation.owner);
  allocation.serial = ++last_serial_;
  post(entry, allocation, 1);
  if (key.first == Space::address && allocation.pool == nullptr && !is_apart(allocation.owner)) {
    tensors_.add_block(entry, key.second, allocation.bytes, allocation.book->id(),
                       allocation.owner);
  }
  live_.emplace(key, std::move(allocation));
}

void Allocations::retain(const Key& key) {
  if (const auto found = live_.find(key); found != live_.end()) ++found->second.references;
}

void Allocations::release(Ledger::Entry& entry, const Key& key, std::uint32_t stack) {
  const auto found = live_.find(key);
  if (found == live_.end() || --found->second.references > 0) return;
  if (key.first == Space::address) tensors_.remove_block(entry, key.second);
  entry.note_release(found->second.book->id(), stack);
  post(entry, found->second, -1);
  live_.erase(found);
}

void Allocations::map(Ledger::Entry& entry, std::uint64_t address, std::int64_t size,
                      std::uint64_t handle) {
  const auto found = live_.find({Space::physical, handle});
  if (found == live_.end()) return;
  Allocation& allocation = found->second;
  ++allocation.references;
  mappings_[address] = handle;
  if (allocation.bytes == 0) {  // An import tells its size only now.
    entry.change(allocation.book->id(), allocation.account, allocation.bytes = size, 0);
  } else if (allocation.references == 2 && !is_apart(allocation.owner)) {
    tensors_.add_block(entry, address, size, allocation.book->id(), allocation.owner);
  }
}

void Allocations::unmap(Ledger::Entry& entry, std::uint64_t address, std::uint64_t size,
                        std::uint32_t stack) {
  for (auto mapping = mappings_.lower_bound(address);
       mapping != mappings_.end() && mapping->first - address < size;
       mapping = mappings_.erase(mapping)) {
    tensors_.remove_block(entry, mapping->first);
    release(entry, {Space::physical, mapping->second}, stack);
  }
}

void Allocations::release_all(Ledger::Entry& entry,
                              const std::function<bool(const Allocation&)>& chosen) {
  for (auto next = live_.begin(); next != live_.end();) {
    auto& [key, allocation] = *next++;
    if (!chosen(allocation)) continue;
    allocation.references = 1;
    release(entry, Key(key), 0);
  }
}

}  // namespace accelscope::inject
