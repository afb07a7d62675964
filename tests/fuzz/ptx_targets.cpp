#include "ptx/marks.hpp"
#include "targets.hpp"

namespace accelscope::fuzz {

void marked_ptx(std::string_view input) {
  static const ptx::Routines routines = [] {
    std::string text;
    for (const std::string name : {"open_track", "read_clock", "test_room", "make_room",
                                   "append_plain", "append_value", "close_track"}) {
      text += ".entry " + name + "() { ret; }\n";
    }
    return ptx::Routines(text);
  }();
  const ptx::Module module(input);
  for (const ptx::Function& function : module.functions) {
    for (const ptx::Statement& statement : function.body) {
      expect(statement.text.data() >= function.text.data() &&
                 statement.text.end() <= function.text.end(),
             "a statement lies inside its function");
      expect(statement.operands().size() <= statement.rest.size() + 1, "operands come from the text");
    }
  }
  const std::string expanded = ptx::expand_marks(input, routines);
  expect(input.find("accelscope") != std::string_view::npos || expanded == input,
         "PTX without marks is left as it is");
}

}  // namespace accelscope::fuzz
