#include "ptx/assembly.hpp"

#include <elf.h>

#include <set>

#include "core/units.hpp"
#include "ptx/cursor.hpp"

namespace accelscope::ptx {
namespace {

constexpr const char* kWhat = "the cubin's note of its tools";

// NVIDIA does not publish this layout. Each but the first is a place among the texts that follow.
struct ToolNote {
  std::uint32_t version, object, tool, release, build, options;
};

std::string_view take_word(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" ="), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(" ="));
  text.remove_prefix(word.size());
  return word;
}

}  // namespace

Fusing fusing_under(std::string_view options) {
  Fusing fusing = Fusing::on;
  while (!options.empty()) {
    const std::string_view option = take_word(options);
    bool is_lowered = false;
    if (option == "-fmad" || option == "--fmad") {
      fusing = take_word(options) == "false" ? Fusing::off : Fusing::on;
    } else if (option == "-Ofc" || option == "--Ofast-compile") {
      is_lowered = take_word(options) != "0";
    } else if (option == "-O" || option == "--opt-level") {
      is_lowered = take_word(options) < "3";
    } else if (option.starts_with("-O")) {
      is_lowered = option < "-O3";
    }
    if (is_lowered) fail(ErrorCode::unsupported, "{}", kLessOptimised);
  }
  return fusing;
}

// A linked cubin has a note for each object, and nothing says which is whose.
Fusing fusing_in(const Elf& cubin) {
  if (!cubin.section(".nv_debug_info_reg_sass").empty())
    fail(ErrorCode::unsupported, "{}", kBuiltForADebugger);
  std::set<Fusing> found;
  for (Cursor notes(cubin.section(".note.nv.tkinfo"), kWhat); !notes.rest().empty();) {
    const auto header = notes.fixed<Elf64_Nhdr>();
    notes.bytes(round_up(header.n_namesz, 4));
    Cursor texts(notes.bytes(round_up(header.n_descsz, 4)), kWhat);
    const auto note = texts.fixed<ToolNote>();
    if (texts.after(note.tool).text() == "ptxas")
      found.insert(fusing_under(texts.after(note.options).text()));
  }
  return found.size() == 1 ? *found.begin() : Fusing::unknown;
}

}  // namespace accelscope::ptx
