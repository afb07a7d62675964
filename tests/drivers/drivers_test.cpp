#include <gtest/gtest.h>

#include <cstddef>

#include "drivers/cuda.hpp"
#include "drivers/level_zero.hpp"
#include "drivers/nvml.hpp"
#include "drivers/opencl.hpp"
#include "support/prototypes.hpp"

#ifdef NVML_HEADER
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include NVML_HEADER
#endif
#if __has_include(<cuda.h>)
#include <cuda.h>
#ifdef cuEventElapsedTime
// We call the first version, which every driver has and newer headers hide.
#undef cuEventElapsedTime
decltype(cuEventElapsedTime_v2) cuEventElapsedTime;
#endif
#endif
#if __has_include(<level_zero/zes_api.h>)
#include <level_zero/zes_api.h>
#endif
#if __has_include(<CL/cl_ext.h>)
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#endif

namespace accelscope {
namespace {

TEST(Prototypes, Cuda) {
#if __has_include(<cuda.h>)
  using namespace cuda;
  const Driver api;
  ACCELSCOPE_CUDA_FUNCTIONS(SAME_CALL)
  SAME_VALUE(kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
  SAME_VALUE(kPoolReleaseThreshold, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
  SAME_VALUE(kPoolReservedBytes, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
  SAME_VALUE(kMemoryPoolsSupported, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED);
  SAME_VALUE(PoolProperties().allocation_type, CU_MEM_ALLOCATION_TYPE_PINNED);
  SAME_VALUE(PoolProperties().location_type, CU_MEM_LOCATION_TYPE_DEVICE);
  SAME_VALUE(offsetof(PoolProperties, device), offsetof(CUmemPoolProps, location.id));
  SAME_VALUE(kNotReady, CUDA_ERROR_NOT_READY);
  SAME_VALUE(kMultiprocessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  SAME_VALUE(kMaxThreadsPerMultiprocessor, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  SAME_VALUE(kComputeCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  SAME_VALUE(kStreamNonBlocking, CU_STREAM_NON_BLOCKING);
#else
  GTEST_SKIP() << "cuda.h is not installed";
#endif
}

TEST(Prototypes, Nvml) {
#ifdef NVML_HEADER
  using namespace nvml;
  const Library api;
  ACCELSCOPE_NVML_FUNCTIONS(SAME_CALL)
  SAME_VALUE(MemoryV2{}.version, nvmlMemory_v2);
  SAME_FIELD(MemoryV2, nvmlMemory_v2_t, reserved);
  SAME_FIELD(MemoryV2, nvmlMemory_v2_t, free);
  SAME_FIELD(MemoryV2, nvmlMemory_v2_t, used);
  SAME_FIELD(Memory, nvmlMemory_t, free);
  SAME_FIELD(Memory, nvmlMemory_t, used);
  SAME_FIELD(PciInfo, nvmlPciInfo_t, pciDeviceId);
  SAME_FIELD(PciInfo, nvmlPciInfo_t, busId);
  SAME_FIELD(ProcessInfo, nvmlProcessInfo_t, usedGpuMemory);
  SAME_FIELD(ProcessInfo, nvmlProcessInfo_t, gpuInstanceId);
  SAME_FIELD(Attributes, nvmlDeviceAttributes_t, multiprocessorCount);
  SAME_FIELD(Utilization, nvmlUtilization_t, gpu);
  SAME_VALUE(kUninitialized, NVML_ERROR_UNINITIALIZED);
  SAME_VALUE(kNotSupported, NVML_ERROR_NOT_SUPPORTED);
  SAME_VALUE(kNoPermission, NVML_ERROR_NO_PERMISSION);
  SAME_VALUE(kNotFound, NVML_ERROR_NOT_FOUND);
  SAME_VALUE(kInsufficientSize, NVML_ERROR_INSUFFICIENT_SIZE);
  SAME_VALUE(kDriverNotLoaded, NVML_ERROR_DRIVER_NOT_LOADED);
  SAME_VALUE(kTimeout, NVML_ERROR_TIMEOUT);
  SAME_VALUE(kFunctionNotFound, NVML_ERROR_FUNCTION_NOT_FOUND);
  SAME_VALUE(kGpuIsLost, NVML_ERROR_GPU_IS_LOST);
  SAME_VALUE(kResetRequired, NVML_ERROR_RESET_REQUIRED);
  SAME_VALUE(kOperatingSystem, NVML_ERROR_OPERATING_SYSTEM);
  SAME_VALUE(kLibraryMismatch, NVML_ERROR_LIB_RM_VERSION_MISMATCH);
  SAME_VALUE(kArgumentVersionMismatch, NVML_ERROR_ARGUMENT_VERSION_MISMATCH);
  SAME_VALUE(kGpuNotFound, NVML_ERROR_GPU_NOT_FOUND);
  SAME_VALUE(kClockMemory, NVML_CLOCK_MEM);
  SAME_VALUE(kTemperatureGpu, NVML_TEMPERATURE_GPU);
  SAME_VALUE(kP2pNvlink, NVML_P2P_CAPS_INDEX_NVLINK);
  SAME_VALUE(kP2pOk, NVML_P2P_STATUS_OK);
  SAME_VALUE(kMigEnabled, NVML_DEVICE_MIG_ENABLE);
  SAME_VALUE(kNotAvailable, NVML_VALUE_NOT_AVAILABLE);
#define SAME_ID(name, theirs, id) SAME_VALUE(name, NVML_FI_DEV_##theirs);
  ACCELSCOPE_NVML_FIELDS(SAME_ID)
  SAME_FIELD(FieldValue, nvmlFieldValue_t, scopeId);
  SAME_FIELD(FieldValue, nvmlFieldValue_t, valueType);
  SAME_FIELD(FieldValue, nvmlFieldValue_t, nvmlReturn);
  SAME_FIELD(FieldValue, nvmlFieldValue_t, value);
  SAME_FIELD(EventData, nvmlEventData_t, eventData);
  SAME_FIELD(ProcessSample, nvmlProcessUtilizationSample_t, timeStamp);
  SAME_FIELD(ProcessSample, nvmlProcessUtilizationSample_t, smUtil);
  SAME_VALUE(kInvalidArgument, NVML_ERROR_INVALID_ARGUMENT);
  SAME_VALUE(kClockSm, NVML_CLOCK_SM);
  SAME_VALUE(kComputeProhibited, NVML_COMPUTEMODE_PROHIBITED);
  SAME_VALUE(kUncorrected, NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
  SAME_VALUE(kLifetime, NVML_AGGREGATE_ECC);
  SAME_VALUE(kPcieReceived, NVML_PCIE_UTIL_RX_BYTES);
  SAME_VALUE(kShort, NVML_VALUE_TYPE_UNSIGNED_SHORT);
  SAME_VALUE(kSigned, NVML_VALUE_TYPE_SIGNED_INT);
  SAME_VALUE(kXidEvent, nvmlEventTypeXidCriticalError);
  SAME_VALUE(kIdle, nvmlClocksEventReasonGpuIdle);
  SAME_VALUE(kSoftwarePowerCap, nvmlClocksEventReasonSwPowerCap);
  SAME_VALUE(kSoftwareThermal, nvmlClocksEventReasonSwThermalSlowdown);
  SAME_VALUE(kHardwareSlowdown, nvmlClocksThrottleReasonHwSlowdown);
  SAME_VALUE(kHardwareThermal, nvmlClocksThrottleReasonHwThermalSlowdown);
  SAME_VALUE(kPowerBrake, nvmlClocksThrottleReasonHwPowerBrakeSlowdown);
  SAME_VALUE(kTextSize, NVML_DEVICE_UUID_V2_BUFFER_SIZE);
#else
  GTEST_SKIP() << "nvml.h is not installed (pip install nvidia-nvml-dev)";
#endif
}

TEST(Prototypes, LevelZero) {
#if __has_include(<level_zero/zes_api.h>)
  using namespace ze;
  const Library api;
  ACCELSCOPE_ZE_FUNCTIONS(SAME_CALL)
  SAME_VALUE(DeviceProperties{}.stype, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
  SAME_VALUE(MemoryProperties{}.stype, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES);
  SAME_VALUE(PciProperties{}.stype, ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES);
  SAME_VALUE(SysmanProperties{}.stype, ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES);
  SAME_VALUE(SysmanPciProperties{}.stype, ZES_STRUCTURE_TYPE_PCI_PROPERTIES);
  SAME_VALUE(ModuleProperties{}.stype, ZES_STRUCTURE_TYPE_MEM_PROPERTIES);
  SAME_VALUE(ModuleState{}.stype, ZES_STRUCTURE_TYPE_MEM_STATE);
  SAME_VALUE(ProcessState{}.stype, ZES_STRUCTURE_TYPE_PROCESS_STATE);
  SAME_VALUE(EngineProperties{}.stype, ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES);
  SAME_VALUE(PowerProperties{}.stype, ZES_STRUCTURE_TYPE_POWER_PROPERTIES);
  SAME_FIELD(FrequencyProperties, zes_freq_properties_t, type);
  SAME_FIELD(FrequencyProperties, zes_freq_properties_t, max);
  SAME_FIELD(FrequencyState, zes_freq_state_t, actual);
  SAME_FIELD(FrequencyState, zes_freq_state_t, throttleReasons);
  SAME_FIELD(RasState, zes_ras_state_t, category);
  SAME_FIELD(PciState, zes_pci_state_t, speed);
  SAME_FIELD(PciStats, zes_pci_stats_t, txCounter);
  SAME_FIELD(SysmanPciProperties, zes_pci_properties_t, maxSpeed);
  SAME_FIELD(SysmanPciProperties, zes_pci_properties_t, haveReplayCounters);
  SAME_FIELD(PortState, zes_fabric_port_state_t, status);
  SAME_FIELD(SustainedLimit, zes_power_sustained_limit_t, power);
  SAME_VALUE(DeviceState{}.stype, ZES_STRUCTURE_TYPE_DEVICE_STATE);
  SAME_VALUE(FrequencyProperties{}.stype, ZES_STRUCTURE_TYPE_FREQ_PROPERTIES);
  SAME_VALUE(FrequencyState{}.stype, ZES_STRUCTURE_TYPE_FREQ_STATE);
  SAME_VALUE(RasProperties{}.stype, ZES_STRUCTURE_TYPE_RAS_PROPERTIES);
  SAME_VALUE(RasState{}.stype, ZES_STRUCTURE_TYPE_RAS_STATE);
  SAME_VALUE(PciState{}.stype, ZES_STRUCTURE_TYPE_PCI_STATE);
  SAME_VALUE(PortState{}.stype, ZES_STRUCTURE_TYPE_FABRIC_PORT_STATE);
  SAME_VALUE(kHbm, ZES_MEM_TYPE_HBM);
  SAME_VALUE(kMemoryCritical, ZES_MEM_HEALTH_CRITICAL);
  SAME_VALUE(kPortFailed, ZES_FABRIC_PORT_STATUS_FAILED);
  SAME_VALUE(kFirstHardwareErrors, ZES_RAS_ERROR_CAT_COMPUTE_ERRORS);
  SAME_VALUE(kThermalLimit, ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT);
  SAME_VALUE(kRequiresReset, ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET);
  SAME_VALUE(kDependencyUnavailable, ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE);
  SAME_FIELD(PowerProperties, zes_power_properties_t, onSubdevice);
  SAME_FIELD(DeviceProperties, ze_device_properties_t, numSlices);
  SAME_FIELD(DeviceProperties, ze_device_properties_t, uuid);
  SAME_FIELD(SysmanProperties, zes_device_properties_t, numSubdevices);
  SAME_FIELD(ModuleState, zes_mem_state_t, free);
  SAME_VALUE(kDeviceLost, ZE_RESULT_ERROR_DEVICE_LOST);
  SAME_VALUE(kInsufficientPermissions, ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS);
  SAME_VALUE(kNotAvailable, ZE_RESULT_ERROR_NOT_AVAILABLE);
  SAME_VALUE(kUninitialized, ZE_RESULT_ERROR_UNINITIALIZED);
  SAME_VALUE(kUnsupportedFeature, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
#else
  GTEST_SKIP() << "zes_api.h is not installed (libze-dev)";
#endif
}

TEST(Prototypes, OpenCl) {
#if __has_include(<CL/cl_ext.h>)
  using namespace opencl;
  const Library api;
  ACCELSCOPE_OPENCL_FUNCTIONS(SAME_CALL)
  ACCELSCOPE_OPENCL_CREATORS(SAME_CALL)
  SAME_VALUE(kInvalidOperation, CL_INVALID_OPERATION);
  SAME_VALUE(kAllocationFailure, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  SAME_VALUE(kOutOfResources, CL_OUT_OF_RESOURCES);
  SAME_VALUE(kOutOfHostMemory, CL_OUT_OF_HOST_MEMORY);
  SAME_VALUE(kAllDevices, CL_DEVICE_TYPE_ALL);
  SAME_VALUE(kReadWrite, CL_MEM_READ_WRITE);
  SAME_VALUE(kComputeUnits, CL_DEVICE_MAX_COMPUTE_UNITS);
  SAME_VALUE(kMaxAllocation, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  SAME_VALUE(kGlobalMemorySize, CL_DEVICE_GLOBAL_MEM_SIZE);
  SAME_VALUE(kName, CL_DEVICE_NAME);
  SAME_VALUE(kHostUnifiedMemory, CL_DEVICE_HOST_UNIFIED_MEMORY);
  SAME_VALUE(kUuid, CL_DEVICE_UUID_KHR);
  SAME_VALUE(kPciBusInfo, CL_DEVICE_PCI_BUS_INFO_KHR);
  SAME_FIELD(PciBusInfo, cl_device_pci_bus_info_khr, pci_function);
#else
  GTEST_SKIP() << "the OpenCL headers are not installed";
#endif
}

}  // namespace
}  // namespace accelscope
