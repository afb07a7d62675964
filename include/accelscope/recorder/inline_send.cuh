#pragma once

// Sending the rows of pasted PTX. The warp takes its ring only now, and keeps it until it closes.

#include "inline_rows.cuh"
#include "slow_path.hpp"

namespace accelscope::inline_ptx {

constexpr u32 kQuickRows = 8;
constexpr u32 kNeverFull = 1U << 30;

/// A word of local memory: the records of the warp's ring, or else its first thread.
///
/// Reading the thread's index in the kernel's loop would make ptxas keep its wgmma descriptors out
/// of uniform registers.
struct Track {
  static constexpr u32 kThreads = 1024;
  static constexpr u32 kBorrows = kThreads;  ///< Beside the thread, if it found no free ring.
  u64 word;

  ACCELSCOPE_INLINE static Track load() {
    return {whole_warp().agreed(load_local_if(true, kRows * 8))};
  }
  ACCELSCOPE_INLINE void save() const { store_local_if(true, kRows * 8, word); }

  ACCELSCOPE_INLINE bool has_begun() const { return word >= kBorrows; }
  ACCELSCOPE_INLINE bool has_ring() const { return word >= kBorrows + kThreads; }
  ACCELSCOPE_INLINE Owner owner() const {
    return {whole_warp(), static_cast<u32>(word) % kThreads};
  }
};

/// Reads the control block as it was when the warp opened. Each lane holds four bytes of it.
struct InLanes {
  const Control* control;

  ACCELSCOPE_INLINE u32 peek(const u32* field) const { return load(field); }
  template <class T>
  ACCELSCOPE_INLINE T load(const T* field) const {
    const auto first = static_cast<u32>(reinterpret_cast<const u32*>(field) - &control->recording);
    return T(sizeof(T) == 4 ? word(first) : word(first + 1) << 32 | word(first));
  }

 private:
  ACCELSCOPE_INLINE static u64 word(u32 index) {
    return whole_warp().led_by(index).agreed(ACCELSCOPE_GET32(control_word));
  }
};

/// The first rows, back in registers.
class QuickRows {
 public:
  ACCELSCOPE_INLINE explicit QuickRows(u32 size) {
    ACCELSCOPE_UNROLL
    for (u32 row = 0; row < kQuickRows; ++row) words_[row] = stored_word(row, size);
    ACCELSCOPE_UNROLL
    for (u32 row = 0; row < kQuickRows; ++row) hashes_[row] = warp::hash_if_unresolved(high(row));
  }

  /// Only starts the loads.
  ACCELSCOPE_INLINE void look_up_names(const u32* table) {
    ACCELSCOPE_UNROLL
    for (u32 row = 0; row < kQuickRows; ++row)
      holders_[row] = warp::peek(table + first_name_slot(hashes_[row]));
  }

  /// False if a name is not in its first slot.
  ACCELSCOPE_INLINE bool resolve_names() {
    u32 differences = 0;
    ACCELSCOPE_UNROLL
    for (u32 row = 0; row < kQuickRows; ++row) {
      u32 tagged = high(row);
      warp::resolve(tagged, first_name_slot(hashes_[row]), hashes_[row], holders_[row],
                    differences);
      words_[row] = u64{tagged} << 32 | static_cast<u32>(words_[row]);
    }
    return !warp::any(warp::kAllLanes, differences != 0);
  }

  ACCELSCOPE_INLINE void set_header(u32 extent, u32 identity, u64 launch, Anchor end) {
    const u64 start = words_[0];
    const u64 header[kHeaderWords] = {u64{identity} << 32 | extent,
                                      warp::block(),
                                      launch,
                                      0,
                                      start,
                                      start,
                                      end.nanoseconds,
                                      end.cycles};
    ACCELSCOPE_UNROLL
    for (u32 i = 0; i < kHeaderWords; ++i) words_[0] = lane() == i ? header[i] : words_[0];
  }

  ACCELSCOPE_INLINE void send(RingSlots ring, u32 head, u32 size) const {
    ACCELSCOPE_UNROLL
    for (u32 row = 0; row < kQuickRows; ++row) {
      const u32 index = row * warp::kLanes + lane();
      ring.send_if(index < padded(size), head + index, words_[row]);
    }
  }

 private:
  ACCELSCOPE_INLINE u32 high(u32 row) const { return static_cast<u32>(words_[row] >> 32); }

  u64 words_[kQuickRows];
  u32 hashes_[kQuickRows];
  u32 holders_[kQuickRows];
};

/// Sends a short track, all of it, with one wait for memory. False if anything is out of the
/// ordinary, and then nothing has changed.
ACCELSCOPE_INLINE bool send_whole_track(u32 size, u32 block_ordinal, Owner owner) {
  if (size == kHeaderWords || size > kQuickRows * warp::kLanes) return false;
  QuickRows rows(size);
  const Control* control = control_of(handle());
  const InLanes reader{control};
  const Home home = Home::of(control, owner, reader);
  if (!home.exists) return false;
  Staging* staging = reader.load(&control->staging) + home.ring;

  const u64 leaders_lock = warp::set_bits_if(lane() == 0, &staging->ring.lock, kBusy);
  const RingSlots ring = RingSlots::of(staging);
  const u32 hint_words = warp::load(&staging->ring.hint_words);
  u32* hint = warp::load(&staging->ring.head_hint);
  LaunchClues clues(control, block_ordinal, owner, reader);
  rows.look_up_names(reader.load(&control->name_hashes));
  // Nothing moves across a read of the clock, so all loads are under way before the first wait.
  const Anchor end = read_anchor();
  const bool knows_names = rows.resolve_names();
  const u64 lock = owner.team.agreed(leaders_lock);
  if ((lock & kBusy) != 0) return false;
  const auto [head, tail] = cursors_in(lock);
  if (!knows_names || ((head - tail) & kCursorMask) + padded(size) > ring.words) {
    warp::unlock(&staging->ring.lock, lock);
    return false;
  }

  rows.set_header(extent_of(size, true, head), identity_of(handle(), owner), clues.identify(owner),
                  end);
  rows.send(ring, head, size);
  warp::unlock(&staging->ring.lock,
               lock_holding({advance_head(head, size, hint, hint_words), tail}));
  return true;
}

/// Copies the rows to staging, and returns their end there. What no packet can hold is dropped.
ACCELSCOPE_INLINE u64* stage_rows(const Rows& rows, u64* records) {
  Control* control = control_of(handle());
  const u32 most = warp::load(&control->batch) + kMaxReserved + kMaxOpenEnds;
  u32 words = warp::least(rows.words(), most + 1);
  ACCELSCOPE_NO_UNROLL
  for (u32 row = 0; row * warp::kLanes < kHeaderWords + words; ++row) {
    const u32 index = row * warp::kLanes + lane();
    warp::stage_if(index >= kStartAnchorWord && index < kHeaderWords + words,
                   reinterpret_cast<u64>(records - kHeaderWords + index),
                   stored_word(row, kHeaderWords + words));
  }
  whole_warp().sync();
  if (ACCELSCOPE_UNLIKELY(words > most)) {
    u32 dropped = rows.words() - rows.payloads;
    ACCELSCOPE_NO_UNROLL
    for (words = 0; words < most; --dropped) words += words_of(warp::load(records + words));
    warp::add_if(lane() == 0, &control->dropped, dropped);
  }
  return records + words;
}

/// Returns the limit for the next packet.
ACCELSCOPE_INLINE u32 send_rows(const Rows& rows, bool last) {
  rows.store_last_row();
  Track track = Track::load();
  const bool is_first = !track.has_begun();
  if (is_first) {
    const Owner owner = track.owner();
    Control* control = control_of(handle());
    const u32 ordinal = selected_ordinal(control, owner, InLanes{control});
    if (ordinal == kUnselected) return kNeverFull;
    if (last && send_whole_track(kHeaderWords + rows.words(), ordinal, owner)) return 0;
    const Cursor cursor = open_track(handle(), ordinal, owner);
    track.word = cursor.has_ring() ? cursor.next : track.word + Track::kBorrows;
    track.save();
  }
  u64* records = track.has_ring() ? reinterpret_cast<u64*>(track.word)
                                  : borrow_for_one_packet(handle(), track.owner());
  send_packet(handle(), stage_rows(rows, records), last || !track.has_ring(), whole_warp());
  const u32 batch = warp::load(&control_of(handle())->batch);
  return is_first ? batch - stagger(batch * 8) : batch;
}

}  // namespace accelscope::inline_ptx
