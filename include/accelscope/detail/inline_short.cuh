#pragma once

// The short way for a track that is one small packet: from its rows straight to the ring. A block
// cannot leave its SM before this ends, so all loads and the claim share one wait for memory.

#include "inline_control.cuh"
#include "inline_rows.cuh"

namespace accelscope::inline_ptx {

/// The first rows, in registers.
template <u32 Count>
class ShortPacket {
 public:
  ACCELSCOPE_INLINE u32 size() const { return size_; }

  ACCELSCOPE_INLINE void load(u32 size) {
    size_ = size;
    ACCELSCOPE_UNROLL
    for (u32 row = 0; row < Count; ++row) words_[row] = stored_word(row, padded(size));
  }

  /// Only starts the loads.
  ACCELSCOPE_INLINE void look_up_names(const u32* table) {
    ACCELSCOPE_UNROLL
    for (u32 row = 0; row < Count; ++row) hashes_[row] = warp::hash_if_unresolved(high(row));
    ACCELSCOPE_UNROLL
    for (u32 row = 0; row < Count; ++row) {
      slots_[row] = first_name_slot(hashes_[row]);
      asm("" : "+r"(slots_[row]));  // Or its address takes four instructions, not one.
      holders_[row] = warp::peek(table + slots_[row]);
    }
  }

  /// False if a name is not in its first slot.
  ACCELSCOPE_INLINE bool resolve_names() {
    u32 differences = 0;
    ACCELSCOPE_UNROLL
    for (u32 row = 0; row < Count; ++row) {
      u32 tagged = high(row);
      warp::resolve(tagged, slots_[row], hashes_[row], holders_[row], differences);
      words_[row] = u64{tagged} << 32 | static_cast<u32>(words_[row]);
    }
    return !warp::any(warp::kAllLanes, differences != 0);
  }

  ACCELSCOPE_INLINE void set_header_word(u32 index, u64 word) {
    words_[0] = lane() == index ? word : words_[0];
  }

  ACCELSCOPE_INLINE void send(RingSlots ring, u32 head) const {
    ACCELSCOPE_UNROLL
    for (u32 row = 0; row < Count; ++row) {
      const u32 index = row * warp::kLanes + lane();
      ring.send_if(index < padded(size_), head + index, words_[row]);
    }
  }

 private:
  ACCELSCOPE_INLINE u32 high(u32 row) const { return static_cast<u32>(words_[row] >> 32); }

  u32 size_;
  u64 words_[Count];
  u32 hashes_[Count];
  u32 slots_[Count];
  u32 holders_[Count];
};

template <u32 RowCount>
class ShortTrack {
 public:
  ACCELSCOPE_INLINE static bool holds(u32 words) {
    return words != 0 && words <= RowCount * warp::kLanes - kHeaderWords;
  }

  /// Starts the claim and all loads. False if the warp has no ring of its own.
  ACCELSCOPE_INLINE bool start(u32 words, u32 block_ordinal, Owner owner, const Control& settings) {
    const Home home = Home::of(&settings, owner, InRegisters{});
    if (ACCELSCOPE_UNLIKELY(!home.exists)) return false;
    staging_ = settings.staging + home.ring;
    leaders_lock_ = warp::set_bits_if(lane() == 0, &staging_->ring.lock, kBusy);
    packet_.load(kHeaderWords + words);
    ring_ = RingSlots::of(staging_);
    hint_words_ = warp::load(&staging_->ring.hint_words);
    hint_ = warp::load(&staging_->ring.head_hint);
    clues_ = LaunchClues(&settings, block_ordinal, owner, InRegisters{});
    packet_.look_up_names(settings.name_hashes);
    return true;
  }

  /// False if anything is out of the ordinary, and then nothing has changed.
  ACCELSCOPE_INLINE bool finish(Owner owner) {
    // Nothing moves across a read of the clock, so all loads start before the first wait.
    const Anchor end = read_anchor();
    const bool knows_names = packet_.resolve_names();
    packet_.set_header_word(kBlockWord, warp::block());
    packet_.set_header_word(kEndAnchorWord, end.nanoseconds);
    packet_.set_header_word(kEndAnchorWord + 1, end.cycles);

    const u32 size = packet_.size();
    const u64 lock = owner.team.agreed(leaders_lock_);
    Cursors cursors = cursors_in(lock);
    const bool is_ready = ((lock & kBusy) == 0) & knows_names & fits(cursors);
    if (ACCELSCOPE_UNLIKELY(!is_ready)) {
      if ((lock & kBusy) != 0) return false;
      cursors.tail = warp::load_shared(hint_ + kMaxRings);
      if (!knows_names || !fits(cursors)) {
        warp::unlock(&staging_->ring.lock, lock);
        return false;
      }
    }
    packet_.set_header_word(
        0, u64{identity_of(handle(), owner)} << 32 | extent_of(size, true, cursors.head));
    packet_.set_header_word(kLaunchWord, clues_.identify(owner));
    packet_.send(ring_, cursors.head);
    cursors.head = advance_head(cursors.head, size, hint_, hint_words_);
    warp::unlock(&staging_->ring.lock, lock_holding(cursors));
    return true;
  }

  ACCELSCOPE_INLINE void abandon() const {
    const u64 lock = whole_warp().agreed(leaders_lock_);
    if ((lock & kBusy) == 0) warp::unlock(&staging_->ring.lock, lock);
  }

 private:
  ACCELSCOPE_INLINE bool fits(Cursors cursors) const {
    return ((cursors.head - cursors.tail) & kCursorMask) + padded(packet_.size()) <= ring_.words;
  }

  Staging* staging_;
  u64 leaders_lock_;
  RingSlots ring_;
  u32* hint_;
  u32 hint_words_;
  LaunchClues clues_;
  ShortPacket<RowCount> packet_;
};

}  // namespace accelscope::inline_ptx
