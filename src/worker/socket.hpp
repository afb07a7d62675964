#pragma once

#include <optional>
#include <string>

#include "core/deadline.hpp"
#include "worker/message.hpp"

namespace accelscope::worker {

/// The descriptors on which a child finds its parent, and the memory that they share.
inline constexpr int kChildSocket = 3;
inline constexpr int kChildStaging = 4;

/// One end of a stream of messages. One thread may send while another receives.
class Socket {
 public:
  /// Owns the descriptor. If `timed`, `receive` returns within 50 ms.
  Socket(int descriptor, bool timed);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  /// Waits for room. If the peer is gone, `receive` tells.
  void send(std::string_view bytes);

  /// None if no whole message came for now, or if the stream has `ended`.
  [[nodiscard]] std::optional<Message> receive(Deadline deadline = Deadline::max());
  [[nodiscard]] bool ended() const noexcept { return ended_; }

  /// Wakes a thread that is sending.
  void shut_down();

 private:
  [[nodiscard]] bool read_more(Deadline deadline);

  int descriptor_;
  bool ended_ = false;
  std::string received_;
  std::size_t consumed_ = 0;
};

}  // namespace accelscope::worker
