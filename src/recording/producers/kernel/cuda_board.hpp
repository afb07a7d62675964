#pragma once

#include "drivers/cuda.hpp"

namespace accelscope::recording {

/// Holds a board in a device's memory, and a switch on it that no other session has had. Boards are
/// never freed, since a graph may use a handle at any time. Later sessions take them over instead.
class CudaBoard {
 public:
  /// The device's context must be current.
  explicit CudaBoard(int ordinal);
  CudaBoard(const CudaBoard&) = delete;
  CudaBoard& operator=(const CudaBoard&) = delete;
  /// The switch must be off, and no kernel that saw it on may still run.
  ~CudaBoard();

  [[nodiscard]] cuda::Address address() const { return board_.address; }
  [[nodiscard]] cuda::Address handle() const;

  struct Record {
    int ordinal = 0;
    cuda::Address address = 0;
    unsigned long long allocation = 0;
    unsigned last_switch = 0;
  };

 private:
  Record board_;
};

}  // namespace accelscope::recording
