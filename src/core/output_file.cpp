#include "core/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>

#include "core/fail.hpp"

namespace accelscope {
namespace fs = std::filesystem;

int write_all(int descriptor, std::string_view data) noexcept {
  while (!data.empty()) {
    const ssize_t written = ::write(descriptor, data.data(), data.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) data.remove_prefix(written);
  }
  return 0;
}

OutputFile::OutputFile(const fs::path& target, const std::vector<fs::path>& inputs)
    : target_(target), claim_(target) {
  if (target.empty()) fail(ErrorCode::bad_input, "the output path is empty");
  std::error_code ignored;
  for (const fs::path& input : inputs) {
    if (fs::equivalent(input, target, ignored)) {
      fail(ErrorCode::bad_input, "{}: is also an input; choose another output", target.string());
    }
  }
  struct stat old {};
  const bool exists = ::stat(target.c_str(), &old) == 0;
  if (target == "-") {
    descriptor_ = ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  } else if (exists && !S_ISREG(old.st_mode)) {
    descriptor_ = ::open(target.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (!exists || ::access(target.c_str(), W_OK) == 0) {
    if (exists) target_ = fs::canonical(target);  // Write through a link, not over it.
    // A file with no name goes with its process, however that ends.
    const fs::path folder = target_.has_parent_path() ? target_.parent_path() : ".";
    if (::access("/proc/self/fd", F_OK) == 0) {
      descriptor_ = ::open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    }
    is_nameless_ = descriptor_ >= 0;
    static std::atomic<unsigned> serial;
    temporary_ = folder / fmt::format("accelscope-{}-{}.partial", getpid(), serial++);
    if (!is_nameless_) {
      descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    if (descriptor_ >= 0 && exists) ::fchmod(descriptor_, old.st_mode & 0777);
  }
  if (descriptor_ < 0) {
    fail(ErrorCode::bad_input, "{}: cannot be written: {}", target.string(), errno_text());
  }
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view data) {
  if (const int error = write_all(descriptor_, data)) {
    fail(ErrorCode::io, "{}: writing failed: {}", target_.string(), errno_text(error));
  }
}

void OutputFile::commit() {
  const std::string own = fmt::format("/proc/self/fd/{}", descriptor_);
  if ((is_nameless_ &&
       ::linkat(AT_FDCWD, own.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) ||
      ::close(std::exchange(descriptor_, -1)) != 0 ||
      (!temporary_.empty() && ::rename(temporary_.c_str(), target_.c_str()) != 0)) {
    fail(ErrorCode::io, "{}: writing failed: {}", target_.string(), errno_text());
  }
  temporary_.clear();
  claim_.release();
}

}  // namespace accelscope
