#pragma once

#include <thread>

#include "twins/workshop.hpp"

namespace accelscope::twins {

/// A chosen launch of a graph runs a second graph, whose kernels are twins. The program's own
/// graph is never changed. Not thread-safe.
class Graphs {
 public:
  Graphs(KernelBook& book, Workshop& workshop) : book_(book), workshop_(workshop) {}

  /// Copies the graph now, since the program may change or destroy it afterwards.
  void add(cuda::Executable executable, cuda::Graph graph);
  /// For an executable that the program changes. Its launches are all its own from then on.
  void retire(cuda::Executable executable, const char* why);
  void remove(cuda::Executable executable);
  void clear();

  /// Call it at each launch. Returns what to launch in its place, or null.
  [[nodiscard]] cuda::Executable choose(cuda::Executable executable, cuda::Stream stream,
                                        bool is_window_open);
  /// Call it once what `choose` gave has been launched.
  void launched(cuda::Executable executable, cuda::Stream stream);

 private:
  using Queue = std::pair<cuda::Stream, std::thread::id>;
  struct Entry {
    std::vector<std::shared_ptr<Kernel>> kernels;  // Those that are wanted.
    cuda::Graph copy = nullptr;
    cuda::Executable twin = nullptr;
    std::uint64_t flags = 0;
    std::uint64_t launches = 0;
    std::optional<Queue> queue;
    cuda::Event twin_done = nullptr;
  };
  struct Wanted {
    cuda::Node node;
    cuda::KernelNode parameters;
    std::shared_ptr<Kernel> kernel;
  };

  [[nodiscard]] std::vector<Wanted> wanted_in(cuda::Graph graph);
  void refuse_all(const Entry& entry, const char* why);
  void make_twin(Entry& entry, cuda::Stream stream);
  static void release(Entry& entry);

  KernelBook& book_;
  Workshop& workshop_;
  std::unordered_map<cuda::Executable, Entry> entries_;
};

}  // namespace accelscope::twins
