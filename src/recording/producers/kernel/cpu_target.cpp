#include <sys/mman.h>

#include <vector>

#include "core/fail.hpp"
#include "core/units.hpp"
#include "recording/producers/kernel/target.hpp"

namespace accelscope::recording {
namespace {
using namespace protocol;

template <class Word>
void copy_as(void* to, const void* from, std::size_t bytes) {
  for (std::size_t i = 0; i < bytes / sizeof(Word); ++i) {
    const Word word = __atomic_load_n(static_cast<const Word*>(from) + i, __ATOMIC_ACQUIRE);
    __atomic_store_n(static_cast<Word*>(to) + i, word, __ATOMIC_RELEASE);
  }
}

class CpuTarget final : public Target {
 public:
  // A thread may still hold a Recorder. So what it can reach stays mapped, without its pages.
  // Zeros there tell it to drop its events at once.
  ~CpuTarget() override {
    for (const std::span<char> buffer : buffers_) munmap(buffer.data(), buffer.size());
    for (const std::span<char> kept : reachable_) madvise(kept.data(), kept.size(), MADV_DONTNEED);
  }

  [[nodiscard]] trace::Source describe() const override {
    return {.name = "CPU threads", .clock = "CLOCK_MONOTONIC", .simulated = true};
  }
  [[nodiscard]] CycleClock cycle_clock() const override { return {1, 1.0}; }
  [[nodiscard]] LogCounts log_counts() const override { return {32, 2, 128, 8}; }
  [[nodiscard]] u64 default_pool_bytes() override { return 16 << 20; }

  Addresses allocate(const PoolShape& shape) override {
    const auto reachable = [&](u64 bytes, u64 alignment) {
      reachable_.push_back(map_zeros(bytes + alignment));
      return round_up(reinterpret_cast<u64>(reachable_.back().data()), alignment);
    };
    const u64 board = reachable(sizeof(Board), kBoardAlignment);
    // The settings stay, since they lead to the rest.
    const u64 hashes = round_up(board + offsetof(Board, name_hashes), 1 << 12);
    const u64 logs = (board + offsetof(Board, logs)) >> 12 << 12;
    reachable_.back() = {reinterpret_cast<char*>(hashes), logs - hashes};
    return {.board = board,
            .handle = board + sizeof(Switch),
            .pool = reachable(shape.pool_bytes(), shape.chunk_bytes),
            .supply = reachable(shape.supply_bytes(), 1),
            .witnesses = reachable(shape.witness_bytes(), 1),
            .texts = reinterpret_cast<Texts*>(reachable(sizeof(Texts), 1)),
            .is_direct = true};
  }
  void* host_buffer(std::size_t bytes) override {
    return buffers_.emplace_back(map_zeros(bytes)).data();
  }

  void read(void* to, u64 from, std::size_t bytes) override {
    copy_whole_words(to, reinterpret_cast<const void*>(from), bytes);
  }
  void write(u64 to, const void* from, std::size_t bytes) override {
    copy_whole_words(reinterpret_cast<void*>(to), from, bytes);
  }
  void finish_reads() override {}
  void finish_writes() override {}

  // Threads are the program's to join.
  void wait_for_kernels() override {}
  std::optional<trace::ClockSync> sync_clock() override { return std::nullopt; }

 private:
  static std::span<char> map_zeros(std::size_t bytes) {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
      fail(ErrorCode::unavailable, "no memory for the pool: {}", errno_text());
    return {static_cast<char*>(memory), bytes};
  }

  std::vector<std::span<char>> reachable_;
  std::vector<std::span<char>> buffers_;
};

}  // namespace

void copy_whole_words(void* to, const void* from, std::size_t bytes) {
  const bool is_wide = (reinterpret_cast<u64>(to) | reinterpret_cast<u64>(from) | bytes) % 8 == 0;
  is_wide ? copy_as<u64>(to, from, bytes) : copy_as<u32>(to, from, bytes);
}

std::unique_ptr<Target> make_cpu_target() { return std::make_unique<CpuTarget>(); }

}  // namespace accelscope::recording
