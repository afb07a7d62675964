#include "backends/linux/tree.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "core/fail.hpp"
#include "core/fields.hpp"
#include "core/log.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"

namespace accelscope {
namespace {

Unknown failure(std::string_view path, int error) {
  const Reason reason = error == EACCES || error == EPERM ? Reason::no_permission
                        : error == ENODEV                 ? Reason::device_lost
                        : error == ENOENT || error == EOPNOTSUPP || error == EINVAL
                            ? Reason::unsupported
                            : Reason::invalid;
  return {reason, fmt::format("/{}: {}", path, errno_text(error))};
}

Unknown malformed(std::string_view path, std::string_view what) {
  return {Reason::invalid, fmt::format("/{} {}", path, what)};
}

}  // namespace

Unknown read_failure(std::string_view path, int error) {
  // amdgpu answers so to everyone, root too. A lack of permission would have stopped the opening.
  if (error == EPERM && path.starts_with("sys/"))
    return {Reason::invalid, fmt::format("/{}: the device is suspended or being reset", path)};
  return failure(path, error);
}

Reading<std::string_view> Tree::bytes(std::string_view path, Buffer& buffer) const {
  if (prefix_.size() + path.size() >= PATH_MAX) return failure(path, ENAMETOOLONG);
  *std::copy(path.begin(), path.end(), std::copy(prefix_.begin(), prefix_.end(), buffer.data())) =
      0;
  // Non-blocking, so that a pipe in a capture reads as empty.
  const int file = open(buffer.data(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (file < 0) return failure(path, errno);
  std::size_t size = 0;
  ssize_t got = 0;
  do {
    got = ::read(file, buffer.data() + size, buffer.size() - size);
    if (got > 0) size += got;
  } while ((got > 0 && size < buffer.size()) || (got < 0 && errno == EINTR));
  const int error = errno;
  close(file);
  if (got < 0) return read_failure(path, error);
  if (size > kMaxFileBytes) return malformed(path, "is larger than the limit of 64 KiB");
  return std::string_view(buffer.data(), size);
}

Reading<std::string_view> Tree::view(std::string_view path, Buffer& buffer) const {
  auto whole = bytes(path, buffer);
  if (!whole) return whole;
  std::string_view content = *whole;
  if (content.starts_with("\xEF\xBB\xBF")) content.remove_prefix(3);
  content = trim(content);
  if (content.empty()) return malformed(path, "is empty");
  log::debug("read {}{}", prefix_, path);
  return content;
}

Text Tree::text(std::string_view path) const {
  Buffer buffer;
  const auto content = view(path, buffer);
  if (!content) return content.unknown();
  return std::string(*content);
}

Count Tree::number(std::string_view path) const {
  Buffer buffer;
  const auto content = view(path, buffer);
  if (!content) return content.unknown();
  if (const auto value = parse_unsigned(*content)) return *value;
  return malformed(path, "does not hold a whole number from 0 up");
}

int Tree::denial(const std::string& path, int mode) const {
  return access((prefix_ + path).c_str(), mode) == 0 ? 0 : errno;
}

bool Tree::exists(const std::string& path) const { return denial(path, F_OK) == 0; }

std::string Tree::link(const std::string& path) const {
  char target[PATH_MAX];
  const ssize_t size = readlink((prefix_ + path).c_str(), target, sizeof target);
  return size > 0 ? std::string(target, size) : std::string();
}

std::vector<std::string> Tree::list(const std::string& folder) const {
  std::vector<std::string> names;
  DIR* stream = opendir((prefix_ + folder).c_str());
  if (stream == nullptr) return names;
  while (const dirent* entry = readdir(stream)) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  closedir(stream);
  std::sort(names.begin(), names.end());
  return names;
}

std::vector<std::uint64_t> Tree::numbered(const std::string& folder, std::string_view stem) const {
  std::vector<std::uint64_t> numbers;
  for (const std::string& name : list(folder)) {
    if (!name.starts_with(stem)) continue;
    if (const auto number = parse_unsigned(name.substr(stem.size()))) numbers.push_back(*number);
  }
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

Count find_number(std::string_view text, std::string_view key) {
  const std::string_view value = find_value(text, key);
  if (value.empty()) return unsupported(fmt::format("the driver gives no {}", key));
  if (const auto number = value.ends_with('B') ? parse_bytes(value) : parse_unsigned(value)) {
    return *number;
  }
  return Unknown{Reason::invalid, fmt::format("{} is not a whole number from 0 up", key)};
}

}  // namespace accelscope
