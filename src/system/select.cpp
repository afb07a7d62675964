#include <set>

#include "backends/sim/sim.hpp"
#include "core/fail.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "system/lookup.hpp"
#include "system/state.hpp"
#include "system/visibility.hpp"

namespace accelscope {

using detail::Entry;

std::vector<Entry> System::State::visible(const Held& held, std::string_view name) const {
  const std::string runtime = lowercase(name);
  if (runtime == "opencl") {
    if (recording) return {};
    return held->opencl.get([&] { return detail::discover_opencl(options, native(held)); }).devices;
  }
  const detail::Runtime* found = detail::find_runtime(runtime);
  if (found == nullptr) {
    fail(ErrorCode::bad_input, "\"{}\" is not a runtime: cuda, hip, ze, npu or opencl", name);
  }
  return detail::visible_to(*found, native(held).devices,
                            is_live() ? std::optional(detail::start_time(options)) : std::nullopt);
}

Entry System::State::select(const Held& held, std::string_view given) const {
  const std::string selector = lowercase(trim(given));
  if (selector == "host" || selector == "cpu") return host(held);
  if (!recording && selector.starts_with("sim:")) return simulate(selector);
  const std::vector<Entry>& devices = native(held).devices;
  if (Entry entry = detail::find_id(devices, selector)) return entry;
  if (Entry entry = detail::find_address(devices, selector)) return entry;
  if (selector.starts_with("sim:")) return simulate(selector);
  std::string_view rest = selector;
  const std::string_view runtime = take_until(rest, ':');
  if (runtime == "opencl" || detail::find_runtime(runtime) != nullptr) {
    return by_ordinal(held, runtime, runtime == selector ? "0" : rest, given);
  }
  // A few digits are a place in the list, as in the vendors' tools, and no UUID prefix.
  if (const auto place = parse_unsigned(selector); place && selector.size() < 4) {
    if (*place < devices.size()) return devices[*place];
  } else if (const auto found = detail::find_uuid_prefix(devices, selector); !found.empty()) {
    if (found.size() == 1) return found[0];
    if (Entry whole = detail::find_uuid(devices, selector)) return whole;
    fail(ErrorCode::bad_input, "\"{}\" starts the UUIDs of {}; give more of it", given,
         detail::list_ids(found));
  }
  refuse(held, given, "");
}

Entry System::State::simulate(const std::string& selector) const {
  const std::size_t dot = selector.rfind('.');
  const std::uint64_t index = parse_unsigned(selector.substr(dot + 1)).value_or(UINT64_MAX);
  if (index == UINT64_MAX) return make_entry(sim::open(options.catalog, selector.substr(4)));
  const Entry chip = make_entry(sim::open(options.catalog, selector.substr(4, dot - 4)));
  if (index < chip->partitions().size()) return chip->partitions()[index];
  fail(ErrorCode::bad_input, "no device matches \"{}\"; valid: {}", selector,
       detail::list_ids(detail::with_partitions({chip})));
}

Entry System::State::by_ordinal(const Held& held, std::string_view runtime, std::string_view number,
                                std::string_view given) const {
  const std::vector<Entry> seen = visible(held, runtime);
  const auto ordinal = parse_unsigned(number);
  if (ordinal && *ordinal < seen.size()) return seen[*ordinal];
  std::string why =
      fmt::format(": {} sees {} device{}", runtime, seen.size(), seen.size() == 1 ? "" : "s");
  if (const detail::Runtime* known = detail::find_runtime(runtime)) {
    why += detail::settings_of(*known);
    for (const BackendStatus& status : native(held).backends) {
      if (status.name == known->vendor && status.state != BackendState::ok) {
        why += fmt::format(" ({})", status.detail);
      }
    }
  }
  refuse(held, given, why);
}

void System::State::refuse(const Held& held, std::string_view given, const std::string& why) const {
  std::vector<Entry> valid = detail::with_partitions(native(held).devices);
  valid.push_back(host(held));
  fail(ErrorCode::bad_input,
       "no device matches \"{}\"{}; valid: {}, sim:<chip>, a UUID, a PCI address or an ordinal "
       "such as cuda:0",
       shorten(valid_utf8(given), 100), why, detail::list_ids(valid));
}

// In the order given, each once, and no partition beside its own device.
std::vector<Entry> System::State::select_all(const Held& held,
                                             const std::vector<std::string>& selectors) const {
  std::vector<Entry> asked;
  std::set<std::string> covered;
  for (const std::string& selector : selectors) {
    for (const Entry& part : asked.emplace_back(select(held, selector))->partitions()) {
      covered.insert(part->identity().id);
    }
  }
  std::erase_if(asked,
                [&](const Entry& one) { return !covered.insert(one->identity().id).second; });
  return asked;
}

}  // namespace accelscope
