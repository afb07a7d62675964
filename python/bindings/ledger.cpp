#include "accelscope/ledger.hpp"

#include "accelscope/trace.hpp"
#include "bindings.hpp"
#include "core/fail.hpp"
#include "views/ledger.hpp"

namespace accelscope::python {
namespace {

using trace::MemoryOptions;

std::vector<DeviceLedger> read_memory(const std::filesystem::path& path, std::string_view at,
                                      std::optional<std::int64_t> at_ns,
                                      std::optional<std::int64_t> since_ns) {
  using enum MemoryOptions::Moment;
  if (at != "peak" && at != "end" && at != "oom")
    fail(ErrorCode::bad_input, "\"{}\" is not peak, end or oom", at);
  trace::Reader reader(path);
  return trace::explain_memory(reader, {at_ns          ? time
                                        : at == "peak" ? peak
                                        : at == "end"  ? end
                                                       : failure,
                                        at_ns.value_or(0), since_ns});
}

}  // namespace

void bind_ledger(nb::module_& module) {
  nb::class_<MemoryOwner>(module, "MemoryOwner")
      .def_ro("library", &MemoryOwner::library)
      .def_ro("kind", &MemoryOwner::kind)
      .def_ro("bytes", &MemoryOwner::bytes)
      .def_ro("count", &MemoryOwner::count)
      .def("__repr__", [](const MemoryOwner& self) {
        return fmt::format("<{} bytes of {}: {}>", self.bytes,
                           self.library.empty() ? "the driver" : self.library, self.kind);
      });
  nb::class_<MemoryStack, MemoryOwner>(module, "MemoryStack")
      .def_ro("kernel", &MemoryStack::kernel)
      .def_ro("frames", &MemoryStack::frames);
  nb::class_<FailedAllocation::Holder>(module, "MemoryHolder")
      .def_ro("process", &FailedAllocation::Holder::process)
      .def_ro("bytes", &FailedAllocation::Holder::bytes);
  nb::class_<FailedAllocation>(module, "FailedAllocation")
      .def_ro("at_ns", &FailedAllocation::at_ns)
      .def_ro("asked_bytes", &FailedAllocation::asked_bytes)
      .def_ro("free_bytes", &FailedAllocation::free_bytes)
      .def_ro("library", &FailedAllocation::library)
      .def_ro("frames", &FailedAllocation::frames)
      .def_ro("other_processes", &FailedAllocation::other_processes);
  nb::class_<DeviceLedger>(module, "DeviceLedger", "What one process holds on one device.")
      .def_ro("device", &DeviceLedger::device)
      .def_ro("pid", &DeviceLedger::pid)
      .def_ro("at_ns", &DeviceLedger::at_ns)
      .def_ro("bytes", &DeviceLedger::bytes)
      .def_ro("unexplained_bytes", &DeviceLedger::unexplained_bytes)
      .def_ro("basis", &DeviceLedger::basis)
      .def_ro("began_late", &DeviceLedger::began_late)
      .def_ro("owners", &DeviceLedger::owners)
      .def_ro("stacks", &DeviceLedger::stacks)
      .def_ro("apart", &DeviceLedger::apart)
      .def_ro("failure", &DeviceLedger::failure)
      .def("__str__", [](const DeviceLedger& self) { return views::ledger_text(self, {}); });
  module.def(
      "memory_ledger", [] { return memory_ledger(); }, WithoutGil(),
      "What this process holds now on each device. The first call starts the ledger, unless "
      "`accelscope record` has, so make one before using a device.");
  module.def("explain_memory", read_memory, "path"_a, "at"_a = "peak", nb::kw_only(),
             "at_ns"_a = nb::none(), "since_ns"_a = nb::none(), WithoutGil(),
             "A trace's ledgers at the peak, the end, the first failure or a time.");
}

}  // namespace accelscope::python
