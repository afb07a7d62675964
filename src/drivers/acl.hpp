#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

// Huawei's AscendCL runtime (acl_rt.h), loaded at run time.
namespace accelscope::acl {

using Result = int;

constexpr Result kSuccess = 0;
constexpr Result kUninitialized = 100001;
constexpr Result kRepeatInitialize = 100002;  ///< From a second aclInit, and harmless.
constexpr Result kMissingFunction = -1;       ///< Ours, for a symbol that the library lacks.
constexpr Result kOutOfMemory = 207001;
constexpr Result kDeviceOutOfMemory = 207018;
constexpr int kHugePagesFirst = 0;  ///< A block of over half a huge page takes whole ones.
constexpr std::size_t kHugePageBytes = 2 << 20;
constexpr std::size_t kPaddingBytes = 32;  ///< aclrtMalloc adds these to each block.
constexpr int kHostToDevice = 1;
constexpr int kDeviceToHost = 2;
constexpr int kDeviceToDevice = 3;
constexpr int kDdrMemory = 0;
constexpr int kHbmMemory = 1;

// Each entry is an exported symbol and its parameters.
#define ACCELSCOPE_ACL_FUNCTIONS(X)                                 \
  X(aclInit, const char*)                                           \
  X(aclrtSetDevice, std::int32_t)                                   \
  X(aclrtGetDevice, std::int32_t*)                                  \
  X(aclrtSynchronizeDevice, void)                                   \
  X(aclrtMalloc, void**, std::size_t, int)                          \
  X(aclrtFree, void*)                                               \
  X(aclrtMemcpy, void*, std::size_t, const void*, std::size_t, int) \
  X(aclrtGetMemInfo, int, std::size_t*, std::size_t*)

struct Library {
#define ACCELSCOPE_DECLARE(name, ...) std::add_pointer_t<Result(__VA_ARGS__)> name = nullptr;
  ACCELSCOPE_ACL_FUNCTIONS(ACCELSCOPE_DECLARE)
#undef ACCELSCOPE_DECLARE
};

/// Null, with the reason in `error`, when it cannot be loaded. It calls nothing.
[[nodiscard]] const Library* load(std::string& error);

/// Null unless the process has loaded ACL already: only then can a thread hold a context.
[[nodiscard]] const Library* if_in_use();

}  // namespace accelscope::acl
