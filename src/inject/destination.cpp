#include "inject/destination.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "core/environment.hpp"
#include "core/parse.hpp"
#include "inject/interface.hpp"
#include "recording/ambient.hpp"

namespace accelscope::inject {
namespace {

constexpr std::int64_t kSecond = 1'000'000'000;

}  // namespace

std::unique_ptr<Destination> Destination::from_environment(Tables& tables) {
  const std::string folder = environment_text(recording::kRecordFolderVariable);
  const auto wants = parse_unsigned(environment_text(kWantsVariable));
  if (folder.empty() || !wants) return nullptr;
  const std::uint64_t keep_last_ms =
      parse_unsigned(environment_text(kKeepLastVariable)).value_or(0);
  return std::make_unique<Destination>(tables, folder, *wants, keep_last_ms * 1'000'000);
}

Destination::Destination(Tables& tables, std::filesystem::path folder, unsigned wants,
                         std::int64_t keep_last_ns)
    : tables_(tables), folder_(std::move(folder)), wants_(wants), keep_last_ns_(keep_last_ns) {}

// The time is in the name, since exec keeps the process id.
std::unique_ptr<Part> Destination::new_part(const char* what) const {
  return std::make_unique<Part>(tables_,
                                folder_ / fmt::format("{}-{}-{}.ascope", getpid(), what, now_ns()));
}

unsigned Destination::wants() const {
  if (access(folder_.c_str(), W_OK) != 0) return 0;
  return access((folder_ / kPausedFile).c_str(), F_OK) == 0
             ? wants_ & (kMemory | kTensorStacks | kTwins)
             : wants_;
}

void Destination::add(std::span<const Record> records, std::uint64_t dropped) {
  for (const Record& record : records) {
    if (!record.of_ledger) activity_->add(record);
    if (record.of_ledger && (wants_ & kMemory) != 0) ledger_->add(record);
  }
  activity_->add_dropped(dropped);
}

void Destination::flush() {
  activity_->add_warnings(tables_.warnings());
  activity_->flush();
  ledger_->flush();
  if (keep_last_ns_ != 0 && now_ns() - began_ns_ > std::max(keep_last_ns_ / 4, kSecond / 2))
    rotate();
}

// Old activity goes a file at a time, so that the last seconds are on disk whatever happens.
void Destination::rotate() {
  activity_->finish();
  began_ns_ = now_ns();
  finished_.emplace_back(began_ns_, std::exchange(activity_, new_part("activity"))->path());
  for (; began_ns_ - finished_.front().first > keep_last_ns_ + kSecond; finished_.pop_front()) {
    unlink(finished_.front().second.c_str());
  }
}

void Destination::finish() {
  activity_->add_warnings(tables_.warnings());
  activity_->finish();
  ledger_->finish();
}

}  // namespace accelscope::inject
