#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <string>

#include "gil.hpp"

namespace nb = nanobind;

namespace accelscope::python {

using namespace nb::literals;

/// For every call that may wait.
using WithoutGil = nb::call_guard<ReleasedGil>;

/// A parameter that takes a selector, a place in the list, a Device or a torch.device.
struct Selector {
  std::string text;
};

/// Refuses a time that is negative or not a number, and takes infinity as a year.
[[nodiscard]] std::chrono::milliseconds from_seconds(double seconds, const char* name);

/// Bytes that are not UTF-8, as drivers and files may hold, are replaced.
[[nodiscard]] nb::str to_text(std::string_view bytes);

void bind_chips(nb::module_& module);
void bind_machine(nb::module_& module);
void bind_system(nb::module_& module);
void bind_session(nb::module_& module);
void bind_record(nb::module_& module);
void bind_ledger(nb::module_& module);
void bind_spans(nb::module_& module);
void bind_summary(nb::module_& module);
void bind_trace(nb::module_& module);
void bind_worker(nb::module_& module);

}  // namespace accelscope::python

template <>
struct nanobind::detail::type_caster<accelscope::python::Selector> {
  NB_TYPE_CASTER(accelscope::python::Selector, const_name("accelscope._selector.DeviceLike"))

  bool from_python(handle given, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    try {
      if (isinstance<str>(given)) return try_cast(given, value.text);
      return try_cast(module_::import_("accelscope._selector").attr("selector_of")(given),
                      value.text);
    } catch (const std::exception&) {
      return false;
    }
  }
};
