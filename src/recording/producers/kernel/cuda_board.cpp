#include "recording/producers/kernel/cuda_board.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "accelscope/detail/protocol.hpp"
#include "core/units.hpp"

namespace accelscope::recording {
namespace {
using namespace protocol;

struct IdleBoards {
  std::mutex mutex;
  std::vector<CudaBoard::Record> all;
};

// Never destroyed: sessions may close while the program exits.
IdleBoards& idle_boards() {
  static auto* const boards = new IdleBoards;
  return *boards;
}

// No two allocations of a process have the same, so it shows a reset of the device.
unsigned long long allocation_at(cuda::Address address) {
  unsigned long long id = 0;
  cuda::driver().cuPointerGetAttribute(&id, cuda::kPointerBufferId, address);
  return id;
}

}  // namespace

CudaBoard::CudaBoard(int ordinal) {
  IdleBoards& idle = idle_boards();
  std::unique_lock lock(idle.mutex);
  std::erase_if(idle.all,
                [](const Record& old) { return allocation_at(old.address) != old.allocation; });
  const auto found = std::ranges::find(idle.all, ordinal, &Record::ordinal);
  if (found != idle.all.end()) {
    board_ = *found;
    idle.all.erase(found);
  } else {
    lock.unlock();
    cuda::Address memory = 0;
    cuda::check(cuda::driver().cuMemAlloc_v2(&memory, sizeof(Board) + kBoardAlignment),
                "allocating the recorder's board");
    board_ = {ordinal, round_up(memory, kBoardAlignment), allocation_at(memory)};
  }
  ++board_.last_switch;
}

CudaBoard::~CudaBoard() {
  if (board_.last_switch + 1 == kSwitches || board_.allocation == 0) return;
  const std::lock_guard lock(idle_boards().mutex);
  idle_boards().all.push_back(board_);
}

cuda::Address CudaBoard::handle() const {
  return board_.address + board_.last_switch * sizeof(Switch);
}

}  // namespace accelscope::recording
