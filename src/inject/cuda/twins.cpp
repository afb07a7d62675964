#include "inject/cuda/twins.hpp"

#include "inject/cuda/shared_cupti.hpp"
#include "stacks/modules.hpp"

namespace accelscope::inject {
namespace {

CudaMemory* charged = nullptr;
std::atomic<const TwinsLibrary*> loaded;

thread_local std::int64_t making_since_ns = 0;

void begin_making() {
  making_since_ns = now_ns();
  charged->begin_own_call();
}

// The device may run dry meanwhile, which is not the program's doing.
void end_making() {
  charged->end_own_call("accelscope");
  Process::get().mark_gap(making_since_ns, now_ns(), "held up: accelscope made a twin");
}

constexpr TwinsHost kHost{.warn = [](const char* text) { Process::get().tables.warn(text); },
                          .begin_making = begin_making,
                          .end_making = end_making,
                          .stop_at_exit = [] { std::atexit([] { stop_twins(nullptr); }); }};

const TwinsLibrary* load() {
  const auto self = stacks::module_at(reinterpret_cast<void*>(load));
  const auto path =
      std::filesystem::path(self ? self->path : "").replace_filename(kTwinsLibraryName);
  const DynamicLibrary library(path.c_str());
  void (*open)(const TwinsHost*, TwinsLibrary*) = nullptr;
  if (!library.find(kTwinsFunction, open)) {
    Process::get().tables.warn("no kernel is seen inside: " + library.error());
    return nullptr;
  }
  static TwinsLibrary functions;
  open(&kHost, &functions);
  return &functions;
}

}  // namespace

const TwinsLibrary* load_twins(CudaMemory& memory) {
  charged = &memory;
  static const TwinsLibrary* const library = loaded = load();
  return library;
}

void stop_twins(const char* folder) {
  const SharedCupti::OwnCalls hidden;
  if (const TwinsLibrary* library = loaded) library->stop(folder);
}

void teach_twins(const void* function, const char* name, const void* image) {
  if (const TwinsLibrary* library = loaded) library->learn(function, name, image);
}

}  // namespace accelscope::inject
