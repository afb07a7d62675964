#include "worker/engine.hpp"

#include <utility>

#include "accelscope/system.hpp"
#include "core/fail.hpp"
#include "core/parse.hpp"
#include "launcher/own_ledger.hpp"
#include "worker/task.hpp"

namespace accelscope::worker {

Message Engine::handle(const Message& request, const TaskFunction& resident, std::span<char> host) {
  try {
    Message reply = dispatch(request, resident, host);
    check_limits(reply);
    return reply;
  } catch (const OutOfMemoryError& error) {
    Message reply = failure(error.code(), error.what());
    reply.numbers = {reply.numbers[0], error.requested_bytes, error.free_bytes.has_value(),
                     error.free_bytes.value_or(0)};
    return reply;
  } catch (const Error& error) {
    constexpr std::size_t kLongestError = 1 << 20;
    return failure(error.code(),
                   std::string(std::string_view(error.what()).substr(0, kLongestError)));
  } catch (const std::bad_alloc&) {
    return failure(ErrorCode::out_of_memory, "the worker's process is out of host memory");
  } catch (const std::exception& error) {
    return failure(ErrorCode::unavailable, error.what());
  }
}

Message Engine::dispatch(const Message& request, const TaskFunction& resident,
                         std::span<char> host) {
  if (request.kind == Kind::close) {
    allocator_.reset();
    device_.reset();
    return {};
  }
  // It may come before the device is opened, which is how a ledger starts in time.
  if (request.kind == Kind::ledger) return {.data = launcher::ledger_snapshot(request.name)};
  if (request.kind == Kind::open && !device_) return open(request);
  if (!device_) fail(ErrorCode::closed, "it has been closed");

  const auto& numbers = request.numbers;
  switch (request.kind) {
    case Kind::memory_info: {
      const DeviceMemoryInfo info = memory_info();
      return {.numbers = {info.free, info.total}};
    }
    case Kind::stats: {
      const AllocatorStats stats = allocator().stats();
      return {.numbers = {stats.committed_bytes, stats.live_bytes, stats.peak_committed_bytes,
                          stats.peak_live_bytes, stats.live_buffers}};
    }
    case Kind::trim:
      return {.numbers = {allocator().trim()}};
    case Kind::malloc:
      return {.numbers = {allocator().allocate(numbers[0]), numbers[0]}};
    case Kind::free:
      allocator().free(numbers[0]);
      return {};
    case Kind::write:
    case Kind::read:
      return transfer(request, host);
    case Kind::copy: {
      const std::uint64_t size = numbers[4];
      const Place to = place(numbers[0], numbers[1], size);
      const Place from = place(numbers[2], numbers[3], size);
      if (to.block == from.block && to.offset < from.offset + size &&
          from.offset < to.offset + size) {
        fail(ErrorCode::bad_input, "the two ranges of a copy overlap");
      }
      if (size != 0) allocator().arena().copy(to, from, size);
      return {};
    }
    case Kind::task:
      return run(request, resident);
    default:
      fail(ErrorCode::bad_input, "the message is no request");
  }
}

Message Engine::transfer(const Message& request, std::span<char> host) {
  const std::uint64_t size = request.numbers[2];
  const Place start = place(request.numbers[0], request.numbers[1], size);
  Arena& arena = allocator().arena();
  const auto move = [&](std::uint64_t at, std::span<char> piece) {
    const Place device{start.block, start.offset + at};
    if (request.kind == Kind::read) return arena.read(piece, device);
    arena.write(device, {piece.data(), piece.size()});
  };
  if (size == 0) return {};
  if (staging_ == nullptr) {
    move(0, host);
  } else if (size > kLargestInlineCopy) {
    if (!std::exchange(staging_pinned_, true)) arena.pin(staging_->slots());
    if (!staging_->serve(size, move)) fail(ErrorCode::closed, "the copy was interrupted");
  } else if (request.kind == Kind::write) {
    arena.write(start, std::string_view(request.data).substr(0, size));
  } else {
    Message reply{.data = std::string(size, '\0')};
    move(0, reply.data);
    return reply;
  }
  return {};
}

Message Engine::open(const Message& request) {
  const Device chosen = device(request.name);
  try {
    allocator_.emplace(chosen, open_arena(chosen, request.name));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unsupported) throw;
    why_no_allocator_ = error.what();
  }
  device_ = chosen;
  worker_id_ = static_cast<int>(request.numbers[0]);
  bool can_query = true;
  try {
    static_cast<void>(memory_info());
  } catch (const Error& error) {
    can_query = error.code() != ErrorCode::unsupported;
  }
  return {.numbers = {chosen.identity().simulated, can_query, allocator_.has_value()},
          .name = chosen.id()};
}

Message Engine::run(const Message& request, const TaskFunction& resident) {
  TaskSetting setting{*device_, worker_id_, {}, {}, request.data};
  if (allocator_) setting.native = allocator_->arena().native;
  for (const std::uint64_t id : request.buffers) setting.blocks.push_back(&allocator().find(id));

  std::string_view name = request.name;
  const std::string library(take_until(name, '\0'));
  if (library.empty() && !resident) fail(ErrorCode::bad_input, "the task names no library");
  const auto finish = [this] {
    if (allocator_) allocator_->arena().finish_task();
  };
  Message reply;
  try {
    reply.data = library.empty() ? run_task(resident, setting)
                                 : run_task(load_task(library, std::string(name)), setting);
  } catch (const Error&) {
    finish();  // A task that failed may still have launched kernels.
    throw;
  }
  finish();
  return reply;
}

DeviceMemoryInfo Engine::memory_info() {
  return allocator_ ? allocator_->arena().memory_info() : device_->memory_info();
}

Allocator& Engine::allocator() {
  if (!allocator_) fail(ErrorCode::unsupported, "it cannot allocate here: {}", why_no_allocator_);
  return *allocator_;
}

Place Engine::place(std::uint64_t id, std::uint64_t offset, std::uint64_t size) {
  const Block& block = allocator().find(id);
  check_range(block.size, offset, size);
  return {block.memory, offset};
}

}  // namespace accelscope::worker
