#include "twins/assembler.hpp"

#include <array>
#include <cstring>
#include <fstream>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "drivers/cuda_modules.hpp"
#include "trace/format/format.hpp"

namespace accelscope::twins {
namespace {

constexpr std::size_t kLogBytes = 16 << 10;

// A driver runs a newer toolkit's machine code, but refuses its PTX for the version alone. With the
// driver's own version, it refuses only an instruction that it does not know.
void lower_version(std::string& ptx, int cuda) {
  const bool lags = cuda >= 12060 && cuda < 13000;  // CUDA 12.6 brought no new PTX.
  const std::string newest =
      fmt::format("{}.{}", cuda / 1000 - 4, cuda % 1000 / 10 - (lags ? 1 : 0));
  const std::size_t start = ptx.find_first_of("0123456789", ptx.find(".version"));
  if (start == std::string::npos) return;
  const std::size_t length = ptx.find_first_not_of("0123456789.", start) - start;
  if (strverscmp(ptx.substr(start, length).c_str(), newest.c_str()) > 0)
    ptx.replace(start, length, newest);
}

// Not through cuLinkCreate, though that would give us the cubin. It makes relocatable code, which
// is slower and has no setmaxnreg.
Assembled by_driver(const std::string& ptx) {
  std::string info(kLogBytes, '\0');
  std::string errors(kLogBytes, '\0');
  const auto number = [](std::size_t value) { return reinterpret_cast<void*>(value); };
  std::array options{cuda::kInfoLog, cuda::kInfoLogBytes, cuda::kErrorLog, cuda::kErrorLogBytes,
                     cuda::kVerboseLog};
  std::array<void*, options.size()> values{info.data(), number(kLogBytes - 1), errors.data(),
                                           number(kLogBytes - 1), number(1)};
  cuda::Module module = nullptr;
  const cuda::Result result = cuda::module_driver().cuModuleLoadDataEx(
      &module, ptx.c_str(), options.size(), options.data(), values.data());
  errors.resize(errors.find_first_of("\n\0", 0, 2));
  if (result != cuda::kSuccess && !errors.empty())
    fail(ErrorCode::unsupported, "the driver could not assemble its twin: {}", valid_utf8(errors));
  cuda::check(result, "loading its twin");
  return {module, info.find("instructions are serialized") != std::string::npos};
}

}  // namespace

// Code that comes from the driver's cache has no log, so an empty file stands for the warning.
Assembled assemble(std::string ptx, std::uint32_t capability, const std::filesystem::path& cache) {
  int version = 0;
  cuda::check(cuda::driver().cuDriverGetVersion(&version), "asking for the driver's version");
  lower_version(ptx, version);
  Assembled assembled = by_driver(ptx);
  if (cache.empty()) return assembled;
  const auto mark = cache / fmt::format("{:016x}-sm{}-cuda{}.serialised", trace::checksum(ptx),
                                        capability, version);
  std::error_code ignored;
  if (assembled.serialises_wgmma) {
    std::filesystem::create_directories(cache, ignored);
    std::ofstream(mark).flush();
  }
  assembled.serialises_wgmma |= std::filesystem::exists(mark, ignored);
  return assembled;
}

}  // namespace accelscope::twins
