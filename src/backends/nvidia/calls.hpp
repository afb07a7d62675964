#pragma once

#include <fmt/core.h>

#include <functional>
#include <vector>

#include "accelscope/reading.hpp"
#include "core/fields.hpp"
#include "core/lazy.hpp"
#include "core/log.hpp"
#include "drivers/nvml.hpp"

/// A function's name and address, as the calls below take them.
#define NVML_CALL(name) #name, &nvml::Library::name

namespace accelscope::nvidia {

[[nodiscard]] Unknown explain(const nvml::Library& api, const char* call, nvml::Result result);

/// Turns NVML's answers about one device into readings.
struct Gpu {
  const nvml::Library& api;
  nvml::Handle handle;

  /// For a function whose last parameter is its one result.
  template <class Value = unsigned, class Call, class... Args>
  [[nodiscard]] Count number(const char* name, Call call, Args... args) const {
    Value value = 0;
    if (const auto result = (api.*call)(handle, args..., &value)) return explain(api, name, result);
    log::debug("{} gave {}", name, value);
    if (value == static_cast<Value>(-1)) return unsupported(fmt::format("{} has no value", name));
    return value;
  }

  [[nodiscard]] Text text(const char* name,
                          nvml::Result (*nvml::Library::*call)(nvml::Handle, char*,
                                                               unsigned)) const;

  /// One reading for each request, in one call.
  [[nodiscard]] std::vector<Count> fields(std::vector<nvml::FieldValue> requests) const;
  [[nodiscard]] Count field(unsigned id, unsigned scope = 0) const {
    return fields({{id, scope}})[0];
  }
};

/// A figure that is slow to read and never changes, so it is read until known and then kept.
class LastingCount {
 public:
  [[nodiscard]] Count get(const std::function<Count()>& read) const;

 private:
  Lazy<Count> kept_;
};

}  // namespace accelscope::nvidia
