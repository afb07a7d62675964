#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "accelscope/error.hpp"

// What a worker and its caller say to each other. Replies come in the order of the requests.
namespace accelscope::worker {

inline constexpr std::size_t kMaxDataBytes = 256 << 20;
inline constexpr std::size_t kMaxNameBytes = 8 << 10;
inline constexpr std::size_t kMaxBuffers = 1 << 16;

// Each comment gives the request's fields, and after the arrow the reply's.
enum class Kind : std::uint32_t {
  success,
  failure,      // ErrorCode, and for a malloc: size, whether free is known, free; data is the text
  open,         // worker_id; name is the selector -> simulated, can query, can allocate; name
  close,        //
  memory_info,  // -> free, total
  stats,        // -> the five of AllocatorStats
  trim,         // -> bytes
  malloc,       // size -> id, size
  free,         // id
  write,        // id, offset, size; data if it is small
  read,         // id, offset, size -> data if it is small
  copy,         // to id, to offset, from id, from offset, size
  ledger,       // name is the commands' folder -> data is a snapshot
  task,         // name is "library\0function"; buffers; data -> data
};

struct Message {
  Kind kind = Kind::success;
  std::array<std::uint64_t, 5> numbers{};
  std::string name;
  std::vector<std::uint64_t> buffers;
  std::string data;

  friend bool operator==(const Message&, const Message&) = default;
};

[[nodiscard]] Message failure(ErrorCode code, std::string text);

/// Throws `bad_input` if a part is over its limit.
void check_limits(const Message& message);

[[nodiscard]] std::string encode(const Message& message);

/// Takes the first message off `bytes`, or gives none while it is incomplete. Throws `bad_input`
/// as soon as the header is wrong, and allocates nothing for bytes that have not come.
[[nodiscard]] std::optional<Message> decode(std::string_view& bytes);

/// Throws `bad_input` unless `size` bytes at `offset` lie within a buffer.
void check_range(std::uint64_t buffer_size, std::uint64_t offset, std::uint64_t size);

}  // namespace accelscope::worker
