#include "backends/linux/meminfo.hpp"

#include "core/usage.hpp"

namespace accelscope {

MemoryUsage system_usage(const Tree& tree) {
  Tree::Buffer buffer;
  const auto text = tree.view("proc/meminfo", buffer);
  if (!text) return unknown_usage(text.unknown());
  return {find_number(*text, "MemTotal"), find_number(*text, "MemAvailable")};
}

}  // namespace accelscope
