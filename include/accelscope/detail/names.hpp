#pragma once

// A name's text is a constant in the kernel's own module. The first packet that uses it copies it
// to the host, so names need no registration and work from NVRTC.

#include "team.hpp"

namespace accelscope {
inline namespace ACCELSCOPE_TARGET {

/// What an event is called: `ACCELSCOPE_NAME("text")`, or a number below 2^31.
class Label {
 public:
  ACCELSCOPE_INLINE Label(protocol::u32 id)
      : tag_(id > protocol::kIdMask ? protocol::kExtended : id), wide_id_(id) {}

  ACCELSCOPE_INLINE protocol::u32 tag() const { return tag_; }
  ACCELSCOPE_INLINE protocol::u32 wide_id() const { return wide_id_; }
  ACCELSCOPE_INLINE bool is_wide() const { return wide_id_ > protocol::kIdMask; }

 protected:
  ACCELSCOPE_INLINE Label(protocol::u32 tag, protocol::u32 wide_id)
      : tag_(tag), wide_id_(wide_id) {}

 private:
  protocol::u32 tag_;
  protocol::u32 wide_id_;
};

class Name : public Label {
 public:
  ACCELSCOPE_INLINE explicit Name(protocol::u32 location)
      : Label(location | protocol::kNamed | protocol::kUnresolved, 0) {}
};

namespace detail {

template <u32 Size>
struct NameText {
  static_assert(Size <= kMaxNameLength, "a name has at most 247 bytes");

  ACCELSCOPE_CONSTEXPR NameText(const char (&literal)[Size]) : NameText(literal, Size - 1) {}

  /// "label (file:line)", with the file's folders left out and the label cut to fit.
  ACCELSCOPE_CONSTEXPR NameText(const char* label, const char* place) {
    const char* file = place;
    u32 file_length = 0;
    for (const char* at = place; *at != 0; ++at) {
      ++file_length;
      if (*at == '/' || *at == '\\') {
        file = at + 1;
        file_length = 0;
      }
    }
    append(label, file_length + 4 < Size ? Size - 4 - file_length : 0);
    append(" (", 2);
    append(file, file_length);
    append(")", 1);
  }

  u32 hash = 2166136261U;  // FNV-1a, but never zero, which marks a free slot.
  u32 length = 0;
  char text[(Size + 3) / 4 * 4] = {};

 private:
  ACCELSCOPE_CONSTEXPR NameText(const char* from, u32 most) { append(from, most); }

  ACCELSCOPE_CONSTEXPR void append(const char* from, u32 most) {
    for (u32 i = 0; i < most && from[i] != 0 && length < Size - 1; ++i) {
      text[length++] = from[i];
      hash = (hash ^ static_cast<unsigned char>(from[i])) * 16777619U;
    }
    if (hash == 0) hash = 1;
  }
};

ACCELSCOPE_INLINE u32 first_name_slot(u32 hash) { return hash % kNameSlots; }

/// Finds or takes the session's slot for a name. A new name is copied to the host.
ACCELSCOPE_INLINE u32 register_name(const Control* control, u32 location, Team team) {
  const u32 hash = warp::name_word(location, 0);
  u32 slot = first_name_slot(hash);
  ACCELSCOPE_NO_UNROLL
  for (;;) {
    u32* entry = warp::load(&control->name_hashes) + slot;
    u32 holder = warp::peek(entry);
    if (holder == 0) holder = team.agreed(warp::swap_if(team.leads(), entry, 0, hash));
    if (holder == hash) return slot;
    if (holder == 0) break;
    slot = (slot + 1) % kNameSlots;
    if (slot == first_name_slot(hash)) return kTooManyNames;
  }
  ACCELSCOPE_NO_UNROLL
  for (u32 i = (warp::name_word(location, 1) + 3) / 4 + 1; i > 0; --i) {
    warp::store_shared(&warp::load(&control->names)[slot].ready + i, warp::name_word(location, i));
  }
  warp::publish(&warp::load(&control->names)[slot].ready, 1);
  return slot;
}

/// Takes the high half of a word in each lane. Where that locates a name, it puts in the slot.
ACCELSCOPE_INLINE u32 with_slot(const Control* control, u32 high, Team team) {
  const u32 hash = warp::hash_if_unresolved(high);
  u32 slot = first_name_slot(hash);
  const bool named = static_cast<int>(high) < 0;
  const u32 holder = warp::peek(warp::load(&control->name_hashes) + slot);
  ACCELSCOPE_NO_UNROLL
  for (u32 missing = team.ballot(named && holder != hash); missing != 0;) {
    const u32 location = team.led_by(warp::lowest(missing)).agreed(warp::id_in(high));
    const u32 found = register_name(control, location, team);
    slot = warp::id_in(high) == location ? found : slot;
    missing &= ~team.ballot(warp::id_in(high) == location);
  }
  return named ? warp::with_top_bit_of(warp::with_id(high, slot), 0) : high;
}

}  // namespace detail
}  // namespace ACCELSCOPE_TARGET
}  // namespace accelscope

#if defined(ACCELSCOPE_DISABLE)
#define ACCELSCOPE_RETURN_NAME(size, ...) return ::accelscope::Name(0)
#elif defined(__CUDACC__)
#define ACCELSCOPE_RETURN_NAME(size, ...)                                                   \
  ACCELSCOPE_NAME_STORAGE ::accelscope::detail::NameText<size> stored_name{__VA_ARGS__}; \
  return ::accelscope::Name(::accelscope::warp::locate_name(&stored_name))
#else
#define ACCELSCOPE_RETURN_NAME(size, ...)                                                   \
  ACCELSCOPE_NAME_STORAGE ::accelscope::detail::NameText<size> stored_name{__VA_ARGS__}; \
  static const unsigned location = ::accelscope::warp::locate_name(&stored_name);           \
  return ::accelscope::Name(location)
#endif

/// A name from a string literal. C++20 can write `recorder.scope<"text">()` instead.
#define ACCELSCOPE_NAME(text) ([] { ACCELSCOPE_RETURN_NAME(sizeof(text), text); }())

#define ACCELSCOPE_QUOTE_(text) #text
#define ACCELSCOPE_QUOTE(text) ACCELSCOPE_QUOTE_(text)

/// Records an integer, float or pointer under its own expression, file and line.
#define ACCELSCOPE_VALUE(recorder, expression)                                                     \
  (recorder).value(                                                                                \
      [] { ACCELSCOPE_RETURN_NAME(128, #expression, __FILE__ ":" ACCELSCOPE_QUOTE(__LINE__)); }(), \
      expression)
