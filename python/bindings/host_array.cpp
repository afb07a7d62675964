#include "host_array.hpp"

#include <dlpack/dlpack.h>

#include "core/fail.hpp"
#include "worker/staging.hpp"

namespace accelscope::python {
namespace {

worker::ForeignArray from_view(const Py_buffer& view) {
  char* const data = static_cast<char*>(view.buf);
  if (PyBuffer_IsContiguous(&view, 'C') != 0) return {data, view.len};
  return {data,
          view.itemsize,
          {view.shape, view.shape + view.ndim},
          {view.strides, view.strides + view.ndim}};
}

worker::ForeignArray from_tensor(const DLTensor& tensor) {
  const int bits = tensor.dtype.bits * tensor.dtype.lanes;
  if (bits % 8 != 0) {
    fail(ErrorCode::unsupported, "items of {} bits cannot be copied; view them as bytes", bits);
  }
  worker::ForeignArray array{static_cast<char*>(tensor.data) + tensor.byte_offset,
                             bits / 8,
                             {tensor.shape, tensor.shape + tensor.ndim}};
  for (int axis = 0; tensor.strides != nullptr && axis < tensor.ndim; ++axis) {
    array.byte_strides.push_back(tensor.strides[axis] * array.item_bytes);
  }
  const DLDeviceType place = tensor.device.device_type;
  if (place == kDLCUDA || place == kDLCUDAManaged) {
    array.cuda_ordinal = tensor.device.device_id;
  } else if (place != kDLCPU && place != kDLCUDAHost && place != kDLROCMHost) {
    fail(ErrorCode::unsupported, "the array is on a device of DLPack type {}; move it to the host",
         static_cast<int>(place));
  }
  return array;
}

}  // namespace

HostArray::HostArray(nb::handle object, bool to_be_written)
    : packed_(describe(object, to_be_written)) {
  if (to_be_written) {
    packed_.require_writable();
  } else if (packed_.is_copy()) {
    const ReleasedGil released;
    packed_.gather();
  }
}

worker::ForeignArray HostArray::describe(nb::handle object, bool to_be_written) {
  const bool has_dlpack = nb::hasattr(object, "__dlpack__");
  auto view = std::make_unique<Py_buffer>();
  if (PyObject_GetBuffer(object.ptr(), view.get(), PyBUF_STRIDES) == 0) {
    view_.reset(view.release(), [](Py_buffer* taken) {
      PyBuffer_Release(taken);
      delete taken;
    });
    if (to_be_written && view_->readonly != 0) {
      throw nb::buffer_error("the array to copy into is read-only");
    }
    return from_view(*view_);
  }
  if (!has_dlpack) throw nb::python_error();
  PyErr_Clear();
  // A capsule that nobody has claimed releases its tensor when it goes.
  capsule_ = object.attr("__dlpack__")();
  const auto* managed =
      static_cast<const DLManagedTensor*>(PyCapsule_GetPointer(capsule_.ptr(), "dltensor"));
  if (managed == nullptr) throw nb::python_error();
  return from_tensor(managed->dl_tensor);
}

void bind_host_array(nb::module_& module) {
  nb::class_<HostArray>(module, "HostArray")
      .def(nb::init<nb::handle, bool>(), "array"_a.none(), "to_be_written"_a)
      .def_prop_ro("is_copy", [](HostArray& self) { return self.packed().is_copy(); })
      .def("write_back", &HostArray::write_back, WithoutGil());
  // Bytes may be filled while their maker alone knows of them.
  module.def("blank_bytes", [](Py_ssize_t size) {
    auto bytes = nb::steal<nb::bytes>(PyBytes_FromStringAndSize(nullptr, size));
    if (!bytes.is_valid()) throw nb::python_error();
    worker::prefer_huge_pages({PyBytes_AsString(bytes.ptr()), bytes.size()});
    return bytes;
  });
}

}  // namespace accelscope::python
