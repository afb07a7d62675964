#pragma once

#include "drivers/cuda.hpp"

// The part of the CUDA driver API that twins need. tests/twins checks it against cuda.h.
namespace accelscope::cuda {

using Kernel = struct OpaqueKernel*;
using Graph = struct OpaqueGraph*;
using Node = struct OpaqueNode*;
using Executable = struct OpaqueExecutable*;

struct Shape {
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;

  [[nodiscard]] std::uint64_t blocks() const {
    return std::uint64_t{gridDimX} * gridDimY * gridDimZ;
  }
  [[nodiscard]] unsigned threads_in_block() const { return blockDimX * blockDimY * blockDimZ; }
  [[nodiscard]] unsigned warps_in_block() const { return (threads_in_block() + 31) / 32; }
};

/// A kernel's node. A launch's parameters in a CUPTI callback begin in the same way.
struct KernelNode {
  Function func;
  Shape shape;
  void** kernelParams;
  void** extra;
  Kernel kern;
  Context ctx;
};

struct LaunchConfig {
  Shape shape;
  Stream hStream;
  void* attrs;
  unsigned numAttrs;
};

constexpr std::uintptr_t kPerThreadStream = 2;
constexpr unsigned kEventWithoutTime = 2;
constexpr int kComputeCapabilityMinor = 76;

constexpr int kLocalBytes = 3;
constexpr int kRegisters = 4;
/// The attributes of a function that a program can set: those of shared memory, and of clusters.
constexpr int kSettableAttributes[] = {8, 9, 11, 12, 13, 14, 15};

constexpr int kInfoLog = 3;
constexpr int kInfoLogBytes = 4;
constexpr int kErrorLog = 5;
constexpr int kErrorLogBytes = 6;
constexpr int kOptimisationLevel = 7;
constexpr int kDebugInformation = 11;
constexpr int kVerboseLog = 12;

constexpr int kKernelNode = 0;
constexpr int kChildGraphNode = 4;
constexpr std::uint64_t kUploadGraph = 2;
constexpr std::uint64_t kLaunchFromDevice = 4;

#define ACCELSCOPE_CUDA_MODULE_FUNCTIONS(X)                                                \
  X(cuCtxGetCurrent, Context*)                                                             \
  X(cuStreamGetCtx, Stream, Context*)                                                      \
  X(cuStreamWaitEvent, Stream, Event, unsigned)                                            \
  X(cuModuleLoadDataEx, Module*, const void*, unsigned, int*, void**)                      \
  X(cuModuleGetGlobal_v2, Address*, std::size_t*, Module, const char*)                     \
  X(cuKernelGetFunction, Function*, Kernel)                                                \
  X(cuFuncGetModule, Module*, Function)                                                    \
  X(cuFuncGetAttribute, int*, int, Function)                                               \
  X(cuFuncSetAttribute, Function, int, int)                                                \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, int*, Function, int, std::size_t)         \
  X(cuLaunchKernelEx, const LaunchConfig*, Function, void**, void**)                       \
  X(cuLaunchCooperativeKernel, Function, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned, unsigned, Stream, void**)                                                    \
  X(cuGraphClone, Graph*, Graph)                                                           \
  X(cuGraphDestroy, Graph)                                                                 \
  X(cuGraphGetNodes, Graph, Node*, std::size_t*)                                           \
  X(cuGraphNodeGetType, Node, int*)                                                        \
  X(cuGraphChildGraphNodeGetGraph, Node, Graph*)                                           \
  X(cuGraphKernelNodeGetParams_v2, Node, KernelNode*)                                      \
  X(cuGraphKernelNodeSetParams_v2, Node, const KernelNode*)                                \
  X(cuGraphInstantiateWithFlags, Executable*, Graph, unsigned long long)                   \
  X(cuGraphExecGetFlags, Executable, std::uint64_t*)                                       \
  X(cuGraphExecDestroy, Executable)                                                        \
  X(cuGraphLaunch, Executable, Stream)

struct ModuleDriver : Driver {
#define ACCELSCOPE_DECLARE(name, ...) std::add_pointer_t<Result(__VA_ARGS__)> name = nullptr;
  ACCELSCOPE_CUDA_MODULE_FUNCTIONS(ACCELSCOPE_DECLARE)
#undef ACCELSCOPE_DECLARE
};

/// Throws as `driver` does.
[[nodiscard]] const ModuleDriver& module_driver();

}  // namespace accelscope::cuda
