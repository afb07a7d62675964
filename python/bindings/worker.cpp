// The core of accelscope.worker.Worker, which documents it.
#include "accelscope/worker.hpp"

#include <dlpack/dlpack.h>
#include <fmt/core.h>
#include <nanobind/ndarray.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host_array.hpp"
#include "pending.hpp"
#include "worker/serve.hpp"
#include "worker/ticket.hpp"

namespace accelscope::python {
namespace {

// Only the main thread has signals, and it alone may ask for the GIL while the interpreter exits.
void check_signals() {
  if (syscall(SYS_gettid) != getpid() || Py_IsInitialized() == 0) return;
  const nb::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

nb::object to_array(DLManagedTensor* managed) {
  if (managed == nullptr) throw std::bad_alloc();
  const nb::capsule owner(managed, [](void* pointer) noexcept {
    auto* tensor = static_cast<DLManagedTensor*>(pointer);
    tensor->deleter(tensor);
  });
  const DLTensor& tensor = managed->dl_tensor;
  return nb::cast(nb::ndarray<nb::array_api, std::uint8_t>(
      tensor.data, {static_cast<std::size_t>(tensor.shape[0])}, owner, {},
      nb::dtype<std::uint8_t>(), tensor.device.device_type, tensor.device.device_id));
}

// Gives a chip worker's thread one Python thread state for all its tasks. pybind11, and so PyTorch,
// remembers the state that it was imported under, and hangs on a later task if that one is gone.
class ThreadState {
 public:
  ThreadState() {
    if (PyGILState_GetThisThreadState() != nullptr) return;
    PyGILState_Ensure();
    state_ = PyEval_SaveThread();
  }
  ThreadState(const ThreadState&) = delete;
  ThreadState& operator=(const ThreadState&) = delete;
  ~ThreadState() {
    if (state_ == nullptr || Py_IsInitialized() == 0) return;
    ReleasedGil::take_back(state_);
    PyGILState_Release(PyGILState_UNLOCKED);
  }

 private:
  PyThreadState* state_ = nullptr;
};

std::string run_python_task(const accelscope_task& task) {
  thread_local const ThreadState state;
  const auto number = [](void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
  const nb::gil_scoped_acquire held;
  try {
    nb::list buffers;
    for (std::size_t i = 0; i < task.buffer_count; ++i) {
      buffers.append(nb::make_tuple(to_array(task.to_dlpack(&task, i)), number(task.buffers[i]),
                                    task.buffer_sizes[i]));
    }
    const auto result = nb::cast<nb::bytes>(
        nb::module_::import_("accelscope._tasks")
            .attr("run")(nb::make_tuple(task.worker_id, task.device, task.simulated != 0,
                                        number(task.context), number(task.stream)),
                         buffers, nb::bytes(task.arguments, task.arguments_size)));
    return {result.c_str(), result.size()};
  } catch (const nb::python_error& error) {
    throw std::runtime_error(error.what());  // So that no Python object outlives the GIL.
  }
}

void bind_values(nb::module_& module) {
  nb::class_<Buffer>(module, "Buffer", "A handle to memory in one worker. Only `free` releases it.")
      .def_ro("size", &Buffer::size)
      .def_ro("worker_id", &Buffer::worker_id)
      .def_ro("simulated", &Buffer::simulated)
      .def(
          "__eq__", [](const Buffer& a, const Buffer& b) { return a == b; }, nb::is_operator(),
          nb::sig("def __eq__(self, other: object, /) -> bool"))
      .def("__hash__", [](const Buffer& buffer) { return buffer.id; })
      .def("__repr__", [](const Buffer& buffer) {
        return fmt::format("<Buffer {} of worker {}: {} bytes{}>", buffer.id, buffer.worker_id,
                           buffer.size, buffer.simulated ? ", simulated" : "");
      });
  nb::class_<AllocatorStats>(module, "AllocatorStats")
      .def_ro("committed_bytes", &AllocatorStats::committed_bytes)
      .def_ro("live_bytes", &AllocatorStats::live_bytes)
      .def_ro("peak_committed_bytes", &AllocatorStats::peak_committed_bytes)
      .def_ro("peak_live_bytes", &AllocatorStats::peak_live_bytes)
      .def_ro("live_buffers", &AllocatorStats::live_buffers)
      .def_ro("simulated", &AllocatorStats::simulated)
      .def("__repr__", [](const AllocatorStats& stats) {
        return fmt::format("<AllocatorStats: {} bytes committed, {} live{}>", stats.committed_bytes,
                           stats.live_bytes, stats.simulated ? ", simulated" : "");
      });
}

// A query, with its timeout in seconds.
template <class Result>
void add_query(nb::class_<Worker>& type, const char* name, Result (*query)(Worker&, int, Timeout)) {
  type.def(
      name,
      [query](Worker& self, int id, Seconds limit) { return query(self, id, timeout_of(limit)); },
      "worker_id"_a, "timeout"_a.none(), WithoutGil());
}

template <class Result, class... Args>
auto pending(Future<Result> (Worker::*method)(Args...)) {
  return [method](Worker& self, Args... args) { return Pending((self.*method)(args...)); };
}

void bind_requests(nb::class_<Worker>& type) {
  add_query(
      type, "device_memory_info",
      +[](Worker& self, int id, Timeout limit) { return self.device_memory_info(id, limit); });
  add_query(
      type, "allocator_stats",
      +[](Worker& self, int id, Timeout limit) { return self.allocator_stats(id, limit); });
  add_query(
      type, "memory_ledger",
      +[](Worker& self, int id, Timeout limit) { return self.memory_ledger(id, limit); });
  add_query(
      type, "trim",
      +[](Worker& self, int id, Timeout limit) { return self.trim(id, limit).bytes; });
  type.def(
          "all_device_memory_info",
          [](Worker& self, Seconds limit) {
            return self.all_device_memory_info(timeout_of(limit));
          },
          "timeout"_a.none(), WithoutGil())
      .def("malloc", &Worker::malloc, WithoutGil())
      .def("free", &Worker::free, WithoutGil())
      .def("copy", &Worker::copy, WithoutGil())
      .def(
          "copy_to_device",
          [](Worker& self, const Buffer& to, HostArray& from, std::uint64_t offset) {
            self.copy_to_device(to, from.packed().bytes(), offset);
          },
          WithoutGil())
      .def(
          "copy_from_device",
          [](Worker& self, HostArray& to, const Buffer& from, std::uint64_t offset) {
            self.copy_from_device(to.packed().bytes(), from, offset);
          },
          WithoutGil())
      .def("device_memory_info_async",
           [](Worker& self, int id) { return Pending(self.device_memory_info_async(id)); })
      .def("allocator_stats_async",
           [](Worker& self, int id) { return Pending(self.allocator_stats_async(id)); })
      .def("malloc_async", pending(&Worker::malloc_async))
      .def("free_async", pending(&Worker::free_async))
      .def("copy_async", pending(&Worker::copy_async))
      .def(
          "copy_to_device_async",
          [](Worker& self, const Buffer& to, HostArray& from, std::uint64_t offset, bool borrow) {
            const auto bytes = from.packed().bytes();
            return Pending(borrow ? self.copy_to_device_borrowing(to, bytes, offset)
                                  : self.copy_to_device_async(to, bytes, offset));
          },
          WithoutGil())
      .def("copy_from_device_async",
           [](Worker& self, HostArray& to, const Buffer& from, std::uint64_t offset) {
             return Pending(self.copy_from_device_borrowing(to.packed().bytes(), from, offset));
           })
      .def("submit_native",
           [](Worker& self, const std::filesystem::path& library, std::string_view function,
              std::vector<Buffer> buffers, const nb::bytes& arguments, int id) {
             TaskInput input{std::move(buffers), {arguments.c_str(), arguments.size()}};
             const ReleasedGil released;
             return Pending(self.submit(library, function, std::move(input), id));
           })
      .def("submit_here", [](Worker& self, std::vector<Buffer> buffers, std::string key, int id) {
        return Pending(self.submit(run_python_task, {std::move(buffers), std::move(key)}, id));
      });
}

}  // namespace

void bind_worker(nb::module_& module) {
  worker::set_interrupt_check(check_signals);
  bind_values(module);
  bind_pending(module);
  bind_host_array(module);
  nb::class_<Worker> type(module, "WorkerCore");
  type.def("__init__",
           [](Worker* self, const std::vector<Selector>& devices, bool chip,
              std::vector<std::string> command, double start_timeout, double close_timeout,
              bool ledger) {
             WorkerOptions options{{},
                                   chip ? WorkerLevel::chip : WorkerLevel::host,
                                   std::move(command),
                                   from_seconds(start_timeout, "start_timeout"),
                                   from_seconds(close_timeout, "close_timeout"),
                                   ledger};
             for (const Selector& device : devices) options.devices.push_back(device.text);
             new (self) Worker(std::move(options));
           })
      .def("start", &Worker::start, WithoutGil())
      .def("close", &Worker::close, WithoutGil())
      .def("restart", &Worker::restart, WithoutGil())
      .def("alive", &Worker::alive)
      .def("size", &Worker::size)
      .def("device_id", &Worker::device_id)
      .def("pid", &Worker::pid)
      .def("supports", [](const Worker& self, int capability, int id) {
        return static_cast<int>(self.supports(static_cast<Capability>(capability), id));
      });
  bind_requests(type);
  module.def(
      "serve_worker",
      [](std::string_view parent) { return worker::serve(parent, run_python_task); }, WithoutGil());
}

}  // namespace accelscope::python
