#include "twins/workshop.hpp"

#include "core/cleanup.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "recording/ambient.hpp"
#include "recording/own_streams.hpp"
#include "stacks/symbols.hpp"

namespace accelscope::twins {
namespace {
using cuda::module_driver;

constexpr std::size_t kWidestName = 120;

cuda::Ordinal current_device() {
  cuda::Ordinal device = 0;
  cuda::check(module_driver().cuCtxGetDevice(&device), "finding its device");
  return device;
}

cuda::Context current_context() {
  cuda::Context context = nullptr;
  cuda::check(module_driver().cuCtxGetCurrent(&context), "finding its context");
  return context;
}

// Holding a primary context that the program has not opened would open it.
bool is_primary(cuda::Context context) {
  unsigned flags = 0;
  int is_active = 0;
  module_driver().cuDevicePrimaryCtxGetState(current_device(), &flags, &is_active);
  return is_active != 0 && cuda::PrimaryContext(current_device()).get() == context;
}

std::string shown_name(const Kernel& kernel) {
  return shorten(valid_utf8(stacks::demangle(kernel.name)), kWidestName);
}

}  // namespace

bool Workshop::wants(Kernel& kernel) const {
  if (!kernel.is_wanted)
    kernel.is_wanted = kernel.name != recording::kClockKernel && request_.matches(kernel.name);
  return *kernel.is_wanted;
}

const Twin* Workshop::twin_for(Kernel& kernel, cuda::Function handle, const cuda::Shape& shape,
                               cuda::Stream stream, bool offers_sheet) {
  try {
    cuda::Context context = current_context();
    cuda::Context of_stream = nullptr;
    cuda::check(module_driver().cuStreamGetCtx(stream, &of_stream), "finding its context");
    if (of_stream != context) fail(ErrorCode::unsupported, "its stream is of another context");
    const auto [entry, added] = kernel.twins.try_emplace({context, offers_sheet});
    if (added) entry->second = make(kernel, handle, shape, context, offers_sheet);
    if (entry->second) entry->second->match(shape);
    return entry->second.get();
  } catch (const Error& error) {
    refuse(kernel, error.what());
    return nullptr;
  }
}

std::optional<std::uint64_t> Workshop::lend_sheet(const Twin& twin, const cuda::Shape& shape) {
  const Device& device = devices_.at(current_context());
  return device.session->kernels().lend_sheet(
      {twin.sheet(), shape.blocks(), shape.warps_in_block()});
}

void Workshop::cancel_sheet(std::uint64_t address) {
  for (const auto& [context, device] : devices_) device.session->kernels().cancel_sheet(address);
}

std::shared_ptr<Twin> Workshop::make(const Kernel& kernel, cuda::Function handle,
                                     const cuda::Shape& shape, cuda::Context context,
                                     bool offers_sheet) {
  const cuda::ModuleDriver& api = module_driver();
  if (!is_primary(context))
    fail(ErrorCode::unsupported, "it runs in a context that is not its device's primary one");
  if (kernel.in_library != nullptr)
    cuda::check(api.cuKernelGetFunction(&handle, kernel.in_library), "finding its function");
  const cuda::PrimaryContext primary(current_device());
  const std::uint32_t capability = 10 * primary.attribute(cuda::kComputeCapabilityMajor) +
                                   primary.attribute(cuda::kComputeCapabilityMinor);

  // So that these calls do not spoil a graph that another thread is capturing.
  int mode = cuda::kRelaxedCapture;
  api.cuThreadExchangeStreamCaptureMode(&mode);
  Cleanup cleanup;
  cleanup.add([&] { api.cuThreadExchangeStreamCaptureMode(&mode); });
  host_.begin_making();
  cleanup.add(host_.end_making);

  std::shared_ptr<Twin> twin;
  try {
    twin = std::make_shared<Twin>(kernel, handle, shape, request_, offers_sheet, capability);
  } catch (const Error&) {
    if (!offers_sheet) throw;
    // Its parameters may leave no room for a sheet's.
    twin = std::make_shared<Twin>(kernel, handle, shape, request_, false, capability);
  }
  Device& device = device_of(context);
  twin->link(device.session->for_launch().launch(std::nullopt), device.stream);
  if (!twin->note().empty()) warn(fmt::format("{} {}", shown_name(kernel), twin->note()));
  return twin;
}

Workshop::Device& Workshop::device_of(cuda::Context context) {
  if (const auto found = devices_.find(context); found != devices_.end()) return found->second;
  SessionOptions options = request_.session;
  options.path = recording::new_part_in(request_.folder);
  const auto shape = [&request = request_](recording::PoolShape& pool) {
    if (request.allows_sheets()) pool.set_aside_sheets();
  };
  Device device{std::make_shared<recording::SessionCore>(options, shape),
                recording::make_own_stream()};
  host_.stop_at_exit();
  return devices_.emplace(context, std::move(device)).first->second;
}

void Workshop::expect_events() {
  const auto found = devices_.find(current_context());
  if (found != devices_.end())
    std::ignore = found->second.session->for_launch().launch(std::nullopt);
}

void Workshop::refuse(const Kernel& kernel, std::string_view reason) {
  warn(fmt::format("not seen inside {}: {}", shown_name(kernel), reason));
}

void Workshop::warn(const std::string& text) {
  if (warnings_.size() > kMostWarnings || !warnings_.insert(text).second) return;
  host_.warn(warnings_.size() <= kMostWarnings
                 ? text.c_str()
                 : "still more kernels were not seen inside; give --inside a narrower pattern");
}

void Workshop::close() {
  for (auto& [context, device] : std::exchange(devices_, {})) {
    try {
      device.session->close();
    } catch (const Error& error) {
      warn(error.what());
    }
  }
}

}  // namespace accelscope::twins
