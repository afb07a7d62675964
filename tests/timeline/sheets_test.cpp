// Threads stand in for twins: they fill sheets, word by word, while the host reads and lends them.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <thread>

#include "recording/session_core.hpp"

namespace accelscope::recording {
namespace {

constexpr u32 kWarpsInBlock = 3;
constexpr u32 kThreads = 3;
constexpr u32 kLaunchesOfEach = 30;

u32 sum_for(u64 grid, u64 row, std::size_t wait) { return (grid + row + wait) % 5; }

template <class Word>
void store(u64 address, Word word) {
  __atomic_store_n(reinterpret_cast<Word*>(address), word, __ATOMIC_RELEASE);
}

// The CPU's cycles are nanoseconds.
void store_anchor(u64 address) {
  const auto now = static_cast<u64>(host_time_ns());
  store(address + 8, now & ((u64{1} << protocol::kTimerBits) - 1));
  store(address, now);
}

void fill(u64 sheet, const SheetLayout& layout, u64 grid, u64 rows, std::mt19937& random) {
  std::vector<u64> order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  store(sheet + SheetLayout::kGridAt, protocol::kPresent | grid);
  for (const u64 row : order) store_anchor(sheet + row * layout.row_bytes());
  for (const u64 row : order) {
    const u64 at = sheet + row * layout.row_bytes();
    store(at + SheetLayout::role_at(row % 2), static_cast<u64>(host_time_ns()));
    store_anchor(at + SheetLayout::kEndAt);
    for (std::size_t wait = 0; wait < layout.waits.size(); ++wait)
      store(at + layout.wait_at(wait), SheetLayout::kNoWait + sum_for(grid, row, wait));
  }
}

std::string expected_of(const SheetLayout& layout, u64 grid, u64 row) {
  std::string text = "kernel 0, " + layout.roles[row % 2] + " 0, kernel 0, ";
  for (std::size_t wait = 0; wait < layout.waits.size(); ++wait) {
    if (const u32 sum = sum_for(grid, row, wait))
      text += layout.waits[wait] + " " + std::to_string(sum << ptx::kSumShift) + ", ";
  }
  return text;
}

TEST(Sheets, EachRowIsReadOnceWhileManyLaunchesShareLittleRoom) {
  using Rows = std::map<std::pair<u64, u64>, std::string>;
  std::mutex mutex;
  Rows seen;
  Rows expected;
  std::shared_ptr<SessionCore> core;
  SessionOptions options{.device = "host"};
  options.on_run = [&](const accelscope::Run& run) {
    const std::lock_guard lock(mutex);
    std::string& text =
        seen[{run.track.launch >> 32, run.track.block * kWarpsInBlock + run.track.warp}];
    for (const Event& event : run.events)
      text += core->output().name(event.name) + " " + std::to_string(event.value) + ", ";
  };
  core = std::make_shared<SessionCore>(options, [](PoolShape& pool) { pool.sheet_chunks = 12; });
  std::ignore = core->for_launch().launch(std::nullopt);

  const auto launch_many = [&](u32 thread) {
    std::mt19937 random(thread);
    for (u64 grid = 1 + thread; grid <= u64{kThreads} * kLaunchesOfEach; grid += kThreads) {
      auto layout = std::make_shared<SheetLayout>(SheetLayout{{"producer", "consumer"}, {}});
      for (u32 wait = random() % 20; wait != 0; --wait)
        layout->waits.push_back("w" + std::to_string(wait));
      const u64 blocks = 1 + random() % 100;
      std::optional<u64> sheet;
      while (!sheet) sheet = core->kernels().lend_sheet({layout, blocks, kWarpsInBlock});
      if (grid % 7 == 0) {
        core->kernels().cancel_sheet(*sheet);
        continue;
      }
      fill(*sheet, *layout, grid, blocks * kWarpsInBlock, random);
      const std::lock_guard lock(mutex);
      for (u64 row = 0; row < blocks * kWarpsInBlock; ++row)
        expected[{grid, row}] = expected_of(*layout, grid, row);
    }
  };
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (u32 thread = 0; thread < kThreads; ++thread) threads.emplace_back(launch_many, thread);
  threads.clear();

  EXPECT_EQ(core->close().dropped, 0U);
  EXPECT_GT(expected.size(), 5000U);
  EXPECT_EQ(seen, expected);
}

}  // namespace
}  // namespace accelscope::recording
