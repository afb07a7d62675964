#include "worker/staging.hpp"

#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <future>
#include <thread>
#include <vector>

#include "core/fail.hpp"
#include "core/units.hpp"
#include "worker/socket.hpp"

namespace accelscope::worker {
namespace {

constexpr std::uint64_t kSlotBytesForEachLane = 512 << 10;  // A small ring stays in the cache.
constexpr unsigned kSlots = 8;
constexpr unsigned kMostLanes = 4;  // It divides kSlots, so each lane has slots of its own.
constexpr std::uint64_t kRingBytes = kSlotBytesForEachLane * kMostLanes * kSlots;
constexpr std::size_t kLargestPage = 64 << 10;

// One thread copies more slowly than a GPU's link, so large copies take several.
unsigned lanes_for(std::uint64_t size, unsigned spare_cores) {
  cpu_set_t allowed;
  const unsigned cores =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  if (size < kRingBytes || cores <= spare_cores) return 1;
  return std::bit_floor(std::min(cores - spare_cores, kMostLanes));
}

// Starts every lane's thread before any works, since the lanes of a ring wait for each other.
void in_lanes(unsigned lanes, const std::function<void(unsigned lane, unsigned lanes)>& work) {
  std::promise<unsigned> promised;
  const std::shared_future<unsigned> count = promised.get_future();
  std::vector<std::jthread> threads;
  try {
    for (unsigned lane = 1; lane < lanes; ++lane) {
      threads.emplace_back([&work, count, lane] {
        if (lane < count.get()) work(lane, count.get());
      });
    }
  } catch (const std::system_error&) {
    lanes = 1;
  }
  promised.set_value(lanes);
  work(0, lanes);
}

}  // namespace

struct Staging::Shared {
  sem_t turn[2][kSlots];  // By side.
  unsigned lanes;
  std::atomic<bool> aborted;
  alignas(kLargestPage) char slots[kRingBytes];
};

int Staging::create() {
  const int made = memfd_create("accelscope-staging", MFD_CLOEXEC);
  // Above the numbers that a child is given, so that giving it one does not overwrite the other.
  const int descriptor = made >= 0 && ftruncate(made, sizeof(Shared)) == 0
                             ? fcntl(made, F_DUPFD_CLOEXEC, kChildStaging + 1)
                             : -1;
  const int error = errno;
  if (made >= 0) close(made);
  if (descriptor < 0) {
    fail(ErrorCode::unavailable, "cannot make shared memory for a worker: {}", errno_text(error));
  }
  return descriptor;
}

Staging::Staging(int descriptor)
    : shared_(static_cast<Shared*>(
          mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0))) {
  if (shared_ == MAP_FAILED) {
    fail(ErrorCode::unavailable, "cannot map a worker's shared memory: {}", errno_text());
  }
}

Staging::~Staging() { munmap(shared_, sizeof(Shared)); }

std::span<char> Staging::slots() const { return shared_->slots; }

void Staging::begin(Direction direction, std::uint64_t size) {
  constexpr unsigned kCoresForChild = 1;
  shared_->lanes = lanes_for(size, kCoresForChild);
  const Side filler = direction == Direction::to_device ? parent : child;
  for (const Side side : {parent, child}) {
    for (sem_t& turn : shared_->turn[side]) sem_init(&turn, 1, side == filler ? 1 : 0);
  }
  shared_->aborted = false;
}

void Staging::abort() {
  shared_->aborted = true;
  for (auto& side : shared_->turn) {
    for (sem_t& turn : side) sem_post(&turn);
  }
}

bool Staging::take_turns(Side side, std::uint64_t size, unsigned lane, unsigned lanes,
                         const Visit& visit) {
  const std::uint64_t slot_bytes = kSlotBytesForEachLane * shared_->lanes;
  for (std::uint64_t at = lane * slot_bytes; at < size; at += lanes * slot_bytes) {
    const std::uint64_t slot = at / slot_bytes % kSlots;
    while (sem_wait(&shared_->turn[side][slot]) != 0 && errno == EINTR) {
    }
    if (shared_->aborted) return false;
    visit(at, slots().subspan(slot * slot_bytes, std::min(slot_bytes, size - at)));
    sem_post(&shared_->turn[side == parent ? child : parent][slot]);
  }
  return true;
}

void Staging::stream(Direction direction, std::span<char> host) {
  const Visit move = [&](std::uint64_t at, std::span<char> piece) {
    if (direction == Direction::to_device) {
      std::memcpy(piece.data(), host.data() + at, piece.size());
    } else {
      copy_past_caches(host.data() + at, {piece.data(), piece.size()});
    }
  };
  in_lanes(shared_->lanes, [&](unsigned lane, unsigned lanes) {
    take_turns(parent, host.size(), lane, lanes, move);
  });
}

bool Staging::serve(std::uint64_t size, const Visit& visit) {
  return take_turns(child, size, 0, 1, visit);
}

void copy_past_caches(char* to, std::string_view from) {
  std::size_t done = 0;
#ifdef __SSE2__
  if (from.size() >= kSlotBytesForEachLane) {
    constexpr std::size_t kWord = sizeof(__m128i);
    done = from.copy(to, -reinterpret_cast<std::uintptr_t>(to) % kWord);
#pragma GCC unroll 4
    for (; done + kWord <= from.size(); done += kWord) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from.data() + done)));
    }
    _mm_sfence();
  }
#endif
  from.copy(to + done, from.size() - done, done);
}

void prefer_huge_pages(std::span<char> memory) {
  if (memory.size() < kRingBytes) return;
  const auto start = reinterpret_cast<std::uintptr_t>(memory.data());
  memory = memory.subspan(round_up(start, kLargestPage) - start);
  madvise(memory.data(), memory.size() / kLargestPage * kLargestPage, MADV_HUGEPAGE);
}

std::shared_ptr<char[]> blank_memory(std::size_t size) {
  std::shared_ptr<char[]> memory = std::make_unique_for_overwrite<char[]>(size);
  prefer_huge_pages({memory.get(), size});
  return memory;
}

std::shared_ptr<char[]> snapshot(std::span<const char> bytes) {
  std::shared_ptr<char[]> copy = blank_memory(bytes.size());
  in_lanes(lanes_for(bytes.size(), 0), [&](unsigned lane, unsigned lanes) {
    const std::size_t from = bytes.size() * lane / lanes;
    std::copy_n(bytes.data() + from, bytes.size() * (lane + 1) / lanes - from, copy.get() + from);
  });
  return copy;
}

}  // namespace accelscope::worker
