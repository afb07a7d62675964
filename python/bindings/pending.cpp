// The core of accelscope.future.Future.
#include "pending.hpp"

#include <sys/eventfd.h>
#include <unistd.h>

#include <utility>

#include "core/fail.hpp"
#include "worker/ticket.hpp"

namespace accelscope::python {
namespace {

// Tells a Python thread which requests have ended, so that no worker's thread needs the GIL.
struct Endings {
  Endings() {
    if (descriptor < 0) fail(ErrorCode::unavailable, "cannot make an eventfd: {}", errno_text());
  }
  Endings(const Endings&) = delete;
  Endings& operator=(const Endings&) = delete;
  ~Endings() { close(descriptor); }

  const int descriptor = eventfd(0, EFD_CLOEXEC);
  std::mutex mutex;
  std::vector<std::uint64_t> keys;
};

struct EndingsHandle {
  std::shared_ptr<Endings> endings = std::make_shared<Endings>();
};

}  // namespace

void bind_pending(nb::module_& module) {
  nb::class_<Pending>(module, "Pending")
      .def_prop_ro("simulated",
                   [](const Pending& self) { return worker::is_simulated(*self.ticket); })
      .def(
          "wait",
          [](const Pending& self, Seconds limit) {
            return worker::wait(*self.ticket, timeout_of(limit));
          },
          "timeout"_a.none(), WithoutGil())
      .def("get", [](const Pending& self) { return self.get(); })
      .def(
          "cancel", [](const Pending& self) { return worker::cancel(*self.ticket); }, WithoutGil())
      .def("cancelled", [](const Pending& self) { return worker::is_cancelled(*self.ticket); })
      .def("running", [](const Pending& self) { return worker::is_running(*self.ticket); });
  nb::class_<EndingsHandle>(module, "Endings")
      .def(nb::init<>())
      .def("fileno", [](const EndingsHandle& self) { return self.endings->descriptor; })
      .def("watch",
           [](const EndingsHandle& self, const Pending& pending, std::uint64_t key) {
             worker::when_done(*pending.ticket, [endings = self.endings, key] {
               const std::lock_guard lock(endings->mutex);
               endings->keys.push_back(key);
               eventfd_write(endings->descriptor, 1);
             });
           })
      .def("take", [](const EndingsHandle& self) {
        const std::lock_guard lock(self.endings->mutex);
        return std::exchange(self.endings->keys, {});
      });
}

}  // namespace accelscope::python
