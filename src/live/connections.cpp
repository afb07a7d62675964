#include "live/connections.hpp"

#include <fcntl.h>
#include <httplib.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <list>

namespace accelscope::live {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kThreads = 3;
constexpr std::size_t kMostConnections = 1024;
constexpr std::size_t kLongestHead = 32 << 10;
constexpr std::size_t kMostUnsentBytes = 128 << 20;
constexpr std::chrono::seconds kTimeToAsk(10);
constexpr std::chrono::seconds kTimeToTakeMore(30);
constexpr std::chrono::seconds kTimeToHangUp(2);

struct Connection {
  enum class Step { reading, answering, writing, closing, done };

  explicit Connection(int accepted) : socket(accepted) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { close(socket); }

  const int socket;
  std::atomic<Step> step = Step::reading;  ///< While it is `answering`, a worker owns the rest.
  std::string text;                        ///< The request, and then the response.
  std::size_t sent = 0;
  Clock::time_point deadline = Clock::now() + kTimeToAsk;
};
using Step = Connection::Step;

bool may_retry() { return errno == EAGAIN || errno == EINTR; }

class Loop {
 public:
  Loop(int listener, const Responder& responder) : listener_(listener), responder_(responder) {
    fcntl(listener, F_SETFL, O_NONBLOCK);
    // Half of the descriptors are left for reading devices.
    if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
      room_ = std::min<std::size_t>(room_, files.rlim_cur / 2);
    }
  }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() {
    for (const auto& connection : connections_) connection->step = Step::done;
    workers_.shutdown();
    close(answered_);
  }

  /// Returns whether to go on.
  bool turn(int stop) {
    std::vector<pollfd> waits{{stop, POLLIN, 0}, {listener_, POLLIN, 0}, {answered_, POLLIN, 0}};
    for (const auto& connection : connections_) {
      const Step step = connection->step;
      waits.push_back({step == Step::answering ? -1 : connection->socket,
                       static_cast<short>(step == Step::writing ? POLLOUT : POLLIN), 0});
    }
    if (poll(waits.data(), waits.size(), connections_.empty() ? -1 : 1000) < 0) return true;
    if (waits[0].revents != 0) return false;
    if (eventfd_t count = 0; waits[2].revents != 0) eventfd_read(answered_, &count);
    auto wait = waits.begin() + 3;
    for (const auto& connection : connections_) {
      if ((wait++)->revents != 0) advance(connection);
    }
    if (waits[1].revents != 0) accept_some();
    drop_spent();
    return true;
  }

 private:
  using Held = std::shared_ptr<Connection>;

  // Few enough at a time that each is heard before newer ones can push it out.
  void accept_some() {
    for (std::size_t taken = 0; taken <= room_ / 8; ++taken) {
      const int socket = accept4(listener_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
      if (socket < 0) return;
      advance(connections_.emplace_back(std::make_shared<Connection>(socket)));
    }
  }

  void advance(const Held& connection) {
    if (connection->step == Step::reading || connection->step == Step::closing) receive(connection);
    if (connection->step == Step::writing) send_more(*connection);
  }

  void receive(const Held& connection) {
    char buffer[8192];
    const ssize_t size = recv(connection->socket, buffer, sizeof buffer, 0);
    if (size == 0 || (size < 0 && !may_retry())) connection->step = Step::done;
    if (size <= 0 || connection->step == Step::closing) return;
    const std::string& head = connection->text.append(buffer, size);
    if (head.find("\n\r\n") == head.npos && head.size() <= kLongestHead) return;
    connection->step = Step::answering;
    if (responder_.is_quick(head)) return answer(*connection);
    workers_.enqueue([this, weak = std::weak_ptr(connection)] {
      if (const Held held = weak.lock(); held && held->step == Step::answering) answer(*held);
      eventfd_write(answered_, 1);
    });
  }

  void answer(Connection& connection) const {
    connection.text = responder_.respond(connection.text);
    connection.deadline = Clock::now() + kTimeToTakeMore;
    connection.step = Step::writing;
  }

  // Closing with a request's body unread would reset the connection and lose the response, so the
  // client hangs up first.
  static void send_more(Connection& connection) {
    const std::string_view rest = std::string_view(connection.text).substr(connection.sent);
    const ssize_t size = send(connection.socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (size < 0) {
      if (!may_retry()) connection.step = Step::done;
      return;
    }
    connection.sent += size;
    connection.deadline = Clock::now() + kTimeToTakeMore;
    if (connection.sent < connection.text.size()) return;
    shutdown(connection.socket, SHUT_WR);
    connection.text = std::string();
    connection.step = Step::closing;
    connection.deadline = Clock::now() + kTimeToHangUp;
  }

  // Past either limit, the oldest go first.
  void drop_spent() {
    const auto now = Clock::now();
    std::size_t kept = 0;
    std::size_t unsent = 0;
    for (auto place = connections_.end(); place != connections_.begin();) {
      const Connection& connection = **--place;
      const Step step = connection.step;
      const bool is_over =
          step == Step::done || (step != Step::answering && now > connection.deadline);
      const bool is_too_much = step == Step::writing && unsent > kMostUnsentBytes;
      if (is_over || is_too_much || ++kept > room_) {
        place = connections_.erase(place);
      } else if (step == Step::writing) {
        unsent += connection.text.size();
      }
    }
  }

  int listener_;
  const Responder& responder_;
  int answered_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  std::size_t room_ = kMostConnections;
  std::list<Held> connections_;
  httplib::ThreadPool workers_{kThreads};
};

}  // namespace

void serve_connections(int listener, int stop, const Responder& responder) {
  Loop loop(listener, responder);
  while (loop.turn(stop)) {
  }
}

}  // namespace accelscope::live
