#include <algorithm>
#include <cmath>

#include "accelscope/version.hpp"
#include "accelscope/worker.hpp"
#include "bindings.hpp"
#include "core/fail.hpp"
#include "opencl.hpp"

namespace accelscope::python {
namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object type =
        nb::module_::import_("accelscope.errors").attr("BY_CODE")[nb::int_(int(error.code()))];
    const nb::object raised = type(to_text(error.what()));
    if (const auto* shortage = dynamic_cast<const OutOfMemoryError*>(&error)) {
      raised.attr("requested_bytes") = shortage->requested_bytes;
      raised.attr("free_bytes") = nb::cast(shortage->free_bytes);
    }
    PyErr_SetObject(type.ptr(), raised.ptr());
  }
}

}  // namespace

std::chrono::milliseconds from_seconds(double seconds, const char* name) {
  if (!(seconds >= 0)) fail(ErrorCode::bad_input, "{} must be 0 seconds or more", name);
  constexpr double kYear = 365.0 * 24 * 3600;
  return std::chrono::milliseconds(std::llround(std::ceil(std::min(seconds, kYear) * 1000)));
}

nb::str to_text(std::string_view bytes) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(bytes.data(), bytes.size(), "replace"));
}

}  // namespace accelscope::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace accelscope::python;
  nb::set_leak_warnings(false);  // Daemon threads may hold our objects at exit.
  nb::register_exception_translator(translate);
  module.def("version", accelscope::version);
  bind_chips(module);
  bind_machine(module);
  bind_system(module);
  bind_session(module);
  bind_opencl(module);
  bind_record(module);
  bind_ledger(module);
  bind_summary(module);
  bind_trace(module);
  bind_worker(module);
}
