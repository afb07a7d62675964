#pragma once

#include <memory>
#include <mutex>

#include "bindings.hpp"
#include "worker/packed_array.hpp"

namespace accelscope::python {

/// The bytes of anything with the buffer protocol or DLPack. It keeps them in place while it lives.
class HostArray {
 public:
  HostArray(nb::handle object, bool to_be_written);

  [[nodiscard]] worker::PackedArray& packed() { return packed_; }
  /// Only the first call writes, and the others wait for it.
  void write_back() {
    std::call_once(written_, [this] { packed_.scatter(); });
  }

 private:
  [[nodiscard]] worker::ForeignArray describe(nb::handle object, bool to_be_written);

  std::shared_ptr<Py_buffer> view_;
  nb::object capsule_;
  std::once_flag written_;
  worker::PackedArray packed_;
};

void bind_host_array(nb::module_& module);

}  // namespace accelscope::python
