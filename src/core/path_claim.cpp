// A claim is a lock on one byte of the path's folder, which the file's name chooses.
#include "core/path_claim.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

#include "core/fail.hpp"

namespace accelscope {
namespace fs = std::filesystem;
namespace {

// A forked child that outlived a killed parent would keep its locks. So it closes these
// descriptors, which are stored plus one.
constinit std::array<std::atomic<int>, 256> not_inherited{};
[[maybe_unused]] const int registered = pthread_atfork(nullptr, nullptr, [] {
  for (std::atomic<int>& slot : not_inherited) {
    if (const int stored = slot.exchange(0)) close(stored - 1);
  }
});

void replace_slot(int old, int stored) {
  for (std::atomic<int>& slot : not_inherited) {
    if (int expected = old; slot.compare_exchange_strong(expected, stored)) return;
  }
}

int open_own(const fs::path& path, int flags) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC);
  replace_slot(0, descriptor + 1);
  return descriptor;
}

void close_own(int descriptor) {
  replace_slot(descriptor + 1, 0);
  close(descriptor);
}

struct flock range_of(short type, off_t start, off_t length) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
}

// A folder takes only shared locks, so this locks first and then looks for others.
bool try_claim(int folder, off_t byte) {
  struct flock own = range_of(F_RDLCK, byte, 1);
  struct flock other = range_of(F_WRLCK, byte, 1);
  if (fcntl(folder, F_OFD_SETLK, &own) != 0 || fcntl(folder, F_OFD_GETLK, &other) != 0 ||
      other.l_type == F_UNLCK) {
    return true;
  }
  own.l_type = F_UNLCK;
  fcntl(folder, F_OFD_SETLK, &own);
  return false;
}

[[noreturn]] void refuse_second_writer(const fs::path& path) {
  fail(ErrorCode::bad_input,
       "{}: is being written by another session or command; give each a path of its own, and join "
       "traces with `trace merge`",
       path.string());
}

}  // namespace

PathClaim::PathClaim(const fs::path& path) : path_(path) {
  std::error_code ignored;
  if (path == "-" || fs::is_other(fs::status(path, ignored))) return;
  const fs::path real = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  folder_ = open_own(real.parent_path(), O_RDONLY | O_DIRECTORY);
  const auto byte = static_cast<off_t>(std::hash<std::string>()(real.filename()) >> 2);
  // Two that come at the same moment see each other, and try again at different times.
  for (int tries = 0; folder_ >= 0 && !try_claim(folder_, byte); ++tries) {
    if (tries == 3) {
      release();
      refuse_second_writer(path);
    }
    std::this_thread::sleep_for(std::chrono::microseconds(100 * (1 + gettid() % 13)));
  }
}

void PathClaim::extend_to_file() {
  file_ = open_own(path_, O_WRONLY);
  if (flock(file_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) refuse_second_writer(path_);
}

// Closing alone would not do, since a child that has only just started still shares the locks.
void PathClaim::release() {
  if (mark_.was_forked()) return;
  if (file_ >= 0) {
    flock(file_, LOCK_UN);
    close_own(std::exchange(file_, -1));
  }
  if (folder_ >= 0) {
    struct flock all = range_of(F_UNLCK, 0, 0);
    fcntl(folder_, F_OFD_SETLK, &all);
    close_own(std::exchange(folder_, -1));
  }
}

}  // namespace accelscope
