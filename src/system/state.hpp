#pragma once

#include <optional>

#include "accelscope/system.hpp"
#include "system/inventory.hpp"

namespace accelscope {

class System::State {
 public:
  using Entry = detail::Entry;

  /// One discovery. Its parts are made on first use, and no lock is held meanwhile.
  struct Generation {
    Lazy<Entry> host;
    Lazy<detail::Inventory> native;
    Lazy<detail::Inventory> opencl;
    Recent<std::vector<NumaNode>> numa_nodes{Pace::counters};
    detail::Inventory earlier;  ///< The discovery before, which knew the devices that are lost.
  };
  using Held = std::shared_ptr<const Generation>;

  State(SystemOptions given, std::optional<Machine> machine);

  [[nodiscard]] Held current() const;
  /// Starts a new discovery, which goes on listing the lost devices of `earlier`.
  void refresh(detail::Inventory earlier = {});
  [[nodiscard]] const detail::Inventory& native(const Held& held) const;
  [[nodiscard]] std::vector<Entry> visible(const Held& held, std::string_view name) const;
  [[nodiscard]] Entry select(const Held& held, std::string_view given) const;
  [[nodiscard]] Machine read(const Query& query, const std::vector<std::string>& selectors,
                             bool may_retry);

  const SystemOptions options;
  const std::optional<Machine> recording;

 private:
  [[nodiscard]] bool is_live() const { return !recording && options.root.empty(); }
  [[nodiscard]] const Entry& host(const Held& held) const;
  [[nodiscard]] Entry make_entry(std::shared_ptr<const Probe> probe) const;
  [[nodiscard]] Entry simulate(const std::string& selector) const;
  [[nodiscard]] Entry by_ordinal(const Held& held, std::string_view runtime,
                                 std::string_view number, std::string_view given) const;
  [[noreturn]] void refuse(const Held& held, std::string_view given, const std::string& why) const;
  [[nodiscard]] std::vector<Entry> select_all(const Held& held,
                                              const std::vector<std::string>& selectors) const;
  [[nodiscard]] Machine describe_host(const Held& held, const Query& query) const;
  void add_chips(Machine& machine) const;

  std::shared_ptr<const detail::Environment> environment_;
  Held generation_ = std::make_shared<Generation>();
};

}  // namespace accelscope
