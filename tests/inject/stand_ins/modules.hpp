#pragma once

#include <map>
#include <string>
#include <vector>

#include "driver.hpp"

struct CUfunc_st {
  std::string name;
  CUmod_st* module = nullptr;
  std::map<int, int> attributes;
  CUfunc_st* of_kernel = nullptr;  ///< Set if this is a library's kernel.
};

struct CUmod_st {
  std::string ptx;  ///< Of a twin. Any other module is not read.
  std::map<std::string, CUfunc_st> functions;
  std::map<std::string, CUfunc_st> kernels;
  std::map<std::string, std::vector<std::uint64_t>> variables;
};

namespace stand_in {

/// Whether the variable is set, and its text is in the function's PTX.
bool is_planted(const char* variable, const CUfunc_st& function);

/// Gives the kernel to the device, and to `stand_in_on_kernel`.
CUresult run_kernel(CUfunction function, Work work, CUstream stream, std::uint32_t correlation,
                    void** arguments);

}  // namespace stand_in
