#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

namespace accelscope::worker {

/// A copy of up to this size travels in a message, and a larger one through the staging.
inline constexpr std::uint64_t kLargestInlineCopy = 64 << 10;

enum class Direction { to_device, from_device };

/// Memory that a child shares with its parent, through which a copy streams. It is a ring of
/// slots, each of which the two take in turn, so that one fills a slot while the other empties
/// the one before. It carries one copy at a time.
class Staging {
 public:
  /// Makes the memory. The caller closes the descriptor.
  [[nodiscard]] static int create();

  explicit Staging(int descriptor);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  [[nodiscard]] std::span<char> slots() const;

  /// The parent's part: `begin` before it sends the request, and `stream` after.
  void begin(Direction direction, std::uint64_t size);
  void stream(Direction direction, std::span<char> host);
  /// Makes both sides give up the copy.
  void abort();

  /// The child's part: visits each piece with its offset. False if the copy was aborted.
  using Visit = std::function<void(std::uint64_t, std::span<char>)>;
  [[nodiscard]] bool serve(std::uint64_t size, const Visit& visit);

 private:
  enum Side { parent, child };
  struct Shared;

  bool take_turns(Side side, std::uint64_t size, unsigned lane, unsigned lanes, const Visit& visit);

  Shared* shared_;
};

/// Host memory that is not yet written, and so costs nothing yet.
[[nodiscard]] std::shared_ptr<char[]> blank_memory(std::size_t size);

/// For a piece of a large copy. memcpy would first read each line that it writes, since it cannot
/// know that the whole is too large for the caches.
void copy_past_caches(char* to, std::string_view from);

/// Fresh memory fills several times faster in huge pages.
void prefer_huge_pages(std::span<char> memory);

/// A private copy, made by several threads if it is large.
[[nodiscard]] std::shared_ptr<char[]> snapshot(std::span<const char> bytes);

}  // namespace accelscope::worker
