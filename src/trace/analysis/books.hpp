#pragma once

#include <functional>
#include <map>
#include <tuple>

#include "accelscope/ledger.hpp"
#include "accelscope/trace.hpp"
#include "trace/analysis/flat_map.hpp"

namespace accelscope::trace {

/// One ledger source, played up to some moment. Its memory grows with the accounts alone.
class Book {
 public:
  /// All accounts with one owner, kernel and stack.
  struct Row {
    std::uint32_t owner = 0;  ///< An index into `owners`.
    std::uint32_t stack = 0;
    std::string kernel;
    std::int64_t bytes = 0;
    std::int64_t count = 0;
  };
  struct Owner : MemoryOwner {
    bool apart = false;
  };

  explicit Book(const Reader& reader) : reader_(reader) {}

  /// Returns the index of the row that changed, if one did.
  std::optional<std::size_t> change(std::uint32_t name, std::int64_t bytes, std::int64_t count);
  void note(std::uint32_t name, std::int64_t time_ns);

  /// The total, then the tensors' part of it, which decides between moments with the same total.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> height() const {
    return {bytes_, tensor_bytes_};
  }
  /// An index keeps its meaning as the book goes on. Both hold what is unexplained too.
  [[nodiscard]] std::vector<Owner> owners() const;
  [[nodiscard]] std::vector<Row> rows() const;
  [[nodiscard]] std::int64_t bytes_in(std::size_t row) const;

  /// With all but the time, the sizes and the lists.
  [[nodiscard]] const DeviceLedger& heading() const { return heading_; }
  /// Its time is on the host's clock.
  [[nodiscard]] std::optional<FailedAllocation> first_failure() const;

 private:
  struct Account {
    enum class Layer : std::uint8_t { device, inside, apart, about } layer = Layer::about;
    std::uint32_t row = 0;
    bool is_tensor = false;
  };
  struct Inner {
    std::int64_t bytes = 0;
    std::int64_t count = 0;
  };

  Account classify(std::uint32_t name);
  std::uint32_t row_for(const std::string& library, const std::string& kind, bool apart,
                        std::string kernel, std::uint32_t stack);
  [[nodiscard]] std::int64_t overstated_fragments() const;

  const Reader& reader_;
  DeviceLedger heading_;
  FlatMap<std::uint64_t, Account> accounts_;
  std::map<std::tuple<std::string, std::string, bool>, std::uint32_t> owner_indices_;
  std::map<std::tuple<std::uint32_t, std::string, std::uint32_t>, std::uint32_t> row_indices_;
  std::vector<Owner> owners_;
  std::vector<Row> rows_;
  std::vector<Inner> inner_;  // For each row, its part in the layer that splits a cache.
  std::optional<std::uint32_t> cached_row_;
  std::uint32_t fragmented_row_ = 0;
  bool tensors_have_stacks_ = false;
  std::int64_t bytes_ = 0;
  std::int64_t tensor_bytes_ = 0;
  std::vector<FailedAllocation> failures_;
};

/// By source.
using Books = std::map<std::uint32_t, Book>;

struct BookVisitor {
  /// The book has stood as it is from one time until just before the other, which for its last
  /// state is the greatest there is.
  std::function<void(std::uint32_t source, const Book& book, std::int64_t from_ns,
                     std::int64_t until_ns)>
      on_state;
  std::function<void(std::uint32_t source, const Book& book, std::size_t row, std::int64_t time_ns)>
      on_change;
};

/// Plays all of a trace's ledgers, and rewinds.
Books play_books(Reader& reader, const BookVisitor& visitor);

/// "libnccl.so.2: allocation".
[[nodiscard]] std::string owner_title(const MemoryOwner& owner);

}  // namespace accelscope::trace
