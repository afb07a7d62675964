#pragma once

#include <mutex>

#include "launcher/parts.hpp"
#include "recording/periodic.hpp"
#include "recording/producers/samples/sampler.hpp"

namespace accelscope::launcher {

/// What `record` does to a command, done by a process to itself and to the children that it starts.
/// Put `variables` in the environment, call `start`, and in the end `stop`.
class OwnRecording {
 public:
  explicit OwnRecording(const RecordOptions& options);
  OwnRecording(const OwnRecording&) = delete;
  OwnRecording& operator=(const OwnRecording&) = delete;
  ~OwnRecording();

  [[nodiscard]] Variables variables() const { return parts_.variables(library_); }
  void start();
  /// Tells of a kernel that was loaded before `start`.
  void learn(const void* function, const char* name, const void* image) const;
  /// Opens the window, or closes it once the work that has been submitted is done.
  void set_open(bool open);
  /// Waits for the work that has been submitted, and writes the trace. Returns the warnings.
  std::vector<std::string> stop();

 private:
  void call(const char* function) const;

  std::filesystem::path library_ = find_injected_library();
  std::chrono::milliseconds interval_;
  std::mutex mutex_;
  Parts parts_;
  int process_;
  std::unique_ptr<recording::Sampler> sampler_;
  std::unique_ptr<recording::Periodic> ticks_;
};

}  // namespace accelscope::launcher
