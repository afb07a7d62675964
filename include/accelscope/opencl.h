/* Records inside OpenCL C kernels, from C. accelscope/opencl_session.hpp describes each call. */
#ifndef ACCELSCOPE_OPENCL_H
#define ACCELSCOPE_OPENCL_H

#include "accelscope/accelscope.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct accelscope_opencl_session accelscope_opencl_session;

/* `queue` is a cl_command_queue. A `buffer_bytes` of 0 is 64 MiB. */
accelscope_status accelscope_opencl_open(void* queue, const accelscope_session_options* options,
                                         uint64_t buffer_bytes,
                                         accelscope_opencl_session** session);
/* The source to build. Release it with accelscope_text_free. */
accelscope_status accelscope_opencl_prepare(const char* source, char** prepared);
/* The text is valid as long as the session. */
accelscope_status accelscope_opencl_build_options(const accelscope_opencl_session* session,
                                                  const char** options);
/* `kernel` is a cl_kernel. Call it before each launch. */
accelscope_status accelscope_opencl_bind(accelscope_opencl_session* session, void* kernel,
                                         unsigned first_argument, const char* name);
accelscope_status accelscope_opencl_pause(accelscope_opencl_session* session);
accelscope_status accelscope_opencl_resume(accelscope_opencl_session* session);
accelscope_status accelscope_opencl_flush(accelscope_opencl_session* session);
accelscope_status accelscope_opencl_close(accelscope_opencl_session* session,
                                          accelscope_session_stats* stats);
/* Closes first, and only logs a failure. */
void accelscope_opencl_release(accelscope_opencl_session* session);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
