#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "accelscope/session.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): OpenCL's own names.
struct _cl_command_queue;
struct _cl_kernel;
// NOLINTEND(bugprone-reserved-identifier)

namespace accelscope {

struct OpenClOptions {
  /// All apply but `device`, `drain_threads` and the sizes of the pool.
  SessionOptions session;
  /// The buffer, a power of two from 1 KiB to 1 GiB. An event takes about 10 bytes.
  std::uint64_t buffer_bytes = 64 << 20;
  /// Uses a device buffer even where the device could stream.
  bool never_stream = false;
};

/// Records the OpenCL C kernels of one in-order queue. Where the device has fine-grained shared
/// memory, events stream while kernels run. Elsewhere they fill a device buffer that is emptied
/// between launches, and what does not fit is counted as dropped. Use it from one thread at a time.
class OpenClSession {
 public:
  OpenClSession(_cl_command_queue* queue, const OpenClOptions& options);
  OpenClSession(OpenClSession&&) noexcept;
  OpenClSession& operator=(OpenClSession&&) noexcept;
  /// Closes, and logs what `close` would throw.
  ~OpenClSession();

  /// The source to build: recorder.cl, then yours with each ACCELSCOPE_NAME("text") numbered.
  /// The program works with any session of this process.
  [[nodiscard]] static std::string prepare(std::string_view source);
  /// Add these to the program's build options.
  [[nodiscard]] const std::string& build_options() const;

  /// Call it before each launch. It sets the two arguments of ACCELSCOPE_TIMELINE, which start at
  /// `first_argument`. Without streaming, it first waits for the queue and empties the buffer.
  void bind(_cl_kernel* kernel, unsigned first_argument, std::string_view name);

  [[nodiscard]] bool streams() const;
  /// In words, which clock stamps the events.
  [[nodiscard]] const std::string& clock() const;

  /// Launches that are bound while it is paused record nothing.
  void pause();
  void resume();
  /// With `keep_last`: writes what is kept to a trace. Without streaming, it waits for the queue.
  void save(const std::filesystem::path& path);

  /// Waits for the queue, and until its events are in the file.
  void flush();
  /// Also unbinds the kernels, which then record nothing.
  SessionStats close();

  /// The text of an `Event::name` that `on_run` was given.
  [[nodiscard]] std::string name(std::uint32_t name) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace accelscope
