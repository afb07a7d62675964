#include "trace/analysis/device_work.hpp"

#include <tuple>

#include "trace/analysis/event_text.hpp"

namespace accelscope::trace {
namespace {

constexpr std::size_t kMostUnsettled = 1 << 20;
constexpr std::size_t kMostKernels = 8192;
constexpr std::size_t kMostStreams = 1 << 16;
constexpr std::size_t kVariantsListed = 8;
// Work that was queued in time follows sooner than this.
constexpr std::int64_t kShortestGapNs = 3000;
constexpr std::int64_t kLongGapNs = 500'000;

}  // namespace

void Coverage::add(std::int64_t start, std::int64_t end) {
  spans_.emplace_back(start, end);
  if (spans_.size() == kMostUnsettled) settle(kMostUnsettled / 2);
}

void Coverage::settle(std::size_t count) {
  if (!std::is_sorted(spans_.begin(), spans_.end())) std::sort(spans_.begin(), spans_.end());
  for (const auto& [start, end] : std::span(spans_).first(count)) {
    if (end <= settled_until_) continue;
    if (settled_until_ != INT64_MIN && start - settled_until_ >= kShortestGapNs) {
      const Extent gap{settled_until_, start};
      Gaps::Sum& sum = gap.length() < kLongGapNs ? gaps_.brief : gaps_.lengthy;
      ++sum.count;
      sum.total_ns += gap.length();
      if (gap.length() > sum.longest.length()) sum.longest = gap;
    }
    settled_ns_ += end - std::max(start, settled_until_);
    settled_until_ = end;
  }
  spans_.erase(spans_.begin(), spans_.begin() + count);
}

std::uint64_t Coverage::total_ns() {
  settle(spans_.size());
  spans_.shrink_to_fit();
  return settled_ns_;
}

DeviceWork::Variant DeviceWork::classify(std::uint32_t name) {
  const Details* details = reader_.details(name);
  const std::string kind = attribute_text(details, attribute::kKind);
  if (kind == "gap") return {};
  if (kind == "copy") {
    const std::string direction = attribute_text(details, attribute::kDirection);
    return {.copy = &copies_.try_emplace(direction, CopyStats{direction}).first->second};
  }
  const std::string text = reader_.name(name);
  const bool fits = kernels_.size() < kMostKernels || kernels_.contains(text);
  return {.kernel = &kernels_[fits ? text : "(other kernels)"]};
}

std::optional<RowKind> DeviceWork::add(const Scope& span, std::uint64_t bytes) {
  Variant* variant = variants_.find(span.name);
  if (variant == nullptr) variant = &(variants_[span.name] = classify(span.name));
  ++variant->count;
  variant->total_ns += span.duration_ns;
  variant->min_ns = std::min(variant->min_ns, span.duration_ns);
  variant->durations.add(static_cast<double>(span.duration_ns));
  Device& device = devices_[span.track->source];
  device.extent.add(span.start_ns, span.end_ns);
  device.busy_or_unknown.add(span.start_ns, span.end_ns);
  if (variant->kernel != nullptr) {
    variant->kernel->durations.add(span.duration_ns);
    variant->kernel->total_ns += span.duration_ns;
  } else if (variant->copy != nullptr) {
    ++variant->copy->count;
    variant->copy->bytes += bytes;
    variant->copy->total_ns += span.duration_ns;
  } else {
    return std::nullopt;
  }
  device.busy.add(span.start_ns, span.end_ns);
  if (device.streams.size() < kMostStreams) device.streams.insert(span.track->block);
  return variant->kernel != nullptr ? RowKind::kernel : RowKind::copy;
}

void DeviceWork::compare_twins(const std::string& kernel, const Variants& variants) {
  std::map<std::string, std::map<std::string, Twins>> shapes;  // Then by sites.
  for (const auto& [name, variant] : variants) {
    const Details* details = reader_.details(name);
    const std::string shape =
        attribute_text(details, "grid") + '/' + attribute_text(details, "block");
    Twins& same = shapes[shape][attribute_text(details, attribute::kTwin)];
    same.twins.add(variant.durations);
    same.fastest_ns = std::min(same.fastest_ns, variant.min_ns);
  }
  for (const auto& [shape, by_sites] : shapes) {
    const auto plain = by_sites.find("");
    if (plain == by_sites.end()) continue;
    for (const auto& [sites, same] : by_sites) {
      if (sites.empty()) continue;
      twins_.push_back({kernel, sites, same.twins, same.fastest_ns, plain->second.twins});
    }
  }
}

void DeviceWork::list_kernels(Summary& summary) {
  std::map<const Kernel*, Variants> variants;
  variants_.for_each([&](std::uint64_t name, const Variant& variant) {
    variants[variant.kernel].emplace_back(name, variant);
    if (variant.copy) add_alike(variant.copy->noise, variant.durations, variant.durations);
  });
  for (const auto& [name, kernel] : kernels_) {
    const Histogram& times = kernel.durations;
    KernelStats stats{name,        times.count(),        kernel.total_ns,
                      times.min(), times.percentile(50), times.percentile(99),
                      times.max()};
    Variants& own = variants[&kernel];
    for (const auto& [id, variant] : own)
      add_alike(stats.noise, variant.durations, variant.durations);
    add_percentiles(stats.noise, times);
    compare_twins(name, own);
    std::sort(own.begin(), own.end(), [](const auto& a, const auto& b) {
      return std::tie(b.second.total_ns, a.first) < std::tie(a.second.total_ns, b.first);
    });
    own.resize(std::min(own.size(), kVariantsListed));
    for (const auto& [variant_name, variant] : own) {
      const Details* details = reader_.details(variant_name);
      if (details == nullptr) continue;
      stats.variants.push_back(
          {variant.count, variant.total_ns, details->attributes, reader_.stack(details->stack)});
      std::erase_if(stats.variants.back().attributes,
                    [](const Attribute& one) { return one.name == attribute::kKind; });
    }
    summary.kernels.push_back(std::move(stats));
  }
  std::sort(summary.kernels.begin(), summary.kernels.end(), [](const auto& a, const auto& b) {
    return std::tie(b.total_ns, a.name) < std::tie(a.total_ns, b.name);
  });
}

void DeviceWork::finish(Summary& summary) {
  list_kernels(summary);
  for (const auto& [direction, copy] : copies_) summary.copies.push_back(copy);
  std::stable_sort(summary.copies.begin(), summary.copies.end(),
                   [](const auto& a, const auto& b) { return a.total_ns > b.total_ns; });
  for (auto& [source, device] : devices_) {
    const std::uint64_t busy = device.busy.total_ns();
    const std::uint64_t covered = std::max(busy, device.busy_or_unknown.total_ns());
    summary.devices.push_back({source, static_cast<std::uint32_t>(device.streams.size()), busy,
                               device.extent.length() - covered, covered - busy});
  }
}

}  // namespace accelscope::trace
