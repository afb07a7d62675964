// The speed targets for queries, each beside its baseline.
// Usage: memory_bench [FOLDER holding the sys/ tree of a partitioned AMD machine]
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <functional>

#include "accelscope/system.hpp"
#include "backends/backend.hpp"
#include "bandwidth/measure.hpp"
#include "drivers/cuda.hpp"
#include "drivers/nvml.hpp"
#include "support/counted_new.hpp"
#include "support/files.hpp"

namespace {

using namespace accelscope;
using Action = std::function<void()>;
namespace fs = std::filesystem;

double microseconds(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

Action program(std::vector<std::string> words) {
  return [words]() mutable {
    std::vector<char*> argv(words.size() + 1);
    std::transform(words.begin(), words.end(), argv.begin(),
                   [](auto& word) { return word.data(); });
    posix_spawn_file_actions_t quiet;
    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, 1, "/dev/null", O_WRONLY, 0);
    pid_t child = 0;
    int status = -1;
    if (posix_spawnp(&child, argv[0], &quiet, nullptr, argv.data(), environ) == 0)
      waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&quiet);
    if (status != 0) throw std::runtime_error(words[0] + " failed");
  };
}

Action ours(std::vector<std::string> words) {
  words.insert(words.begin(), test::build_dir() / "bin/accelscope");
  return program(std::move(words));
}

void report(std::string_view measure, double own, double base, const char* unit, double most) {
  fmt::print("{:<44}{:>9.2f}{:>9.2f} {:<3}{:>6.2f}x  target {:g}x {}\n", measure, own, base, unit,
             own / base, most, own <= most * base ? "met" : "MISSED");
}

// Taking turns, so that drift falls on both alike.
void compare(std::string_view measure, int rounds, double most, const Action& own,
             const Action& base, const char* unit = "ms") {
  std::vector<double> times[2];
  try {
    for (int round = 0; round < rounds; ++round) {
      times[1].push_back(microseconds(base));
      times[0].push_back(microseconds(own));
    }
  } catch (const std::exception& error) {
    fmt::print("{:<44}skipped: {}\n", measure, error.what());
    return;
  }
  for (auto& list : times) std::sort(list.begin(), list.end());
  report(measure, times[0][rounds / 2] / 1000, times[1][rounds / 2] / 1000, unit, most);
}

void warm_query() {
  std::string error;
  const nvml::Library* api = nvml::load(error);
  nvml::Handle handle = nullptr;
  if (api == nullptr || api->nvmlInit_v2() != 0 ||
      api->nvmlDeviceGetHandleByIndex_v2(0, &handle) != 0) {
    fmt::print("{:<44}skipped: no NVIDIA GPU\n", "warm memory_info()");
    return;
  }
  const Device gpu = device("nvidia:0");
  const Action own = [&] {
    for (int i = 0; i < 1000; ++i) static_cast<void>(gpu.memory_info());
  };
  const Action raw = [&] {
    nvml::MemoryV2 memory{};
    for (int i = 0; i < 1000; ++i) api->nvmlDeviceGetMemoryInfo_v2(handle, &memory);
  };
  compare("warm memory_info() / raw NVML call", 31, 1.1, own, raw, "us");
  const std::size_t before = test::allocations();
  own();
  fmt::print("{:<44}{:>9}  target 0\n", "allocations in 1000 of them",
             test::allocations() - before);
}

void absent_vendors() {
  const Surroundings around(Tree(), Catalog(), std::chrono::seconds(3));
  fmt::print("{:<44}{:>9.2f} ms\n", "scan of the PCI bus, which all share",
             microseconds([&] { static_cast<void>(around.bus()); }) / 1000);
  for (const Backend& backend : backends()) {
    BackendState state = BackendState::ok;
    const double time = microseconds([&] {
      if (backend.prepare != nullptr) backend.prepare();
      state = backend.discover(around).status.state;
    });
    if (state == BackendState::absent)
      report(fmt::format("absent {} / 1 ms", backend.name), time / 1000, 1, "ms", 1);
  }
}

// MI308X cards in CPX, in hives of eight as real ones are.
void write_cards(const test::TempDir& root, int cards) {
  for (int node = 0; node < 4 * cards; ++node) {
    const std::string folder = fmt::format("sys/class/kfd/kfd/topology/nodes/{}/", node);
    root.write(folder + "properties",
               fmt::format("simd_count 80\nsimd_per_cu 4\nvendor_id 4098\ndevice_id 29858\n"
                           "gfx_target_version 90402\nnum_xcc 1\nlocation_id {}\n",
                           (node / 4 + 1) << 8 | node % 4));
    root.write(folder + "mem_banks/0/properties",
               "size_in_bytes 51539607552\nwidth 8192\nmem_clk_max 1300\n");
    root.write(folder + "mem_banks/0/used_memory", "2907979776\n");
    for (int link = 0; link < 32; ++link) {
      root.write(fmt::format("{}io_links/{}/properties", folder, link),
                 fmt::format("type 11\nnode_to {}\nmax_bandwidth 64000\n", node / 32 * 32 + link));
    }
  }
}

// Each is in a Slurm job of its own.
void write_processes(const test::TempDir& root, int processes) {
  root.write("sys/class/drm/card0/device/uevent",
             "DRIVER=amdgpu\nPCI_ID=1002:74A1\nPCI_SLOT_NAME=0000:0a:00.0\n");
  for (int pid = 1; pid <= processes; ++pid) {
    const std::string folder = fmt::format("proc/{}/", pid);
    root.write(folder + "comm", "python\n");
    root.write(folder + "cmdline", "python train.py");
    root.write(folder + "status", fmt::format("Uid:\t{}\n", 1000 + pid % 50));
    root.write(folder + "cgroup", fmt::format("0::/system.slice/slurmstepd.scope/job_{}\n", pid));
    root.write(
        folder + "fdinfo/3",
        fmt::format("drm-pdev:\t0000:0a:00.0\ndrm-client-id:\t{0}\ndrm-memory-vram:\t{0} KiB\n",
                    pid));
  }
}

void many_processes() {
  const test::TempDir few;
  const test::TempDir many;
  write_processes(few, 200);
  write_processes(many, 2000);
  const auto read = [](const test::TempDir& root) {
    return ours({"info", "--with-users", "--health", "--json", "--root", root.path()});
  };
  compare("info on 2,000 owned processes / on 200", 11, 10, read(many), read(few));
}

void against_cat(const fs::path& root) {
  std::vector<std::string> cat{"cat"};
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    if (entry.is_regular_file()) cat.push_back(entry.path());
  }
  compare(fmt::format("info on the capture / cat of {} files", cat.size() - 1), 31, 1,
          ours({"info", "--root", root}), program(cat));
}

void copy_bandwidth() {
  if (!cuda::unavailable_reason().empty()) {
    fmt::print("{:<44}skipped: no CUDA driver\n", "bench / cuMemcpyDtoD");
    return;
  }
  const auto rates = bandwidth::measure(System::current(), {"cuda:0"}, {}).at(0).rates;
  for (const auto& [test, rate] : rates) {
    fmt::print("{:<44}{:>9.1f} GB/s {:>10.3f}x cuMemcpyDtoD\n", "bench: " + test, rate / 1e9,
               rate / rates.back().bytes_per_second);
  }
}

}  // namespace

int main(int argc, char** argv) {
  // The cold runs come first: once this process has NVML open, the driver stays warm.
  compare("cold memory / bare NVML program", 41, 1.2, ours({"memory"}),
          program({test::build_dir() / "bin/bare_nvml"}));
  compare("cold info / nvidia-smi", 21, 0.5, ours({"info"}), program({"nvidia-smi"}));
  absent_vendors();
  warm_query();
  if (argc > 1) against_cat(argv[1]);
  const test::TempDir small;
  const test::TempDir large;
  write_cards(small, 8);
  write_cards(large, 80);
  compare("info on 320 partitions / on 32", 11, 10, ours({"info", "--root", large.path()}),
          ours({"info", "--root", small.path()}));
  many_processes();
  copy_bandwidth();
}
