#include <algorithm>
#include <array>
#include <protozero/pbf_writer.hpp>
#include <vector>

#include "trace/export/canvas.hpp"

namespace accelscope::trace {
namespace {

using protozero::pbf_writer;

// Field numbers from Perfetto's perfetto_trace.proto.
constexpr int kTracePacket = 1;
namespace packet {
enum { timestamp = 8, sequence = 10, event = 11, interned = 12, flags = 13, descriptor = 60 };
enum { state_cleared = 1, needs_state = 2 };
}  // namespace packet
namespace descriptor {
enum { uuid = 1, name = 2, parent = 5, counter = 8, ordering = 11, rank = 12, unit = 3 };
enum { explicit_order = 3, unit_bytes = 3 };
}  // namespace descriptor
namespace event {
enum {
  annotation = 4,
  type = 9,
  name_id = 10,
  track = 11,
  counter_value = 30,
  double_counter_value = 44,
  flow = 47
};
enum Type { begin = 1, end = 2, instant = 3, counter = 4 };
}  // namespace event
namespace annotation {
enum {
  unsigned_value = 3,
  signed_value = 4,
  double_value = 5,
  text_value = 6,
  pointer_value = 7,
  name = 10
};
}
namespace interned {
enum { event_names = 2, id = 1, name = 2 };
}

/// Builds an event's packet on the stack. Events are nearly all of a file, and pbf_writer, which
/// grows a string byte by byte, would take most of an export's time.
class SmallMessage {
 public:
  void add_number(unsigned field, std::uint64_t number) {
    put(field << 3);
    put(number);
  }
  void add_fixed(unsigned field, std::uint64_t bits) {
    put(field << 3 | 1);
    end_ = std::copy_n(reinterpret_cast<const char*>(&bits), sizeof bits, end_);
  }
  void add_text(unsigned field, std::string_view text) {
    char* const body = open(field);
    end_ = std::copy(text.begin(), text.end(), end_);
    close(body);
  }
  [[nodiscard]] char* open(unsigned field) {
    put(field << 3 | 2);
    return ++end_;
  }
  void close(char* body) {
    const std::size_t size = end_ - body;
    if (size >= 0x80) {
      std::copy_backward(body, end_, end_ + 1);
      ++end_;
    }
    protozero::add_varint_to_buffer(body - 1, size);
  }
  [[nodiscard]] std::string_view view() const { return {bytes_.data(), end_}; }

 private:
  void put(std::uint64_t number) { end_ += protozero::add_varint_to_buffer(end_, number); }

  std::array<char, 512> bytes_;  // Room for a dozen notes.
  char* end_ = bytes_.data();
};

class PerfettoCanvas final : public Canvas {
 public:
  explicit PerfettoCanvas(OutputBuffer& output) : output_(output) {
    add_packet([](pbf_writer& to) { to.add_uint32(packet::flags, packet::state_cleared); });
  }

  void add_group(std::uint32_t id, std::uint32_t parent, const std::string& title,
                 std::int32_t rank) override {
    add_track(id, parent, title, rank, [](pbf_writer& to) {
      to.add_enum(descriptor::ordering, descriptor::explicit_order);
    });
  }

  void add_row(std::uint32_t id, std::uint32_t group, const std::string& title, std::int32_t rank,
               RowKind kind) override {
    add_track(id, group, title, rank, [&](pbf_writer& to) {
      if (kind == RowKind::slices) return;
      pbf_writer(to, descriptor::counter)
          .add_enum(descriptor::unit, kind == RowKind::byte_counter ? descriptor::unit_bytes : 0);
    });
  }

  // Perfetto does not let an id change its text, so each text gets a new one.
  void add_label(std::uint32_t id, const std::string& text) override {
    if (id >= name_ids_.size()) name_ids_.resize(id + 1);
    name_ids_[id] = ++names_;
    add_packet([&](pbf_writer& to) {
      pbf_writer data(to, packet::interned);
      pbf_writer name(data, interned::event_names);
      name.add_uint64(interned::id, names_);
      name.add_string(interned::name, text);
    });
  }

  // Perfetto keeps file order among equal times, so a begin that ties with its parent's waits.
  void draw_slice(const Slice& slice) override {
    const bool waits = slice.starts_with_parent && slice.end_ns > slice.start_ns;
    if (slice.row >= waiting_.size()) waiting_.resize(slice.row + 1);
    std::vector<Waiting>& waiting = waiting_[slice.row];
    if (waits) {
      add_event(waiting.emplace_back(Waiting{slice.start_ns}).packet, slice, event::begin);
    } else {
      add_event(output_.text(), slice, event::begin);
      if (slice.end_ns > slice.start_ns) release(waiting, slice.start_ns);
    }
    add_event(output_.text(), {.row = slice.row, .start_ns = slice.end_ns}, event::end);
  }

  void draw_instant(const Slice& instant) override {
    add_event(output_.text(), instant, event::instant);
  }

  void draw_level(std::uint32_t row, std::int64_t time_ns, std::int64_t level) override {
    add_level(row, time_ns, [&](pbf_writer& body) { body.add_int64(event::counter_value, level); });
  }

  void draw_fraction(std::uint32_t row, std::int64_t time_ns, double level) override {
    add_level(row, time_ns,
              [&](pbf_writer& body) { body.add_double(event::double_counter_value, level); });
  }

  void add_level(std::uint32_t row, std::int64_t time_ns, auto&& add_value) {
    add_packet([&](pbf_writer& to) {
      to.add_uint64(packet::timestamp, time_ns);
      pbf_writer body(to, packet::event);
      body.add_enum(event::type, event::counter);
      body.add_uint64(event::track, row);
      add_value(body);
    });
  }

  void finish() override {
    for (std::vector<Waiting>& waiting : waiting_) {
      while (!waiting.empty()) release(waiting, waiting.back().start_ns);
    }
  }

 private:
  struct Waiting {
    std::int64_t start_ns = 0;
    std::string packet;
  };

  void release(std::vector<Waiting>& waiting, std::int64_t start_ns) {
    for (; !waiting.empty() && waiting.back().start_ns == start_ns; waiting.pop_back()) {
      output_.text() += waiting.back().packet;
    }
  }

  template <class Fill>
  void add_packet(const Fill& fill) {
    add_packet(output_.text(), fill);
  }

  template <class Fill>
  static void add_packet(std::string& bytes, const Fill& fill) {
    pbf_writer trace(bytes);
    pbf_writer to(trace, kTracePacket);
    to.add_uint32(packet::sequence, 1);
    fill(to);
  }

  template <class Fill>
  void add_track(std::uint32_t id, std::uint32_t parent, const std::string& title,
                 std::int32_t rank, const Fill& fill) {
    add_packet([&](pbf_writer& to) {
      pbf_writer track(to, packet::descriptor);
      track.add_uint64(descriptor::uuid, id);
      if (parent != 0) track.add_uint64(descriptor::parent, parent);
      track.add_string(descriptor::name, title);
      track.add_int32(descriptor::rank, rank);
      fill(track);
    });
  }

  void add_event(std::string& bytes, const Slice& slice, event::Type type) {
    if (slice.detailed) [[unlikely]] {
      return add_detailed_event(bytes, slice, type);
    }
    SmallMessage to;
    char* const packet = to.open(kTracePacket);
    to.add_number(packet::sequence, 1);
    to.add_number(packet::timestamp, slice.start_ns);
    if (slice.label != 0) to.add_number(packet::flags, packet::needs_state);
    char* const body = to.open(packet::event);
    to.add_number(event::type, type);
    to.add_number(event::track, slice.row);
    if (slice.label != 0) to.add_number(event::name_id, name_ids_[slice.label]);
    if (slice.flow != 0) to.add_fixed(event::flow, slice.flow);
    for (const Note& note : slice.notes) add_note(to, note);
    to.close(body);
    to.close(packet);
    bytes += to.view();
  }

  // Attributes and stacks have no bound that a SmallMessage could keep to.
  void add_detailed_event(std::string& bytes, const Slice& slice, event::Type type) {
    add_packet(bytes, [&](pbf_writer& to) {
      to.add_uint64(packet::timestamp, slice.start_ns);
      to.add_uint32(packet::flags, packet::needs_state);
      pbf_writer body(to, packet::event);
      body.add_enum(event::type, type);
      body.add_uint64(event::track, slice.row);
      body.add_uint64(event::name_id, name_ids_[slice.label]);
      if (slice.flow != 0) body.add_fixed64(event::flow, slice.flow);
      for (const Note& note : slice.notes) {
        pbf_writer entry(body, event::annotation);
        entry.add_string(annotation::name, note.name);
        if (note.text != nullptr) {
          entry.add_string(annotation::text_value, *note.text);
        } else {
          entry.add_int64(annotation::signed_value, static_cast<std::int64_t>(note.bits));
        }
      }
    });
  }

  static void add_note(SmallMessage& to, const Note& note) {
    char* const body = to.open(event::annotation);
    to.add_text(annotation::name, note.name);
    if (note.kind == EventKind::float_value) {
      to.add_fixed(annotation::double_value, note.bits);
    } else if (note.kind == EventKind::signed_value) {
      to.add_number(annotation::signed_value, note.bits);
    } else {
      const bool address = note.kind == EventKind::address_value;
      to.add_number(address ? annotation::pointer_value : annotation::unsigned_value, note.bits);
    }
    to.close(body);
  }

  OutputBuffer& output_;
  std::vector<std::uint64_t> name_ids_;
  std::uint64_t names_ = 0;
  std::vector<std::vector<Waiting>> waiting_;  // By row, the innermost first.
};

}  // namespace

std::unique_ptr<Canvas> perfetto_canvas(OutputBuffer& output) {
  return std::make_unique<PerfettoCanvas>(output);
}

}  // namespace accelscope::trace
