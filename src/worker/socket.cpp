#include "worker/socket.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace accelscope::worker {
namespace {
using namespace std::chrono_literals;
constexpr auto kSlice = 50ms;
constexpr std::size_t kKeptBytes = 16 << 20;
}  // namespace

Socket::Socket(int descriptor, bool timed) : descriptor_(descriptor) {
  // With the limit on the socket, a quick answer costs no call to poll.
  const timeval slice{0, std::chrono::microseconds(kSlice).count()};
  if (timed) setsockopt(descriptor_, SOL_SOCKET, SO_RCVTIMEO, &slice, sizeof slice);
}

Socket::~Socket() { close(descriptor_); }

void Socket::shut_down() { shutdown(descriptor_, SHUT_RDWR); }

void Socket::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      bytes.remove_prefix(sent);
    } else if (errno != EINTR) {
      return shut_down();  // Half a message would stall both ends for good.
    }
  }
}

bool Socket::read_more(Deadline deadline) {
  if (const auto left = deadline - std::chrono::steady_clock::now(); left < kSlice) {
    pollfd readable{descriptor_, POLLIN, 0};
    const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(left);
    if (poll(&readable, 1, std::max(milliseconds, 0ms).count()) <= 0) return false;
  }
  char bytes[32 << 10];
  const ssize_t size = recv(descriptor_, bytes, sizeof bytes, 0);
  ended_ = size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN);
  if (size <= 0) return false;
  received_.erase(0, consumed_).append(bytes, size);
  consumed_ = 0;
  return true;
}

std::optional<Message> Socket::receive(Deadline deadline) {
  do {
    std::string_view rest = std::string_view(received_).substr(consumed_);
    if (auto message = decode(rest)) {
      consumed_ = received_.size() - rest.size();
      if (rest.empty() && received_.capacity() > kKeptBytes) {
        std::string().swap(received_);
        consumed_ = 0;
      }
      return message;
    }
  } while (read_more(deadline));
  return {};
}

}  // namespace accelscope::worker
