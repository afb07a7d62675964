#ifndef ACCELSCOPE_H
#define ACCELSCOPE_H

/* The C API, in libaccelscope_c. The C++ headers say more of what each call means.

   A call returns a status, and on failure leaves its outputs alone. Handles are thread-safe, and
   the functions that release them take null. Set `struct_size` in each struct that has one, as
   ACCELSCOPE_INIT does: later versions add fields at the end, and use only what fits. In options,
   zero stands for the default. */

#include "accelscope/task.h"

#ifdef __cplusplus
extern "C" {
#define ACCELSCOPE_INIT(type) \
  { sizeof(type) }
#else
#define ACCELSCOPE_INIT(type) \
  { .struct_size = sizeof(type) }
#endif
#pragma GCC visibility push(default)

typedef enum accelscope_status {
  ACCELSCOPE_OK = 0,
  ACCELSCOPE_BAD_INPUT = 1,
  ACCELSCOPE_UNSUPPORTED = 2,
  ACCELSCOPE_UNAVAILABLE = 3,
  ACCELSCOPE_DRIVER = 4,
  ACCELSCOPE_IO = 5,
  ACCELSCOPE_TIMED_OUT = 6,
  ACCELSCOPE_BAD_WORKER = 7,
  ACCELSCOPE_FOREIGN_BUFFER = 8,
  ACCELSCOPE_FREED_BUFFER = 9,
  ACCELSCOPE_NOT_STARTED = 10,
  ACCELSCOPE_CLOSED = 11,
  ACCELSCOPE_OUT_OF_MEMORY = 12,
  ACCELSCOPE_WORKER_DIED = 13,
  ACCELSCOPE_TASK_FAILED = 14
} accelscope_status;

/* For `timeout_ms`. */
#define ACCELSCOPE_FOREVER (-1)

const char* accelscope_version(void);

/* The message of this thread's last failure, valid until its next. */
const char* accelscope_last_error(void);

/* Frees text that a call returned as `char*`. */
void accelscope_text_free(char* text);

/* ---- Devices and memory ---- */

typedef struct accelscope_device accelscope_device;

typedef struct accelscope_memory_info {
  size_t struct_size;
  uint64_t free;
  uint64_t total;
  uint64_t simulated;
} accelscope_memory_info;

accelscope_status accelscope_device_count(size_t* count);
accelscope_status accelscope_device_at(size_t index, accelscope_device** device);
accelscope_status accelscope_device_open(const char* selector, accelscope_device** device);
void accelscope_device_release(accelscope_device* device);

/* Valid as long as the device. */
const char* accelscope_device_id(const accelscope_device* device);
accelscope_status accelscope_device_memory_info(const accelscope_device* device,
                                                accelscope_memory_info* info);
accelscope_status accelscope_device_memory_clock_rate(const accelscope_device* device,
                                                      uint32_t* mhz);
accelscope_status accelscope_device_memory_bus_width(const accelscope_device* device,
                                                     uint32_t* bits);
accelscope_status accelscope_device_partition_count(const accelscope_device* device, size_t* count);
accelscope_status accelscope_device_partition_at(const accelscope_device* device, size_t index,
                                                 accelscope_device** partition);
/* Everything that is known, as in `accelscope info --json`. */
accelscope_status accelscope_device_json(const accelscope_device* device, char** json);

/* What this process holds on each device, as in `accelscope trace memory --json`. The first call
 * starts the ledger, unless `accelscope record` has, so make one before using a device. */
accelscope_status accelscope_memory_ledger(char** json);

/* ---- Chips ---- */

/* Its text is valid for good. A fact that the catalog lacks is -1, or empty. */
typedef struct accelscope_chip {
  size_t struct_size;
  const char* key;
  const char* vendor;
  const char* name;
  const char* arch;
  int64_t dies;
  int64_t compute_units;
  int64_t memory_bytes;
  int64_t published_bytes_per_second;
} accelscope_chip;

accelscope_status accelscope_chip_count(size_t* count);
accelscope_status accelscope_chip_at(size_t index, accelscope_chip* chip);
accelscope_status accelscope_chip_find(const char* name, accelscope_chip* chip);
accelscope_status accelscope_chip_json(const char* name, char** json);
/* `partition` may be null, for the whole chip. */
accelscope_status accelscope_total_dies(const char* chip, const char* partition, uint64_t* dies);

/* ---- Workers ---- */

typedef struct accelscope_worker accelscope_worker;
typedef struct accelscope_future accelscope_future;

typedef enum accelscope_worker_level {
  ACCELSCOPE_HOST_WORKER = 0,
  ACCELSCOPE_CHIP_WORKER = 1
} accelscope_worker_level;

typedef enum accelscope_capability {
  ACCELSCOPE_CAN_DEVICE_MEMORY_INFO = 0,
  ACCELSCOPE_CAN_COMMITTED_DEVICE_MEMORY = 1,
  ACCELSCOPE_CAN_MALLOC = 2,
  ACCELSCOPE_CAN_SUBMIT = 3
} accelscope_capability;

typedef enum accelscope_support {
  ACCELSCOPE_SUPPORT_NONE = 0,
  ACCELSCOPE_SUPPORT_SIMULATED = 1,
  ACCELSCOPE_SUPPORT_HARDWARE = 2
} accelscope_support;

typedef struct accelscope_worker_options {
  size_t struct_size;
  const char* const* devices;
  size_t device_count;
  int64_t level;
  int64_t start_timeout_ms;
  int64_t close_timeout_ms;
  int64_t memory_ledger; /* Not 0 starts each worker's ledger before it opens its device. */
} accelscope_worker_options;

/* A handle to memory in one worker. Copy it freely and change nothing in it. It will never grow. */
typedef struct accelscope_buffer {
  uint64_t owner;
  uint64_t id;
  uint64_t size;
  int32_t worker_id;
  int32_t simulated;
} accelscope_buffer;

typedef struct accelscope_allocator_stats {
  size_t struct_size;
  uint64_t committed_bytes;
  uint64_t live_bytes;
  uint64_t peak_committed_bytes;
  uint64_t peak_live_bytes;
  uint64_t live_buffers;
  uint64_t simulated;
} accelscope_allocator_stats;

/* Give `library` and `name` or, to a chip worker, `function`. The arguments are copied. */
typedef struct accelscope_submission {
  size_t struct_size;
  const char* library;
  const char* name;
  accelscope_task_function function;
  const accelscope_buffer* buffers;
  size_t buffer_count;
  const void* arguments;
  size_t arguments_size;
} accelscope_submission;

accelscope_status accelscope_worker_create(const accelscope_worker_options* options,
                                           accelscope_worker** worker);
accelscope_status accelscope_worker_start(accelscope_worker* worker);
accelscope_status accelscope_worker_close(accelscope_worker* worker);
/* Closes first. */
void accelscope_worker_release(accelscope_worker* worker);

accelscope_status accelscope_worker_supports(const accelscope_worker* worker, int worker_id,
                                             accelscope_capability capability,
                                             accelscope_support* support);
accelscope_status accelscope_worker_device_memory_info(const accelscope_worker* worker,
                                                       int worker_id, int64_t timeout_ms,
                                                       accelscope_memory_info* info);
/* Asks all at once. `infos` has one for each device; the first one's `struct_size` counts. */
accelscope_status accelscope_worker_all_device_memory_info(const accelscope_worker* worker,
                                                           int64_t timeout_ms,
                                                           accelscope_memory_info* infos,
                                                           size_t count);
accelscope_status accelscope_worker_committed_device_memory(const accelscope_worker* worker,
                                                            int worker_id, int64_t timeout_ms,
                                                            uint64_t* bytes);
accelscope_status accelscope_worker_allocator_stats(const accelscope_worker* worker, int worker_id,
                                                    int64_t timeout_ms,
                                                    accelscope_allocator_stats* stats);
accelscope_status accelscope_worker_memory_ledger(const accelscope_worker* worker, int worker_id,
                                                  int64_t timeout_ms, char** json);
/* `released_bytes` may be null. */
accelscope_status accelscope_worker_trim(accelscope_worker* worker, int worker_id,
                                         int64_t timeout_ms, uint64_t* released_bytes);

accelscope_status accelscope_worker_malloc(accelscope_worker* worker, int worker_id, uint64_t size,
                                           accelscope_buffer* buffer);
accelscope_status accelscope_worker_free(accelscope_worker* worker, accelscope_buffer buffer);
accelscope_status accelscope_worker_copy_to_device(accelscope_worker* worker, accelscope_buffer to,
                                                   uint64_t offset, const void* from, size_t size);
accelscope_status accelscope_worker_copy_from_device(accelscope_worker* worker, void* to,
                                                     accelscope_buffer from, uint64_t offset,
                                                     size_t size);
accelscope_status accelscope_worker_copy(accelscope_worker* worker, accelscope_buffer to,
                                         uint64_t to_offset, accelscope_buffer from,
                                         uint64_t from_offset, uint64_t size);

/* Does not wait. `future` may be null. */
accelscope_status accelscope_worker_submit(accelscope_worker* worker, int worker_id,
                                           const accelscope_submission* submission,
                                           accelscope_future** future);
/* Gives the task's status. `result` is valid as long as the future; it and `size` may be null. */
accelscope_status accelscope_future_get(accelscope_future* future, int64_t timeout_ms,
                                        const void** result, size_t* size);
void accelscope_future_release(accelscope_future* future);

/* ---- Sessions ---- */

typedef struct accelscope_session accelscope_session;

typedef struct accelscope_session_options {
  size_t struct_size;
  const char* device;
  const char* path;
  uint64_t first_block;
  uint64_t block_count;
  int64_t timeout_ms;  /* May be ACCELSCOPE_FOREVER. */
  uint32_t never_wait; /* Drops events, and counts them, rather than wait for the host. */
  uint32_t warp_mask;
  uint32_t block_stride;
  uint32_t flush_each_event;
  uint32_t batch_words;
  uint32_t ring_bytes;
  uint64_t drain_threads;
  uint64_t pool_bytes;
  uint64_t launch_count;
  uint64_t launch_stride;
} accelscope_session_options;

typedef struct accelscope_session_stats {
  size_t struct_size;
  uint64_t events;
  uint64_t dropped;
  uint64_t stalls;
  uint64_t stall_ns;
  uint64_t file_bytes;
} accelscope_session_stats;

accelscope_status accelscope_session_open(const accelscope_session_options* options,
                                          accelscope_session** session);
/* The handle that a kernel takes as its accelscope::Timeline. `launch` also marks the launch. */
accelscope_status accelscope_session_timeline(const accelscope_session* session,
                                              uint64_t* timeline);
accelscope_status accelscope_session_launch(accelscope_session* session, const char* name,
                                            uint64_t* timeline);
accelscope_status accelscope_session_begin(accelscope_session* session, const char* name);
accelscope_status accelscope_session_end(accelscope_session* session, const char* name);
accelscope_status accelscope_session_instant(accelscope_session* session, const char* name);
accelscope_status accelscope_session_pause(accelscope_session* session);
accelscope_status accelscope_session_resume(accelscope_session* session);
accelscope_status accelscope_session_flush(accelscope_session* session);
accelscope_status accelscope_session_get_stats(const accelscope_session* session,
                                               accelscope_session_stats* stats);
accelscope_status accelscope_session_close(accelscope_session* session);
/* Closes first, and only logs a failure. */
void accelscope_session_release(accelscope_session* session);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
