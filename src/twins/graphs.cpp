#include "twins/graphs.hpp"

#include "core/fail.hpp"

namespace accelscope::twins {
namespace {
using cuda::module_driver;

cuda::Function handle_in(const cuda::KernelNode& node) {
  return node.func != nullptr ? node.func : reinterpret_cast<cuda::Function>(node.kern);
}

}  // namespace

std::vector<Graphs::Wanted> Graphs::wanted_in(cuda::Graph graph) {
  const cuda::ModuleDriver& api = module_driver();
  std::vector<Wanted> wanted;
  for (std::vector<cuda::Graph> pending{graph}; !pending.empty();) {
    graph = pending.back();
    pending.pop_back();
    std::size_t count = 0;
    api.cuGraphGetNodes(graph, nullptr, &count);
    std::vector<cuda::Node> nodes(count);
    if (count == 0 || api.cuGraphGetNodes(graph, nodes.data(), &count) != cuda::kSuccess) continue;
    for (cuda::Node node : nodes) {
      int type = -1;
      api.cuGraphNodeGetType(node, &type);
      if (cuda::Graph child = nullptr;
          type == cuda::kChildGraphNode &&
          api.cuGraphChildGraphNodeGetGraph(node, &child) == cuda::kSuccess) {
        pending.push_back(child);
      }
      cuda::KernelNode parameters{};
      if (type != cuda::kKernelNode ||
          api.cuGraphKernelNodeGetParams_v2(node, &parameters) != cuda::kSuccess) {
        continue;
      }
      std::shared_ptr<Kernel> kernel = book_.find(handle_in(parameters), nullptr);
      if (!kernel) kernel = book_.find(parameters.kern, nullptr);
      if (kernel && workshop_.wants(*kernel)) wanted.push_back({node, parameters, kernel});
    }
  }
  return wanted;
}

void Graphs::refuse_all(const Entry& entry, const char* why) {
  for (const auto& kernel : entry.kernels) workshop_.refuse(*kernel, why);
}

void Graphs::add(cuda::Executable executable, cuda::Graph graph) {
  remove(executable);
  const cuda::ModuleDriver& api = module_driver();
  Entry& entry = entries_[executable];
  for (const Wanted& wanted : wanted_in(graph)) entry.kernels.push_back(wanted.kernel);
  if (entry.kernels.empty()) return;
  if (api.cuGraphExecGetFlags(executable, &entry.flags) != cuda::kSuccess ||
      (entry.flags & cuda::kLaunchFromDevice) != 0) {
    refuse_all(entry, "its graph may be launched from the device");
  } else if (api.cuGraphClone(&entry.copy, graph) != cuda::kSuccess) {
    entry.copy = nullptr;
    refuse_all(entry, "its graph cannot be copied, as one with allocations or conditions cannot");
  }
}

// The driver frees a graph that is running once it has ended.
void Graphs::release(Entry& entry) {
  if (entry.copy != nullptr) module_driver().cuGraphDestroy(std::exchange(entry.copy, nullptr));
  if (entry.twin != nullptr) module_driver().cuGraphExecDestroy(std::exchange(entry.twin, nullptr));
}

void Graphs::retire(cuda::Executable executable, const char* why) {
  const auto found = entries_.find(executable);
  if (found == entries_.end()) return;
  if (found->second.copy != nullptr) refuse_all(found->second, why);
  release(found->second);
}

void Graphs::remove(cuda::Executable executable) {
  auto entry = entries_.extract(executable);
  if (!entry) return;
  release(entry.mapped());
  if (entry.mapped().twin_done != nullptr)
    module_driver().cuEventDestroy_v2(entry.mapped().twin_done);
}

void Graphs::clear() {
  while (!entries_.empty()) remove(entries_.begin()->first);
}

void Graphs::make_twin(Entry& entry, cuda::Stream stream) {
  const cuda::ModuleDriver& api = module_driver();
  bool has_twins = false;
  for (auto& [node, parameters, kernel] : wanted_in(entry.copy)) {
    const Twin* twin = workshop_.twin_for(*kernel, handle_in(parameters), parameters.shape, stream);
    if (twin == nullptr) continue;
    if (twin->has_constants()) {
      workshop_.refuse(*kernel, "it is in a graph, which may change its __constant__ variables");
      continue;
    }
    parameters.func = twin->function();
    parameters.kern = nullptr;
    cuda::check(api.cuGraphKernelNodeSetParams_v2(node, &parameters), "putting a twin in a graph");
    has_twins = true;
  }
  if (!has_twins) return release(entry);
  cuda::check(api.cuEventCreate(&entry.twin_done, cuda::kEventWithoutTime), "making an event");
  cuda::check(
      api.cuGraphInstantiateWithFlags(&entry.twin, entry.copy, entry.flags & ~cuda::kUploadGraph),
      "making a graph of twins");
}

// The driver runs the launches of one executable in turn, whatever their streams. It does not know
// that the twin counts as one, so twins end where a second stream begins.
cuda::Executable Graphs::choose(cuda::Executable executable, cuda::Stream stream,
                                bool is_window_open) {
  const auto [found, added] = entries_.try_emplace(executable);
  if (added) {
    workshop_.warn(
        "not seen inside a graph: it was made before the recording began, which `accelscope "
        "record` avoids");
  }
  Entry& entry = found->second;
  const bool is_per_thread = reinterpret_cast<std::uintptr_t>(stream) == cuda::kPerThreadStream;
  const Queue queue{stream, is_per_thread ? std::this_thread::get_id() : std::thread::id()};
  if (std::exchange(entry.queue, queue).value_or(queue) != queue) {
    if (entry.twin_done != nullptr) module_driver().cuStreamWaitEvent(stream, entry.twin_done, 0);
    retire(executable, "its graph is launched on more than one stream");
  }
  if (entry.copy == nullptr || !is_window_open) return nullptr;
  const std::uint64_t launch = entry.launches++;
  if (!workshop_.request().chooses(launch)) return nullptr;
  try {
    if (entry.twin == nullptr) make_twin(entry, stream);
  } catch (const Error& error) {
    entry.twin = nullptr;
    release(entry);
    workshop_.warn(fmt::format("not seen inside a graph: {}", error.what()));
  }
  return entry.twin;
}

void Graphs::launched(cuda::Executable executable, cuda::Stream stream) {
  const auto found = entries_.find(executable);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  module_driver().cuEventRecord(entry.twin_done, stream);
  if (workshop_.request().is_done_after(entry.launches - 1)) release(entry);
}

}  // namespace accelscope::twins
