#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace accelscope::live {

struct Responder {
  /// The whole response to a request's head. Several threads call it.
  std::function<std::string(const std::string& head)> respond;
  /// Whether that takes no time to speak of, so that it need not wait for a thread.
  std::function<bool(std::string_view head)> is_quick;
};

/// Answers one request on each connection until `stop` can be read. One thread does all reading and
/// writing without blocking, so a slow or silent client holds nothing but its socket and response.
void serve_connections(int listener, int stop, const Responder& responder);

}  // namespace accelscope::live
