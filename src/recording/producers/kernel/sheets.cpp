#include "recording/producers/kernel/sheets.hpp"

namespace accelscope::recording {
namespace {

// A running kernel may be waiting for the very launch that waits here.
constexpr auto kPatience = std::chrono::seconds(1);

}  // namespace

Sheets::Sheets(Target& target, Pool& pool, Output& output)
    : target_(target), pool_(pool), output_(output) {
  if (const u32 chunks = pool.shape().sheet_chunks)
    grids_ = static_cast<u64*>(target.host_buffer(chunks * sizeof(u64)));
}

std::optional<u32> Sheets::find_room(u64 chunks) const {
  u32 first = pool_.shape().chunks;
  for (const auto& [taken, sheet] : sheets_) {
    if (first + chunks <= taken) break;
    first = taken + sheet->chunks;
  }
  if (first + chunks > pool_.shape().chunks + pool_.shape().sheet_chunks) return std::nullopt;
  return first;
}

const std::vector<u32>& Sheets::names_of(const std::shared_ptr<const SheetLayout>& layout) {
  std::vector<u32>& names = names_[layout];
  if (!names.empty()) return names;
  names.push_back(output_.intern(ptx::kWholeKernel));
  for (const auto* list : {&layout->roles, &layout->waits}) {
    for (const std::string& name : *list) names.push_back(intern_listed(output_, name));
  }
  return names;
}

std::optional<u64> Sheets::lend(const SheetOrder& order) {
  const u64 rows_in_page = pool_.shape().chunk_bytes / order.layout->row_bytes();
  const u64 most_rows = (std::max(pool_.shape().sheet_chunks, 1U) - 1) * rows_in_page;
  if (order.warps_in_block == 0 || order.blocks > most_rows / order.warps_in_block)
    return std::nullopt;
  const u64 rows = order.blocks * order.warps_in_block;
  const auto chunks = static_cast<u32>(1 + (rows + rows_in_page - 1) / rows_in_page);

  std::unique_lock lock(mutex_);
  std::optional<u32> first;
  while (!(first = find_room(chunks))) {
    if (has_given_up_) return std::nullopt;
    ++waiting_;
    has_given_up_ = freed_.wait_for(lock, kPatience) == std::cv_status::timeout;
    --waiting_;
  }
  auto sheet = std::make_unique<Sheet>(
      *first, chunks, SheetHeading{*order.layout, names_of(order.layout), order.warps_in_block});
  for (u64 row = 0; row < rows; row += rows_in_page) {
    sheet->pages.emplace_back(sheet->heading, *first + 1 + sheet->pages.size(), row,
                              std::min(rows_in_page, rows - row));
  }
  sheets_.emplace(*first, std::move(sheet));
  return pool_.address_of(*first + 1);
}

void Sheets::cancel(u64 address) {
  const std::lock_guard lock(mutex_);
  for (const auto& [first, sheet] : sheets_) {
    if (pool_.address_of(first + 1) == address) sheet->is_cancelled = true;
  }
}

// No copy is made under the lock, since one may wait for the driver.
std::vector<Sheets::Sheet*> Sheets::lent() {
  const std::lock_guard lock(mutex_);
  std::vector<Sheet*> all;
  all.reserve(sheets_.size());
  for (const auto& [first, sheet] : sheets_) all.push_back(sheet.get());
  return all;
}

std::vector<SheetPage*> Sheets::pages_to_read() {
  const std::vector<Sheet*> all = lent();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i]->heading.grid) continue;
    target_.read(grids_ + i, pool_.address_of(all[i]->first_chunk + 1) + SheetLayout::kGridAt,
                 sizeof(u64));
  }
  target_.finish_reads();

  std::vector<SheetPage*> pages;
  for (std::size_t i = 0; i < all.size(); ++i) {
    std::optional<u64>& grid = all[i]->heading.grid;
    if (!grid && grids_[i] == 0) continue;
    if (!grid) grid = grids_[i] & ~protocol::kPresent;
    for (SheetPage& page : all[i]->pages) {
      if (!page.is_read()) pages.push_back(&page);
    }
  }
  return pages;
}

void Sheets::free_finished() {
  std::vector<Sheet*> finished = lent();
  std::erase_if(finished, [](const Sheet* sheet) {
    return !sheet->is_cancelled && !std::ranges::all_of(sheet->pages, &SheetPage::is_read);
  });
  if (finished.empty()) return;
  for (const Sheet* sheet : finished) pool_.clear(sheet->first_chunk, sheet->chunks);
  target_.finish_writes();

  const std::lock_guard lock(mutex_);
  for (const Sheet* sheet : finished) sheets_.erase(sheets_.find(sheet->first_chunk));
  has_given_up_ = false;
  freed_.notify_all();
}

}  // namespace accelscope::recording
