// The library's entry point: what each of the program's calls means for twins.

#include <unistd.h>

#include <mutex>
#include <thread>

#include "core/fail.hpp"
#include "inject/cuda/memory_calls.hpp"
#include "twins/graphs.hpp"
#include "twins/launch.hpp"

namespace accelscope::twins {
namespace {
using Interest = inject::TwinsLibrary::Interest;

constexpr std::chrono::milliseconds kPatience(100);
constexpr std::chrono::seconds kLongestLaunch(2);

enum class Effect : std::uint8_t {
  none,
  launches,
  loads_data,
  loads_file,
  gets_module,
  gets_function,
  gets_kernel,
  gets_function_of_kernel,
  instantiates,
  // These act at the call's entry.
  unloads,
  changes_graph,
  destroys_graph,
  resets,
};

/// Where a call that loads has the assembler's options among its parameters. Their values follow.
struct OptionPlaces {
  int options = 0;
  int count = 0;
};

struct Function {
  Effect effect = Effect::none;
  Launch::Form form = Launch::Form::plain;
  OptionPlaces assembler;
  bool has_thread_stream = false;
};

bool lowers_optimisation(OptionPlaces at, const inject::Parameters& given) {
  const int count = at.count != 0 ? given.integer(2 * at.count) : 0;
  for (int i = 0; i < count; ++i) {
    const int option = given.pointer<const int*>(at.options)[i];
    const auto value = static_cast<int>(given.pointer<const std::uint64_t*>(at.options + 1)[i]);
    if (option == cuda::kOptimisationLevel && value < 3) return true;
    if (option == cuda::kDebugInformation && value != 0) return true;
  }
  return false;
}

std::shared_ptr<Image> image_loaded_by(const Function& function, const inject::Parameters& given) {
  if (lowers_optimisation(function.assembler, given)) return Image::refused(ptx::kLessOptimised);
  return function.effect == Effect::loads_file ? Image::in_file(given.pointer<const char*>(1))
                                               : Image::at(given.pointer<const void*>(1));
}

Function function_called(std::string_view name) {
  using enum Effect;
  using enum Launch::Form;
  static const std::map<std::string_view, Function> known{
      {"cuLaunchKernel", {launches, plain}},
      {"cuLaunchCooperativeKernel", {launches, cooperative}},
      {"cuLaunchKernelEx", {launches, extended}},
      {"cuGraphLaunch", {launches, graph}},
      {"cuModuleLoad", {loads_file}},
      {"cuLibraryLoadFromFile", {.effect = loads_file, .assembler = {2, 4}}},
      {"cuModuleLoadData", {loads_data}},
      {"cuModuleLoadDataEx", {.effect = loads_data, .assembler = {3, 2}}},
      {"cuModuleLoadFatBinary", {loads_data}},
      {"cuLibraryLoadData", {.effect = loads_data, .assembler = {2, 4}}},
      {"cuLibraryGetModule", {gets_module}},
      {"cuModuleGetFunction", {gets_function}},
      {"cuLibraryGetKernel", {gets_kernel}},
      {"cuKernelGetFunction", {gets_function_of_kernel}},
      {"cuModuleUnload", {unloads}},
      {"cuLibraryUnload", {unloads}},
      {"cuGraphExecDestroy", {destroys_graph}},
      {"cuGraphNodeSetEnabled", {changes_graph}},
      {"cuGraphExecGetFlags", {none}},
      {"cuGraphExecGetId", {none}},
      {"cuDevicePrimaryCtxReset", {resets}}};
  const std::string_view stem = name.substr(0, name.find('_'));
  const auto found = known.find(stem);
  Function function = found != known.end()                     ? found->second
                      : stem.starts_with("cuGraphInstantiate") ? Function{instantiates}
                      : stem.starts_with("cuGraphExec")        ? Function{changes_graph}
                                                               : Function{};
  function.has_thread_stream = name.ends_with("_ptsz");
  return function;
}

/// The launch that a thread is in, if a twin has taken it.
struct Swapped {
  void* original = nullptr;
  std::shared_ptr<Kernel> kernel;  ///< Null for a graph.
  std::uint64_t sheet = 0;         ///< With one, the launch has these arguments, which end in it.
  std::vector<void*> arguments;
  void** original_arguments = nullptr;
};
thread_local Swapped swapped;

class Calls {
 public:
  explicit Calls(const inject::TwinsHost& host) : host_(host) {}

  Interest add_function(std::uint32_t id, const char* name) {
    const Effect effect = (functions_[id] = function_called(name)).effect;
    return effect == Effect::none       ? Interest::none
           : effect == Effect::launches ? Interest::while_recording
                                        : Interest::always;
  }

  void start() {
    const std::lock_guard lock(mutex_);
    Request request = Request::from_environment();
    if (workshop_ && workshop_->request().folder == request.folder) return;
    close();
    graphs_.emplace(book_, workshop_.emplace(std::move(request), host_));
  }

  void stop(const char* folder) {
    if (getpid() != process_) return;  // A forked child has none of the sessions' threads.
    const std::lock_guard lock(mutex_);
    if (!workshop_ || (folder != nullptr && workshop_->request().folder != folder)) return;
    close();
    graphs_.reset();
    workshop_.reset();
  }

  void learn(const void* function, const char* name, const void* image) {
    const std::lock_guard lock(mutex_);
    if (const auto known = book_.find(function, nullptr); known && known->image) return;
    book_.add_module(function, Image::at(image));
    book_.add_kernel(function, function, name, false);
  }

  void on_call(std::uint32_t id, const cupti::Call& call, bool is_window_open) {
    const Function& function = functions_[id];
    const bool enters = call.callbackSite == cupti::kEnter;
    if (function.effect == Effect::launches) {
      const Launch launch(function.form, function.has_thread_stream, call);
      if (!enters) return finish_launch(launch);
      swapped = {};
      if (function.form == Launch::Form::graph) return swap_graph(launch, is_window_open);
      if (is_window_open) swap_kernel(launch, call.symbolName);
    } else if (function.effect >= Effect::unloads
                   ? enters
                   : !enters && *static_cast<const int*>(call.functionReturnValue) == 0) {
      const std::lock_guard lock(mutex_);
      follow(function, inject::Parameters(call));
    }
  }

 private:
  void close() {
    if (!workshop_) return;
    // A sheet's memory goes with its session, which waits only for launches that have been made.
    const auto deadline = std::chrono::steady_clock::now() + kLongestLaunch;
    while (launches_with_sheets_ != 0 && std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    workshop_->close();
    graphs_->clear();
    book_.forget_twins();
  }

  void follow(const Function& function, const inject::Parameters& given) {
    const Effect effect = function.effect;
    const auto made = [&] { return *given.pointer<void**>(0); };
    auto* const executable = given.pointer<cuda::Executable>(0);
    switch (effect) {
      case Effect::loads_data:
      case Effect::loads_file:
        return book_.add_module(made(), image_loaded_by(function, given));
      case Effect::gets_module:
        return book_.add_part(made(), given.pointer<void*>(1));
      case Effect::gets_function:
      case Effect::gets_kernel:
        return book_.add_kernel(made(), given.pointer<void*>(1), given.pointer<const char*>(2),
                                effect == Effect::gets_kernel);
      case Effect::gets_function_of_kernel:
        return book_.add_alias(made(), given.pointer<void*>(1));
      case Effect::unloads:
        return book_.remove_module(given.pointer<void*>(0));
      case Effect::resets:
        return close();
      default:
        break;
    }
    if (!graphs_) return;
    if (effect == Effect::instantiates)
      graphs_->add(static_cast<cuda::Executable>(made()), given.pointer<cuda::Graph>(1));
    if (effect == Effect::changes_graph) graphs_->retire(executable, "its graph was updated");
    if (effect == Effect::destroys_graph) graphs_->remove(executable);
  }

  // Loading a twin can wait for a kernel, which may itself wait for this launch on another device.
  void swap_kernel(const Launch& launch, const char* name) {
    const std::unique_lock lock(mutex_, kPatience);
    if (!lock || !workshop_) return;
    const std::shared_ptr<Kernel> kernel = book_.find(launch.subject(), name);
    if (!kernel || !workshop_->wants(*kernel)) return;
    const Request& request = workshop_->request();
    const bool is_over = kernel->launches != 0 && request.is_done_after(kernel->launches - 1);
    if (is_over || launch.is_captured() || !request.chooses(kernel->launches++)) return;
    const auto twin_for = [&](bool offers_sheet) {
      return workshop_->twin_for(*kernel, static_cast<cuda::Function>(launch.subject()),
                                 launch.shape(), launch.stream(), offers_sheet);
    };
    const Twin* twin = twin_for(request.allows_sheets() && !launch.has_packed_arguments());
    if (twin == nullptr) return;
    twin->copy_constants(launch.stream());
    workshop_->expect_events();
    if (twin->sheet() && !add_sheet(launch, *twin)) {
      twin = twin_for(false);
      if (twin == nullptr) return;
      twin->copy_constants(launch.stream());
    }
    swapped.kernel = kernel;
    swapped.original = std::exchange(launch.subject(), twin->function());
  }

  bool add_sheet(const Launch& launch, const Twin& twin) {
    void** const given = launch.arguments();
    if (given == nullptr && twin.parameter_count() != 0) return false;
    swapped.sheet = workshop_->lend_sheet(twin, launch.shape()).value_or(0);
    if (swapped.sheet == 0) return false;
    swapped.arguments.assign(given, given + twin.parameter_count());
    swapped.arguments.insert(swapped.arguments.end(), 2, &swapped.sheet);
    swapped.original_arguments = std::exchange(launch.arguments(), swapped.arguments.data());
    ++launches_with_sheets_;
    return true;
  }

  void swap_graph(const Launch& launch, bool is_window_open) {
    const std::lock_guard lock(mutex_);
    if (!workshop_ || launch.is_captured()) return;
    cuda::Executable twin = graphs_->choose(static_cast<cuda::Executable>(launch.subject()),
                                            launch.stream(), is_window_open);
    if (twin == nullptr) return;
    workshop_->expect_events();
    swapped = {std::exchange(launch.subject(), twin)};
  }

  // A launch that fails has run nothing, so the original can still take it.
  void finish_launch(const Launch& launch) {
    if (swapped.original == nullptr) return;
    const Swapped was = std::exchange(swapped, {});
    launch.subject() = was.original;
    if (was.sheet != 0) {
      launch.arguments() = was.original_arguments;
      --launches_with_sheets_;
    }
    const bool failed = launch.result() != cuda::kSuccess;
    if (failed) launch.result() = launch.repeat();
    const std::lock_guard lock(mutex_);
    if (!workshop_) return;
    auto* const graph = static_cast<cuda::Executable>(was.original);
    if (!was.kernel) graphs_->launched(graph, launch.stream());
    if (!failed) return;
    if (!was.kernel) return graphs_->retire(graph, "the driver refused its graph of twins");
    if (was.sheet != 0) workshop_->cancel_sheet(was.sheet);
    workshop_->refuse(*was.kernel, "the driver refused to launch its twin");
    for (auto& [use, twin] : was.kernel->twins) twin.reset();
  }

  const inject::TwinsHost host_;
  const pid_t process_ = getpid();
  std::array<Function, cupti::kCallbackIds> functions_;
  std::atomic<int> launches_with_sheets_ = 0;  // Between their calls' entries and exits.
  std::timed_mutex mutex_;
  KernelBook book_;
  std::optional<Workshop> workshop_;
  std::optional<Graphs> graphs_;
};

// Never destroyed: the program's threads may call the driver while it exits.
Calls* calls = nullptr;
void (*warn)(const char*) = nullptr;

// Nothing may be thrown into the driver. Whatever fails, the call goes on as the program made it.
template <auto Method, class... Arguments>
void guarded(Arguments... arguments) {
  try {
    (calls->*Method)(arguments...);
  } catch (const std::exception& error) {
    warn(fmt::format("not seen inside a kernel: {}", error.what()).c_str());
  }
}

}  // namespace

ACCELSCOPE_ENTRY_POINT void accelscope_twins(const inject::TwinsHost* host,
                                             inject::TwinsLibrary* library) {
  calls = new Calls(*host);
  warn = host->warn;
  *library = {.add_function = [](std::uint32_t id,
                                 const char* name) { return calls->add_function(id, name); },
              .start = guarded<&Calls::start>,
              .stop = guarded<&Calls::stop, const char*>,
              .learn = guarded<&Calls::learn, const void*, const char*, const void*>,
              .on_call = guarded<&Calls::on_call, std::uint32_t, const cupti::Call&, bool>};
}

}  // namespace accelscope::twins
