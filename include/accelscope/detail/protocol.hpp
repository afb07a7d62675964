#pragma once

// The memory that kernels and the host share. It includes nothing, so NVRTC can compile it.
//
// An event goes to its ring's staging area in device memory. A full area is sent as one packet to
// the ring's slots in host memory. docs/recorder-design.md explains why.

#ifdef __CUDACC__
#define ACCELSCOPE_CONSTEXPR __host__ __device__ constexpr
#else
#define ACCELSCOPE_CONSTEXPR constexpr
#endif

namespace accelscope::protocol {

using u32 = unsigned int;
using u64 = unsigned long long;

/// Kernels built against another layout record nothing, and the session says so.
constexpr u32 kVersion = 1;

// A handle is the address of a Control, with a flow id above it.
constexpr u32 kFlowShift = 48;
constexpr u64 kAddressMask = (1ULL << kFlowShift) - 1;

// A record is 40 bits of the cycle counter below a 24-bit tag.
constexpr u32 kTagShift = 40;
constexpr u64 kCycleMask = (1ULL << kTagShift) - 1;
constexpr u32 kIdMask = 0xFFFF;
constexpr u32 kNamed = 1U << 16;      ///< The id is a name, not a number.
constexpr u32 kExtended = 1U << 17;   ///< The next word holds a value or a wide id.
constexpr u32 kValueTop = 1U << 18;   ///< That word's top bit, which the lap bit displaces.
constexpr u32 kAlsoEnds = kValueTop;  ///< In a begin of one word: it ends the last such scope.
constexpr u32 kKindShift = 19;        ///< Four bits of EventKind.
constexpr u32 kKindMask = 15;
constexpr u32 kUnresolved = 1U << 23;  ///< In staging: the id still locates the name's text.
constexpr u64 kLapBit = 1ULL << 63;    ///< In a ring: set on even laps, so zeros are not data.

/// Whether a record stands for two events: an end, and a begin at the same time.
ACCELSCOPE_CONSTEXPR bool is_lap(u64 record) {
  return (record >> kTagShift & (kAlsoEnds | kExtended)) == kAlsoEnds;
}

enum Kind : u32 {
  kBegin,
  kEnd,
  kInstant,
  kAsyncBegin,
  kAsyncEnd,
  kCounter,
  kGauge,
  kSignedValue,
  kUnsignedValue,
  kFloatValue,
  kAddressValue,
};

/// Ties an SM's cycle counter to the device's global timer.
struct Anchor {
  u64 nanoseconds;
  u64 cycles;  ///< With the SM in the tag's place.
};

/// Starts every packet, so that each one can be read alone. Each word's top bit is the lap's.
struct Header {
  u32 extent;    ///< Size, kLastPacket and position.
  u32 identity;  ///< Warp, lane and flow.
  u64 block;
  u64 launch;
  u32 dropped;  ///< Events lost before this packet.
  u32 stall;    ///< The wait to send it, in ticks.
  Anchor start;
  Anchor end;
};
constexpr u32 kHeaderWords = sizeof(Header) / sizeof(u64);
constexpr u32 kSizeMask = 0x7FF;  ///< In words, header included.
constexpr u32 kLineWords = 8;     ///< A packet is padded to whole cache lines of the host.
constexpr u32 kLastPacket = 0x800;
constexpr u32 kPositionShift = 12;
constexpr u32 kLaneShift = 5;
constexpr u32 kIdentityFlowShift = 10;
constexpr u32 kTickShift = 6;  ///< A tick is 64 ns.
constexpr u32 kWaitForever = 0xFFFFFFFF;

/// A warp also sends its packet once it is this old, which is about a
/// millisecond. That keeps anchors fresh and notices a move to another SM.
constexpr u32 kAnchorCycles = 1U << 21;

constexpr u32 kStagingBytes = 8192;
constexpr u32 kMaxReserved = 320;  ///< The most words that open groups may hold.
constexpr u32 kMaxOpenEnds = 32;   ///< Words for the ends of open scopes, which need no test.
constexpr u32 kMaxBatch = 640;
/// How far a packet may run over its batch.
constexpr u32 kMaxExcess = kMaxReserved + kMaxOpenEnds + 3;

struct Cursors {
  u32 head;
  u32 tail;  ///< As last read from the host.
};

struct RingState {
  u64 lock;  ///< kBusy, or the cursors as the last owner left them.
  Cursors cursors;
  u64* slots;       ///< The ring: in host memory, or its twin on the device that takes bursts.
  u32* head_hint;   ///< Lets the host skip idle rings. The tail is kMaxRings further on.
  u32 ring_words;   ///< A power of two.
  u32 home_sm;      ///< Where its owners run, or kRoams.
  u32 hint_words;   ///< The head is hinted when it passes a multiple of this.
  u32 forwarded;    ///< How far the twin has been copied to the host.
  u64* host_slots;  ///< Null unless `slots` is a twin.
  u64 unused;
};

struct Staging {
  RingState ring;
  Header header;
  u64 records[kStagingBytes / sizeof(u64) - 16];
};
constexpr u32 kMaxRings = 1U << 16;
static_assert(sizeof(Staging) == kStagingBytes && kHeaderWords == 8);
static_assert((kMaxBatch + kMaxExcess + kLineWords) * sizeof(u64) <= sizeof(Staging::records));
constexpr u32 kRoams = ~0U;
constexpr u64 kBusy = 1ULL << 63;
constexpr u32 kCursorMask = 0x7FFFFFFF;  ///< Heads and tails count words, and wrap here.

constexpr u32 kNameSlots = 4096;
constexpr u32 kMaxNameLength = 248;
constexpr u32 kTooManyNames = kNameSlots;

struct NameSlot {
  u32 ready;
  u32 length;
  u32 text[kMaxNameLength / 4];
};

/// Launches whose grid ids are this far apart share a slot of the table that counts replays.
constexpr u32 kLaunchSlots = 512;
constexpr u32 kReplayBits = 24;

/// In device memory, and never freed. A warp can hold all up to `scratch` in one register.
struct Control {
  u32 recording;  ///< kVersion while on, else 0. These two fields keep their place in all versions.
  u32 refused_version;
  u32 warp_mask;
  u32 block_stride;
  u64 first_block;
  u64 block_count;

  // Rings come in three ranges: one for each warp slot, spares, and those lent for one event.
  Staging* staging;
  u32 warps_per_sm;
  u32 home_rings;
  u32 spare_rings;
  u32 lent_rings;
  u32 batch;    ///< Words gathered before sending; 0 sends each event at once.
  u32 timeout;  ///< Ticks to wait for room; 0 drops at once.

  u32* heartbeat;   ///< In host memory. It is odd, and changes while the host makes progress.
  NameSlot* names;  ///< In host memory.
  u32* name_hashes;
  u64* launches;   ///< For each slot, the latest launch. Null where nothing is ever replayed.
  u32* witnesses;  ///< For each slot, the launch in which each of the first warps last ran.

  // Events that no packet reported. An integer atomic would compile to far more code.
  double dropped;
  u32 gave_up_at;  ///< The heartbeat when a wait timed out, or 0.
  u32 whole_grid;  ///< All ones if every block records, else 0.
  u64 scratch[2];  ///< Takes the stores of events that were sent another way.
};
// Where two of its fields are, in words of four bytes.
constexpr u32 kWarpMaskWord = 2;
constexpr u32 kWholeGridWord = 29;

}  // namespace accelscope::protocol
