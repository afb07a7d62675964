#pragma once

#include "inject/cuda/devices.hpp"
#include "inject/memory/ledger.hpp"

namespace accelscope::inject {

/// One CUDA device's accounts, kept equal to the driver's figure for this process. That figure is
/// read around each call that can change it. What a call changes beyond the size that it asked for
/// goes to the owner that it names, and what changes between calls is unexplained. Thread-safe.
class DeviceBook {
 public:
  /// What the drivers say at one moment.
  struct Reading {
    std::uint64_t version = 0;        ///< Of the book, before it was taken.
    std::optional<std::int64_t> own;  ///< Absent if the process is not listed.
    std::optional<std::int64_t> all;
    std::vector<std::pair<cuda::Pool, std::int64_t>> pools;
    std::optional<std::int64_t> graph_bytes;
  };

  DeviceBook(Ledger& ledger, const LoadedDriver& driver, const CudaDevices::Device& device,
             int ordinal);

  [[nodiscard]] Ledger::Book id() const { return book_; }
  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] bool began_late() const { return late_; }
  [[nodiscard]] bool is_quiet() const { return calls_ == 0; }

  // These call drivers, so no Entry may be open.

  /// With `whole`, all that is known; else only this pool, which is cheap.
  [[nodiscard]] Reading read(bool whole, cuda::Pool pool = nullptr);
  /// Each is followed by one `end_call`.
  void begin_call(bool measured);
  /// Reads and settles, unless a call is on its way.
  void reconcile();
  [[nodiscard]] Ledger::Failure describe_failure(std::optional<std::uint64_t> asked);

  void change(Ledger::Entry& entry, Ledger::Account account, std::int64_t bytes,
              std::int64_t count);
  void change_pool(cuda::Pool pool, std::int64_t live_bytes, std::string_view library);
  /// A destroyed pool keeps nothing but what is still live in it.
  void retire_pool(cuda::Pool pool);
  /// From now on, what the driver keeps for the allocation nodes of graphs goes to this owner.
  void watch_graph_memory(const Owner& owner);
  void note_context() { has_context_ = true; }
  /// How far the reading is above the accounts, or 0 if that cannot be told just now.
  [[nodiscard]] std::int64_t surplus(const Reading& reading) const;
  void end_call(Ledger::Entry& entry, const Reading& reading, std::optional<Owner> cause);

 private:
  enum class Basis : std::uint8_t { undecided, process, device, none };
  struct Pool {
    Ledger::Account cache = 0;
    std::int64_t live = 0;
    std::int64_t reserved = 0;
    std::int64_t written = 0;
    bool retired = false;
  };

  [[nodiscard]] std::optional<std::int64_t> figure(const Reading& reading) const;
  void decide_basis(Ledger::Entry& entry, const Reading& reading);
  void update_pools(Ledger::Entry& entry, const Reading& reading);
  void settle(Ledger::Entry& entry, const Reading& reading);
  void charge(Ledger::Entry& entry, const Owner& owner, std::int64_t bytes);

  Ledger& ledger_;
  const LoadedDriver& driver_;
  const CudaDevices::Device& device_;
  int ordinal_;
  Ledger::Book book_;
  bool late_ = false;
  std::atomic<int> calls_ = 0;

  // The ledger's lock guards these.
  Basis basis_ = Basis::undecided;
  bool has_context_ = false;
  std::uint64_t version_ = 0;
  std::int64_t total_ = 0;
  std::int64_t others_ =
      0;  // The rest of the device's figure, as of the last moment between calls.
  std::int64_t settled_ns_ = 0;
  std::optional<Owner> cause_;  // Of what has changed since then.
  std::map<cuda::Pool, Pool> pools_;
  std::optional<Ledger::Account> graph_account_;
  std::int64_t graph_bytes_ = 0;
  /// For each kind that no call asks for, who has how much, the latest last.
  std::map<std::string_view, std::vector<std::pair<Ledger::Account, std::int64_t>>> unasked_;
};

/// Kinds of memory that no call asks for.
namespace unasked {
constexpr const char* kContext = "context";
constexpr const char* kModule = "module";
constexpr const char* kLocalMemory = "local memory";
constexpr const char* kGraph = "graph";
constexpr const char* kStream = "stream";
constexpr const char* kMapping = "mapping";
constexpr const char* kProfiler = "profiler";
constexpr const char* kEarlier = "before the ledger";
}  // namespace unasked

}  // namespace accelscope::inject
