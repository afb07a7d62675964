#include "launcher/own_ledger.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <mutex>

#include "accelscope/trace.hpp"
#include "core/cleanup.hpp"
#include "core/fail.hpp"
#include "inject/interface.hpp"
#include "launcher/injection.hpp"

namespace accelscope {

std::string launcher::ledger_snapshot(const std::filesystem::path& programs) {
  const std::filesystem::path library = find_injected_library(programs);
  // For the runtimes that have yet to start.
  static std::once_flag once;
  std::call_once(once, [&] {
    for (const auto& [name, value] : injection_variables(library))
      setenv(name.c_str(), value.c_str(), 1);
  });
  const int file = memfd_create("accelscope-ledger", MFD_CLOEXEC);
  if (file < 0) fail(ErrorCode::io, "making room for the ledger failed: {}", errno_text());
  Cleanup cleanup;
  cleanup.add([file] { close(file); });
  reinterpret_cast<void (*)(const char*)>(injected_function(library, inject::kLedgerFunction))(
      fmt::format("/proc/self/fd/{}", file).c_str());
  std::string bytes(lseek(file, 0, SEEK_END), '\0');
  bytes.resize(std::max<ssize_t>(pread(file, bytes.data(), bytes.size(), 0), 0));
  return bytes;
}

std::vector<DeviceLedger> launcher::read_snapshot(std::string_view snapshot) {
  if (snapshot.empty()) return {};
  trace::Reader reader = trace::Reader::from_buffer(snapshot);
  std::vector<DeviceLedger> ledgers =
      trace::explain_memory(reader, {.at = trace::MemoryOptions::Moment::end});
  // An empty answer must not pass for a process that holds nothing.
  if (ledgers.empty() && !reader.info().warnings.empty()) {
    throw Error(ErrorCode::unavailable, reader.info().warnings.front());
  }
  return ledgers;
}

std::vector<DeviceLedger> memory_ledger(const char* program_dir) {
  return launcher::read_snapshot(launcher::ledger_snapshot(program_dir));
}

}  // namespace accelscope
