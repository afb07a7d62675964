#include "recording/ambient.hpp"

#include <pthread.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "accelscope/session.hpp"
#include "core/fail.hpp"
#include "core/log.hpp"
#include "drivers/cuda.hpp"
#include "recording/cuda_device.hpp"
#include "recording/producers/host/host_events.hpp"

namespace accelscope {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<std::pair<std::string, std::string>, std::unique_ptr<Session>> sessions;
};

// Never destroyed: other threads may still ask for a handle while the program exits.
Registry& registry() {
  static auto* instance = new Registry;
  // A forked child starts afresh, since another thread may have held the lock.
  [[maybe_unused]] static const int once =
      pthread_atfork(nullptr, nullptr, [] { instance = new Registry; });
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

template <class Number>
void take_from_environment(const char* suffix, Number& option) {
  const std::string variable = fmt::format("{}_{}", recording::kRecordFolderVariable, suffix);
  const char* text = std::getenv(variable.c_str());
  if (text == nullptr || *text == '\0') return;
  const char* end = text + std::strlen(text);
  if (const auto [stop, error] = std::from_chars(text, end, option);
      stop != end || error != std::errc())
    fail(ErrorCode::bad_input, "{} must be a whole number", variable);
}

std::unique_ptr<Session> open(const std::filesystem::path& folder, const std::string& device) {
  try {
    SessionOptions options = recording::ambient_options();
    options.device = device;
    options.path = recording::new_part_in(folder);
    auto session = std::make_unique<Session>(options);
    // Registered after CUDA's own handler, so it runs before it.
    std::atexit(close_all);
    return session;
  } catch (const Error& error) {
    log::warn("not recording {}: {}", device, error.what());
    return nullptr;
  }
}

}  // namespace

SessionOptions recording::ambient_options() {
  const char* mode = std::getenv(kRecordModeVariable);
  SessionOptions options{.flush_each_event =
                             mode != nullptr && std::string_view(mode) == "flush-each-event"};
  take_from_environment("LAUNCHES", options.launch_count);
  take_from_environment("EVERY", options.launch_stride);
  take_from_environment("WARP_MASK", options.warp_mask);
  take_from_environment("FIRST_BLOCK", options.first_block);
  take_from_environment("BLOCK_COUNT", options.block_count);
  take_from_environment("BLOCK_STRIDE", options.block_stride);
  take_from_environment("POOL_BYTES", options.pool_bytes);
  return options;
}

// The time is in the name, since exec keeps the process id.
std::filesystem::path recording::new_part_in(const std::filesystem::path& folder) {
  return folder / fmt::format("{}-{}.ascope", getpid(), host_time_ns());
}

void recording::close_ambient_sessions(const std::filesystem::path& folder) {
  const std::lock_guard lock(registry().mutex);
  // The sessions stay, since the program may hold them, but the folder's name is free again.
  for (auto entry = registry().sessions.begin(); entry != registry().sessions.end();) {
    const auto current = entry++;
    if (current->first.first != folder) continue;
    Session* session = registry().sessions.extract(current).mapped().release();
    if (session != nullptr) session->close();
  }
}

Session* ambient_session(const std::string& device) {
  const char* folder = std::getenv(recording::kRecordFolderVariable);
  if (folder == nullptr || *folder == '\0') return nullptr;
  const std::string selector = !device.empty() ? device
                               : cuda::unavailable_reason().empty()
                                   ? fmt::format("cuda:{}", recording::current_cuda_ordinal())
                                   : "host";
  const std::lock_guard lock(registry().mutex);
  const auto [entry, added] = registry().sessions.try_emplace({folder, selector});
  if (added) entry->second = open(folder, selector);
  return entry->second.get();
}

Timeline ambient_timeline(const std::string& device) {
  const Session* session = ambient_session(device);
  return session != nullptr ? session->timeline() : Timeline{};
}

}  // namespace accelscope
