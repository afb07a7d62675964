#include "twins/request.hpp"

#include <utility>

#include "core/environment.hpp"
#include "core/parse.hpp"
#include "inject/interface.hpp"
#include "recording/ambient.hpp"
#include "recording/options.hpp"
#include "stacks/symbols.hpp"
#include "trace/analysis/kernel_names.hpp"

namespace accelscope::twins {
namespace {

constexpr std::uint64_t kUsualLaunches = 3;

std::filesystem::path cache_folder() {
  if (const std::string cache = environment_text("XDG_CACHE_HOME"); !cache.empty())
    return cache + "/accelscope/twins";
  const std::string home = environment_text("HOME");
  return home.empty() ? "" : home + "/.cache/accelscope/twins";
}

}  // namespace

Request Request::from_environment() {
  Request request{.pattern = environment_text(inject::kInsideVariable),
                  .folder = environment_text(recording::kRecordFolderVariable),
                  .cache = cache_folder(),
                  .session = recording::ambient_options()};
  // Any launch may be the one that hangs, and any wait the place.
  const bool hangs = request.session.flush_each_event;
  const std::string sites = environment_text(inject::kSitesVariable);
  request.probes = {ptx::SiteKinds::parse(!sites.empty() ? sites
                                          : hangs        ? "loops,waits"
                                                         : "loops"),
                    hangs};
  request.warm_up =
      parse_unsigned(environment_text(inject::kWarmUpVariable)).value_or(hangs ? 0 : 1);
  request.launches = std::exchange(request.session.launch_count, UINT64_MAX);
  request.every = std::exchange(request.session.launch_stride, 1);
  if (request.launches == UINT64_MAX && request.every == 1 && !hangs)
    request.launches = kUsualLaunches;
  return request;
}

bool Request::matches(const std::string& kernel) const {
  return trace::kernel_matches(pattern, stacks::demangle(kernel)) ||
         trace::kernel_matches(pattern, kernel);
}

bool Request::chooses(std::uint64_t launch) const {
  return launch >= warm_up && (launch - warm_up) % every == 0 &&
         (launch - warm_up) / every < launches;
}

bool Request::is_done_after(std::uint64_t launch) const {
  return launch >= warm_up && (launch - warm_up) / every >= launches - 1;
}

bool Request::allows_sheets() const {
  return !session.flush_each_event && recording::records_every_warp(session);
}

}  // namespace accelscope::twins
