#pragma once

#include <functional>

#include "accelscope/future.hpp"
#include "bindings.hpp"

namespace accelscope::python {

using Seconds = std::optional<double>;

[[nodiscard]] inline Timeout timeout_of(Seconds seconds) {
  return seconds ? Timeout(from_seconds(*seconds, "timeout")) : std::nullopt;
}

/// A Future of any type.
struct Pending {
  template <class T>
  explicit Pending(const Future<T>& future)
      : ticket(future.ticket()), get([future]() -> nb::object {
          if constexpr (std::is_void_v<T>) {
            future.get();
            return nb::none();
          } else if constexpr (std::is_same_v<T, std::string>) {
            const std::string bytes = future.get();
            return nb::bytes(bytes.data(), bytes.size());
          } else {
            return nb::cast(future.get());
          }
        }) {}

  std::shared_ptr<const worker::Ticket> ticket;
  std::function<nb::object()> get;  ///< Only once it is done.
};

void bind_pending(nb::module_& module);

}  // namespace accelscope::python
