#include "ptx/sheet_writer.hpp"

#include <fmt/format.h>

namespace accelscope::ptx {
namespace {
using namespace protocol;
using recording::SheetLayout;

constexpr std::string_view kFindRow = R"(
.reg .b64 now, timer, row; .reg .b32 block, thread, lane, number, a, b; .reg .pred leads, holds;
mov.u64 timer, %globaltimer; mov.u64 now, %clock64;
mov.u32 block, %ctaid.z; mov.u32 a, %nctaid.y; mov.u32 b, %ctaid.y; mad.lo.u32 block, block, a, b;
mov.u32 a, %nctaid.x; mov.u32 b, %ctaid.x; mad.lo.u32 block, block, a, b;
mov.u32 thread, %tid.z; mov.u32 a, %ntid.y; mov.u32 b, %tid.y; mad.lo.u32 thread, thread, a, b;
mov.u32 number, %ntid.x; mov.u32 b, %tid.x; mad.lo.u32 thread, thread, number, b;
mul.lo.u32 a, a, number; mov.u32 b, %ntid.z; mad.lo.u32 a, a, b, 31; shr.u32 a, a, 5;
shr.u32 number, thread, 5; mad.lo.u32 number, block, a, number;
and.b32 lane, thread, 31; setp.eq.u32 leads, lane, 0;
ld.param.u64 row, [accelscope_sheet];
)";

std::string store_anchor(std::size_t at) {
  return fmt::format(
      "mov.b64 {{a, b}}, timer; and.b32 b, b, {1}; mov.u32 block, %smid;\n"
      "mad.lo.u32 b, block, {2}, b; or.b32 b, b, {3}; mov.b64 timer, {{a, b}};\n"
      "or.b64 now, now, {4}; @leads st.global.v2.u64 [row+{0}], {{now, timer}};\n",
      at, (1U << (kTimerBits - 32)) - 1, 1U << (kTimerBits - 32), kPresent >> 32, kPresent);
}

}  // namespace

void SheetWriter::add_parameter(const Function& kernel, Edits& edits) {
  constexpr std::string_view kParameter = ".param .u64 accelscope_sheet";
  if (kernel.parameters.data() == nullptr)
    return edits.insert_after(kernel.name, fmt::format("({})", kParameter));
  edits.insert_after(kernel.parameters,
                     fmt::format("{}{}", kernel.parameter_count != 0 ? ", " : "", kParameter));
}

// A block of its own, so that its registers hide the kernel's without harm.
std::string SheetWriter::in_row(std::string_view code) const {
  return fmt::format("{{{}mad.wide.u32 row, number, {}, row;\n{}}}\n", kFindRow,
                     layout_.row_bytes(), code);
}

std::string SheetWriter::start() const {
  return in_row(fmt::format(
      "{}setp.eq.and.u32 holds, number, 0, leads; mov.u64 now, %gridid; or.b64 now, now, {};\n"
      "@holds st.global.u64 [row+{}], now;\n",
      store_anchor(SheetLayout::kStartAt), kPresent, SheetLayout::kGridAt));
}

std::string SheetWriter::take_role(std::string_view name) const {
  const auto role = std::ranges::find(layout_.roles, name) - layout_.roles.begin();
  return in_row(fmt::format("or.b64 now, now, {}; @leads st.global.u64 [row+{}], now;\n", kPresent,
                            SheetLayout::role_at(role)));
}

std::string SheetWriter::end(bool by_lane) const {
  std::string code = store_anchor(SheetLayout::kEndAt);
  const std::size_t step = by_lane ? 32 : 1;
  if (by_lane && !layout_.waits.empty()) code += "mad.wide.u32 row, lane, 4, row;\n";
  for (std::size_t first = 0; first < layout_.waits.size(); first += step) {
    code += fmt::format(
        "setp.lt.u32 holds, lane, {}; max.u32 a, accelscope_sum{}, {};\n"
        "@holds st.global.u32 [row+{}], a;\n",
        std::min(step, layout_.waits.size() - first), first / step, SheetLayout::kNoWait,
        layout_.wait_at(first));
  }
  return in_row(code);
}

}  // namespace accelscope::ptx
