#include "ptx/sheet_writer.hpp"

#include <fmt/format.h>

namespace accelscope::ptx {
namespace {

// Memory that is written in less than this is read first.
constexpr std::size_t kSumsInSector = 8;

std::string store_anchor(std::size_t at) {
  static_assert(protocol::kTimerBits == 48);
  return fmt::format(
      "mov.b64 {{a, b}}, timer; mov.u32 c, %smid; prmt.b32 b, b, c, 0x5410; mov.b64 timer, {{a, "
      "b}};\n"
      "@leads st.global.v2.u64 [row+{}], {{now, timer}};\n",
      at);
}

}  // namespace

// The address comes twice. Read from one parameter, it would be held in registers, and even
// spilled.
void SheetWriter::add_parameters(Edits& edits) const {
  constexpr std::string_view kParameters =
      ".param .u64 accelscope_sheet, .param .u64 accelscope_sheet_again";
  if (kernel_.parameters.data() == nullptr)
    return edits.insert_after(kernel_.name, fmt::format("({})", kParameters));
  edits.insert_after(kernel_.parameters,
                     fmt::format("{}{}", kernel_.parameter_count != 0 ? ", " : "", kParameters));
}

std::string SheetWriter::find_number() const {
  const std::optional<BlockShape>& block = kernel_.required_block;
  const auto size = [&](int axis) {
    return block ? fmt::to_string((*block)[axis]) : fmt::format("%ntid.{}", "xyz"[axis]);
  };
  return fmt::format(
      "mov.u32 a, %tid.z; mov.u32 b, {1}; mov.u32 c, %tid.y; mad.lo.u32 a, a, b, c;\n"
      "mov.u32 b, {0}; mov.u32 c, %tid.x; mad.lo.u32 a, a, b, c;\n"
      "and.b32 lane, a, 31; shr.u32 accelscope_warp, a, 5;\n"
      "mov.u32 a, %ctaid.z; mov.u32 b, %nctaid.y; mov.u32 c, %ctaid.y; mad.lo.u32 a, a, b, c;\n"
      "mov.u32 b, %nctaid.x; mov.u32 c, %ctaid.x; mad.lo.u32 a, a, b, c;\n"
      "mov.u32 b, {0}; mov.u32 c, {1}; mul.lo.u32 b, b, c; mov.u32 c, {2};\n"
      "mad.lo.u32 b, b, c, 31; shr.u32 b, b, 5; mad.lo.u32 accelscope_warp, a, b, "
      "accelscope_warp;\n",
      size(0), size(1), size(2));
}

// A block of its own, so that its registers hide the kernel's without harm.
std::string SheetWriter::in_row(Moment moment, std::string_view code) const {
  return fmt::format(
      "{{ .reg .b64 now, timer, row; .reg .b32 lane, a, b, c; .reg .pred leads, holds;\n"
      "mov.u64 timer, %globaltimer; mov.u64 now, %clock64;\n{}setp.eq.u32 leads, lane, 0;\n"
      "ld.param.u64 row, [accelscope_sheet{}]; mad.wide.u32 row, accelscope_warp, {}, row;\n{}}}\n",
      moment != Moment::role ? find_number() : "mov.u32 lane, %laneid;\n",
      moment == Moment::start ? "" : "_again", layout_.row_bytes(), code);
}

std::string SheetWriter::start() const {
  const std::string code = fmt::format(
      "{}setp.eq.and.u32 holds, accelscope_warp, 0, leads; mov.u64 now, %gridid;\n"
      "or.b64 now, now, {}; @holds st.global.u64 [row+{}], now;\n",
      store_anchor(SheetLayout::kStartAt), protocol::kPresent, SheetLayout::kGridAt);
  return ".reg .b32 accelscope_warp;\n" + in_row(Moment::start, code);
}

// To find the warp's number again here would take wgmma's descriptors out of the uniform registers.
std::string SheetWriter::take_role(std::string_view name) const {
  const auto role = std::ranges::find(layout_.roles, name) - layout_.roles.begin();
  return in_row(Moment::role,
                fmt::format("@leads st.global.u64 [row+{}], now;\n", SheetLayout::role_at(role)));
}

// It finds the warp's number again, so that no register need hold that meanwhile.
std::string SheetWriter::end(bool by_lane) const {
  std::string code = store_anchor(SheetLayout::kEndAt);
  const std::size_t step = by_lane ? 32 : 1;
  const std::size_t first_sum = layout_.wait_at(0) / sizeof(protocol::u32);
  const std::size_t sums = layout_.waits.size();
  const std::size_t padding = by_lane ? -(first_sum + sums) % kSumsInSector : 0;
  if (by_lane && sums != 0) code += "mad.wide.u32 row, lane, 4, row;\n";
  for (std::size_t first = 0; first < sums; first += step) {
    code += fmt::format(
        "setp.lt.u32 holds, lane, {}; max.u32 a, accelscope_sum{}, {};\n"
        "@holds st.global.u32 [row+{}], a;\n",
        std::min(step, sums + padding - first), first / step, SheetLayout::kNoWait,
        layout_.wait_at(first));
  }
  return in_row(Moment::end, code);
}

}  // namespace accelscope::ptx
