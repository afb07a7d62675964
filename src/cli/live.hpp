#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "cli/machine_options.hpp"

// What needs HTTP or curses. Their libraries would slow every command's start, so the command is
// built twice: `accelscope` hands these calls over to `accelscope-live`, which makes them.
namespace accelscope::live {

struct ServeOptions {
  std::optional<std::string> trace;
  std::string address = "127.0.0.1";
  std::uint64_t port = 9477;
  bool with_users = false;
};

int serve(const cli::MachineOptions& machine, std::chrono::milliseconds interval,
          const ServeOptions& options);
int top(const cli::MachineOptions& machine, std::chrono::milliseconds interval);
int pick_in_fleet(const std::string& prometheus_url, std::uint64_t count,
                  std::uint64_t min_free_bytes, cli::Format format);

}  // namespace accelscope::live
