#include "ptx/marks.hpp"

#include <charconv>
#include <set>

#include "core/fail.hpp"

namespace accelscope::ptx {
namespace {
using namespace protocol;

bool is_mark(const Statement& statement) { return statement.is("accelscope"); }

[[noreturn]] void refuse(const Statement& mark) {
  fail(ErrorCode::bad_input, "line {} of the PTX is no mark of this version", mark.line);
}

u32 number_in(const Statement& mark, std::string_view text, int base) {
  u32 number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc() || end != text.data() + text.size()) refuse(mark);
  return number;
}

std::string name_in(const Statement& mark, std::string_view operand) {
  std::string name;
  for (std::size_t at = 1; at < operand.size(); at += 2)
    name += static_cast<char>(number_in(mark, operand.substr(at, 2), 16));
  return name;
}

// The instruction that loads a register from a parameter, if nothing else writes it.
const Statement* parameter_behind(const Function& kernel, std::string_view value) {
  const Statement* source = nullptr;
  for (const Statement& statement : kernel.body) {
    if (statement.kind != Statement::Kind::instruction || is_mark(statement) ||
        !statement.rest.starts_with(value) || statement.operands()[0] != value) {
      continue;
    }
    if (source != nullptr) return nullptr;
    source = &statement;
  }
  const bool loads = source != nullptr && source->name.starts_with("ld.param");
  return loads && source->operands().size() == 2 ? source : nullptr;
}

class Expander {
 public:
  Expander(const Function& kernel, const Routines& routines, Edits& edits)
      : kernel_(kernel), routines_(routines), weaver_(kernel, routines, false), edits_(edits) {}

  void run() {
    std::vector<const Statement*> records;
    std::size_t ends = 0;
    for (const Statement& mark : kernel_.body) {
      if (!is_mark(mark)) continue;
      if (mark.operands().empty()) refuse(mark);
      if (mark.is("accelscope.record")) records.push_back(&mark);
      ends += mark.is("accelscope.end_laps") || mark.operands()[0] == "1" ? 1 : 0;
    }
    if (records.empty()) {
      fail(ErrorCode::bad_input, "{}: its events must be inside `with record(timeline):`",
           kernel_.name);
    }
    tests_ends_ = ends >= kMaxOpenEnds;
    for (const Statement& mark : kernel_.body) {
      if (is_mark(mark) && !mark.is("accelscope.record")) edits_.replace(mark.text, expand(mark));
    }
    std::string entry;
    for (const u32 series : series_)
      entry += fmt::format(".reg .pred accelscope_lap{0};\nsetp.ne.u32 accelscope_lap{0}, 0, 0;\n",
                           series);
    weaver_.finish(edits_, entry + open(records));
  }

 private:
  std::string expand(const Statement& mark) {
    const std::vector<std::string_view> operands = mark.operands();
    if (operands.size() < 2) refuse(mark);
    const u32 number = number_in(mark, operands[0], 10);
    const std::string name = name_in(mark, operands[1]);
    if (mark.is("accelscope.event")) {
      if (number > kRole) refuse(mark);
      const std::string stamp = weaver_.stamp(number != kEnd || tests_ends_);
      return stamp + weaver_.append(Kind{number}, name, operands.size() > 2 ? operands[2] : "");
    }
    const bool goes_on = mark.is("accelscope.lap");
    if (!goes_on && !mark.is("accelscope.end_laps")) refuse(mark);
    series_.insert(number);
    std::string text = weaver_.stamp(goes_on || tests_ends_);
    text += fmt::format(
        "{{ .reg .pred accelscope_was; mov.pred accelscope_was, accelscope_mine;\n"
        "and.pred accelscope_mine, accelscope_mine, accelscope_lap{0};\n{1}"
        "mov.pred accelscope_mine, accelscope_was; }}\nsetp.ne.u32 accelscope_lap{0}, {2}, 0;\n{3}",
        number, weaver_.append(kEnd, name), goes_on ? 1 : 0, routines_["test_room"]);
    return goes_on ? text + weaver_.append(kBegin, name) : text;
  }

  // A handle that is a parameter is there from the kernel's first instruction, which the warps of
  // every partition run. Returns what goes there.
  std::string open(const std::vector<const Statement*>& records) {
    for (const Statement* mark : records) {
      const Statement* load = parameter_behind(kernel_, mark->operands()[0]);
      if (load == nullptr) continue;
      for (const Statement* each : records) edits_.replace(each->text, "");
      return fmt::format("{} accelscope_handle, {};\n{}{}", load->name, load->operands()[1],
                         weaver_.open(), bare_copy());
    }
    for (const Statement* mark : records) {
      if (mark->is("accelscope.record.around")) {
        fail(ErrorCode::bad_input,
             "{}: around warp_specialize, the timeline must be one of the kernel's own arguments; "
             "or put `record` inside each partition",
             kernel_.name);
      }
      edits_.replace(
          mark->text,
          fmt::format("{{ .reg .pred open; setp.ne.u64 open, accelscope_handle, 0;\n"
                      "@open bra.uni accelscope_opened;\nmov.b64 accelscope_handle, {};\n{}"
                      "accelscope_opened: }}\n",
                      mark->operands()[0], weaver_.open()));
    }
    return {};
  }

  // A block in which no warp records runs the kernel as it would be without marks. All its warps
  // must take the same copy, so a barrier decides.
  [[nodiscard]] std::string bare_copy() const {
    std::string copy;
    const char* start = start_of_code(kernel_).data();
    for (const Statement& statement : kernel_.body) {
      if (statement.text.data() < start || is_mark(statement)) continue;
      if (statement.name == ".shared" || statement.name == ".local") return {};
      copy.append(statement.text).push_back('\n');
    }
    return fmt::format(
        "bar.red.or.pred accelscope_any, 0, accelscope_mine;\n"
        "@accelscope_any bra.uni accelscope_recorded;\n{{\n{}ret;\n}}\naccelscope_recorded:\n",
        copy);
  }

  const Function& kernel_;
  const Routines& routines_;
  Weaver weaver_;
  Edits& edits_;
  std::set<u32> series_;
  bool tests_ends_ = false;
};

}  // namespace

std::string expand_marks(std::string_view ptx, const Routines& routines) {
  const Module module(ptx);
  Edits edits;
  for (const Function& function : module.functions) {
    if (std::ranges::none_of(function.body, is_mark)) continue;
    if (!function.is_kernel) {
      fail(ErrorCode::bad_input, "{}: events cannot be in a function with noinline=True",
           function.name);
    }
    Expander(function, routines, edits).run();
  }
  return edits.applied_to(ptx);
}

}  // namespace accelscope::ptx
