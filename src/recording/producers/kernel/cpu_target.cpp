#include <sys/mman.h>

#include <vector>

#include "recording/producers/kernel/cpu_board.hpp"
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
  ~CpuTarget() override {
    for (const std::span<char> buffer : buffers_) munmap(buffer.data(), buffer.size());
  }

  [[nodiscard]] trace::Source describe() const override {
    return {.name = "CPU threads", .clock = "CLOCK_MONOTONIC", .simulated = true};
  }
  [[nodiscard]] CycleClock cycle_clock() const override { return {1, 1.0}; }
  [[nodiscard]] LogCounts log_counts() const override { return {32, 2, 128, 8}; }
  [[nodiscard]] u64 default_pool_bytes() override { return 16 << 20; }

  Addresses allocate(const PoolShape& shape) override {
    CpuBoard& board = board_.emplace();
    return {.board = board.address(),
            .handle = board.handle(),
            .pool = board.allocate(shape.pool_bytes(), shape.chunk_bytes),
            .supply = board.allocate(shape.supply_bytes(), 1),
            .witnesses = board.allocate(shape.witness_bytes(), 1),
            .texts = reinterpret_cast<Texts*>(board.allocate(sizeof(Texts), 1)),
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

  [[nodiscard]] bool refused_a_child() const override {
    return board_ && board_->refused_a_child();
  }

  // Threads are the program's to join.
  void wait_for_kernels() override {}
  std::optional<trace::ClockSync> sync_clock() override { return std::nullopt; }

 private:
  std::optional<CpuBoard> board_;
  std::vector<std::span<char>> buffers_;
};

}  // namespace

void copy_whole_words(void* to, const void* from, std::size_t bytes) {
  const bool is_wide = (reinterpret_cast<u64>(to) | reinterpret_cast<u64>(from) | bytes) % 8 == 0;
  is_wide ? copy_as<u64>(to, from, bytes) : copy_as<u32>(to, from, bytes);
}

std::unique_ptr<Target> make_cpu_target() { return std::make_unique<CpuTarget>(); }

}  // namespace accelscope::recording
