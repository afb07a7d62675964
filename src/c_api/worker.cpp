#include "accelscope/worker.hpp"

#include "c_api/boundary.hpp"
#include "core/lazy.hpp"
#include "views/ledger.hpp"
#include "worker/task.hpp"

using namespace accelscope;
using namespace accelscope::c_api;
using std::chrono::milliseconds;

struct accelscope_worker : Worker {};

struct accelscope_future {
  Future<std::string> future;
  Lazy<std::string> result;
};

namespace {

Timeout to_timeout(std::int64_t time) {
  return time == ACCELSCOPE_FOREVER ? Timeout() : milliseconds(time);
}

Buffer to_buffer(const accelscope_buffer& buffer) {
  return {buffer.owner, buffer.id, buffer.size, buffer.worker_id, buffer.simulated != 0};
}

template <class T>
std::span<T> array(T* items, std::size_t count, const char* name) {
  return {count != 0 ? required(items, name) : items, count};
}

WorkerOptions to_options(const accelscope_worker_options& given) {
  if (given.level != ACCELSCOPE_HOST_WORKER && given.level != ACCELSCOPE_CHIP_WORKER) {
    fail(ErrorCode::bad_input, "{} is not a worker's level", given.level);
  }
  WorkerOptions options{.level = static_cast<WorkerLevel>(given.level)};
  for (const char* device : array(given.devices, given.device_count, "devices")) {
    options.devices.emplace_back(REQUIRED(device));
  }
  const auto set = [](milliseconds& option, std::int64_t time) {
    if (time != 0) option = to_timeout(time).value_or(milliseconds::max());
  };
  set(options.start_timeout, given.start_timeout_ms);
  set(options.close_timeout, given.close_timeout_ms);
  options.memory_ledger = given.memory_ledger != 0;
  return options;
}

Future<std::string> submit(Worker& worker, int worker_id, const accelscope_submission& given) {
  TaskInput input;
  for (const accelscope_buffer& buffer : array(given.buffers, given.buffer_count, "buffers")) {
    input.buffers.push_back(to_buffer(buffer));
  }
  const auto arguments =
      array(static_cast<const char*>(given.arguments), given.arguments_size, "arguments");
  input.arguments.assign(arguments.begin(), arguments.end());
  if (given.function != nullptr) {
    return worker.submit(worker::c_task(given.function, "the function"), std::move(input),
                         worker_id);
  }
  return worker.submit(REQUIRED(given.library), REQUIRED(given.name), std::move(input), worker_id);
}

}  // namespace

accelscope_status accelscope_worker_create(const accelscope_worker_options* options,
                                           accelscope_worker** worker) {
  return produce(worker,
                 [&] { return new accelscope_worker{Worker(to_options(read_sized(options)))}; });
}

accelscope_status accelscope_worker_start(accelscope_worker* worker) {
  return guarded([&] { REQUIRED(worker)->start(); });
}

accelscope_status accelscope_worker_close(accelscope_worker* worker) {
  return guarded([&] { REQUIRED(worker)->close(); });
}

void accelscope_worker_release(accelscope_worker* worker) { delete worker; }

accelscope_status accelscope_worker_supports(const accelscope_worker* worker, int worker_id,
                                             accelscope_capability capability,
                                             accelscope_support* support) {
  return produce(support, [&] {
    return static_cast<accelscope_support>(
        REQUIRED(worker)->supports(static_cast<Capability>(capability), worker_id));
  });
}

accelscope_status accelscope_worker_device_memory_info(const accelscope_worker* worker,
                                                       int worker_id, int64_t timeout_ms,
                                                       accelscope_memory_info* info) {
  return produce_sized(info, [&] {
    return to_c(REQUIRED(worker)->device_memory_info(worker_id, to_timeout(timeout_ms)));
  });
}

accelscope_status accelscope_worker_all_device_memory_info(const accelscope_worker* worker,
                                                           int64_t timeout_ms,
                                                           accelscope_memory_info* infos,
                                                           size_t count) {
  return guarded([&] {
    const std::size_t stride = size_of(infos);
    if (count != static_cast<std::size_t>(REQUIRED(worker)->size())) {
      fail(ErrorCode::bad_input, "count is {}, but there are {} workers", count, worker->size());
    }
    const auto answers = worker->all_device_memory_info(to_timeout(timeout_ms));
    for (std::size_t i = 0; i < count; ++i) {
      write_sized(reinterpret_cast<char*>(infos) + i * stride, stride, to_c(answers[i]));
    }
  });
}

accelscope_status accelscope_worker_committed_device_memory(const accelscope_worker* worker,
                                                            int worker_id, int64_t timeout_ms,
                                                            uint64_t* bytes) {
  return produce(bytes, [&] {
    return REQUIRED(worker)->committed_device_memory(worker_id, to_timeout(timeout_ms));
  });
}

accelscope_status accelscope_worker_allocator_stats(const accelscope_worker* worker, int worker_id,
                                                    int64_t timeout_ms,
                                                    accelscope_allocator_stats* stats) {
  return produce_sized(stats, [&]() -> accelscope_allocator_stats {
    const AllocatorStats own = REQUIRED(worker)->allocator_stats(worker_id, to_timeout(timeout_ms));
    return {0,
            own.committed_bytes,
            own.live_bytes,
            own.peak_committed_bytes,
            own.peak_live_bytes,
            own.live_buffers,
            own.simulated};
  });
}

accelscope_status accelscope_worker_memory_ledger(const accelscope_worker* worker, int worker_id,
                                                  int64_t timeout_ms, char** json) {
  return produce(json, [&] {
    return duplicate(
        views::ledger_json(REQUIRED(worker)->memory_ledger(worker_id, to_timeout(timeout_ms))));
  });
}

accelscope_status accelscope_worker_trim(accelscope_worker* worker, int worker_id,
                                         int64_t timeout_ms, uint64_t* released_bytes) {
  return guarded([&] {
    const std::uint64_t released = REQUIRED(worker)->trim(worker_id, to_timeout(timeout_ms));
    if (released_bytes != nullptr) *released_bytes = released;
  });
}

accelscope_status accelscope_worker_malloc(accelscope_worker* worker, int worker_id, uint64_t size,
                                           accelscope_buffer* buffer) {
  return produce(buffer, [&]() -> accelscope_buffer {
    const Buffer made = REQUIRED(worker)->malloc(size, worker_id);
    return {made.owner, made.id, made.size, made.worker_id, made.simulated};
  });
}

accelscope_status accelscope_worker_free(accelscope_worker* worker, accelscope_buffer buffer) {
  return guarded([&] { REQUIRED(worker)->free(to_buffer(buffer)); });
}

accelscope_status accelscope_worker_copy_to_device(accelscope_worker* worker, accelscope_buffer to,
                                                   uint64_t offset, const void* from, size_t size) {
  return guarded([&] {
    REQUIRED(worker)->copy_to_device(
        to_buffer(to), array(static_cast<const std::byte*>(from), size, "from"), offset);
  });
}

accelscope_status accelscope_worker_copy_from_device(accelscope_worker* worker, void* to,
                                                     accelscope_buffer from, uint64_t offset,
                                                     size_t size) {
  return guarded([&] {
    REQUIRED(worker)->copy_from_device(array(static_cast<std::byte*>(to), size, "to"),
                                       to_buffer(from), offset);
  });
}

accelscope_status accelscope_worker_copy(accelscope_worker* worker, accelscope_buffer to,
                                         uint64_t to_offset, accelscope_buffer from,
                                         uint64_t from_offset, uint64_t size) {
  return guarded([&] {
    REQUIRED(worker)->copy(to_buffer(to), to_buffer(from), size, to_offset, from_offset);
  });
}

accelscope_status accelscope_worker_submit(accelscope_worker* worker, int worker_id,
                                           const accelscope_submission* submission,
                                           accelscope_future** future) {
  return guarded([&] {
    const Future<std::string> sent = submit(*REQUIRED(worker), worker_id, read_sized(submission));
    if (future != nullptr) *future = new accelscope_future{sent};
  });
}

accelscope_status accelscope_future_get(accelscope_future* future, int64_t timeout_ms,
                                        const void** result, size_t* size) {
  return guarded([&] {
    const std::string& bytes =
        REQUIRED(future)->result.get([&] { return future->future.get(to_timeout(timeout_ms)); });
    if (result != nullptr) *result = bytes.data();
    if (size != nullptr) *size = bytes.size();
  });
}

void accelscope_future_release(accelscope_future* future) { delete future; }
