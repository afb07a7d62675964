// NVTX ranges and marks. Each module that uses NVTX hands us a table of its functions to fill.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "inject/process.hpp"

namespace accelscope::inject {
namespace {

// From nvToolsExt.h and nvtxTypes.h. tests/inject drives this through the real headers.
struct Attributes {
  std::array<std::uint32_t, 8> unused;
  enum : int { ascii = 1, wide = 2, registered = 3 } message_type;
  const void* message;
};
using Function = void (*)();
struct Callbacks {
  std::size_t size;
  int (*get_table)(int module, Function*** table, unsigned* size);
};
constexpr std::uint32_t kCallbacksTable = 1;
constexpr int kCoreModule = 1;
constexpr int kDomainModule = 5;

/// The handle of a domain or a registered string points to its text.
using Text = const std::string*;

struct Ranges {
  std::mutex mutex;
  std::set<std::string> texts;
  std::unordered_map<std::uint64_t, std::uint32_t> started;  // The labels of recorded ones, by id.
  std::uint64_t last_id = 0;
};

constexpr std::uint32_t kNotRecorded = UINT32_MAX;
constexpr std::size_t kMostStarted = 1 << 18;

// Plain data, so that a range may still end while the thread's destructors run.
struct Pushed {
  struct Range {
    Text domain;
    std::uint32_t label;
    unsigned generation;
  };
  std::array<Range, 128> ranges;
  int count;  // Those past the array's end are counted, and not recorded.
};
thread_local Pushed pushed;

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

std::string text_of(const wchar_t* text) {
  std::string narrow;
  for (; text != nullptr && *text != 0; ++text) stacks::append_utf8(narrow, *text);
  return narrow;
}

std::string text_of(const Attributes* attributes) {
  if (attributes == nullptr || attributes->message == nullptr) return {};
  switch (attributes->message_type) {
    case Attributes::ascii:
      return text_of(static_cast<const char*>(attributes->message));
    case Attributes::wide:
      return text_of(static_cast<const wchar_t*>(attributes->message));
    case Attributes::registered:
      return *static_cast<Text>(attributes->message);
  }
  return {};
}

void record(EventKind kind, std::uint32_t label, std::uint64_t key = 0) {
  // A started range may end on another thread, and spans pair within one track.
  const bool threadless = kind == EventKind::async_begin || kind == EventKind::async_end;
  Process::get().push({.time_ns = now_ns(),
                       .value = key,
                       .track = threadless ? std::uint64_t(getpid()) : this_thread_id(),
                       .label = label,
                       .source = Tables::kHostSource,
                       .kind = kind});
}

template <class Message>
std::uint32_t label_of(Text domain, Message message) {
  Process& process = Process::get();
  if (!process.wants(kActivity)) return kNotRecorded;
  std::string text = text_of(message);
  if (text.empty()) text = "(no name)";
  return process.tables.label(domain != nullptr ? *domain + ": " + text : text);
}

template <class Message>
void mark(Text domain, Message message) {
  const std::uint32_t label = label_of(domain, message);
  if (label != kNotRecorded) record(EventKind::instant, label);
}

template <class Message>
std::uint64_t start(Text domain, Message message) {
  const std::uint32_t label = label_of(domain, message);
  Ranges& ranges = per_process<Ranges>();
  const std::lock_guard lock(ranges.mutex);
  const std::uint64_t id = ++ranges.last_id;
  if (label == kNotRecorded) return id;
  if (ranges.started.size() == kMostStarted) {
    Process::get().count_dropped(2);
  } else {
    record(EventKind::async_begin, ranges.started[id] = label, id);
  }
  return id;
}

void end(Text /*domain*/, std::uint64_t id) {
  Ranges& ranges = per_process<Ranges>();
  const std::lock_guard lock(ranges.mutex);
  if (const auto range = ranges.started.extract(id))
    record(EventKind::async_end, range.mapped(), id);
}

int depth_in(Text domain) {
  const auto kept =
      std::span(pushed.ranges).first(std::min<int>(pushed.count, pushed.ranges.size()));
  return pushed.count - std::count_if(kept.begin(), kept.end(), [&](const Pushed::Range& range) {
           return range.domain != domain;
         });
}

template <class Message>
int push(Text domain, Message message) {
  const int depth = depth_in(domain);
  const std::uint32_t label = label_of(domain, message);
  if (pushed.count < std::ssize(pushed.ranges)) {
    pushed.ranges[pushed.count] = {domain, label, generation()};
    if (label != kNotRecorded) record(EventKind::begin, label);
  } else if (label != kNotRecorded) {
    Process::get().count_dropped(2);
  }
  ++pushed.count;
  return depth;
}

int pop(Text domain) {
  if (pushed.count > std::ssize(pushed.ranges)) return --pushed.count;
  for (int at = pushed.count - 1; at >= 0; --at) {
    const Pushed::Range range = pushed.ranges[at];
    if (range.domain != domain) continue;
    if (range.label != kNotRecorded && range.generation == generation()) {
      record(EventKind::end, range.label);
    }
    const auto place = pushed.ranges.begin() + at;
    std::copy(place + 1, pushed.ranges.begin() + pushed.count--, place);
    return depth_in(domain);
  }
  return -1;
}

template <class Message>
Text keep(Text /*domain*/, Message message) {
  Ranges& ranges = per_process<Ranges>();
  const std::lock_guard lock(ranges.mutex);
  return &*ranges.texts.insert(text_of(message)).first;
}

/// The same function for the default domain.
template <auto kFunction>
constexpr auto kPlain = []<class Result, class... Args>(Result (*)(Text, Args...)) {
  return +[](Args... args) { return kFunction(nullptr, args...); };
}(kFunction);

/// Sets the entries from `first` on.
template <class... Functions>
void fill(const Callbacks& callbacks, int module, unsigned first, Functions... functions) {
  Function** table = nullptr;
  unsigned size = 0;
  if (callbacks.get_table(module, &table, &size) == 0) return;
  for (const Function function : {reinterpret_cast<Function>(functions)...}) {
    if (first < size && table[first] != nullptr) *table[first] = function;
    ++first;
  }
}

}  // namespace

ACCELSCOPE_ENTRY_POINT int InitializeInjectionNvtx2(const void* (*get_table)(std::uint32_t)) {
  const auto* callbacks = static_cast<const Callbacks*>(get_table(kCallbacksTable));
  if (callbacks == nullptr) return 0;
  using Full = const Attributes*;
  using Narrow = const char*;
  using Wide = const wchar_t*;
  fill(*callbacks, kCoreModule, 1, kPlain<mark<Full>>, kPlain<mark<Narrow>>, kPlain<mark<Wide>>,
       kPlain<start<Full>>, kPlain<start<Narrow>>, kPlain<start<Wide>>, kPlain<end>,
       kPlain<push<Full>>, kPlain<push<Narrow>>, kPlain<push<Wide>>, kPlain<pop>);
  fill(*callbacks, kDomainModule, 1, mark<Full>, start<Full>, end, push<Full>, pop);
  fill(*callbacks, kDomainModule, 10, keep<Narrow>, keep<Wide>, kPlain<keep<Narrow>>,
       kPlain<keep<Wide>>);
  return 1;
}

}  // namespace accelscope::inject
