// A claim is a lock on one byte of the path's folder, which the file's name chooses.
#include "core/path_claim.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <thread>
#include <utility>

#include "core/fail.hpp"

namespace accelscope {
namespace fs = std::filesystem;
namespace {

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

}  // namespace

void refuse_second_writer(const fs::path& path) {
  fail(ErrorCode::bad_input,
       "{}: is being written by another session or command; give each a path of its own, and join "
       "traces with `trace merge`",
       path.string());
}

PathClaim::PathClaim(const fs::path& path) {
  std::error_code ignored;
  if (path == "-" || fs::is_other(fs::status(path, ignored))) return;
  const fs::path real = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  folder_ = open(real.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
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

void PathClaim::release() {
  if (folder_ < 0) return;
  // Closing would not do, since a forked child shares the lock.
  struct flock all = range_of(F_UNLCK, 0, 0);
  if (!mark_.was_forked()) fcntl(folder_, F_OFD_SETLK, &all);
  close(std::exchange(folder_, -1));
}

}  // namespace accelscope
