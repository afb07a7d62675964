#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

namespace accelscope::trace {

/// Counts durations below 2^63 in 64 buckets for each power of two. A bucket's middle is within
/// 1/128 of all that it holds.
class Histogram {
 public:
  [[nodiscard]] static std::size_t bucket_of(std::uint64_t value) {
    // From 64 up, a double's exponent and next 6 bits give the bucket, sooner than a bit scan.
    const std::uint64_t lift = value < 64 ? 64 : 0;
    const auto real = static_cast<double>(static_cast<std::int64_t>(value + lift));
    return (std::bit_cast<std::uint64_t>(real) >> 46) - std::uint64_t{1023 + 5} * 64 - lift;
  }

  [[nodiscard]] static std::uint64_t lowest_in(std::size_t bucket) {
    const unsigned shift = std::max<std::size_t>(bucket / 64, 1) - 1;
    return (bucket - shift * 64) << shift;
  }

  [[gnu::always_inline]] void add(std::uint64_t value) {
    const std::size_t bucket = bucket_of(value);
    if (bucket - first_ >= counts_.size()) [[unlikely]] {
      reach(bucket);
    }
    ++counts_[bucket - first_];
    ++count_;
    min_ = std::min(min_, value);
    max_ = std::max(max_, value);
  }

  void add(const Histogram& other) {
    for (std::size_t i = 0; i < other.counts_.size(); ++i) {
      reach(other.first_ + i);
      counts_[other.first_ + i - first_] += other.counts_[i];
    }
    count_ += other.count_;
    min_ = std::min(min_, other.min_);
    max_ = std::max(max_, other.max_);
  }

  /// From the bucket of the least value to that of the greatest.
  [[nodiscard]] const std::vector<std::uint64_t>& counts() const { return counts_; }
  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::uint64_t min() const { return min_; }
  [[nodiscard]] std::uint64_t max() const { return max_; }

  /// By nearest rank. For these two, the histogram must not be empty.
  [[nodiscard]] std::uint64_t percentile(unsigned percent) const {
    return at_rank((count_ * percent + 99) / 100);
  }
  [[nodiscard]] std::uint64_t quantile(double share) const {
    const double rank = std::ceil(std::clamp(share, 0.0, 1.0) * static_cast<double>(count_));
    return at_rank(static_cast<std::uint64_t>(rank));
  }

 private:
  [[gnu::noinline]] void reach(std::size_t bucket) {
    if (counts_.empty()) first_ = bucket;
    if (bucket < first_) counts_.insert(counts_.begin(), std::exchange(first_, bucket) - bucket, 0);
    counts_.resize(std::max(counts_.size(), bucket - first_ + 1));
  }

  [[nodiscard]] std::uint64_t at_rank(std::uint64_t rank) const {
    if (rank <= 1) return min_;
    if (rank >= count_) return max_;
    std::size_t index = 0;
    for (std::uint64_t seen = counts_[0]; seen < rank;) seen += counts_[++index];
    const std::uint64_t low = lowest_in(first_ + index);
    return std::clamp(low + (lowest_in(first_ + index + 1) - low) / 2, min_, max_);
  }

  std::vector<std::uint64_t> counts_;
  std::size_t first_ = 0;
  std::uint64_t count_ = 0;
  std::uint64_t min_ = UINT64_MAX;
  std::uint64_t max_ = 0;
};

}  // namespace accelscope::trace
