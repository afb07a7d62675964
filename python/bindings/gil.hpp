#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

namespace accelscope::python {

/// Python ends a daemon thread that asks for the GIL after the interpreter has begun to exit.
/// Unwinding our frames without the GIL would abort the process, so the thread stays here.
auto or_stay_at_exit(const auto& takes_gil) {
  try {
    return takes_gil();
  } catch (const abi::__forced_unwind&) {
    while (true) pause();
  }
}

/// Lets other Python threads run during its life.
class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() { take_back(state_); }

  static void take_back(PyThreadState* state) noexcept {
    or_stay_at_exit([&] { PyEval_RestoreThread(state); });
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

}  // namespace accelscope::python
