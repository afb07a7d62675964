#include "recording/producers/kernel/cpu_board.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <mutex>
#include <vector>

#include "core/fail.hpp"
#include "core/units.hpp"

namespace accelscope::recording {
using namespace protocol;

struct CpuBoard::Record {
  Board* board = nullptr;
  /// The switches as a forked child sees them. They are shared, and refuse every recorder.
  Switch* forked_switches = nullptr;
  u32 last_switch = 0;
  bool has_session = false;
  std::vector<std::span<char>> reachable;
};

namespace {
using Record = CpuBoard::Record;

void* map(std::size_t bytes, int sharing) {
  void* memory =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED)
    fail(ErrorCode::unavailable, "no memory for the pool: {}", errno_text());
  return memory;
}

constinit std::mutex mutex;
// Never destroyed: sessions may close while the program exits.
constinit std::list<Record>* records = nullptr;

// Nobody reads a child's copy of the pool, so its recorders must neither start nor wait.
void leave_boards_to_parent() {
  if (records != nullptr) {
    for (const Record& record : *records) {
      record.board->settings.timeout = 0;
      record.board->switches[record.last_switch].version = 0;
      if (kBoardAlignment % getpagesize() != 0) continue;
      mremap(record.forked_switches, kBoardAlignment, kBoardAlignment,
             MREMAP_MAYMOVE | MREMAP_FIXED, record.board);
    }
  }
  records = nullptr;
  mutex.unlock();
}

[[maybe_unused]] const int registered =
    pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, leave_boards_to_parent);

// A recorder counts itself before it reads its switch. So one that this misses finds it off.
bool is_idle(const Record& record) {
  return !record.has_session &&
         __atomic_fetch_add(&record.board->cpu_recorders, 0, __ATOMIC_ACQ_REL) == 0;
}

void free_what_is_idle() {
  records->remove_if([](Record& record) {
    if (!is_idle(record)) return false;
    for (const std::span<char> memory : record.reachable) munmap(memory.data(), memory.size());
    record.reachable.clear();
    if (record.last_switch + 1 < kSwitches) return false;
    munmap(record.forked_switches, kBoardAlignment);
    madvise(record.board, sizeof(Board), MADV_DONTNEED);  // Old handles read zeros, which is off.
    return true;
  });
}

Record* take_record() {
  const std::lock_guard lock(mutex);
  if (records == nullptr) records = new std::list<Record>;
  free_what_is_idle();
  auto found = std::ranges::find_if(*records, [](const Record& record) {
    return is_idle(record) && record.reachable.empty() && record.last_switch + 1 < kSwitches;
  });
  if (found != records->end()) {
    std::memset(reinterpret_cast<char*>(found->board) + offsetof(Board, settings), 0,
                offsetof(Board, cpu_recorders) - offsetof(Board, settings));
  } else {
    const auto memory = reinterpret_cast<u64>(map(sizeof(Board) + kBoardAlignment, MAP_PRIVATE));
    found = records->insert(found, {reinterpret_cast<Board*>(round_up(memory, kBoardAlignment)),
                                    static_cast<Switch*>(map(kBoardAlignment, MAP_SHARED))});
  }
  found->has_session = true;
  found->forked_switches[++found->last_switch].version = ~0U;
  return &*found;
}

}  // namespace

std::span<char> map_zeros(std::size_t bytes) {
  return {static_cast<char*>(map(bytes, MAP_PRIVATE)), bytes};
}

CpuBoard::CpuBoard() : record_(take_record()) {}

CpuBoard::~CpuBoard() {
  const std::lock_guard lock(mutex);
  __atomic_store_n(&record_->board->switches[record_->last_switch].version, 0, __ATOMIC_RELEASE);
  // Zeros tell a recorder that is left to drop its events at once.
  for (const std::span<char> memory : record_->reachable)
    madvise(memory.data(), memory.size(), MADV_DONTNEED);
  record_->has_session = false;
  free_what_is_idle();
}

u64 CpuBoard::address() const { return reinterpret_cast<u64>(record_->board); }
u64 CpuBoard::handle() const { return address() + record_->last_switch * sizeof(Switch); }

u64 CpuBoard::allocate(u64 bytes, u64 alignment) {
  const std::span<char> memory = record_->reachable.emplace_back(map_zeros(bytes + alignment));
  return round_up(reinterpret_cast<u64>(memory.data()), alignment);
}

bool CpuBoard::refused_a_child() const {
  const Switch& seen = record_->forked_switches[record_->last_switch];
  return __atomic_load_n(&seen.refused_version, __ATOMIC_ACQUIRE) != 0;
}

}  // namespace accelscope::recording
