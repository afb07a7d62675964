#include "opencl.hpp"

#include <fmt/core.h>

#include "accelscope/opencl_session.hpp"

namespace accelscope::python {
namespace {

// PyOpenCL's objects give their handles as `int_ptr`. OpenCL may crash on one of the wrong kind.
template <class Handle>
Handle* handle_of(nb::handle object, const char* kind) {
  const bool is_of_pyopencl = nb::hasattr(object, "int_ptr") &&
                              nb::isinstance(object, nb::module_::import_("pyopencl").attr(kind));
  std::uintptr_t address = 0;
  if (!nb::try_cast(is_of_pyopencl ? nb::getattr(object, "int_ptr") : nb::borrow(object),
                    address) ||
      address == 0) {
    throw nb::type_error(
        fmt::format("expected a {} of PyOpenCL, or its handle as an integer", kind).c_str());
  }
  return reinterpret_cast<Handle*>(address);
}

void open(OpenClSession* self, nb::handle queue, const std::optional<std::filesystem::path>& path,
          std::uint32_t warp_mask, std::uint64_t first_block,
          std::optional<std::uint64_t> block_count, std::uint32_t block_stride, double timeout,
          double keep_last, std::uint64_t buffer_bytes, bool never_stream) {
  auto* const handle = handle_of<_cl_command_queue>(queue, "CommandQueue");
  const ReleasedGil released;
  const SessionOptions session{.path = path.value_or(""),
                               .warp_mask = warp_mask,
                               .first_block = first_block,
                               .block_count = block_count.value_or(SessionOptions().block_count),
                               .block_stride = block_stride,
                               .timeout = from_seconds(timeout, "timeout"),
                               .keep_last = from_seconds(keep_last, "keep_last")};
  new (self) OpenClSession(handle, {session, buffer_bytes, never_stream});
}

}  // namespace

void bind_opencl(nb::module_& module) {
  const OpenClOptions defaults;
  nb::class_<OpenClSession>(
      module, "OpenClSession",
      "Records the kernels of one OpenCL queue. Use it from one thread at a time.")
      .def("__init__", open, "queue"_a, "path"_a = nb::none(), nb::kw_only(),
           "warp_mask"_a = defaults.session.warp_mask, "first_block"_a = 0,
           "block_count"_a = nb::none(), "block_stride"_a = 1,
           "timeout"_a = std::chrono::duration<double>(defaults.session.timeout).count(),
           "keep_last"_a = 0.0, "buffer_bytes"_a = defaults.buffer_bytes, "never_stream"_a = false)
      .def_static("prepare", &OpenClSession::prepare, "source"_a, "The source to build.")
      .def_prop_ro("build_options", &OpenClSession::build_options)
      .def_prop_ro("streams", &OpenClSession::streams)
      .def_prop_ro("clock", &OpenClSession::clock)
      .def(
          "bind",
          [](OpenClSession& self, nb::handle kernel, unsigned argument, std::string_view name) {
            auto* const handle = handle_of<_cl_kernel>(kernel, "Kernel");
            const ReleasedGil released;
            self.bind(handle, argument, name);
          },
          "kernel"_a, "first_argument"_a, "name"_a,
          "Sets the two arguments of ACCELSCOPE_TIMELINE. Call it before each launch.")
      .def("pause", &OpenClSession::pause, WithoutGil())
      .def("resume", &OpenClSession::resume, WithoutGil())
      .def("flush", &OpenClSession::flush, WithoutGil())
      .def("save", &OpenClSession::save, "path"_a, WithoutGil())
      .def("close", &OpenClSession::close, WithoutGil())
      .def(
          "__enter__", [](OpenClSession& self) -> OpenClSession& { return self; },
          nb::rv_policy::none)
      .def(
          "__exit__",
          [](OpenClSession& self, const nb::args&) {
            const ReleasedGil released;
            self.close();
          },
          nb::sig("def __exit__(self, *exception: object) -> None"));
}

}  // namespace accelscope::python
