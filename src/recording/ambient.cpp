#include "recording/ambient.hpp"

#include <unistd.h>

#include <cstdlib>
#include <map>
#include <mutex>

#include "accelscope/session.hpp"
#include "core/log.hpp"
#include "recording/cuda_device.hpp"
#include "recording/producers/host/host_events.hpp"

namespace accelscope {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<std::pair<pid_t, std::string>, std::unique_ptr<Session>> sessions;
};

// Never destroyed: other threads may still ask for a handle while the program exits.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

void close_all() {
  const std::lock_guard lock(registry().mutex);
  for (const auto& [key, session] : registry().sessions) {
    try {
      if (session) session->close();
    } catch (const std::exception& error) {
      log::warn("closing the recording: {}", error.what());
    }
  }
}

std::unique_ptr<Session> open(const std::filesystem::path& folder, const std::string& device) {
  const char* chosen = std::getenv(recording::kRecordModeVariable);
  const std::string_view mode = chosen != nullptr ? chosen : "";
  try {
    // The time is in the name, since exec keeps the process id.
    auto session = std::make_unique<Session>(SessionOptions{
        .device = device,
        .path = folder / fmt::format("{}-{}.ascope", getpid(), recording::host_time_ns()),
        .flush_each_event = mode == "flush-each-event",
        .bursts = mode == "bursts"});
    // Registered after CUDA's own handler, so it runs before it.
    std::atexit(close_all);
    return session;
  } catch (const Error& error) {
    log::warn("not recording {}: {}", device, error.what());
    return nullptr;
  }
}

}  // namespace

Session* ambient_session(const std::string& device) {
  const char* folder = std::getenv(recording::kRecordFolderVariable);
  if (folder == nullptr || *folder == '\0') return nullptr;
  const std::string selector =
      device.empty() ? fmt::format("cuda:{}", recording::current_cuda_ordinal()) : device;
  const std::lock_guard lock(registry().mutex);
  const auto [entry, added] = registry().sessions.try_emplace({getpid(), selector});
  if (added) entry->second = open(folder, selector);
  return entry->second.get();
}

Timeline ambient_timeline(const std::string& device) {
  const Session* session = ambient_session(device);
  return session != nullptr ? session->timeline() : Timeline{};
}

}  // namespace accelscope
