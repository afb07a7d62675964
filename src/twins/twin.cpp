#include "twins/twin.hpp"

#include <fmt/format.h>

#include "core/fail.hpp"
#include "inject/interface.hpp"
#include "twins/assembler.hpp"
#include "twins/draft.hpp"

namespace accelscope::twins {
namespace {
using cuda::module_driver;

int attribute(cuda::Function function, int which) {
  int value = 0;
  cuda::check(module_driver().cuFuncGetAttribute(&value, which, function), "asking about it");
  return value;
}

int blocks_on_an_sm(cuda::Function function, const cuda::Shape& shape) {
  int blocks = 0;
  cuda::check(module_driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(
                  &blocks, function, shape.threads_in_block(), shape.sharedMemBytes),
              "asking for its occupancy");
  return blocks;
}

// Each quarter of an SM has 512 registers a lane for its warps, which take them in eights.
std::uint32_t registers_to_spare(cuda::Function original, const cuda::Shape& shape) {
  const int warps = blocks_on_an_sm(original, shape) * shape.warps_in_block();
  const int most = 512 / std::max((warps + 3) / 4, 1) / 8 * 8;
  return std::clamp(most, attribute(original, cuda::kRegisters), 255);
}

std::pair<cuda::Address, std::size_t> variable(cuda::Module module, const std::string& name) {
  std::pair<cuda::Address, std::size_t> found;
  cuda::check(
      module_driver().cuModuleGetGlobal_v2(&found.first, &found.second, module, name.c_str()),
      fmt::format("finding its variable {}", name));
  return found;
}

}  // namespace

Twin::Twin(const Kernel& kernel, cuda::Function original, const cuda::Shape& shape,
           const Request& request, bool is_offered_sheets, std::uint32_t capability)
    : original_(original) {
  if (!kernel.image) {
    fail(ErrorCode::unsupported,
         "its loading was not seen; begin to record before that, as `accelscope record` does");
  }

  // If fewer sites mend nothing, the cause is not in them, and those that were asked for stay.
  std::string trouble;
  for (std::optional kinds = request.probes.kinds; kinds; kinds = kinds->fewer()) {
    try {
      Loaded tried = load(kernel, shape, request,
                          {*kinds, request.probes.shows_hangs, is_offered_sheets}, capability);
      if (trouble.empty()) trouble = tried.disturbance;
      const bool is_clean = tried.disturbance.empty();
      if (is_clean || loaded_.module == nullptr) loaded_ = std::move(tried);
      // Logs are compared with logs. What they cost by themselves is no reason to give up a site.
      is_offered_sheets &= loaded_.sheet != nullptr;
      if (is_clean || request.probes.shows_hangs) break;
    } catch (const Error& error) {
      if (trouble.empty()) trouble = error.what();
    }
  }
  if (loaded_.module == nullptr) fail(ErrorCode::unsupported, "{}", trouble);
  if (std::string_view(loaded_.kinds.name()) != request.probes.kinds.name()) {
    note_ = fmt::format("has the sites \"{}\" only, since with \"{}\" {}", loaded_.kinds.name(),
                        request.probes.kinds.name(), trouble);
  } else if (!trouble.empty()) {
    note_ = fmt::format("may be slowed, since {}", trouble);
  }
  if (loaded_.left_out.empty()) return;
  note_ += fmt::format("{}leaves out {}, since {}", note_.empty() ? "" : "; it ",
                       fmt::join(loaded_.left_out, ", "), ptx::kWhyLeftOut);
}

Twin::Loaded Twin::load(const Kernel& kernel, const cuda::Shape& shape, const Request& request,
                        ptx::ProbeOptions probes, std::uint32_t capability) const {
  std::string suffix = fmt::format("{}{}", inject::kTwinInfix, probes.kinds.name());
  std::ranges::replace(suffix, ',', '_');
  const ptx::TwinOptions options{probes, suffix, registers_to_spare(original_, shape)};
  Draft draft = draft_of(kernel, options, capability, request.cache);
  const Assembled assembled = assemble(std::move(draft.ptx), capability, request.cache);

  Loaded loaded{assembled.module, nullptr,        probes.kinds,         draft.linked,
                draft.copied,     draft.left_out, draft.parameter_count};
  if (draft.sheet) loaded.sheet = std::make_shared<ptx::SheetLayout>(*draft.sheet);
  cuda::check(module_driver().cuModuleGetFunction(&loaded.function, loaded.module,
                                                  (kernel.name + suffix).c_str()),
              "loading its twin");
  match(loaded.function, shape);
  // Warps that ask for more registers than their block has wait for ever.
  if (draft.trades_registers &&
      attribute(loaded.function, cuda::kRegisters) != attribute(original_, cuda::kRegisters)) {
    fail(ErrorCode::unsupported, "its twin has other registers than its setmaxnreg counts on");
  }
  if (assembled.serialises_wgmma) loaded.disturbance = "its twin's wgmma is serialised";
  if (attribute(loaded.function, cuda::kLocalBytes) > attribute(original_, cuda::kLocalBytes))
    loaded.disturbance = "its twin spills registers";
  return loaded;
}

// A kernel may count on all its blocks running at once, and would hang with fewer.
void Twin::match(cuda::Function twin, const cuda::Shape& shape) const {
  const cuda::ModuleDriver& api = module_driver();
  for (const int which : cuda::kSettableAttributes) {
    int value = 0;
    if (api.cuFuncGetAttribute(&value, which, original_) != cuda::kSuccess) continue;
    if (attribute(twin, which) != value)
      cuda::check(api.cuFuncSetAttribute(twin, which, value), "giving its twin its attributes");
  }
  if (blocks_on_an_sm(twin, shape) < blocks_on_an_sm(original_, shape))
    fail(ErrorCode::unsupported, "an SM would hold fewer blocks of its twin");
}

void Twin::match(const cuda::Shape& shape) const { match(loaded_.function, shape); }

std::pair<cuda::Address, std::size_t> Twin::variable_of_original(const std::string& name) const {
  cuda::Module module = nullptr;
  cuda::check(module_driver().cuFuncGetModule(&module, original_), "finding its module");
  return variable(module, name);
}

void Twin::link(Timeline timeline, cuda::Stream stream) const {
  std::vector<cuda::Address> links{timeline.handle};
  for (const std::string& name : loaded_.linked) links.push_back(variable_of_original(name).first);
  const cuda::ModuleDriver& api = module_driver();
  cuda::check(api.cuMemcpyHtoDAsync_v2(variable(loaded_.module, ptx::kLinksSymbol).first,
                                       links.data(), links.size() * sizeof(links[0]), stream),
              "linking its twin");
  cuda::check(api.cuStreamSynchronize(stream), "linking its twin");
}

void Twin::copy_constants(cuda::Stream stream) const {
  for (const std::string& name : loaded_.copied) {
    const auto [from, size] = variable_of_original(name);
    cuda::check(module_driver().cuMemcpyDtoDAsync_v2(variable(loaded_.module, name).first, from,
                                                     size, stream),
                fmt::format("copying its variable {}", name));
  }
}

}  // namespace accelscope::twins
