// Our declarations against the vendors' own headers, wherever those are installed.

#include <gtest/gtest.h>

#include "drivers/cuda_modules.hpp"
#include "drivers/cupti.hpp"
#include "inject/opencl/dispatch.hpp"
#include "support/prototypes.hpp"
#include "twins/launch.hpp"

#ifdef HAS_CUPTI
#include <cupti.h>
#endif
#if __has_include(<CL/cl_layer.h>)
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#endif

namespace accelscope {
namespace {

TEST(Interfaces, Cupti) {
#ifdef HAS_CUPTI
  using namespace cupti;
  const Library api;
  ACCELSCOPE_CUPTI_FUNCTIONS(SAME_CALL)
#define SAME_FIELDS(Ours, Theirs)      \
  SAME_FIELD(Ours, Theirs, start);     \
  SAME_FIELD(Ours, Theirs, end);       \
  SAME_FIELD(Ours, Theirs, deviceId);  \
  SAME_FIELD(Ours, Theirs, contextId); \
  SAME_FIELD(Ours, Theirs, streamId)
  SAME_FIELDS(Kernel, CUpti_ActivityKernel10);
  SAME_FIELDS(Kernel, CUpti_ActivityKernel5);
  SAME_FIELDS(Transfer, CUpti_ActivityMemcpy6);
  SAME_FIELDS(Transfer, CUpti_ActivityMemset4);
  SAME_FIELDS(Transfer, CUpti_ActivityMemcpyPtoP4);
  SAME_FIELD(Kernel, CUpti_ActivityKernel10, graphId);
  SAME_FIELD(Kernel, CUpti_ActivityKernel5, graphId);
  SAME_FIELD(Kernel, CUpti_ActivityKernel5, name);
  SAME_FIELD(Transfer, CUpti_ActivityMemset4, correlationId);
  SAME_FIELD(PeerCopy, CUpti_ActivityMemcpyPtoP4, correlationId);
  SAME_FIELD(Call, CUpti_CallbackData, symbolName);
  SAME_FIELD(Call, CUpti_CallbackData, correlationId);
  SAME_VALUE(kPeerCopy, CUPTI_ACTIVITY_KIND_MEMCPY2);
  SAME_VALUE(kBuffersMadeAhead, CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_PRE_ALLOCATE_VALUE);
  SAME_VALUE(kNotSupported, CUPTI_ERROR_NOT_SUPPORTED);
  SAME_VALUE(kMultipleSubscribers, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
  SAME_VALUE(cuda::kGraphReservedBytes, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT);
  SAME_VALUE(cuda::kStackSizeLimit, CU_LIMIT_STACK_SIZE);
  // The places in memory_calls.cpp that the stand-in driver has no function for.
  EXPECT_EQ(offsetof(cuCtxCreate_v2_params, dev), 3 * sizeof(int));
  EXPECT_EQ(offsetof(cuCtxCreate_v3_params, dev), 6 * sizeof(int));
  EXPECT_EQ(offsetof(cuCtxCreate_v4_params, dev), 5 * sizeof(int));
  EXPECT_EQ(offsetof(cuMemAllocFromPoolAsync_params, hStream), 3 * sizeof(void*));
  EXPECT_EQ(offsetof(cuLaunchKernelEx_params, f), sizeof(void*));
  EXPECT_EQ(offsetof(cuLibraryGetGlobal_params, library), 2 * sizeof(void*));
  EXPECT_GE(kDomains, CUPTI_CB_DOMAIN_SIZE);
  EXPECT_GE(kCallbackIds, CUPTI_DRIVER_TRACE_CBID_SIZE);
#else
  GTEST_SKIP() << "needs the headers of CUPTI 13";
#endif
}

TEST(Interfaces, Twins) {
#ifdef HAS_CUPTI
  using namespace cuda;
  using namespace twins;
  const ModuleDriver api;
  ACCELSCOPE_CUDA_MODULE_FUNCTIONS(SAME_CALL)
  SAME_FIELD(KernelNode, CUDA_KERNEL_NODE_PARAMS, kernelParams);
  SAME_FIELD(KernelNode, CUDA_KERNEL_NODE_PARAMS, kern);
  SAME_VALUE(offsetof(KernelNode, shape.sharedMemBytes),
             offsetof(CUDA_KERNEL_NODE_PARAMS, sharedMemBytes));
  SAME_FIELD(LaunchConfig, CUlaunchConfig, hStream);
  SAME_FIELD(LaunchConfig, CUlaunchConfig, numAttrs);
  SAME_FIELD(PlainParameters, cuLaunchKernel_params, extra);
  SAME_FIELD(PlainParameters, cuLaunchKernel_ptsz_params, hStream);
  SAME_FIELD(PlainParameters, cuLaunchCooperativeKernel_params, kernelParams);
  SAME_FIELD(ExtendedParameters, cuLaunchKernelEx_params, extra);
  SAME_FIELD(GraphParameters, cuGraphLaunch_params, hStream);
  SAME_VALUE(kPerThreadStream, reinterpret_cast<std::uintptr_t>(CU_STREAM_PER_THREAD));
  const std::vector<std::pair<long, long>> values{
      {kEventWithoutTime, CU_EVENT_DISABLE_TIMING},
      {kComputeCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
      {kLocalBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES},
      {kRegisters, CU_FUNC_ATTRIBUTE_NUM_REGS},
      {kSettableAttributes[0], CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES},
      {kSettableAttributes[2], CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH},
      {kSettableAttributes[6], CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE},
      {kInfoLog, CU_JIT_INFO_LOG_BUFFER},
      {kInfoLogBytes, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES},
      {kErrorLog, CU_JIT_ERROR_LOG_BUFFER},
      {kErrorLogBytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES},
      {kOptimisationLevel, CU_JIT_OPTIMIZATION_LEVEL},
      {kDebugInformation, CU_JIT_GENERATE_DEBUG_INFO},
      {kVerboseLog, CU_JIT_LOG_VERBOSE},
      {kKernelNode, CU_GRAPH_NODE_TYPE_KERNEL},
      {kChildGraphNode, CU_GRAPH_NODE_TYPE_GRAPH},
      {kUploadGraph, CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD},
      {kLaunchFromDevice, CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH}};
  for (const auto& [ours, theirs] : values) EXPECT_EQ(ours, theirs);
#else
  GTEST_SKIP() << "needs the headers of CUPTI 13";
#endif
}

TEST(Interfaces, OpenClLayer) {
#if __has_include(<CL/cl_layer.h>)
  using namespace inject::cl;
#define SAME_SLOT(name, index) \
  EXPECT_EQ((index) * sizeof(void*), offsetof(cl_icd_dispatch, name)) << #name;
  ACCELSCOPE_OPENCL_SLOTS(SAME_SLOT)
  const std::vector<std::pair<long, long>> values{
      {kLayerVersion, CL_LAYER_API_VERSION},
      {kLayerName, CL_LAYER_NAME},
      {kInvalidValue, CL_INVALID_VALUE},
      {kNoProfilingInfo, CL_PROFILING_INFO_NOT_AVAILABLE},
      {kProfiling, CL_QUEUE_PROFILING_ENABLE},
      {kOnDevice, CL_QUEUE_ON_DEVICE},
      {kQueuePropertiesArray, CL_QUEUE_PROPERTIES_ARRAY},
      {kContextDevices, CL_CONTEXT_DEVICES},
      {kMemorySize, CL_MEM_SIZE},
      {kUnderlyingMemory, CL_MEM_ASSOCIATED_MEMOBJECT},
      {kImageElementSize, CL_IMAGE_ELEMENT_SIZE},
      {kKernelName, CL_KERNEL_FUNCTION_NAME},
      {kKernelLocalBytes, CL_KERNEL_LOCAL_MEM_SIZE},
      {kEventQueue, CL_EVENT_COMMAND_QUEUE},
      {kEventStatus, CL_EVENT_COMMAND_EXECUTION_STATUS},
      {kQueuedAt, CL_PROFILING_COMMAND_QUEUED},
      {kStartedAt, CL_PROFILING_COMMAND_START},
      {kEndedAt, CL_PROFILING_COMMAND_END},
      {kUsesHostMemory, CL_MEM_USE_HOST_PTR},
      {kAllocatesHostMemory, CL_MEM_ALLOC_HOST_PTR}};
  for (const auto& [ours, theirs] : values) EXPECT_EQ(ours, theirs);
#else
  GTEST_SKIP() << "needs OpenCL's headers";
#endif
}

}  // namespace
}  // namespace accelscope
