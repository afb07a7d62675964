#include "backends/linux/processes.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "core/deadline.hpp"
#include "core/fields.hpp"

namespace accelscope {
namespace {

// The kernel gives the first PID namespace a fixed number, PROC_PID_INIT_INO.
constexpr std::string_view kHostPidNamespace = "pid:[4026531836]";
constexpr std::chrono::milliseconds kFirstSamplingTime(100);

std::optional<DrmClient> read_client(const Tree& tree, const std::string& file) {
  Tree::Buffer buffer;
  const std::string_view text = tree.view(file, buffer).value_or("");
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return parse_fdinfo(text, now / std::chrono::nanoseconds(1));
}

}  // namespace

ProcessTable::ProcessTable(Tree tree, const Query& query, std::shared_ptr<ProcessHistory> history)
    : tree_(std::move(tree)),
      query_(query),
      history_(std::move(history)),
      owners_(history_->owners.get(
          query, [&] { return Owners(tree_, query.process_owners); },
          [&](const Owners& kept) { return kept.in_full() == query.process_owners; })) {}

// Session managers open a device for the compositor, and keep a copy of the descriptor.
bool ProcessTable::only_keeps_descriptors(std::uint64_t pid) const {
  const std::string name = tree_.text(fmt::format("proc/{}/comm", pid)).value_or("");
  return name.starts_with("systemd") || name.starts_with("elogind") || name.starts_with("dbus-") ||
         name == "seatd" || name == "init";
}

void ProcessTable::scan_process(std::uint64_t pid, std::map<ClientKey, std::size_t>& places) {
  const std::string folder = fmt::format("proc/{}/fdinfo", pid);
  const std::vector<std::uint64_t> descriptors = tree_.numbered(folder);
  if (descriptors.empty() && !why_partial_) {
    const int error = tree_.denial(folder, R_OK);
    // On a running machine, a folder that is missing is that of a process that just ended.
    if (error != 0 && (error != ENOENT || !tree_.live())) {
      why_partial_ = {Reason::no_permission, "/proc hides the open files of some processes"};
    }
  }
  for (const std::uint64_t descriptor : descriptors) {
    // Reading the link is far cheaper than the fdinfo. A capture may have no links.
    if (tree_.live()) {
      const std::string target = tree_.link(fmt::format("proc/{}/fd/{}", pid, descriptor));
      if (!target.starts_with("/dev/dri/") && !target.starts_with("/dev/accel/")) continue;
    }
    std::string file = fmt::format("{}/{}", folder, descriptor);
    auto client = read_client(tree_, file);
    if (!client) continue;
    Holder holder{std::move(*client), pid, std::move(file)};
    if (holder.client.id) {
      const ClientKey key(holder.client.pci, *holder.client.id);
      if (const auto [place, is_new] = places.emplace(key, holders_.size()); !is_new) {
        Holder& first = holders_[place->second];
        if (first.pid != pid && only_keeps_descriptors(first.pid)) first = std::move(holder);
        continue;
      }
    }
    holders_.push_back(std::move(holder));
  }
}

void ProcessTable::scan() {
  std::map<ClientKey, std::size_t> places;
  for (const std::uint64_t pid : tree_.numbered("proc")) {
    has_processes_ = true;
    scan_process(pid, places);
  }
  if (query_.process_utilization) measure_engines();
}

void ProcessTable::measure_engines() {
  const auto totals = [&] {
    auto all = std::make_shared<std::map<ClientKey, EngineTimes>>();
    for (const Holder& holder : holders_) {
      const DrmClient& client = holder.client;
      if (client.id && !client.engines.empty()) (*all)[{client.pci, *client.id}] = client.engines;
    }
    return all;
  };
  auto lock = lock_process_state();
  auto before = history_->engines;
  lock.unlock();
  if (!before) {
    before = totals();
    if (!before->empty()) std::this_thread::sleep_for(kFirstSamplingTime);
    for (Holder& holder : holders_) {
      if (holder.client.engines.empty()) continue;
      holder.client.engines = read_client(tree_, holder.file).value_or(DrmClient()).engines;
    }
  }
  for (Holder& holder : holders_) {
    const DrmClient& client = holder.client;
    const auto found = client.id ? before->find({client.pci, *client.id}) : before->end();
    holder.busy_percent =
        busy_percent(found != before->end() ? found->second : EngineTimes(), client.engines);
  }
  before = totals();
  lock.lock();
  history_->engines.swap(before);
}

const Unknown* ProcessTable::why_partial() {
  std::call_once(scanned_, [this] { scan(); });
  return why_partial_ ? &*why_partial_ : nullptr;
}

Reading<std::vector<Process>> ProcessTable::drm_processes(const std::string& pci, Pools pools) {
  std::call_once(scanned_, [this] { scan(); });
  if (!has_processes_) return unsupported("/proc lists no processes");
  std::map<std::uint64_t, std::pair<Count, Reading<double>>> by_pid;
  for (const Holder& holder : holders_) {
    const DrmClient& client = holder.client;
    if (client.pci != pci) continue;
    auto& [bytes, busy] = by_pid[holder.pid];
    if (pools != Pools::system && was_read(client.device_bytes))
      accumulate(bytes, client.device_bytes);
    if (pools != Pools::device && was_read(client.system_bytes))
      accumulate(bytes, client.system_bytes);
    if (busy && holder.busy_percent) {
      busy = {std::min(100.0, *busy + *holder.busy_percent), Source::derived};
    }
    fill_gap(busy, holder.busy_percent);
  }
  std::vector<Process> processes;
  processes.reserve(by_pid.size());
  for (auto& [pid, use] : by_pid) {
    if (!was_read(use.first)) use.first = unsupported("fdinfo tells no memory use");
    processes.emplace_back(local_process(pid, use.first)).utilization_percent = use.second;
  }
  return processes;
}

Process ProcessTable::local_process(std::uint64_t pid, Count memory_bytes) const {
  Process process = owners_->identify(pid);
  process.memory_bytes = std::move(memory_bytes);
  return process;
}

bool ProcessTable::has_host_ids() {
  std::call_once(namespace_read_, [this] {
    const std::string name = tree_.link("proc/self/ns/pid");
    has_host_ids_ = name == kHostPidNamespace || (name.empty() && !tree_.live());
  });
  return has_host_ids_;
}

Process ProcessTable::driver_process(std::uint64_t pid, Count memory_bytes) {
  if (has_host_ids()) return local_process(pid, std::move(memory_bytes));
  const Unknown why = unsupported("in a container, the process id may be the host's");
  Process process{pid, why, std::move(memory_bytes)};
  visit_process(process, [&](Part part, const char*, auto& reading) {
    if (part == Part::process_owners && query_.process_owners) reading = why;
  });
  return process;
}

}  // namespace accelscope
