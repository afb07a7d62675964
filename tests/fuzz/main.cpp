// libFuzzer's entry points. ACCELSCOPE_FUZZ names the parser.

#include <cstdio>
#include <cstdlib>

#include "accelscope/error.hpp"
#include "targets.hpp"

namespace {

namespace fuzz = accelscope::fuzz;

struct Target {
  const char* name;
  void (*parse)(std::string_view);
};

constexpr Target kTargets[] = {
    {"trace", fuzz::trace_file},         {"xrt", fuzz::foreign_files},
    {"torch", fuzz::foreign_files},      {"snapshot", fuzz::snapshot_file},
    {"catalog", fuzz::catalog_file},     {"sysfs", fuzz::sysfs_file},
    {"fdinfo", fuzz::fdinfo_file},       {"selector", fuzz::selector},
    {"cgroup", fuzz::cgroup_file},       {"kmsg", fuzz::kernel_record},
    {"condition", fuzz::chip_condition}, {"worker", fuzz::worker_messages},
    {"ptx", fuzz::marked_ptx},           {"elf", fuzz::elf_file},
    {"twin", fuzz::kernel_image},
};

const Target* chosen = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("ACCELSCOPE_FUZZ");
  for (const Target& target : kTargets) {
    if (name != nullptr && std::string_view(name) == target.name) chosen = &target;
  }
  if (chosen != nullptr) return 0;
  std::fputs("set ACCELSCOPE_FUZZ to one of:", stderr);
  for (const Target& target : kTargets) std::fprintf(stderr, " %s", target.name);
  std::fputs("\n", stderr);
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    chosen->parse({reinterpret_cast<const char*>(data), size});
  } catch (const accelscope::Error& error) {
    fuzz::expect(*error.what() != '\0', "a refusal names its cause");
  }
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t limit, unsigned seed) {
  // One mutation in eight is left unrepaired, for the code that recovers from damage.
  if (chosen->parse == fuzz::trace_file && seed % 8 != 0) {
    return fuzz::mutate_trace(data, size, limit, seed / 8);
  }
  return LLVMFuzzerMutate(data, size, limit);
}
