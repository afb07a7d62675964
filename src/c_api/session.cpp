#include "accelscope/session.hpp"

#include "accelscope/opencl.h"
#include "accelscope/opencl_session.hpp"
#include "c_api/boundary.hpp"

using namespace accelscope;
using namespace accelscope::c_api;

struct accelscope_session : Session {};
struct accelscope_opencl_session : OpenClSession {};

namespace {

SessionOptions to_options(const accelscope_session_options& given) {
  SessionOptions options{.device = std::string(or_empty(given.device)),
                         .path = or_empty(given.path),
                         .first_block = given.first_block,
                         .flush_each_event = given.flush_each_event != 0};
  const auto set = [](auto& option, auto value) {
    if (value != 0) option = static_cast<std::remove_reference_t<decltype(option)>>(value);
  };
  set(options.block_count, given.block_count);
  set(options.warp_mask, given.warp_mask);
  set(options.block_stride, given.block_stride);
  set(options.batch_words, given.batch_words);
  set(options.ring_bytes, given.ring_bytes);
  set(options.drain_threads, given.drain_threads);
  set(options.pool_bytes, given.pool_bytes);
  set(options.launch_count, given.launch_count);
  set(options.launch_stride, given.launch_stride);
  set(options.timeout, given.timeout_ms);
  if (given.timeout_ms == ACCELSCOPE_FOREVER) options.timeout = std::chrono::hours(1);
  if (given.never_wait != 0) options.timeout = {};
  return options;
}

accelscope_session_stats to_c(const SessionStats& own) {
  return {0, own.events, own.dropped, own.stalls, own.stall_ns, own.file_bytes};
}

}  // namespace

accelscope_status accelscope_session_open(const accelscope_session_options* options,
                                          accelscope_session** session) {
  return produce(session,
                 [&] { return new accelscope_session{Session(to_options(read_sized(options)))}; });
}

accelscope_status accelscope_session_timeline(const accelscope_session* session,
                                              uint64_t* timeline) {
  return produce(timeline, [&] { return REQUIRED(session)->timeline().handle; });
}

accelscope_status accelscope_session_launch(accelscope_session* session, const char* name,
                                            uint64_t* timeline) {
  return produce(timeline, [&] { return REQUIRED(session)->launch(REQUIRED(name)).handle; });
}

accelscope_status accelscope_session_begin(accelscope_session* session, const char* name) {
  return guarded([&] { REQUIRED(session)->begin(REQUIRED(name)); });
}

accelscope_status accelscope_session_end(accelscope_session* session, const char* name) {
  return guarded([&] { REQUIRED(session)->end(REQUIRED(name)); });
}

accelscope_status accelscope_session_instant(accelscope_session* session, const char* name) {
  return guarded([&] { REQUIRED(session)->instant(REQUIRED(name)); });
}

accelscope_status accelscope_session_pause(accelscope_session* session) {
  return guarded([&] { REQUIRED(session)->pause(); });
}

accelscope_status accelscope_session_resume(accelscope_session* session) {
  return guarded([&] { REQUIRED(session)->resume(); });
}

accelscope_status accelscope_session_flush(accelscope_session* session) {
  return guarded([&] { REQUIRED(session)->flush(); });
}

accelscope_status accelscope_session_get_stats(const accelscope_session* session,
                                               accelscope_session_stats* stats) {
  return produce_sized(stats, [&] { return to_c(REQUIRED(session)->stats()); });
}

accelscope_status accelscope_session_close(accelscope_session* session) {
  return guarded([&] { REQUIRED(session)->close(); });
}

void accelscope_session_release(accelscope_session* session) { delete session; }

accelscope_status accelscope_opencl_open(void* queue, const accelscope_session_options* options,
                                         uint64_t buffer_bytes,
                                         accelscope_opencl_session** session) {
  return produce(session, [&] {
    OpenClOptions chosen{to_options(read_sized(options))};
    if (buffer_bytes != 0) chosen.buffer_bytes = buffer_bytes;
    return new accelscope_opencl_session{
        OpenClSession(static_cast<_cl_command_queue*>(REQUIRED(queue)), chosen)};
  });
}

accelscope_status accelscope_opencl_prepare(const char* source, char** prepared) {
  return produce(prepared, [&] { return duplicate(OpenClSession::prepare(REQUIRED(source))); });
}

accelscope_status accelscope_opencl_build_options(const accelscope_opencl_session* session,
                                                  const char** options) {
  return produce(options, [&] { return REQUIRED(session)->build_options().c_str(); });
}

accelscope_status accelscope_opencl_bind(accelscope_opencl_session* session, void* kernel,
                                         unsigned first_argument, const char* name) {
  return guarded([&] {
    REQUIRED(session)->bind(static_cast<_cl_kernel*>(REQUIRED(kernel)), first_argument,
                            REQUIRED(name));
  });
}

accelscope_status accelscope_opencl_pause(accelscope_opencl_session* session) {
  return guarded([&] { REQUIRED(session)->pause(); });
}

accelscope_status accelscope_opencl_resume(accelscope_opencl_session* session) {
  return guarded([&] { REQUIRED(session)->resume(); });
}

accelscope_status accelscope_opencl_flush(accelscope_opencl_session* session) {
  return guarded([&] { REQUIRED(session)->flush(); });
}

accelscope_status accelscope_opencl_close(accelscope_opencl_session* session,
                                          accelscope_session_stats* stats) {
  return produce_sized(stats, [&] { return to_c(REQUIRED(session)->close()); });
}

void accelscope_opencl_release(accelscope_opencl_session* session) { delete session; }
