#include "backends/nvidia/calls.hpp"

#include "core/parse.hpp"

namespace accelscope::nvidia {
namespace {

Reason reason_for(nvml::Result result) {
  switch (result) {
    case nvml::kNotSupported:
    case nvml::kFunctionNotFound:
    case nvml::kDriverNotLoaded:
      return Reason::unsupported;
    case nvml::kNoPermission:
    case nvml::kOperatingSystem:
      return Reason::no_permission;
    case nvml::kUninitialized:
    case nvml::kGpuIsLost:
    case nvml::kResetRequired:
    case nvml::kGpuNotFound:
      return Reason::device_lost;
    case nvml::kTimeout:
      return Reason::timed_out;
    default:
      return Reason::invalid;
  }
}

Count value_of(const nvml::FieldValue& field) {
  switch (field.valueType) {
    case nvml::kUnsigned:
    case nvml::kSigned:
      return static_cast<std::uint32_t>(field.value);
    case nvml::kShort:
      return static_cast<std::uint16_t>(field.value);
    default:
      if (field.valueType != nvml::kDouble && field.value != nvml::kNotAvailable)
        return field.value;
      return unsupported(fmt::format("NVML's field {} has no count", field.fieldId));
  }
}

}  // namespace

Unknown explain(const nvml::Library& api, const char* call, nvml::Result result) {
  const char* text = result == nvml::kFunctionNotFound ? "this driver lacks the function"
                                                       : api.nvmlErrorString(result);
  return {reason_for(result),
          fmt::format("{}: {} (NVML error {})", call, text != nullptr ? text : "failed", result)};
}

Text Gpu::text(const char* name,
               nvml::Result (*nvml::Library::*call)(nvml::Handle, char*, unsigned)) const {
  char buffer[nvml::kTextSize] = {};
  if (const auto result = (api.*call)(handle, buffer, sizeof buffer))
    return explain(api, name, result);
  log::debug("{} gave {}", name, buffer_text(buffer));
  return buffer_text(buffer);
}

std::vector<Count> Gpu::fields(std::vector<nvml::FieldValue> requests) const {
  const nvml::Result whole =
      api.nvmlDeviceGetFieldValues(handle, static_cast<int>(requests.size()), requests.data());
  std::vector<Count> values;
  values.reserve(requests.size());
  for (const nvml::FieldValue& field : requests) {
    nvml::Result result = whole != nvml::kSuccess ? whole : field.nvmlReturn;
    // That is how a driver refuses a field that is newer than it is.
    if (result == nvml::kInvalidArgument) result = nvml::kNotSupported;
    values.push_back(result == nvml::kSuccess ? value_of(field)
                                              : explain(api, "nvmlDeviceGetFieldValues", result));
  }
  return values;
}

Count LastingCount::get(const std::function<Count()>& read) const {
  if (kept_.peek() != nullptr) return *kept_.peek();
  const Count value = nonzero(read());
  return value ? kept_.get([&] { return Count(value); }) : value;
}

}  // namespace accelscope::nvidia
