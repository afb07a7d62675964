// The stand-in driver's modules. It has ptxas check a twin, and then keeps its PTX as its cubin.
// A twin goes wrong if its PTX holds the text of one of these:
//   STAND_IN_SPILLS      it takes local memory
//   STAND_IN_SERIALISES  the assembler's log warns of its wgmma
//   STAND_IN_CROWDS      an SM holds fewer of its blocks
//   STAND_IN_FAILS       its launch is refused

#include "modules.hpp"

#include <algorithm>
#include <cstring>

#include "calls.hpp"

namespace {

CUmodule load(const void* image) {
  const auto* text = static_cast<const char*>(image);
  return new CUmod_st{std::strstr(text, "accelscope_links") != nullptr ? text : ""};
}

CUfunction function_in(CUmodule module, const char* name) {
  static auto* const unloaded = new CUmod_st;
  if (module == nullptr) module = unloaded;
  return &module->functions.try_emplace(name, name, module).first->second;
}

}  // namespace

bool stand_in::is_planted(const char* variable, const CUfunc_st& function) {
  const char* text = std::getenv(variable);
  return text != nullptr && function.module->ptx.find(text) != std::string::npos;
}

extern "C" {

const char* stand_in_ptx(CUfunction function) { return function->module->ptx.c_str(); }

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                            CUjit_option* options, void** values) {
  DRIVER_CALL(cuModuleLoadDataEx, module, image, count, options, values);
  // NOLINTNEXTLINE(bugprone-command-processor): a fixed command.
  FILE* ptxas = popen("env -u LD_LIBRARY_PATH " PTXAS " -O1 -arch=sm_90a -o /dev/null -", "w");
  std::fputs(static_cast<const char*>(image), ptxas);
  if (pclose(ptxas) != 0) return CUDA_ERROR_INVALID_PTX;
  *module = load(image);
  const auto log = std::find(options, options + count, CU_JIT_INFO_LOG_BUFFER) - options;
  if (log != count && stand_in::is_planted("STAND_IN_SERIALISES", *function_in(*module, "")))
    std::sprintf(static_cast<char*>(values[log]), "wgmma.mma_async instructions are serialized");
  return CUDA_SUCCESS;
}

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  DRIVER_CALL(cuModuleLoad, module, path);
  *module = load("");
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  DRIVER_CALL(cuModuleLoadData, module, image);
  *module = load(image);
  return CUDA_SUCCESS;
}

/// Its handles stay valid, as if the next module had been given the same ones.
CUresult cuModuleUnload(CUmodule module) {
  DRIVER_CALL(cuModuleUnload, module);
  return CUDA_SUCCESS;
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* options,
                           void** values, unsigned count, CUlibraryOption* /*options*/,
                           void** /*values*/, unsigned /*count*/) {
  DRIVER_CALL(cuLibraryLoadData, library, image, options, values, count);
  *library = reinterpret_cast<CUlibrary>(load(image));
  return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  DRIVER_CALL(cuLibraryGetKernel, kernel, library, name);
  auto* module = reinterpret_cast<CUmodule>(library);
  *kernel = reinterpret_cast<CUkernel>(
      &(module->kernels[name] = {name, module, {}, function_in(module, name)}));
  return CUDA_SUCCESS;
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  DRIVER_CALL(cuKernelGetFunction, function, kernel);
  *function = reinterpret_cast<CUfunction>(kernel)->of_kernel;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  DRIVER_CALL(cuModuleGetFunction, function, module, name);
  *function = function_in(module, name);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, std::size_t* size, CUmodule module,
                           const char* name) {
  constexpr std::size_t kWords = 8;
  const auto& words = module->variables.try_emplace(name, kWords).first->second;
  *address = reinterpret_cast<CUdeviceptr>(words.data());
  if (size != nullptr) *size = kWords * sizeof(words[0]);
  return CUDA_SUCCESS;
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  *module = function->module;
  return function->of_kernel != nullptr ? CUDA_ERROR_INVALID_HANDLE : CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction function) {
  *value = which == CU_FUNC_ATTRIBUTE_NUM_REGS ? 40 : function->attributes[which];
  if (which == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)
    *value = stand_in::is_planted("STAND_IN_SPILLS", *function) ? 16 : 0;
  return function->of_kernel != nullptr ? CUDA_ERROR_INVALID_HANDLE : CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
  function->attributes[which] = value;
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function,
                                                     int /*threads*/, std::size_t /*shared*/) {
  *blocks = stand_in::is_planted("STAND_IN_CROWDS", *function) ? 16 : 32;
  return CUDA_SUCCESS;
}
}
