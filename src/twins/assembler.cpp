#include "twins/assembler.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <optional>

#include "core/cleanup.hpp"
#include "core/fail.hpp"
#include "core/input_file.hpp"
#include "core/output_file.hpp"
#include "core/text.hpp"
#include "drivers/cuda_modules.hpp"

namespace accelscope::twins {
namespace {

constexpr std::size_t kLogBytes = 16 << 10;
constexpr std::size_t kMostCubinBytes = 256 << 20;
constexpr std::size_t kDigestLetters = 32;

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

Assembled by_driver(std::string& ptx) {
  const cuda::ModuleDriver& api = cuda::module_driver();
  std::string info(kLogBytes, '\0');
  std::string errors(kLogBytes, '\0');
  const auto number = [](std::size_t value) { return reinterpret_cast<void*>(value); };
  std::array options{cuda::kInfoLog, cuda::kInfoLogBytes, cuda::kErrorLog, cuda::kErrorLogBytes,
                     cuda::kVerboseLog};
  std::array<void*, options.size()> values{info.data(), number(kLogBytes - 1), errors.data(),
                                           number(kLogBytes - 1), number(1)};
  cuda::Link link = nullptr;
  cuda::check(api.cuLinkCreate_v2(options.size(), options.data(), values.data(), &link),
              "starting the assembler");
  Cleanup cleanup;
  cleanup.add([&] { api.cuLinkDestroy(link); });
  void* cubin = nullptr;
  std::size_t size = 0;
  if (api.cuLinkAddData_v2(link, cuda::kPtxInput, ptx.data(), ptx.size() + 1, "twin", 0, nullptr,
                           nullptr) != cuda::kSuccess ||
      api.cuLinkComplete(link, &cubin, &size) != cuda::kSuccess) {
    errors.resize(errors.find_first_of("\n\0", 0, 2));
    fail(ErrorCode::unsupported, "the driver could not assemble its twin: {}", valid_utf8(errors));
  }
  return {{static_cast<const char*>(cubin), size},
          info.find("instructions are serialized") != std::string::npos};
}

// A file is a digest of the rest, a letter that says whether wgmma is serialised, and the cubin.
std::optional<Assembled> read_cached(const std::filesystem::path& path) {
  try {
    const std::string file = read_file(path, kMostCubinBytes);
    if (file.size() > kDigestLetters && file.starts_with(digest(file.substr(kDigestLetters))))
      return Assembled{file.substr(kDigestLetters + 1), file[kDigestLetters] == 'y'};
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool write_cached(const std::filesystem::path& path, const Assembled& assembled) {
  try {
    std::error_code ignored;
    std::filesystem::create_directories(path.parent_path(), ignored);
    const std::string rest = (assembled.serialises_wgmma ? 'y' : 'n') + assembled.cubin;
    OutputFile file(path);
    file.write(digest(rest) + rest);
    file.commit();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Assembled assemble(std::string ptx, std::uint32_t capability, const std::filesystem::path& cache) {
  if (cache.empty()) return by_driver(ptx);
  int version = 0;
  cuda::driver().cuDriverGetVersion(&version);
  const auto path = cache / fmt::format("{}-sm{}-cuda{}", digest(ptx), capability, version);
  if (auto cached = read_cached(path)) return std::move(*cached);
  Assembled assembled = by_driver(ptx);
  write_cached(path, assembled);
  return assembled;
}

}  // namespace accelscope::twins
