#include "inject/cuda/memory.hpp"

#include <algorithm>
#include <utility>

#include "stacks/symbols.hpp"

namespace accelscope::inject {
namespace {

using enum MemoryFunction::Effect;
using namespace trace::ledger;
using Space = Allocations::Space;

constexpr std::int64_t kLaunchFollowsWithinNs = 1'000'000'000;
constexpr std::size_t kMostSeen = 1 << 18;
constexpr std::size_t kDefaultStackBytes = 1024;

/// The start of a CUmemAllocationProp.
struct PhysicalProperties {
  int type, handle_types, location_type, location;
};
constexpr int kOnDevice = 1;

Space space_of(const MemoryFunction& function) {
  const std::string_view kind = function.kind != nullptr ? function.kind : "";
  if (kind == "virtual memory" || function.effect == imports_handle) return Space::physical;
  return kind == "array" ? Space::array : Space::address;
}

std::uint64_t subject_of(const MemoryFunction& function, const Parameters& parameters) {
  const char* name =
      function.by_name ? parameters.pointer<const char*>(function.once_for + 1) : nullptr;
  return parameters.word(function.once_for) ^
         (name != nullptr ? std::hash<std::string_view>()(name) : 0);
}

std::optional<std::uint64_t> asked_by(const MemoryFunction& function,
                                      const Parameters& parameters) {
  if (function.effect == allocates_pitched) return parameters.word(2) * parameters.word(3);
  const bool sized = function.effect == allocates || function.effect == allocates_in_pool ||
                     function.effect == creates_physical || function.effect == registers_host;
  return sized ? std::optional(parameters.word(1)) : std::nullopt;
}

}  // namespace

thread_local CudaMemory::Open CudaMemory::open_;
thread_local std::vector<DeviceBook*> CudaMemory::in_own_call_;

CudaMemory::CudaMemory(const LoadedDriver& driver, CudaDevices& devices)
    : driver_(driver),
      devices_(devices),
      tensors_(ledger_, [this](int ordinal, std::uint64_t size) {
        if (DeviceBook* book = book_of(ordinal)) fail(*book, size);
      }) {}

MemoryFunction::Effect CudaMemory::add_function(std::uint32_t id, std::string_view name) {
  return (functions_[id] = memory_function(name)).effect;
}

DeviceBook* CudaMemory::book_of(int ordinal) {
  if (ordinal < 0 || ordinal >= kMostDevices) return nullptr;
  if (books_[ordinal] == nullptr) {
    int count = 0;
    if (driver_.cuDeviceGetCount(&count) != cuda::kSuccess || ordinal >= count) return nullptr;
    std::call_once(books_made_[ordinal], [&] {
      books_[ordinal] = new DeviceBook(ledger_, driver_, devices_.at(ordinal), ordinal);
    });
  }
  return books_[ordinal];
}

std::vector<DeviceBook*> CudaMemory::books() {
  std::vector<DeviceBook*> found;
  std::copy_if(books_.begin(), books_.end(), std::back_inserter(found),
               [](DeviceBook* book) { return book != nullptr; });
  return found;
}

bool CudaMemory::keep_up(bool driver_has_started) {
  if (!ledger_.is_on() || started_.exchange(true)) return started_;
  tensors_.listen();
  readied_ns_ = now_ns();
  int count = 0;
  if (driver_has_started) driver_.cuDeviceGetCount(&count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    unsigned flags = 0;
    int active = 0;
    driver_.cuDevicePrimaryCtxGetState(ordinal, &flags, &active);
    if (active != 0) std::ignore = book_of(ordinal);
  }
  return true;
}

bool CudaMemory::expects_launches() const {
  return now_ns() - readied_ns_ < kLaunchFollowsWithinNs;
}

bool CudaMemory::is_quiet() {
  const std::vector<DeviceBook*> all = books();
  return std::all_of(all.begin(), all.end(), [](DeviceBook* book) { return book->is_quiet(); });
}

void CudaMemory::reconcile() {
  for (DeviceBook* book : books()) {
    if (ledger_.is_on()) book->reconcile();
  }
  Ledger::Entry entry(ledger_);
  tensors_.write_sums(entry);
}

void CudaMemory::begin_own_call() {
  in_own_call_ = books();
  for (DeviceBook* book : in_own_call_) book->begin_call(true);
}

void CudaMemory::end_own_call(const char* library) {
  for (DeviceBook* book : std::exchange(in_own_call_, {})) {
    const DeviceBook::Reading reading = book->read(true);
    Ledger::Entry entry(ledger_);
    book->end_call(entry, reading, Owner{unasked::kProfiler, {0, library}});
  }
}

void CudaMemory::fail(DeviceBook& book, std::optional<std::uint64_t> asked) {
  {
    Ledger::Entry entry(ledger_);
    tensors_.write_sums(entry);
  }
  ledger_.fail(book.id(), book.describe_failure(asked));
}

bool CudaMemory::is_first(std::uint32_t id, std::uint64_t handle, cupti::Context context) {
  const std::lock_guard lock(mutex_);
  if (seen_.size() == kMostSeen) seen_.clear();
  return seen_
      .insert(handle ^ std::uint64_t{id} << 48 ^ reinterpret_cast<std::uintptr_t>(context) << 20)
      .second;
}

bool CudaMemory::on_call(std::uint32_t id, const cupti::Call& call) {
  const MemoryFunction& function = functions_[id];
  if (function.effect == none) return false;
  if (call.callbackSite == cupti::kEnter) {
    enter(id, call);
  } else if (open_.id == id) {
    end(function, call, std::exchange(open_, {}));
  }
  return function.readies_launch && ledger_.is_on();
}

void CudaMemory::enter(std::uint32_t id, const cupti::Call& call) {
  const MemoryFunction& function = functions_[id];
  const Parameters parameters(call);
  if (function.once_for >= 0 && !is_first(id, subject_of(function, parameters), call.context))
    return;
  if (open_.id != 0) {  // Its exit came while its callback was off.
    const DeviceBook::Reading nothing;
    Ledger::Entry entry(ledger_);
    std::exchange(open_, {}).book->end_call(entry, nothing, std::nullopt);
  }
  if (!ledger_.is_on()) return;
  if (function.readies_launch || function.once_for >= 0) readied_ns_ = now_ns();
  const Open open = begin(function, parameters);
  if (open.book == nullptr) return;
  open.book->begin_call(open.measured);
  open_ = open;
  open_.id = id;
}

CudaMemory::Open CudaMemory::begin(const MemoryFunction& function, const Parameters& parameters) {
  Open open{.measured = function.effect != maps && function.effect != retains_handle};
  if (function.effect == frees || function.effect == unmaps) {
    const Ledger::Entry entry(ledger_);
    const auto* known = function.effect == unmaps
                            ? allocations_.mapped_at(parameters.word(0))
                            : allocations_.find({space_of(function), parameters.word(0)});
    // A pool keeps what is freed, so nothing need be read.
    if (known != nullptr) return {0, known->book, known->pool == nullptr, nullptr, known->serial};
    if (parameters.word(0) == 0) return {};  // A usual way to start a context.
  }
  int ordinal = -1;
  const auto* physical = function.effect == creates_physical
                             ? parameters.pointer<const PhysicalProperties*>(2)
                             : nullptr;
  if (function.effect == creates_context || function.effect == releases_primary_context) {
    ordinal = parameters.integer(function.place);
  } else if (physical != nullptr && physical->location_type == kOnDevice) {
    ordinal = physical->location;
  } else if (driver_.cuCtxGetDevice(&ordinal) != cuda::kSuccess) {
    return {};
  }
  open.book = book_of(ordinal);
  if (open.book != nullptr && function.effect == allocates_in_pool) {
    open.measured = false;
    int capturing = 0;
    driver_.cuStreamIsCapturing(parameters.pointer<cuda::Stream>(function.place), &capturing);
    if (capturing != 0) {  // It becomes a node, and takes memory when the graph is launched.
      const Owner owner{"graph allocation", ledger_.here()};
      const Ledger::Entry entry(ledger_);
      open.book->watch_graph_memory(owner);
      return {};
    }
    open.pool = function.place == 3 ? parameters.pointer<cuda::Pool>(2) : nullptr;
    if (open.pool == nullptr) driver_.cuDeviceGetMemPool(&open.pool, ordinal);
  }
  if (open.book != nullptr && function.effect == destroys_pool) {
    Ledger::Entry entry(
        ledger_);  // Before the call, so that nobody asks about a pool that is gone.
    for (DeviceBook* book : books()) book->retire_pool(parameters.pointer<cuda::Pool>(0));
  }
  return open;
}

// What a call that has succeeded made. It may call the driver.
Allocations::Allocation CudaMemory::allocation_of(const MemoryFunction& function,
                                                  const cupti::Call& call, const Open& open) {
  const Parameters parameters(call);
  Allocations::Allocation made{open.book, {function.kind, {}, function.apart ? kApart : kDevice}};
  made.bytes = asked_by(function, parameters).value_or(0);
  made.pool = open.pool;
  if (open.pool == nullptr && space_of(function) != Space::physical) made.context = call.context;
  if (function.effect == allocates_pitched) made.bytes = parameters.result(1) * parameters.word(3);
  if (function.effect == creates_physical &&
      parameters.pointer<const PhysicalProperties*>(2)->location_type != kOnDevice) {
    made.owner = {"pinned host", {}, kApart};
  }
  if (std::size_t size = 0; function.effect == opens_import) {
    driver_.cuMemGetAddressRange_v2(nullptr, &size, parameters.result(0));
    made.bytes = size;
  }
  return made;
}

void CudaMemory::end(const MemoryFunction& function, const cupti::Call& call, const Open& open) {
  const Parameters parameters(call);
  DeviceBook& book = *open.book;
  const auto effect = function.effect;
  const cuda::Result result = *static_cast<const cuda::Result*>(call.functionReturnValue);
  const bool succeeded = result == cuda::kSuccess;
  Allocations::Allocation made =
      succeeded ? allocation_of(function, call, open) : Allocations::Allocation();
  if (effect != maps && effect != retains_handle) made.owner.stack = ledger_.here();

  Owner cause{kRounding};
  if (effect >= creates_context) cause = {function.kind, made.owner.stack};
  if (effect == opens_import || effect == imports_handle || function.apart)
    cause = {unasked::kMapping, made.owner.stack};
  if (std::string_view(cause.kind) == kRounding) cause.stack = {};
  if ((effect == frees || effect == unmaps) && open.serial == 0 && book.began_late())
    cause = {unasked::kEarlier};
  if (effect == launches && call.symbolName != nullptr)
    cause.kernel = stacks::demangle(call.symbolName);
  // The driver raises this limit to what a kernel needs, for every thread that the device can hold.
  if (std::size_t limit = 0;
      (effect == launches || effect == launches_graph || effect == sets_limit) &&
      driver_.cuCtxGetLimit(&limit, cuda::kStackSizeLimit) == cuda::kSuccess) {
    const std::size_t before = stack_limits_[book.ordinal()].exchange(limit);
    if (limit != (before != 0 ? before : kDefaultStackBytes)) cause.kind = unasked::kLocalMemory;
  }
  int active = 1;
  if (unsigned flags = 0; effect == releases_primary_context)
    driver_.cuDevicePrimaryCtxGetState(book.ordinal(), &flags, &active);
  if (effect == launches_graph) {
    const Ledger::Entry entry(ledger_);
    book.watch_graph_memory({"graph allocation", made.owner.stack});
  }

  const DeviceBook::Reading reading = book.read(open.measured, open.pool);
  {
    Ledger::Entry entry(ledger_);
    if (effect == creates_array) made.bytes = std::max<std::int64_t>(book.surplus(reading), 0);
    if (succeeded)
      apply(entry, function, call, open, std::move(made),
            effect == destroys_context || active == 0);
    book.end_call(entry, reading, open.measured ? std::optional(std::move(cause)) : std::nullopt);
  }
  const std::optional<std::uint64_t> asked = asked_by(function, parameters);
  if (result == cuda::kOutOfMemory && !function.apart) fail(book, asked);
  if (succeeded && asked) ledger_.succeed(asked);
}

void CudaMemory::apply(Ledger::Entry& entry, const MemoryFunction& function,
                       const cupti::Call& call, const Open& open,
                       Allocations::Allocation allocation, bool context_ended) {
  const Parameters parameters(call);
  const std::uint32_t stack = allocation.owner.stack.id;
  const Space space = space_of(function);
  if (function.effect < retains_handle) {
    const std::uint64_t name =
        function.effect == registers_host ? parameters.word(0) : parameters.result(0);
    allocations_.add(entry, {space, name}, std::move(allocation));
  } else if (function.effect == retains_handle) {
    allocations_.retain({Space::physical, parameters.result(0)});
  } else if (function.effect == maps) {
    allocations_.map(entry, parameters.word(0), parameters.word(1), parameters.word(3));
  } else if (function.effect == unmaps) {
    allocations_.unmap(entry, parameters.word(0), parameters.word(1), stack);
  } else if (function.effect == frees) {
    const Allocations::Key key{space, parameters.word(0)};
    const auto* known = allocations_.find(key);
    if (known != nullptr && known->serial == open.serial) allocations_.release(entry, key, stack);
  } else if (function.effect == creates_context) {
    open.book->note_context();
    if (function.place != 2)
      own_contexts_.insert(reinterpret_cast<cupti::Context>(parameters.result(0)));
  } else if (context_ended) {
    const auto ended =
        function.effect == destroys_context ? parameters.pointer<cupti::Context>(0) : nullptr;
    allocations_.release_all(entry, [&](const Allocations::Allocation& one) {
      if (ended != nullptr || one.context == nullptr)
        return ended != nullptr && one.context == ended;
      return one.book == open.book && !own_contexts_.contains(one.context);
    });
    own_contexts_.erase(ended);
    stack_limits_[open.book->ordinal()] = 0;
    const std::lock_guard lock(mutex_);
    seen_.clear();
  }
}

}  // namespace accelscope::inject
