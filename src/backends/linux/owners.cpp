#include "backends/linux/owners.hpp"

#include <fmt/core.h>
#include <pwd.h>

#include <algorithm>

#include "core/deadline.hpp"
#include "core/fields.hpp"
#include "core/parse.hpp"

namespace accelscope {
namespace {

constexpr std::size_t kContainerIdSize = 64;

bool is_made_of(std::string_view text, std::string_view letters) {
  return !text.empty() && text.find_first_not_of(letters) == text.npos;
}

// "job_123". Newer versions of Slurm name the group by the job's unique id, as "s8FXM671P7DM00".
std::string job_in(std::string_view parent, std::string_view name) {
  if (name.starts_with("job_") && is_made_of(name.substr(4), "0123456789")) {
    return std::string(name.substr(4));
  }
  const bool is_unique_id = parent.ends_with("slurmstepd.scope") && name.size() == 14 &&
                            name[0] == 's' &&
                            is_made_of(name.substr(1), "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  return is_unique_id ? std::string(name) : "";
}

// "pod<uid>", or under systemd "kubepods-burstable-pod<uid, with underscores>.slice".
std::string pod_uid_in(std::string_view name) {
  name = name.substr(0, name.find(".slice"));
  const std::size_t at = name.rfind("pod");
  if (at == name.npos) return {};
  std::string uid(name.substr(at + 3));
  std::replace(uid.begin(), uid.end(), '_', '-');
  return uid.size() >= 32 && is_made_of(uid, "0123456789abcdef-") ? uid : "";
}

// "<id>", "<runtime>-<id>.scope" or "<slice>:<runtime>:<id>". LXC gives a name and no id.
std::string container_in(std::string_view parent, std::string_view name) {
  constexpr std::string_view kLxc = "lxc.payload.";
  if (name.starts_with(kLxc)) return std::string(name.substr(kLxc.size()));
  if (parent == "lxc" || parent == "lxc.payload") return std::string(name);
  if (name.find("conmon-") != name.npos) return {};  // The runtime's monitor, beside the container.
  if (name.ends_with(".scope")) name.remove_suffix(6);
  name.remove_prefix(name.find_last_of("-:") + 1);
  const bool is_id = name.size() == kContainerIdSize && is_made_of(name, "0123456789abcdef");
  return is_id ? std::string(name) : "";
}

std::string user_name(const Tree& tree, std::uint64_t uid) {
  if (tree.live()) {
    passwd entry{};
    passwd* found = nullptr;
    char strings[4096];
    getpwuid_r(uid, &entry, strings, sizeof strings, &found);
    return found != nullptr ? entry.pw_name : std::to_string(uid);
  }
  const std::string accounts = tree.text("etc/passwd").value_or("");
  for (const std::string_view line : split(accounts, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() > 2 && parse_unsigned(fields[2]) == uid) return std::string(fields[0]);
  }
  return std::to_string(uid);
}

template <class Value, class Find>
Value remembered(std::map<std::uint64_t, Value>& known, std::uint64_t key, Find find) {
  auto lock = lock_process_state();
  if (const auto found = known.find(key); found != known.end()) return found->second;
  lock.unlock();
  Value value = find();
  lock.lock();
  return known.emplace(key, std::move(value)).first->second;
}

}  // namespace

Membership parse_cgroups(std::string_view text) {
  Membership member;
  const auto take = [](std::string& kept, std::string found) {
    if (!found.empty()) kept = std::move(found);
  };
  for (std::string_view line : split(text, '\n')) {
    take_until(line, ':');
    take_until(line, ':');
    const bool in_slurm = line.find("slurm") != line.npos;
    std::string_view parent;
    // Where containers nest, the innermost wins.
    for (const std::string_view name : split(line, '/')) {
      if (in_slurm) take(member.job, job_in(parent, name));
      take(member.pod_uid, pod_uid_in(name));
      take(member.container, container_in(parent, name));
      parent = name;
    }
  }
  return member;
}

Text Owners::user_of(std::uint64_t pid) const {
  Text status = tree_.text(fmt::format("proc/{}/status", pid));
  if (!status) return status;
  const std::string_view ids = find_value(*status, "Uid");
  const auto uid = parse_unsigned(ids.substr(0, ids.find_first_of(" \t")));
  if (!uid) return Unknown{Reason::invalid, "the process has no Uid line"};
  return remembered(users_, *uid, [&] { return user_name(tree_, *uid); });
}

// The kubelet names its logs after the pods. None of the parts can hold an underscore.
Owners::Pods Owners::list_pods() const {
  Pods pods;
  for (const std::string& folder : tree_.list("var/log/pods")) {
    const auto parts = split(folder, '_');  // <namespace>_<pod>_<uid>
    if (parts.size() == 3)
      pods.emplace(parts[2], Pod{std::string(parts[1]), std::string(parts[0])});
  }
  for (const std::string& file : tree_.list("var/log/containers")) {
    const auto parts = split(file, '_');  // <pod>_<namespace>_<container>-<id>.log
    if (parts.size() != 3) continue;
    pods.emplace(parts[2].substr(parts[2].rfind('-') + 1, kContainerIdSize),
                 Pod{std::string(parts[0]), std::string(parts[1])});
  }
  return pods;
}

const Owners::Pod* Owners::find_pod(const Membership& member) const {
  const Pods& pods = pods_.get([&] { return list_pods(); });
  for (const std::string* key : {&member.pod_uid, &member.container}) {
    const auto found = pods.find(*key);
    if (!key->empty() && found != pods.end()) return &found->second;
  }
  return nullptr;
}

Process Owners::identify(std::uint64_t pid) const {
  return remembered(processes_, pid, [&] {
    Process process{pid, tree_.text(fmt::format("proc/{}/comm", pid))};
    if (in_full_) describe(process);
    return process;
  });
}

void Owners::describe(Process& process) const {
  process.user = user_of(process.pid);
  process.command = tree_.text(fmt::format("proc/{}/cmdline", process.pid));
  if (process.command) {
    std::string command = *process.command;
    std::replace(command.begin(), command.end(), '\0', ' ');
    process.command = command;
  }
  const Text groups = tree_.text(fmt::format("proc/{}/cgroup", process.pid));
  const Membership member = parse_cgroups(groups.value_or(""));
  const auto told = [&](const std::string& value, const char* otherwise) {
    return !groups ? groups : value.empty() ? unsupported(otherwise) : Text(value);
  };
  process.job = told(member.job, "it is in no Slurm job");
  process.container = told(member.container, "it is in no container");
  process.pod = process.pod_namespace = process.pod_uid = told(member.pod_uid, "it is in no pod");
  if (!process.pod_uid) return;
  if (const Pod* pod = find_pod(member)) {
    process.pod = pod->name;
    process.pod_namespace = pod->name_space;
  } else {
    process.pod = process.pod_namespace = unsupported("/var/log/pods does not show the pod");
  }
}

}  // namespace accelscope
