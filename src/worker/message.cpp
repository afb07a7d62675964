#include "worker/message.hpp"

#include <cstring>

#include "core/fail.hpp"
#include "core/units.hpp"

namespace accelscope::worker {
namespace {

// Its last byte is the version. Both ends run on one machine, so numbers keep their byte order.
constexpr std::uint32_t kMagic = 0x41'53'57'02;

struct Header {
  std::uint32_t magic;
  Kind kind;
  std::uint64_t name_bytes;
  std::uint64_t buffer_count;
  std::uint64_t data_bytes;
  std::array<std::uint64_t, 5> numbers;
};

void check_sizes(std::uint64_t name_bytes, std::uint64_t buffer_count, std::uint64_t data_bytes) {
  if (name_bytes > kMaxNameBytes) {
    fail(ErrorCode::bad_input, "a name of {} bytes is over the limit of {}", name_bytes,
         kMaxNameBytes);
  }
  if (buffer_count > kMaxBuffers) {
    fail(ErrorCode::bad_input, "{} buffers are over a task's limit of {}", buffer_count,
         kMaxBuffers);
  }
  if (data_bytes > kMaxDataBytes) {
    fail(ErrorCode::bad_input,
         "{} is over the limit of {} for a task's arguments or result; pass it in a buffer",
         format_bytes(data_bytes), format_bytes(kMaxDataBytes));
  }
}

}  // namespace

Message failure(ErrorCode code, std::string text) {
  return {.kind = Kind::failure,
          .numbers = {static_cast<std::uint64_t>(code)},
          .data = std::move(text)};
}

void check_limits(const Message& message) {
  check_sizes(message.name.size(), message.buffers.size(), message.data.size());
}

std::string encode(const Message& message) {
  const Header header{kMagic,
                      message.kind,
                      message.name.size(),
                      message.buffers.size(),
                      message.data.size(),
                      message.numbers};
  const std::size_t buffer_bytes = message.buffers.size() * sizeof(std::uint64_t);
  std::string bytes;
  bytes.reserve(sizeof header + message.name.size() + buffer_bytes + message.data.size());
  bytes.append(reinterpret_cast<const char*>(&header), sizeof header).append(message.name);
  bytes.append(reinterpret_cast<const char*>(message.buffers.data()), buffer_bytes);
  bytes.append(message.data);
  return bytes;
}

std::optional<Message> decode(std::string_view& bytes) {
  Header header{};
  if (bytes.size() < sizeof header) return {};
  std::memcpy(&header, bytes.data(), sizeof header);
  const bool is_known_error =
      header.numbers[0] >= 1 && header.numbers[0] <= static_cast<int>(ErrorCode::task_failed);
  if (header.magic != kMagic || header.kind > Kind::task ||
      (header.kind == Kind::failure && !is_known_error)) {
    fail(ErrorCode::bad_input,
         "a worker's message is damaged, or from another version of accelscope");
  }
  check_sizes(header.name_bytes, header.buffer_count, header.data_bytes);
  const std::size_t buffer_bytes = header.buffer_count * sizeof(std::uint64_t);
  if (bytes.size() - sizeof header < header.name_bytes + buffer_bytes + header.data_bytes)
    return {};

  const auto take = [&](std::size_t size) {
    const std::string_view part = bytes.substr(0, size);
    bytes.remove_prefix(size);
    return part;
  };
  take(sizeof header);
  Message message{header.kind, header.numbers, std::string(take(header.name_bytes))};
  message.buffers.resize(header.buffer_count);
  if (buffer_bytes != 0)
    std::memcpy(message.buffers.data(), take(buffer_bytes).data(), buffer_bytes);
  message.data = take(header.data_bytes);
  return message;
}

void check_range(std::uint64_t buffer_size, std::uint64_t offset, std::uint64_t size) {
  if (offset > buffer_size || size > buffer_size - offset) {
    fail(ErrorCode::bad_input, "{} bytes at offset {} do not fit in a buffer of {} bytes", size,
         offset, buffer_size);
  }
}

}  // namespace accelscope::worker
