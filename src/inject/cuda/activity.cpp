#include "inject/cuda/activity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "stacks/symbols.hpp"

namespace accelscope::inject {
namespace {

using trace::attribute::kDirection;
using trace::attribute::kKind;

constexpr std::int64_t kSecond = 1'000'000'000;
constexpr std::size_t kMostRemembered = 1 << 16;

// By CUpti_ActivityMemcpyKind. An array is in device memory.
constexpr std::array kDirections{"unknown",          "host to device",   "device to host",
                                 "host to device",   "device to host",   "device to device",
                                 "device to device", "device to device", "device to device",
                                 "host to host",     "peer to peer"};
constexpr std::uint8_t kPageable = 1;

}  // namespace

void ActivityReader::note_stack(std::uint32_t correlation, std::uint32_t stack) {
  std::call_once(stacks_made_, [&] { stacks_ = new std::atomic<std::uint64_t>[kStacksKept](); });
  stacks_.load()[correlation % kStacksKept] = std::uint64_t{correlation} << 32 | stack;
}

std::uint32_t ActivityReader::stack_of(std::uint32_t correlation) const {
  const std::uint64_t entry =
      stacks_ != nullptr ? stacks_.load()[correlation % kStacksKept].load() : 0;
  return entry >> 32 == correlation ? static_cast<std::uint32_t>(entry) : 0;
}

void ActivityReader::hide_stream(std::uint32_t context, std::uint32_t stream) {
  const std::lock_guard lock(hiding_mutex_);
  to_hide_.emplace(context, stream);
}

// CUPTI's times are on CLOCK_REALTIME. The two clocks tick alike, and part only when it is set.
void ActivityReader::read_clocks() {
  // Any one reading may be interrupted, so the quickest counts.
  std::int64_t quickest = INT64_MAX;
  std::int64_t offset = 0;
  for (int reading = 0; reading < 4; ++reading) {
    const std::int64_t before = now_ns();
    const std::chrono::nanoseconds real = std::chrono::system_clock::now().time_since_epoch();
    now_ns_ = now_ns();
    if (now_ns_ - before >= quickest) continue;
    quickest = now_ns_ - before;
    offset = before + quickest / 2 - real.count();
  }
  if (std::abs(offset - clock_offset_ns_) > quickest + 200) clock_offset_ns_ = offset;
  const std::lock_guard lock(hiding_mutex_);
  hidden_.merge(to_hide_);
}

template <class Work>
bool ActivityReader::fill(const Work& work, std::uint32_t correlation, Record& record) {
  record.time_ns = static_cast<std::int64_t>(work.start + clock_offset_ns_);
  record.value = work.end - work.start;
  if (work.start == 0 || work.end < work.start || record.time_ns < began_ns_ - kSecond ||
      static_cast<std::int64_t>(work.end + clock_offset_ns_) > now_ns_ + 60 * kSecond) {
    return false;
  }
  const auto [source, added] = sources_.try_emplace(work.deviceId);
  if (added) {
    source->second = process_.tables.add_source(
        {trace::SourceKind::device, devices_.at(work.deviceId).title, "CUPTI's"}, "stream");
  }
  record.source = source->second;
  record.track = work.streamId;
  if (links_) record.flow = flow_of(correlation);
  return true;
}

std::uint32_t ActivityReader::label_of(const cupti::Kernel& kernel) {
  const std::string_view mangled = kernel.name != nullptr ? kernel.name : "(no name)";
  if (labels_.size() >= kMostRemembered) {
    labels_.clear();
    names_.clear();
  }
  auto name = names_.find(mangled);
  if (name == names_.end()) name = names_.emplace(mangled, names_.size() + 1).first;
  const std::uint32_t shared_bytes = kernel.staticSharedMemory + kernel.dynamicSharedMemory;
  const std::uint32_t stack = stack_of(kernel.correlationId);
  const auto [entry, added] = labels_.try_emplace(
      Shape{name->second, std::uint32_t(kernel.gridX), std::uint32_t(kernel.gridY),
            std::uint32_t(kernel.gridZ), std::uint32_t(kernel.blockX), std::uint32_t(kernel.blockY),
            std::uint32_t(kernel.blockZ), kernel.registersPerThread, shared_bytes, kernel.graphId,
            stack});
  if (!added) return entry->second;
  trace::Details details{
      {{kKind, "kernel"},
       {"grid", fmt::format("{}x{}x{}", kernel.gridX, kernel.gridY, kernel.gridZ)},
       {"block", fmt::format("{}x{}x{}", kernel.blockX, kernel.blockY, kernel.blockZ)},
       {"registers", kernel.registersPerThread},
       {"shared_bytes", shared_bytes}},
      stack};
  if (kernel.graphId != 0) details.attributes.push_back({"graph", kernel.graphId});
  const std::size_t infix = mangled.rfind(kTwinInfix);
  if (infix != std::string_view::npos) {
    std::string sites(mangled.substr(infix + std::string_view(kTwinInfix).size()));
    std::replace(sites.begin(), sites.end(), '_', ',');
    details.attributes.insert(details.attributes.begin() + 1, {trace::attribute::kTwin, sites});
  }
  return entry->second = process_.tables.label(
             stacks::demangle(std::string(mangled.substr(0, infix))), std::move(details));
}

std::uint32_t ActivityReader::label_of(const cupti::Transfer& transfer, std::uint32_t correlation) {
  const bool is_fill = transfer.kind == cupti::kFill;
  const std::uint32_t kind =
      is_fill || transfer.copyKind >= kDirections.size() ? 0 : transfer.copyKind;
  const bool pageable =
      !is_fill && (transfer.srcKind == kPageable || transfer.dstKind == kPageable);
  const std::uint32_t stack = stack_of(correlation);
  const auto [entry, added] = labels_.try_emplace(Shape{0, is_fill, kind, pageable, stack});
  if (!added) return entry->second;
  const std::string direction = is_fill ? "fill" : kDirections[kind];
  trace::Details details{{{kKind, "copy"}, {kDirection, direction}}, stack};
  if (pageable) details.attributes.push_back({"host_memory", "pageable"});
  return entry->second =
             process_.tables.label(is_fill ? direction : "copy " + direction, details, 2);
}

bool ActivityReader::read(const int* kind, std::vector<Record>& records) {
  Record record;
  if (*kind == cupti::kConcurrentKernel) {
    const auto& kernel = *reinterpret_cast<const cupti::Kernel*>(kind);
    if (hidden_.contains({kernel.contextId, kernel.streamId})) return true;
    if (!fill(kernel, kernel.correlationId, record)) return false;
    record.launch = kernel.gridId;
    has_seen_graph_ |= kernel.graphId != 0;
    record.label = label_of(kernel);
  } else if (*kind == cupti::kCopy || *kind == cupti::kFill || *kind == cupti::kPeerCopy) {
    const auto& transfer = *reinterpret_cast<const cupti::Transfer*>(kind);
    const std::uint32_t correlation =
        *kind == cupti::kPeerCopy ? reinterpret_cast<const cupti::PeerCopy*>(kind)->correlationId
                                  : transfer.correlationId;
    if (hidden_.contains({transfer.contextId, transfer.streamId})) return true;
    if (!fill(transfer, correlation, record)) return false;
    record.label = label_of(transfer, correlation);
    record.amount = transfer.bytes;
    record.has_amount = true;
  } else {
    return true;
  }
  records.push_back(record);
  return true;
}

}  // namespace accelscope::inject
