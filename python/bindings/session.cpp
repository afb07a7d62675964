#include "accelscope/session.hpp"

#include <fmt/core.h>

#include <set>

#include "bindings.hpp"
#include "ptx/marks.hpp"
#include "recording/producers/host/task.hpp"

namespace accelscope::python {
namespace {

struct Scope {
  Session* session;
  std::string name;
};

constexpr const char* kExit = "def __exit__(self, *exception: object) -> None";

// asyncio's current task, or 0.
std::uint64_t current_task() {
  // Nobody has an event loop without its module, and importing that is slow.
  PyObject* const modules = PySys_GetObject("modules");
  PyObject* const asyncio = modules != nullptr ? PyDict_GetItemString(modules, "asyncio") : nullptr;
  if (asyncio == nullptr) return 0;
  const nb::object current = nb::getattr(asyncio, "current_task", nb::none());
  if (current.is_none()) return 0;  // Another thread is importing it.
  const nb::object loop = nb::getattr(asyncio, "_get_running_loop")();
  if (loop.is_none()) return 0;
  const nb::object task = nb::steal(or_stay_at_exit(
      [&] { return PyObject_CallFunctionObjArgs(current.ptr(), loop.ptr(), nullptr); }));
  if (!task) throw nb::python_error();
  return task.is_none() ? 0 : reinterpret_cast<std::uintptr_t>(task.ptr());
}

template <void (Session::*Record)(std::string_view)>
void in_task(Session& session, std::string_view name) {
  const recording::InTask task(current_task());
  const ReleasedGil released;
  (session.*Record)(name);
}

void open(Session* self, const std::optional<std::filesystem::path>& path, const Selector& device,
          std::uint32_t warp_mask, std::uint64_t first_block,
          std::optional<std::uint64_t> block_count, std::uint32_t block_stride, double timeout,
          bool flush_each_event, std::uint32_t batch_words, std::uint32_t ring_bytes,
          std::uint32_t drain_threads, bool bursts, double keep_last, std::uint64_t keep_bytes,
          std::uint64_t pool_bytes, std::optional<std::uint64_t> launch_count,
          std::uint64_t launch_stride) {
  new (self) Session({.device = device.text,
                      .path = path.value_or(""),
                      .warp_mask = warp_mask,
                      .first_block = first_block,
                      .block_count = block_count.value_or(SessionOptions().block_count),
                      .block_stride = block_stride,
                      .timeout = from_seconds(timeout, "timeout"),
                      .flush_each_event = flush_each_event,
                      .bursts = bursts,
                      .keep_last = from_seconds(keep_last, "keep_last"),
                      .keep_bytes = keep_bytes,
                      .batch_words = batch_words,
                      .ring_bytes = ring_bytes,
                      .drain_threads = drain_threads,
                      .pool_bytes = pool_bytes,
                      .launch_count = launch_count.value_or(SessionOptions().launch_count),
                      .launch_stride = launch_stride});
}

Session* find_ambient_session(const Selector& device) {
  Session* session = nullptr;
  {
    const ReleasedGil released;
    session = ambient_session(device.text);
  }
  static std::set<Session*> seen;
  if (session != nullptr && seen.insert(session).second) {
    nb::module_::import_("accelscope._record")
        .attr("close_with_worker")(nb::cast(session, nb::rv_policy::reference));
  }
  return session;
}

}  // namespace

void bind_session(nb::module_& module) {
  nb::class_<SessionStats>(module, "SessionStats")
      .def_ro("events", &SessionStats::events)
      .def_ro("dropped", &SessionStats::dropped)
      .def_ro("stalls", &SessionStats::stalls)
      .def_ro("stall_ns", &SessionStats::stall_ns)
      .def_ro("file_bytes", &SessionStats::file_bytes)
      .def("__repr__", [](const SessionStats& stats) {
        return fmt::format(
            "SessionStats(events={}, dropped={}, stalls={}, stall_ns={}, file_bytes={})",
            stats.events, stats.dropped, stats.stalls, stats.stall_ns, stats.file_bytes);
      });

  nb::class_<Scope>(module, "HostScope")
      .def("__enter__",
           [](const Scope& scope) { in_task<&Session::begin>(*scope.session, scope.name); })
      .def(
          "__exit__",
          [](const Scope& scope, const nb::args&) {
            in_task<&Session::end>(*scope.session, scope.name);
          },
          nb::sig(kExit));

  const SessionOptions defaults;
  nb::class_<Session>(module, "Session", "Receives the events of kernels while they run.",
                      nb::is_weak_referenceable())
      .def("__init__", open, "path"_a = nb::none(), nb::kw_only(), "device"_a = "",
           "warp_mask"_a = defaults.warp_mask, "first_block"_a = defaults.first_block,
           "block_count"_a = nb::none(), "block_stride"_a = defaults.block_stride,
           "timeout"_a = std::chrono::duration<double>(defaults.timeout).count(),
           "flush_each_event"_a = defaults.flush_each_event, "batch_words"_a = defaults.batch_words,
           "ring_bytes"_a = defaults.ring_bytes, "drain_threads"_a = defaults.drain_threads,
           "bursts"_a = defaults.bursts, "keep_last"_a = 0.0, "keep_bytes"_a = defaults.keep_bytes,
           "pool_bytes"_a = defaults.pool_bytes, "launch_count"_a = nb::none(),
           "launch_stride"_a = defaults.launch_stride, WithoutGil())
      .def(
          "timeline", [](const Session& self) { return self.timeline().handle; }, WithoutGil(),
          "The handle to pass to kernels, as a 64-bit integer.")
      .def(
          "launch", [](Session& self, std::string_view name) { return self.launch(name).handle; },
          "name"_a, WithoutGil(), "The same, and marks the launch on this thread's track.")
      .def("begin", in_task<&Session::begin>, "name"_a)
      .def("end", in_task<&Session::end>, "name"_a)
      .def("instant", in_task<&Session::instant>, "name"_a)
      .def(
          "scope",
          [](Session& self, std::string name) {
            return Scope{&self, std::move(name)};
          },
          "name"_a, nb::keep_alive<0, 1>(),
          "A `with` block on the track of this thread, or of its asyncio task.")
      .def("pause", &Session::pause, WithoutGil())
      .def("resume", &Session::resume, WithoutGil())
      .def("flush", &Session::flush, WithoutGil())
      .def("save", &Session::save, "path"_a, WithoutGil())
      .def("close", &Session::close, WithoutGil())
      .def("stats", &Session::stats, WithoutGil())
      .def(
          "__enter__", [](Session& self) -> Session& { return self; }, nb::rv_policy::none)
      .def(
          "__exit__",
          [](Session& self, const nb::args&) {
            const ReleasedGil released;
            self.close();
          },
          nb::sig(kExit));

  module.def(
      "expand_marks",
      [](std::string_view text, std::string_view routines) {
        return ptx::expand_marks(text, ptx::Routines(routines));
      },
      "ptx"_a, "routines"_a, WithoutGil(), "For accelscope.triton.");

  module.def("ambient_session", find_ambient_session, "device"_a = "", nb::rv_policy::reference,
             nb::sig("def ambient_session(device: object = '') -> Session | None"),
             "The session that `accelscope record` asks for, or None.");
}

}  // namespace accelscope::python
