#pragma once

#include <set>

#include "inject/interface.hpp"
#include "recording/session_core.hpp"
#include "twins/twin.hpp"

namespace accelscope::twins {

/// Makes the twins of one recording, and receives their events. Not thread-safe.
class Workshop {
 public:
  Workshop(Request request, const inject::TwinsHost& host)
      : request_(std::move(request)), host_(host) {}

  [[nodiscard]] const Request& request() const { return request_; }
  [[nodiscard]] bool wants(Kernel& kernel) const;

  /// The twin that can take this launch in the current context. Null, with a warning, if there is
  /// none. `handle` is the function or the library's kernel that the program gave.
  [[nodiscard]] const Twin* twin_for(Kernel& kernel, cuda::Function handle,
                                     const cuda::Shape& shape, cuda::Stream stream,
                                     bool offers_sheet = false);
  /// The address that a twin with a sheet needs for a launch, or nothing if there is no room.
  [[nodiscard]] std::optional<std::uint64_t> lend_sheet(const Twin& twin, const cuda::Shape& shape);
  /// For a launch that did not take place.
  void cancel_sheet(std::uint64_t address);
  /// Call it just before twins run.
  void expect_events();

  /// Says why a kernel's launch ran the original.
  void refuse(const Kernel& kernel, std::string_view reason);
  void warn(const std::string& text);
  /// Waits for the twins and finishes their traces. Each twin is useless afterwards.
  void close();

 private:
  struct Device {
    std::shared_ptr<recording::SessionCore> session;
    cuda::Stream stream = nullptr;
  };
  static constexpr std::size_t kMostWarnings = 200;

  [[nodiscard]] std::shared_ptr<Twin> make(const Kernel& kernel, cuda::Function handle,
                                           const cuda::Shape& shape, cuda::Context context,
                                           bool offers_sheet);
  [[nodiscard]] Device& device_of(cuda::Context context);

  Request request_;
  const inject::TwinsHost& host_;
  std::map<cuda::Context, Device> devices_;
  std::set<std::string> warnings_;
};

}  // namespace accelscope::twins
