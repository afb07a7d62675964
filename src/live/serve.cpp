#include <arpa/inet.h>
#include <httplib.h>

#include <csignal>

#include "cli/live.hpp"
#include "cli/trace_options.hpp"
#include "core/fail.hpp"
#include "core/fields.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "live/connections.hpp"
#include "live/metrics.hpp"
#include "report/page.hpp"
#include "report/timeline.hpp"
#include "system/machine_json.hpp"
#include "views/machine_text.hpp"

namespace accelscope::live {
namespace {

using httplib::Request;
using httplib::Response;

constexpr report::Budget kWindow{.cells = 400'000, .items = 150'000};
constexpr const char* kJson = "application/json";

bool is_loopback(const std::string& host) {
  in_addr four{};
  in6_addr six{};
  if (inet_pton(AF_INET, host.c_str(), &four) == 1) return ntohl(four.s_addr) >> 24 == 127;
  if (inet_pton(AF_INET6, host.c_str(), &six) != 1) return lowercase(host) == "localhost";
  return IN6_IS_ADDR_LOOPBACK(&six) || (IN6_IS_ADDR_V4MAPPED(&six) && six.s6_addr[12] == 127);
}

std::string address_of(int socket) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  char text[NI_MAXHOST] = "";
  getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size);
  getnameinfo(reinterpret_cast<sockaddr*>(&address), size, text, sizeof text, nullptr, 0,
              NI_NUMERICHOST);
  return text;
}

// Any port will do, as a tunnel may change it.
std::string host_of(const Request& request) {
  const std::string header = request.get_header_value("Host");
  return header.starts_with('[') ? header.substr(1, header.find(']') - 1)
                                 : header.substr(0, header.find(':'));
}

void refuse(Response& response, int status, const std::string& why) {
  response.status = status;
  response.set_content(printable(why) + "\n", "text/plain; charset=utf-8");
}

// A command line can hold a secret, so the page and the JSON have one only with --with-users.
void forget_owners(DeviceInfo& device, bool only_commands) {
  for (DeviceInfo& part : device.partitions) forget_owners(part, only_commands);
  if (!device.processes) return;
  std::vector<Process> processes = *device.processes;
  for (Process& process : processes) {
    process.command = {};
    visit_process(process, [&](Part part, const char*, auto& reading) {
      if (part == Part::process_owners && !only_commands) reading = Unknown();
    });
  }
  device.processes = {std::move(processes), device.processes.source()};
}

// Writes each sample once, and only if someone asks.
class Rendering {
 public:
  explicit Rendering(std::function<std::string(const Sample&)> write) : write_(std::move(write)) {}

  std::string of(const std::shared_ptr<const Sample>& sample) {
    const std::lock_guard lock(mutex_);
    if (sample != sample_) text_ = write_(*sample);
    sample_ = sample;
    return text_;
  }

 private:
  std::function<std::string(const Sample&)> write_;
  std::mutex mutex_;
  std::shared_ptr<const Sample> sample_;
  std::string text_;
};

class Site {
 public:
  Site(const cli::MachineOptions& machine, std::chrono::milliseconds interval,
       const ServeOptions& options, bool on_loopback)
      : with_users_(options.with_users),
        system_(machine.system()),
        interval_(interval),
        sampler_(system_, machine.selectors(system_),
                 {.process_owners = with_users_ || on_loopback,
                  .health = true,
                  .process_utilization = true},
                 interval) {
    const std::optional<std::string>& trace = options.trace;
    if (!trace) return;
    reader_.emplace(*trace);
    overview_ = report::read_overview(*trace);
    cli::warn_about(*trace, overview_.warnings);
  }

  void answer(const Request& request, Response& response) {
    const std::shared_ptr<const Sample> sample = sampler_.latest();
    if (request.path == "/page/timeline" && reader_) return answer_window(request, response);
    if (!sample->error.empty()) return refuse(response, 503, sample->error);
    if (request.path == "/metrics") {
      response.set_content(metrics_.of(sample), "text/plain; version=0.0.4; charset=utf-8");
    } else if (request.path == "/healthz") {
      const views::Standard standard{.strict = request.has_param("strict")};
      response.status = views::is_healthy(sample->machine, standard) ? 200 : 503;
      response.set_content(views::health_text(sample->machine, standard, false),
                           "text/plain; charset=utf-8");
    } else if (request.path == "/page/machine") {
      response.set_content(page_json_.of(sample), kJson);
    } else if (request.path == "/page/history") {
      response.set_content(sampler_.history_json(), kJson);
    } else if (request.path == "/api/v1/system") {
      response.set_content(json_.of(sample), kJson);
    } else if (request.path == "/") {
      response.set_content(
          report::page(published(*sample, true), system_.catalog(), overview_, {interval_.count()}),
          "text/html; charset=utf-8");
    } else {
      refuse(response, 404, "not found; there are /, /api/v1/system, /healthz and /metrics");
    }
  }

 private:
  [[nodiscard]] Machine published(const Sample& sample, bool for_page) const {
    Machine machine = sample.machine;
    if (with_users_) return machine;
    for (DeviceInfo& device : machine.devices) forget_owners(device, for_page);
    return machine;
  }

  void answer_window(const Request& request, Response& response) {
    const auto from = parse_unsigned(request.get_param_value("from"));
    const auto to = parse_unsigned(request.get_param_value("to"));
    // A read can be long, and waiting for it would take the threads that the page needs.
    const std::unique_lock lock(reading_, std::try_to_lock);
    if (!lock) return response.set_content("null", kJson);
    const std::uint64_t span = reader_->info().end_ns - reader_->info().start_ns;
    if (!from || !to || *from > *to || *from > span) {
      return refuse(response, 400,
                    fmt::format("give from and to, in order, from 0 to {} ns", span));
    }
    const trace::TimeRange window{static_cast<std::int64_t>(*from),
                                  static_cast<std::int64_t>(std::min(*to, span))};
    response.set_content(
        report::read_timeline(*reader_, {window, overview_.longest_ns, kWindow}).json, kJson);
  }

  bool with_users_;
  System system_;
  std::chrono::milliseconds interval_;
  Sampler sampler_;
  Rendering metrics_{[this](const Sample& sample) { return metrics_text(sample, with_users_); }};
  Rendering json_{[this](const Sample& sample) { return machine_json(published(sample, false)); }};
  Rendering page_json_{
      [this](const Sample& sample) { return machine_json(published(sample, true)); }};
  report::TraceOverview overview_;
  std::mutex reading_;
  std::optional<trace::Reader> reader_;
};

// The library reads requests and writes responses, in memory. Its own loop would give each
// connection a thread for as long as the client cares to take.
class Protocol : public httplib::Server {
 public:
  std::string respond(const std::string& head) {
    httplib::detail::BufferStream stream;
    stream.write(head.data(), head.size());
    process(*this, stream);
    return stream.get_buffer().substr(head.size());
  }

 private:
  // Newer versions of the library take the two ends' addresses too.
  static void process(auto& self, httplib::Stream& stream) {
    bool closed = false;
    if constexpr (requires { self.process_request(stream, true, closed, nullptr); }) {
      self.process_request(stream, true, closed, nullptr);
    } else {
      self.process_request(stream, "", 0, "", 0, true, closed, nullptr);
    }
  }
};

bool is_for_a_monitor(std::string_view head) {
  take_until(head, ' ');
  return head.starts_with("/metrics") || head.starts_with("/healthz");
}

void route(httplib::Server& server, Site& site, bool on_loopback) {
  server.set_default_headers({{"X-Content-Type-Options", "nosniff"},
                              {"X-Frame-Options", "DENY"},
                              {"Cache-Control", "no-store"}});
  // Answering before the routing means that no request's body is ever read.
  server.set_pre_routing_handler([&site, on_loopback](const Request& request, Response& response) {
    // The library would serve ranges of a changing text, and spend seconds on Brotli.
    auto& plain = const_cast<Request&>(request);
    plain.ranges.clear();
    plain.headers.erase("Accept-Encoding");
    response.status = 200;
    try {
      if (on_loopback && !is_loopback(host_of(request))) {
        refuse(response, 403, "this server answers only to localhost and loopback addresses");
      } else if (request.method != "GET" && request.method != "HEAD") {
        response.set_header("Allow", "GET, HEAD");
        refuse(response, 405, "this server is read-only");
      } else {
        site.answer(request, response);
      }
    } catch (const std::exception& error) {
      refuse(response, 500, error.what());
    }
    return httplib::Server::HandlerResponse::Handled;
  });
}

}  // namespace

int serve(const cli::MachineOptions& machine, std::chrono::milliseconds interval,
          const ServeOptions& options) {
  const Signals signals{SIGINT, SIGTERM};
  Protocol server;
  server.set_tcp_nodelay(true);
  int listener = -1;
  // The library's own options would let two servers share a port.
  server.set_socket_options([&](int socket) {
    const int on = 1;
    setsockopt(listener = socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  errno = 0;
  int port = static_cast<int>(options.port);
  if (port == 0) port = server.bind_to_any_port(options.address);
  if (port < 0 || (options.port != 0 && !server.bind_to_port(options.address, port))) {
    fail(ErrorCode::unavailable, "cannot listen on {} port {}: {}; see --bind and --port",
         options.address, options.port, listener < 0 ? "no such address" : errno_text());
  }
  listen(listener, SOMAXCONN);  // The library's queue holds five connections.
  const std::string address = address_of(listener);
  Site site(machine, interval, options, is_loopback(address));
  route(server, site, is_loopback(address));
  cli::print(fmt::format("Serving on http://{}:{}/\n",
                         address.find(':') == address.npos ? address : "[" + address + "]", port));

  serve_connections(
      listener, signals.descriptor(),
      {[&](const std::string& head) { return server.respond(head); }, is_for_a_monitor});
  return 0;
}

}  // namespace accelscope::live
