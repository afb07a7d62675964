#include "inject/cuda/memory_calls.hpp"

#include <map>

#include "inject/cuda/device_book.hpp"

namespace accelscope::inject {
namespace {

using enum MemoryFunction::Effect;
using namespace unasked;

constexpr const char* kAllocation = "allocation";
constexpr const char* kPinned = "pinned host";
constexpr const char* kImported = "imported";

constexpr MemoryFunction first_use(std::int8_t parameter) {
  return {takes_unasked, kModule, false, parameter};
}
constexpr MemoryFunction kLoadsKernels{
    .effect = takes_unasked, .kind = kModule, .readies_launch = true};
constexpr MemoryFunction kFindsKernel{.effect = takes_unasked,
                                      .kind = kModule,
                                      .once_for = 1,
                                      .readies_launch = true,
                                      .by_name = true};

// tests/inject checks the places against CUPTI's structs. The first versions of some of these
// functions had 32-bit sizes, and no CUDA that has injection calls them.
const std::map<std::string_view, MemoryFunction>& functions() {
  static const auto* const table = new std::map<std::string_view, MemoryFunction>{
      {"cuMemAlloc_v2", {allocates, kAllocation}},
      {"cuMemAllocPitch_v2", {allocates_pitched, kAllocation}},
      {"cuMemAllocManaged", {allocates, "managed", true}},
      {"cuMemAllocHost_v2", {allocates, kPinned, true}},
      {"cuMemHostAlloc", {allocates, kPinned, true}},
      {"cuMemHostRegister", {registers_host, kPinned, true}},
      {"cuMemAllocAsync", {.effect = allocates_in_pool, .kind = "pooled", .place = 2}},
      {"cuMemAllocFromPoolAsync", {.effect = allocates_in_pool, .kind = "pooled", .place = 3}},
      {"cuMemCreate", {creates_physical, "virtual memory"}},
      {"cuArrayCreate", {creates_array, "array"}},
      {"cuArray3DCreate", {creates_array, "array"}},
      {"cuMipmappedArrayCreate", {creates_array, "array"}},
      {"cuIpcOpenMemHandle", {opens_import, kImported, true}},
      {"cuMemPoolImportPointer", {opens_import, kImported, true}},
      {"cuMemImportFromShareableHandle", {imports_handle, kImported, true}},
      {"cuMemRetainAllocationHandle", {retains_handle}},
      {"cuMemMap", {maps}},
      {"cuMemUnmap", {unmaps}},
      {"cuMemSetAccess", {takes_unasked, kMapping}},
      {"cuCtxEnablePeerAccess", {takes_unasked, kMapping}},
      {"cuMemFree_v2", {frees}},
      {"cuMemFreeAsync", {frees}},
      {"cuMemFreeHost", {frees}},
      {"cuMemHostUnregister", {frees}},
      {"cuMemRelease", {frees, "virtual memory"}},
      {"cuArrayDestroy", {frees, "array"}},
      {"cuMipmappedArrayDestroy", {frees, "array"}},
      {"cuIpcCloseMemHandle", {frees}},
      {"cuMemPoolDestroy", {destroys_pool}},
      {"cuMemPoolTrimTo", {takes_unasked, trace::ledger::kRounding}},
      {"cuDevicePrimaryCtxRetain", {.effect = creates_context, .kind = kContext, .place = 2}},
      {"cuCtxCreate_v2", {.effect = creates_context, .kind = kContext, .place = 3}},
      {"cuCtxCreate_v3", {.effect = creates_context, .kind = kContext, .place = 6}},
      {"cuCtxCreate_v4", {.effect = creates_context, .kind = kContext, .place = 5}},
      {"cuCtxDestroy", {destroys_context, kContext}},
      {"cuDevicePrimaryCtxRelease",
       {.effect = releases_primary_context, .kind = kContext, .place = 0}},
      {"cuDevicePrimaryCtxReset",
       {.effect = releases_primary_context, .kind = kContext, .place = 0}},
      {"cuCtxSetLimit", {sets_limit, kContext}},
      {"cuModuleLoad", kLoadsKernels},
      {"cuModuleLoadData", kLoadsKernels},
      {"cuModuleLoadDataEx", kLoadsKernels},
      {"cuModuleLoadFatBinary", kLoadsKernels},
      {"cuLibraryLoadData", kLoadsKernels},
      {"cuLibraryLoadFromFile", kLoadsKernels},
      {"cuModuleGetFunction", kFindsKernel},
      {"cuLibraryGetKernel", kFindsKernel},
      {"cuLibraryGetModule", first_use(1)},
      {"cuLibraryGetGlobal", first_use(2)},
      {"cuModuleGetGlobal_v2", first_use(2)},
      {"cuKernelGetFunction", first_use(1)},
      {"cuFuncLoad", first_use(0)},
      {"cuFuncSetAttribute", first_use(0)},
      {"cuFuncGetAttribute", first_use(1)},
      {"cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", first_use(1)},
      {"cuModuleUnload", {takes_unasked, kModule}},
      {"cuLibraryUnload", {takes_unasked, kModule}},
      {"cuLaunchKernel", {launches, kModule, false, 0}},
      {"cuLaunchCooperativeKernel", {launches, kModule, false, 0}},
      {"cuLaunchKernelEx", {launches, kModule, false, 1}},
      {"cuGraphLaunch", {launches_graph, kGraph, false, 0}},
      {"cuGraphUpload", {launches_graph, kGraph}},
      {"cuGraphInstantiate", {.effect = takes_unasked, .kind = kGraph, .readies_launch = true}},
      {"cuGraphInstantiateWithFlags",
       {.effect = takes_unasked, .kind = kGraph, .readies_launch = true}},
      {"cuGraphInstantiateWithParams",
       {.effect = takes_unasked, .kind = kGraph, .readies_launch = true}},
      {"cuGraphExecDestroy", {takes_unasked, kGraph}},
      {"cuDeviceGraphMemTrim", {takes_unasked, kGraph}},
      {"cuStreamCreate", {takes_unasked, kStream}},
      {"cuStreamCreateWithPriority", {takes_unasked, kStream}},
      {"cuStreamDestroy", {takes_unasked, kStream}},
  };
  return *table;
}

}  // namespace

MemoryFunction memory_function(std::string_view name) {
  auto found = functions().find(name);
  if (found == functions().end()) found = functions().find(name.substr(0, name.find('_')));
  return found != functions().end() ? found->second : MemoryFunction();
}

}  // namespace accelscope::inject
