#pragma once

#include <atomic>
#include <string>

#include "drivers/nvml.hpp"

namespace accelscope::nvidia {

/// NVML counts its users. We add one and never take it back, so that others in the process, such as
/// PyTorch, are not disturbed. It is started again in a forked child, where it has forgotten all,
/// and after someone has shut it down once too often.
[[nodiscard]] nvml::Result start(const nvml::Library& api);

/// Changes whenever NVML has had to start again, which ends all that it gave out.
[[nodiscard]] unsigned session_number();

/// A device handle that is looked up again whenever NVML has had to start again.
class LastingHandle {
 public:
  LastingHandle(const nvml::Library& api, nvml::Handle handle, std::string uuid);

  [[nodiscard]] nvml::Handle get() const;

 private:
  const nvml::Library& api_;
  std::string uuid_;
  mutable std::atomic<nvml::Handle> handle_;
  mutable std::atomic<unsigned> session_;
};

}  // namespace accelscope::nvidia
