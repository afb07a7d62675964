#include "ptx/weaver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "core/fail.hpp"

namespace accelscope::ptx {
namespace {
using namespace protocol;

constexpr std::string_view kDeclarations = R"(
.reg .b64 accelscope_handle, accelscope_now, accelscope_value, accelscope_block;
.reg .b32 accelscope_low, accelscope_high, accelscope_limit, accelscope_state;
.reg .b32 accelscope_tag, accelscope_lanes, accelscope_timer, accelscope_thread, accelscope_launch;
.reg .pred accelscope_mine, accelscope_lacks_room, accelscope_is_urgent, accelscope_any;
setp.ne.u32 accelscope_mine, 0, 0;
setp.ne.u32 accelscope_lacks_room, 0, 0;
setp.ne.u32 accelscope_is_urgent, 0, 0;
mov.b64 accelscope_handle, 0;
)";

// As detail/names.hpp does.
u32 hash_of(std::string_view text) {
  u32 hash = 2166136261U;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 16777619U;
  return std::max(hash, 1U);
}

std::string_view closing_brace(const Function& function) {
  return function.text.substr(function.text.size() - 1);
}

}  // namespace

// A piece is a block of its own, so its registers and labels hide the kernel's without harm.
Routines::Routines(std::string_view compiled) {
  const Module module(compiled);
  for (const Function& function : module.functions) {
    std::string piece = "{\n";
    for (const Statement& statement : function.body) {
      if (statement.name == ".loc") continue;
      if (!statement.is("ret")) {
        piece += statement.text;
      } else {
        if (!statement.guard.empty()) piece += fmt::format("@{} ", statement.guard);
        piece += "bra accelscope_done;";
      }
      piece += '\n';
    }
    pieces_.emplace(function.name, piece + "accelscope_done:\n}\n");
  }
}

const std::string& Routines::operator[](std::string_view name) const {
  const auto found = pieces_.find(name);
  if (found == pieces_.end())
    fail(ErrorCode::unsupported, "the recorder's PTX has no routine '{}'", name);
  return found->second;
}

bool is_barrier(const Statement& statement) { return statement.is_any({"bar", "barrier"}); }

std::string_view start_of_code(const Function& function) {
  for (const Statement& statement : function.body) {
    if (statement.kind != Statement::Kind::directive) return statement.text;
  }
  return closing_brace(function);
}

void end_with(const Function& kernel, std::string_view code, Edits& edits) {
  for (const Statement& statement : kernel.body) {
    if (!statement.is("ret") && !statement.is("exit")) continue;
    const std::string guard = statement.guard.empty() ? "" : fmt::format("@{} ", statement.guard);
    edits.replace(statement.text, guard + "bra accelscope_exit;");
  }
  edits.insert_before(closing_brace(kernel), fmt::format("accelscope_exit:\n{}", code));
}

Weaver::Weaver(const Function& kernel, const Routines& routines, bool may_diverge)
    : kernel_(kernel),
      routines_(routines),
      may_diverge_(may_diverge),
      has_barriers_(std::ranges::any_of(kernel.body, is_barrier)) {}

std::string Weaver::lanes() const {
  return may_diverge_ ? "activemask.b32 accelscope_lanes;\n" : "mov.b32 accelscope_lanes, -1;\n";
}

std::string Weaver::list_symbol() const { return fmt::format("accelscope_names_{}", kernel_.name); }

std::string Weaver::make_room() {
  const u32 site = tests_++;
  rare_blocks_ += fmt::format("accelscope_rare_{0}:\n{1}bra.uni accelscope_back_{0};\n", site,
                              routines_["make_room"]);
  return fmt::format(
      "{1}vote.sync.any.pred accelscope_any, accelscope_lacks_room, accelscope_lanes;\n"
      "@accelscope_any bra.uni accelscope_rare_{0};\naccelscope_back_{0}:\n",
      site, lanes());
}

std::string Weaver::settle() const {
  return has_barriers_ ? lanes() + "bar.warp.sync accelscope_lanes;\n" : "";
}

std::string Weaver::stamp(bool tests) {
  return (tests ? make_room() : settle()) + routines_["read_clock"];
}

std::string Weaver::append(Kind kind, std::string_view name, std::string_view value) {
  const auto [found, added] = places_.try_emplace(std::string(name), places_.size());
  if (added) list_.append(name.substr(0, name.find('\0'))).push_back('\0');
  if (list_.size() >= (kMaxListWords - 1) * sizeof(u32))
    fail(ErrorCode::bad_input, "{}: a kernel's names may take 64 KiB together", kernel_.name);
  const std::string tag =
      fmt::format("mov.b32 accelscope_tag, {};\n", kListed | kind << kKindShift | found->second);
  if (value.empty()) return tag + routines_["append_plain"] + routines_["test_room"];
  return fmt::format("{}mov.b64 accelscope_value, {};\n{}{}", tag, value, routines_["append_value"],
                     routines_["test_room"]);
}

std::string Weaver::append_if(std::string_view predicate, Kind kind, std::string_view name,
                              std::string_view value) {
  return fmt::format(
      "{{ .reg .pred accelscope_was; mov.pred accelscope_was, accelscope_mine;\n"
      "and.pred accelscope_mine, accelscope_mine, {};\n{}"
      "mov.pred accelscope_mine, accelscope_was; }}\n{}",
      predicate, append(kind, name, value), routines_["test_room"]);
}

std::string Weaver::keep(Kind kind, std::string_view name) {
  const std::size_t number = kept_.size();
  kept_.push_back(
      fmt::format("mov.b64 accelscope_now, accelscope_early{};\n{}", number, append(kind, name)));
  return fmt::format(
      "{1}{2}mov.b64 accelscope_early{0}, accelscope_now;\n"
      "@accelscope_is_urgent bra.uni accelscope_urgent_{0};\naccelscope_kept_{0}:\n",
      number, number == 0 ? routines_["read_timer"] : settle(), routines_["read_clock"]);
}

std::string Weaver::claim() const {
  // The vote shows the assembler that the branches on it divide no warp.
  return fmt::format(
      "{}{}vote.sync.any.pred accelscope_is_urgent, accelscope_is_urgent, accelscope_lanes;\n",
      lanes(), routines_["claim_log"]);
}

std::string Weaver::open_at_now() const {
  return fmt::format("{}mov.b32 accelscope_tag, {};\ncvta.global.u64 accelscope_value, {};\n{}",
                     lanes(), hash_of(list_), list_symbol(), routines_["open_track"]);
}

std::string Weaver::open() const {
  if (kept_.empty())
    return routines_["read_timer"] + routines_["read_clock"] + open_at_now() +
           routines_["test_room"];
  return fmt::format(
      "@accelscope_is_urgent bra.uni accelscope_is_open;\n"
      "mov.b64 accelscope_now, accelscope_early0;\n{}{}accelscope_is_open:\n",
      open_at_now(), fmt::join(kept_, ""));
}

void Weaver::finish(Edits& edits, std::string_view entry, std::string_view exit) const {
  std::vector<u32> words((list_.size() + 7) / 4);
  words[0] = list_.size();
  std::memcpy(words.data() + 1, list_.data(), list_.size());
  edits.insert_before(kernel_.text,
                      fmt::format(".global .align 4 .b32 {}[{}] = {{{}}};\n", list_symbol(),
                                  words.size(), fmt::join(words, ", ")));
  std::string declarations(kDeclarations);
  std::string rare_blocks = rare_blocks_;
  for (std::size_t i = 0; i < kept_.size(); ++i) {
    declarations += fmt::format(".reg .b64 accelscope_early{};\n", i);
    rare_blocks += fmt::format("accelscope_urgent_{0}:\n{1}{2}bra.uni accelscope_kept_{0};\n", i,
                               i == 0 ? open_at_now() : "", kept_[i]);
  }
  edits.insert_first(start_of_code(kernel_),
                     declarations.append(routines_["read_place"]).append(entry));
  end_with(kernel_, fmt::format("{}{}ret;\n{}", exit, routines_["close_track"], rare_blocks),
           edits);
}

}  // namespace accelscope::ptx
