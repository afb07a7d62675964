#include "stacks/python.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <cstring>

namespace accelscope::stacks {

/// Offsets into the interpreter's structures on a 64-bit machine, which hold for a minor version.
struct Python::Layout {
  std::string_view version;
  int top_frame;        // In the thread's state.
  int frame_in_cframe;  // Negative where `top_frame` leads straight to the frame.
  int previous;         // These four are in a frame.
  int code;
  int instruction;
  int owner;              // Negative where frames are objects, and instructions are indices.
  int first_instruction;  // These four are in a code object.
  int file;
  int name;
  int first_line;
  int ascii_header;  // These are the sizes of a string's headers.
  int wide_header;
};

namespace {

constexpr std::array<Python::Layout, 5> kLayouts{{
    {"3.10.", 24, -1, 24, 32, 96, -1, 0, 104, 112, 40, 48, 72},
    {"3.11.", 56, 8, 48, 32, 56, 69, 184, 112, 128, 72, 48, 72},
    {"3.12.", 56, 0, 8, 0, 56, 70, 192, 112, 128, 68, 40, 56},
    {"3.13.", 72, -1, 8, 0, 56, 70, 200, 112, 128, 68, 40, 56},
    {"3.14.", 72, -1, 8, 0, 56, 74, 208, 112, 128, 68, 40, 56},
}};
constexpr char kFirstOwnerWithoutCode = 3;
constexpr int kObjectType = 8;
constexpr int kStringLength = 16;
constexpr int kStringState = 32;

template <class T = const char*>
T field(const char* object, int offset) {
  T value{};
  std::memcpy(static_cast<void*>(&value), object + offset, sizeof value);
  return value;
}

template <class Function>
bool find_symbol(const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
  return function != nullptr;
}

}  // namespace

void append_utf8(std::string& text, std::uint32_t point) {
  const int extra = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
  text += static_cast<char>((extra == 0 ? 0 : 0xFF80 >> extra) | point >> 6 * extra);
  for (int i = extra - 1; i >= 0; --i) text += static_cast<char>(0x80 | (point >> 6 * i & 0x3F));
}

std::optional<Python> Python::find() {
  Python python;
  const char* (*get_version)() = nullptr;
  if (sizeof(void*) != 8 || !find_symbol("Py_GetVersion", get_version) ||
      !find_symbol("PyGILState_GetThisThreadState", python.thread_state_) ||
      !find_symbol("PyCode_Addr2Line", python.line_of_) ||
      !find_symbol("PyCode_Type", python.code_type_)) {
    return std::nullopt;
  }
  const std::string_view version = get_version();
  for (const Layout& layout : kLayouts) {
    if (version.starts_with(layout.version)) python.layout_ = &layout;
  }
  if (python.layout_ == nullptr || version.find("free-threading") != version.npos) return {};
  python.interpreter_ = module_at(reinterpret_cast<void*>(python.line_of_)).value_or(Module());
  return python;
}

void Python::read(std::vector<Place>& places, std::size_t most) const {
  const Layout& at = *layout_;
  const char* thread = thread_state_();
  const char* frame = thread != nullptr ? field(thread, at.top_frame) : nullptr;
  if (frame != nullptr && at.frame_in_cframe >= 0) frame = field(frame, at.frame_in_cframe);
  for (; frame != nullptr && places.size() < most; frame = field(frame, at.previous)) {
    if (at.owner >= 0 && frame[at.owner] >= kFirstOwnerWithoutCode) continue;
    // From 3.14 the low bits are a tag.
    const auto* code = reinterpret_cast<const char*>(field<std::uintptr_t>(frame, at.code) & ~3UL);
    if (code == nullptr || field(code, kObjectType) != code_type_) continue;
    const auto offset = at.owner < 0 ? 2 * field<int>(frame, at.instruction)
                                     : field(frame, at.instruction) - (code + at.first_instruction);
    places.push_back(
        {code, field(code, at.name), field<int>(code, at.first_line), static_cast<int>(offset)});
  }
}

// The interpreter's own conversion would allocate, which needs its lock.
std::string Python::text_of(const char* string) const {
  const auto state = field<unsigned>(string, kStringState);
  const unsigned width = state >> 2 & 7;
  const bool compact = (state & 32) != 0;
  const bool ascii = (state & 64) != 0;
  if (!compact || width > 4) return "?";
  const char* data = string + (ascii ? layout_->ascii_header : layout_->wide_header);
  std::string text;
  for (auto left = field<std::size_t>(string, kStringLength); left != 0; --left, data += width) {
    std::uint32_t point = 0;
    std::memcpy(&point, data, width);
    append_utf8(text, point);
  }
  return text;
}

std::string Python::describe(const Place& place) const {
  return fmt::format("{} ({}:{})", text_of(place.name), text_of(field(place.code, layout_->file)),
                     line_of_(place.code, place.offset));
}

}  // namespace accelscope::stacks
