#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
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
    if (bucket >= counts_.size()) [[unlikely]] {
      counts_.resize(bucket + 1);
    }
    ++counts_[bucket];
    ++count_;
    min_ = std::min(min_, value);
    max_ = std::max(max_, value);
  }

  [[nodiscard]] const std::vector<std::uint64_t>& counts() const { return counts_; }
  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::uint64_t min() const { return min_; }
  [[nodiscard]] std::uint64_t max() const { return max_; }

  /// By nearest rank. The histogram must not be empty.
  [[nodiscard]] std::uint64_t percentile(unsigned percent) const {
    const std::uint64_t rank = (count_ * percent + 99) / 100;
    if (rank <= 1) return min_;
    if (rank >= count_) return max_;
    std::size_t bucket = 0;
    for (std::uint64_t seen = counts_[0]; seen < rank;) seen += counts_[++bucket];
    const std::uint64_t low = lowest_in(bucket);
    return std::clamp(low + (lowest_in(bucket + 1) - low) / 2, min_, max_);
  }

 private:
  std::vector<std::uint64_t> counts_;
  std::uint64_t count_ = 0;
  std::uint64_t min_ = UINT64_MAX;
  std::uint64_t max_ = 0;
};

}  // namespace accelscope::trace
