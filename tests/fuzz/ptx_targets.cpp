#include "accelscope/error.hpp"
#include "ptx/image.hpp"
#include "ptx/marks.hpp"
#include "ptx/twin.hpp"
#include "targets.hpp"

namespace accelscope::fuzz {
namespace {

const ptx::Routines& empty_routines() {
  static const ptx::Routines routines = [] {
    std::string text;
    for (const std::string name :
         {"read_place", "claim_log", "read_timer", "open_track", "read_clock", "test_room",
          "make_room", "append_plain", "append_value", "close_track"}) {
      text += ".entry " + name + "() { ret; }\n";
    }
    ptx::Routines made(text);
    // With one missing, each input would be refused before the pass had done its work.
    const std::string kernel = ".entry k() { again: bar.sync 0; @p bra again; ret; }";
    try {
      ptx::Edits edits;
      ptx::add_probes(ptx::Module(kernel).functions[0], {}, made, {{true, true}}, "", edits);
    } catch (const Error& error) {
      expect(false, error.what());
    }
    return made;
  }();
  return routines;
}

void write_twins(const ptx::Program& program, ptx::ProbeOptions probes) {
  ptx::TwinWriter writer(program, empty_routines(), {probes, "_twin", 64});
  std::size_t kernels = 0;
  for (const ptx::Function& function : program.module().functions) {
    if (!function.is_kernel) continue;
    writer.add(function);
    ++kernels;
  }
  const std::string twins = writer.text();
  expect(kernels == 0 || twins.find("accelscope_exit:") != std::string::npos,
         "a twin closes its track");
}

}  // namespace

void kernel_image(std::string_view input) {
  for (const std::string_view image : ptx::images_in(input)) {
    for (const ptx::Program& program : ptx::programs_in(image)) {
      write_twins(program, {{.loops = true, .waits = true}, input.size() % 2 == 0});
      write_twins(program, {.kinds = {.waits = true}, .is_offered_sheets = true});
    }
  }
}

void marked_ptx(std::string_view input) {
  const ptx::Module module(input);
  for (const ptx::Function& function : module.functions) {
    for (const ptx::Statement& statement : function.body) {
      expect(statement.text.data() >= function.text.data() &&
                 statement.text.end() <= function.text.end(),
             "a statement lies inside its function");
      expect(statement.operands().size() <= statement.rest.size() + 1,
             "operands come from the text");
    }
  }
  const std::string expanded = ptx::expand_marks(input, empty_routines());
  expect(input.find("accelscope") != std::string_view::npos || expanded == input,
         "PTX without marks is left as it is");
}

}  // namespace accelscope::fuzz
