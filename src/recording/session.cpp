#include "accelscope/session.hpp"

#include "core/fail.hpp"
#include "recording/session_core.hpp"

namespace accelscope {

Session::Session(const SessionOptions& options)
    : core_(std::make_shared<recording::SessionCore>(options)) {}

recording::SessionCore& Session::core() const {
  if (!core_) fail(ErrorCode::bad_input, "this session was moved from");
  return *core_;
}

Timeline Session::timeline() const { return core().timeline(); }
Timeline Session::launch(std::string_view name) { return core().launch(name); }
void Session::begin(std::string_view name) { core().record_on_host(EventKind::begin, name); }
void Session::end(std::string_view name) { core().record_on_host(EventKind::end, name); }
void Session::instant(std::string_view name) { core().record_on_host(EventKind::instant, name); }
void Session::pause() { core().set_paused(true); }
void Session::resume() { core().set_paused(false); }
void Session::flush() { core().flush(); }
void Session::save(const std::filesystem::path& path) { core().save(path); }
SessionStats Session::close() { return core().close(); }
SessionStats Session::stats() const { return core().stats(); }
std::string Session::name(std::uint32_t name) const { return core().output().name(name); }

}  // namespace accelscope
