#include "inject/tables.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "inject/interface.hpp"
#include "trace/format/format.hpp"

namespace accelscope::inject {
namespace {

// These keep memory flat, whatever the program does.
constexpr std::size_t kMostDetailedLabels = 50'000;
constexpr std::size_t kMostTexts = 100'000;
constexpr std::size_t kMostWarnings = 100;

thread_local std::uint64_t thread_id = 0;

std::string key_of(std::uint32_t text, const trace::Details& details) {
  trace::ByteWriter key;
  key.number(text).number(details.stack);
  for (const auto& [name, value] : details.attributes) {
    const auto* number = std::get_if<std::int64_t>(&value);
    key.text(name).number(value.index());
    number != nullptr ? key.number(*number) : key.text(std::get<std::string>(value));
  }
  return std::string(key.view());
}

}  // namespace

std::int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::uint64_t this_thread_id() {
  [[maybe_unused]] static const int forgets =
      pthread_atfork(nullptr, nullptr, [] { thread_id = 0; });
  return thread_id != 0 ? thread_id : thread_id = gettid();
}

Tables::Tables()
    : stacks({kLibraryName, "libcuda.so", "libcudart.", "libcudart-", "libcupti", "libOpenCL"}) {
  add_source({trace::SourceKind::host, "Ranges and calls", "CLOCK_MONOTONIC"});
}

std::uint32_t Tables::label(std::string_view text, trace::Details details, std::size_t essential) {
  std::unique_lock lock(mutex_);
  auto known = texts_.find(std::string(text));
  if (known == texts_.end()) {
    const bool fits = texts_.size() < kMostTexts;
    known = texts_.try_emplace(std::string(fits ? text : "(too many names)"), texts_.size()).first;
  }
  std::string key = key_of(known->second, details);
  if (const auto found = indices_.find(key); found != indices_.end()) return found->second;
  if (labels_.size() >= kMostDetailedLabels &&
      (details.stack != 0 || details.attributes.size() > essential)) {
    lock.unlock();
    warn("a process had over 50,000 distinct shapes and stacks; later ones have only their names");
    details.stack = 0;
    details.attributes.resize(std::min(essential, details.attributes.size()));
    return label(text, std::move(details), essential);
  }
  labels_.push_back({&known->first, std::move(details)});
  return indices_[std::move(key)] = labels_.size() - 1;
}

const Tables::Label& Tables::label_at(std::uint32_t index) {
  const std::lock_guard lock(mutex_);
  return labels_[index];
}

std::uint16_t Tables::add_source(trace::Source source, const char* track_noun) {
  const std::lock_guard lock(mutex_);
  sources_.push_back({std::move(source), track_noun});
  return sources_.size() - 1;
}

const Tables::SourceEntry& Tables::source_at(std::uint16_t index) {
  const std::lock_guard lock(mutex_);
  return sources_[index];
}

std::vector<std::uint16_t> Tables::sources_of(trace::SourceKind kind) {
  const std::lock_guard lock(mutex_);
  std::vector<std::uint16_t> indices;
  for (std::size_t index = 0; index < sources_.size(); ++index) {
    if (sources_[index].source.kind == kind) indices.push_back(index);
  }
  return indices;
}

void Tables::warn(std::string text) {
  const std::lock_guard lock(mutex_);
  if (warnings_.size() < kMostWarnings &&
      std::count(warnings_.begin(), warnings_.end(), text) == 0) {
    warnings_.push_back(std::move(text));
  }
}

std::vector<std::string> Tables::warnings() {
  const std::lock_guard lock(mutex_);
  return warnings_;
}

}  // namespace accelscope::inject
