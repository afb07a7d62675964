#include "accelscope/session.hpp"

#include "core/fail.hpp"
#include "core/text.hpp"
#include "drivers/cuda.hpp"
#include "recording/options.hpp"
#include "recording/session_core.hpp"

namespace accelscope {
namespace recording {
namespace {

std::unique_ptr<Target> checked_target(const SessionOptions& options) {
  validate(options);
  const bool has_no_gpu = options.device.empty() && !cuda::unavailable_reason().empty();
  auto target = has_no_gpu || lowercase(trim(options.device)) == "host"
                    ? make_cpu_target()
                    : make_cuda_target(options.device, options.flush_each_event);
  std::ignore = shape_for(options, target->log_counts(), 0);
  return target;
}

}  // namespace

SessionCore& SessionCore::own() {
  require_own();
  return *this;
}

KernelEvents& SessionCore::for_launch() {
  own().expect_kernels();
  return kernels_;
}

SessionCore::SessionCore(const SessionOptions& options, const ShapeOverride& shape)
    : SessionCore(checked_target(options), options, shape) {}

SessionCore::SessionCore(std::unique_ptr<Target> target, const SessionOptions& options,
                         const ShapeOverride& shape)
    : Recording(options), kernels_(add<KernelEvents>(std::move(target), options, shape)) {}

}  // namespace recording

Session::Session(const SessionOptions& options)
    : core_(std::make_shared<recording::SessionCore>(options)) {}

recording::SessionCore& Session::core() const {
  if (!core_) fail(ErrorCode::bad_input, "this session was moved from");
  return *core_;
}

Timeline Session::timeline() const { return core().for_launch().launch(std::nullopt); }
Timeline Session::launch(std::string_view name) {
  return core().for_launch().launch(
      name, [&](std::uint64_t flow) { core().host().record(EventKind::launch, name, flow); });
}
void Session::begin(std::string_view name) { core().own().host().record(EventKind::begin, name); }
void Session::end(std::string_view name) {
  // A forked child leaves the scopes that its parent is in, and which the parent ends.
  if (!core().was_forked()) core().host().record(EventKind::end, name);
}
void Session::instant(std::string_view name) {
  core().own().host().record(EventKind::instant, name);
}
void Session::pause() { core().set_paused(true); }
void Session::resume() { core().set_paused(false); }
void Session::flush() { core().flush(); }
void Session::save(const std::filesystem::path& path) { core().save(path); }
SessionStats Session::close() { return core().close(); }
SessionStats Session::stats() const { return core().stats(); }
std::string Session::name(std::uint32_t name) const { return core().own().output().name(name); }

}  // namespace accelscope
