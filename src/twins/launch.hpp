#pragma once

#include "drivers/cuda_modules.hpp"
#include "drivers/cupti.hpp"

namespace accelscope::twins {

/// The parameters of a call that launches a kernel or a graph. The driver reads them after the
/// callback at its entry, so a change here is a change to the call.
class Launch {
 public:
  enum class Form : std::uint8_t { plain, cooperative, extended, graph };

  Launch(Form form, bool has_thread_stream, const cupti::Call& call)
      : form_(form), has_thread_stream_(has_thread_stream), call_(call) {}

  /// The function, or the graph.
  [[nodiscard]] void*& subject() const;
  /// Not of a graph.
  [[nodiscard]] const cuda::Shape& shape() const;
  /// A pointer to each of the kernel's arguments. Not of a graph.
  [[nodiscard]] void**& arguments() const;
  /// Whether they come as one buffer instead.
  [[nodiscard]] bool has_packed_arguments() const;
  /// A handle that means the same to any of the driver's functions.
  [[nodiscard]] cuda::Stream stream() const;
  /// Whether the call only adds to a graph, or it cannot be told.
  [[nodiscard]] bool is_captured() const;

  /// Of the call, at its exit.
  [[nodiscard]] cuda::Result& result() const;
  /// Makes the call again, as its parameters now are.
  [[nodiscard]] cuda::Result repeat() const;

 private:
  template <class Parameters>
  [[nodiscard]] Parameters& as() const {
    return *static_cast<Parameters*>(const_cast<void*>(call_.functionParams));
  }

  Form form_;
  bool has_thread_stream_;
  const cupti::Call& call_;
};

// As CUPTI lays them out. A cooperative launch has no `extra`.
struct PlainParameters {
  void* f;
  cuda::Shape shape;
  cuda::Stream hStream;
  void** kernelParams;
  void** extra;
};
struct ExtendedParameters {
  const cuda::LaunchConfig* config;
  void* f;
  void** kernelParams;
  void** extra;
};
struct GraphParameters {
  void* hGraph;
  cuda::Stream hStream;
};

}  // namespace accelscope::twins
