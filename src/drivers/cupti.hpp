#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

// CUPTI, loaded at run time. tests/inject checks it against cupti.h.
namespace accelscope::cupti {

using Result = int;
using Context = void*;
using Subscriber = void*;

constexpr Result kSuccess = 0;
constexpr Result kInvalidParameter = 1;
constexpr Result kNotSupported = 27;
constexpr Result kMultipleSubscribers = 39;

constexpr int kCopy = 1;
constexpr int kFill = 2;
constexpr int kConcurrentKernel = 10;
constexpr int kPeerCopy = 22;
constexpr std::uint32_t kForcedFlush = 1;

constexpr int kDriverDomain = 1;
constexpr int kRuntimeDomain = 2;
constexpr int kDomains = 8;                   ///< More than there are.
constexpr std::uint32_t kCallbackIds = 2048;  ///< Likewise, in any domain.
constexpr int kEnter = 0;

// Each release lengthens these records. Only the part that has stayed since CUDA 11 is here.

struct Kernel {
  int kind;
  std::uint16_t configuration, registersPerThread;
  int cache[2];
  std::uint64_t start, end, completed;
  std::uint32_t deviceId, contextId, streamId;
  std::int32_t gridX, gridY, gridZ, blockX, blockY, blockZ;
  std::int32_t staticSharedMemory, dynamicSharedMemory;
  std::uint32_t localMemoryPerThread, localMemoryTotal, correlationId;
  std::int64_t gridId;
  const char* name;
  std::uint64_t unused[4];
  std::uint64_t graphNodeId;
  int sharedMemoryLimit;
  std::uint32_t graphId;
};

/// A copy, a fill, or a copy between devices.
struct Transfer {
  int kind;
  std::uint8_t copyKind, srcKind, dstKind, flags;  ///< A fill has its value here.
  std::uint64_t bytes, start, end;
  std::uint32_t deviceId, contextId, streamId, correlationId;
};

struct PeerCopy {
  Transfer common;  ///< But for its `correlationId`.
  std::uint32_t srcContextId, dstDeviceId, dstContextId, correlationId;
};

struct Call {
  int callbackSite;
  const char* functionName;
  const void* functionParams;
  const void* functionReturnValue;
  const char* symbolName;
  Context context;
  std::uint32_t contextUid;
  std::uint64_t* correlationData;
  std::uint32_t correlationId;
};

constexpr int kBuffersMadeAhead = 6;

using Callback = void (*)(void* user, int domain, std::uint32_t id, const void* data);
using BufferRequest = void (*)(std::uint8_t** buffer, std::size_t* size, std::size_t* records);
using BufferComplete = void (*)(Context, std::uint32_t stream, std::uint8_t* buffer,
                                std::size_t size, std::size_t used);
using Clock = std::uint64_t (*)();

// Each entry is an exported symbol and its parameters.
#define ACCELSCOPE_CUPTI_FUNCTIONS(X)                                        \
  X(cuptiGetVersion, std::uint32_t*)                                         \
  X(cuptiGetResultString, Result, const char**)                              \
  X(cuptiGetCallbackName, int, std::uint32_t, const char**)                  \
  X(cuptiGetContextId, Context, std::uint32_t*)                              \
  X(cuptiGetStreamIdEx, Context, void*, std::uint8_t, std::uint32_t*)        \
  X(cuptiSubscribe, Subscriber*, Callback, void*)                            \
  X(cuptiEnableCallback, std::uint32_t, Subscriber, int, std::uint32_t)      \
  X(cuptiEnableDomain, std::uint32_t, Subscriber, int)                       \
  X(cuptiActivityRegisterCallbacks, BufferRequest, BufferComplete)           \
  X(cuptiActivityRegisterTimestampCallback, Clock)                           \
  X(cuptiActivityEnable, int)                                                \
  X(cuptiActivityEnableAndDump, int)                                         \
  X(cuptiActivityDisable, int)                                               \
  X(cuptiActivityEnableContext, Context, int)                                \
  X(cuptiActivityDisableContext, Context, int)                               \
  X(cuptiActivitySetAttribute, int, std::size_t*, void*)                     \
  X(cuptiActivityFlushAll, std::uint32_t)                                    \
  X(cuptiActivityGetNextRecord, std::uint8_t*, std::size_t, const int**)     \
  X(cuptiActivityGetNumDroppedRecords, Context, std::uint32_t, std::size_t*) \
  X(cuptiFinalize, void)

/// A symbol that the installed library lacks returns kNotSupported when called.
struct Library {
#define ACCELSCOPE_DECLARE(name, ...) std::add_pointer_t<Result(__VA_ARGS__)> name = nullptr;
  ACCELSCOPE_CUPTI_FUNCTIONS(ACCELSCOPE_DECLARE)
#undef ACCELSCOPE_DECLARE
};

}  // namespace accelscope::cupti
