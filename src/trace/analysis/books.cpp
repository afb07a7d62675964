#include "trace/analysis/books.hpp"

#include <algorithm>

#include "trace/analysis/event_text.hpp"
#include "trace/ledger_names.hpp"

namespace accelscope::trace {
namespace {

using namespace ledger;

constexpr std::size_t kMostFailures = 64;
// No sum of a file's sizes, however wrong they are, can then overflow.
constexpr std::int64_t kLargest = std::int64_t{1} << 50;

void add(std::int64_t& sum, std::int64_t change) {
  sum = std::clamp(sum + change, -4 * kLargest, 4 * kLargest);
}

std::optional<std::uint64_t> number(const Details* details, std::string_view name) {
  if (details == nullptr) return std::nullopt;
  for (const Attribute& one : details->attributes) {
    if (const auto* value = std::get_if<std::int64_t>(&one.value); value && one.name == name)
      return *value;
  }
  return std::nullopt;
}

}  // namespace

std::uint32_t Book::row_for(const std::string& library, const std::string& kind, bool apart,
                            std::string kernel, std::uint32_t stack) {
  const auto [owner, new_owner] =
      owner_indices_.try_emplace({library, kind, apart}, owners_.size());
  if (new_owner) owners_.push_back({{library, kind}, apart});
  const auto [row, new_row] =
      row_indices_.try_emplace({owner->second, kernel, stack}, rows_.size());
  if (new_row) rows_.push_back({owner->second, stack, std::move(kernel)});
  inner_.resize(rows_.size());
  return row->second;
}

Book::Account Book::classify(std::uint32_t name) {
  using enum Account::Layer;
  const Details* details = reader_.details(name);
  const std::string layer = attribute_text(details, kLayer);
  if (layer == kAbout) return {};
  const std::string kind = reader_.name(name);
  const std::uint32_t stack = details != nullptr ? details->stack : 0;
  const Account account{layer == kInside  ? inside
                        : layer == kApart ? apart
                                          : device,
                        row_for(attribute_text(details, kLibrary), kind, layer == kApart,
                                attribute_text(details, kKernel), stack),
                        layer == kInside && kind == kTensors};
  tensors_have_stacks_ |= account.is_tensor && stack != 0;
  if (account.layer == inside && !cached_row_) {
    cached_row_ = row_for(kFramework, kCached, false, {}, 0);
    fragmented_row_ = row_for(kFramework, kFragmented, false, {}, 0);
  }
  return account;
}

std::optional<std::size_t> Book::change(std::uint32_t name, std::int64_t bytes,
                                        std::int64_t count) {
  using enum Account::Layer;
  const Account* known = accounts_.find(name);
  const Account account = known != nullptr ? *known : accounts_[name] = classify(name);
  if (account.layer == about) {
    const Details* details = reader_.details(name);
    if (count <= 0) return std::nullopt;
    heading_ = {.device = attribute_text(details, kDeviceId),
                .pid = number(details, kPid).value_or(0),
                .basis = attribute_text(details, kBasis),
                .began_late = number(details, kLate) == 1U};
    if (number(details, kReconciled) == 1U) heading_.unexplained_bytes = 0;
    return std::nullopt;
  }
  bytes = std::clamp(bytes, -kLargest, kLargest);
  count = std::clamp(count, -kLargest, kLargest);
  const auto post = [&](std::uint32_t row, std::int64_t size, std::int64_t blocks) {
    const auto update = [&](auto& sums) {
      add(sums.bytes, size);
      add(sums.count, blocks);
    };
    update(owners_[rows_[row].owner]);
    account.layer == inside ? update(inner_[row]) : update(rows_[row]);
  };
  post(account.row, bytes, count);
  if (account.layer == inside) post(*cached_row_, -bytes, 0);
  if (account.layer == device) add(bytes_, bytes);
  if (account.is_tensor) add(tensor_bytes_, bytes);
  return account.row;
}

void Book::note(std::uint32_t name, std::int64_t time_ns) {
  const std::string text = reader_.name(name);
  if (text == kRecovered && !failures_.empty() && failures_.size() < kMostFailures)
    failures_.pop_back();
  const Details* details = reader_.details(name);
  if (text != kFailed || details == nullptr || failures_.size() == kMostFailures) return;
  FailedAllocation failure{time_ns, number(details, kAsked), number(details, kFree),
                           attribute_text(details, kLibrary), reader_.stack(details->stack)};
  for (const Attribute& one : details->attributes) {
    if (!one.name.starts_with(kProcessPrefix)) continue;
    failure.other_processes.push_back({one.name.substr(std::string_view(kProcessPrefix).size()),
                                       number(details, one.name).value_or(0)});
  }
  // Another try at the same thing.
  if (!failures_.empty() && failures_.back().asked_bytes == failure.asked_bytes &&
      failures_.back().library == failure.library)
    failures_.pop_back();
  failures_.push_back(std::move(failure));
}

std::optional<FailedAllocation> Book::first_failure() const {
  return failures_.empty() ? std::nullopt : std::optional(failures_.front());
}

// Fragments are written less often than tensors, so they can be more than the cache has room for.
std::int64_t Book::overstated_fragments() const {
  return cached_row_ ? std::max<std::int64_t>(-inner_[*cached_row_].bytes, 0) : 0;
}

std::vector<Book::Owner> Book::owners() const {
  std::vector<Owner> owners = owners_;
  if (const std::int64_t excess = overstated_fragments()) {
    owners[rows_[*cached_row_].owner].bytes += excess;
    owners[rows_[fragmented_row_].owner].bytes -= excess;
  }
  return owners;
}

// Unless tensors have stacks, those of the blocks that they lie in say more.
std::int64_t Book::bytes_in(std::size_t row) const {
  if (!tensors_have_stacks_) return rows_[row].bytes;
  const int sign = row == cached_row_ ? 1 : row == fragmented_row_ ? -1 : 0;
  return rows_[row].bytes + inner_[row].bytes + sign * overstated_fragments();
}

std::vector<Book::Row> Book::rows() const {
  std::vector<Row> rows = rows_;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows[row].bytes = bytes_in(row);
    if (tensors_have_stacks_) rows[row].count += inner_[row].count;
  }
  return rows;
}

Books play_books(Reader& reader, const BookVisitor& visitor) {
  Books books;
  std::map<std::uint32_t, std::int64_t> times;
  reader.rewind_to({SourceKind::ledger});
  while (const Batch* batch = reader.next()) {
    for (const Run& run : batch->runs) {
      const std::uint32_t source = run.track.source;
      if (reader.info().sources[source].kind != SourceKind::ledger || run.events.empty()) continue;
      Book& book = books.try_emplace(source, reader).first->second;
      std::int64_t& time = times.try_emplace(source, run.events[0].time_ns).first->second;
      for (auto event = run.events.begin(); event != run.events.end(); ++event) {
        if (event->time_ns > time) {
          if (visitor.on_state) visitor.on_state(source, book, time, event->time_ns);
          time = event->time_ns;
        }
        if (event->kind == EventKind::instant) book.note(event->name, time);
        if (event->kind != EventKind::allocation) continue;
        const auto bytes = static_cast<std::int64_t>(event->value);
        const bool counted = event + 1 != run.events.end() && event[1].kind == EventKind::amount;
        const auto row = book.change(
            event->name, bytes,
            counted ? static_cast<std::int64_t>(event[1].value) : (bytes > 0) - (bytes < 0));
        if (row && visitor.on_change) visitor.on_change(source, book, *row, time);
      }
    }
  }
  for (const auto& [source, book] : books) {
    if (visitor.on_state) visitor.on_state(source, book, times[source], INT64_MAX);
  }
  reader.rewind();
  return books;
}

std::string owner_title(const MemoryOwner& owner) {
  return owner.library.empty() ? owner.kind : owner.library + ": " + owner.kind;
}

}  // namespace accelscope::trace
