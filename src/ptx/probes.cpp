#include "ptx/probes.hpp"

#include <filesystem>
#include <set>

#include "core/fail.hpp"
#include "core/input_file.hpp"
#include "core/text.hpp"
#include "ptx/divergence.hpp"
#include "ptx/prologue.hpp"
#include "ptx/sheet_writer.hpp"

namespace accelscope::ptx {
namespace {
using namespace protocol;
using Index = Flow::Index;

constexpr std::size_t kMostSourceBytes = 16 << 20;
constexpr std::size_t kMostNameBytes = 60'000;  // Of all sites, with their paths and lines.
constexpr std::size_t kWidestLine = 160;
constexpr u32 kSumsForEachTest = 8;

class SourceFiles {
 public:
  // Empty if the file is gone.
  std::string line(const Place& place) {
    const auto [file, added] = texts_.try_emplace(place.file);
    try {
      std::error_code ignored;
      if (added && std::filesystem::is_regular_file(place.file, ignored))
        file->second = read_text_file(place.file, kMostSourceBytes);
    } catch (const Error&) {
      return {};
    }
    std::string_view rest = file->second;
    for (u32 line = 1; line < place.line && !rest.empty(); ++line)
      rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
    return shorten(valid_utf8(rest.substr(0, std::min(rest.find('\n'), 4 * kWidestLine))),
                   kWidestLine);
  }

 private:
  std::map<std::string, std::string> texts_;
};

class Prober {
 public:
  Prober(const Function& kernel, const Places& places, const Routines& routines,
         ProbeOptions options)
      : kernel_(kernel),
        flow_(kernel),
        fusion_(kernel, flow_),
        layout_(kernel, flow_, fusion_, places, options.kinds, options.shows_hangs),
        may_diverge_(may_diverge(kernel)),
        shows_hangs_(options.shows_hangs),
        weaver_(kernel, routines, may_diverge_),
        before_(kernel.body.size()),
        after_(kernel.body.size()) {
    SourceFiles files;
    for (const Site& site : layout_.sites) {
      const std::string name = site.name();
      names_.push_back(fmt::format("{1}{0}{2}{0}{3}{0}{4}", kSiteSeparator, name, site.place.line,
                                   site.place.file, files.line(site.place)));
      if (names_.back().size() > kMostNameBytes / layout_.sites.size())
        names_.back() = name + kSiteSeparator;
      sums_.push_back(site.is_wait && !shows_hangs_ ? sum_count_++ : Flow::kNone);
    }
    if (options.is_offered_sheets && !shows_hangs_) take_sheet();
  }

  Probes run(std::string_view entry, Edits& edits) {
    for (const Layout::Wait& wait : layout_.waits) {
      before_[wait.first] += enter(wait.site);
      const auto piece = std::span(kernel_.body).subspan(wait.first, wait.end - wait.first);
      if (std::ranges::any_of(piece, is_barrier)) after_[wait.end - 1] += weaver_.settle();
      after_[wait.end - 1] += leave(wait.site);
    }
    for (Index edge = 0; edge < flow_.edges.size(); ++edge) turn_before_test(edge);
    for (Index edge = 0; edge < flow_.edges.size(); ++edge) add_to_edge(edge);
    for (Index i = 0; i < kernel_.body.size(); ++i) {
      if (!before_[i].empty()) edits.insert_before(kernel_.body[i].text, before_[i]);
      if (!after_[i].empty()) edits.insert_after(kernel_.body[i].text, "\n" + after_[i]);
    }
    sheet_ ? fill_row(edits) : add_start_and_end(entry, edits);

    std::vector<Site> sites = layout_.sites;
    std::ranges::sort(sites, {},
                      [](const Site& site) { return std::tie(site.place, site.ptx_line); });
    return {sites, sheet_ ? std::optional(sheet_->layout()) : std::nullopt};
  }

 private:
  // A row has no room for the turns of a loop, and a block that is cancelled would never fill its.
  void take_sheet() {
    SheetLayout sheet;
    for (const auto& [site, role] : layout_.loops) {
      if (site != Flow::kNone && !layout_.sites[site].is_wait) return;
      if (!role.empty() && std::ranges::count(sheet.roles, role) == 0) sheet.roles.push_back(role);
    }
    for (Index site = 0; site < sums_.size(); ++site) {
      if (sums_[site] != Flow::kNone) sheet.waits.push_back(names_[site]);
    }
    const auto cancels = [](const Statement& each) { return each.is("clusterlaunchcontrol"); };
    if (sheet.row_bytes() <= sheet.kMostRowBytes && std::ranges::none_of(kernel_.body, cancels))
      sheet_.emplace(kernel_, std::move(sheet));
  }

  void fill_row(Edits& edits) const {
    sheet_->add_parameters(edits);
    edits.insert_first(start_of_code(kernel_),
                       fmt::format("\n.reg .b32 accelscope_lanes;\n{}{}{}", declare_sums(),
                                   sheet_->start(), first_edge_));
    end_with(kernel_, weaver_.settle() + sheet_->end(!may_diverge_) + "ret;\n", edits);
  }

  // A kernel that is all prologue opens its track after its end.
  void add_start_and_end(std::string_view entry, Edits& edits) {
    const Prologue prologue(kernel_, flow_, fusion_);
    const Index place = prologue.after_loads();
    const bool opens_first = shows_hangs_ || place == 0;
    const auto last = std::ranges::find_if(kernel_.body, [](auto& each) { return each.is("ret"); });
    const bool opens_last = !opens_first && last != kernel_.body.end() && last->guard.empty() &&
                            prologue.is_place(last - kernel_.body.begin());

    const auto record = [&](Kind kind, bool is_kept) {
      return is_kept ? weaver_.keep(kind, kWholeKernel)
                     : weaver_.stamp(false) + weaver_.append(kind, kWholeKernel);
    };
    std::string begin = record(kBegin, !opens_first);
    std::string end = record(kEnd, opens_last);
    const std::string sums = report_sums();
    if (opens_first) {
      begin.insert(0, weaver_.open());
    } else if (opens_last) {
      end += weaver_.open();
    } else {
      Prologue::insert(kernel_, place, weaver_.open(), edits);
    }
    weaver_.finish(
        edits,
        fmt::format("{}{}{}{}{}", entry, declare_sums(), weaver_.claim(), begin, first_edge_),
        end + sums);
  }

  // Where all lanes stay together, lane n holds sum n, and 32 sums take one register.
  [[nodiscard]] u32 register_of(u32 sum) const { return may_diverge_ ? sum : sum / 32; }

  [[nodiscard]] std::string declare_sums() const {
    if (sum_count_ == 0) return {};
    std::string text = ".reg .b32 accelscope_lane;\nmov.u32 accelscope_lane, %laneid;\n";
    for (u32 i = 0; i <= register_of(sum_count_ - 1); ++i)
      text += fmt::format(".reg .b32 accelscope_sum{0};\nmov.b32 accelscope_sum{0}, {1};\n", i,
                          sheet_ ? SheetLayout::kNoWait : 0);
    return text;
  }

  // The time before a wait is subtracted and the time after it added, so nothing is kept between.
  [[nodiscard]] std::string change_sum(u32 sum, const char* operation) const {
    return fmt::format(
        "{{ .reg .b64 wide; .reg .b32 time; .reg .pred holds; mov.u64 wide, %clock64;\n"
        "shr.u64 wide, wide, {0}; cvt.u32.u64 time, wide; setp.eq.u32 holds, accelscope_lane, "
        "{1};\n"
        "{2}{3}.u32 accelscope_sum{4}, accelscope_sum{4}, time; }}\n",
        kSumShift, sum % 32, may_diverge_ ? "" : "@holds ", operation, register_of(sum));
  }

  std::string report_sums() {
    std::string text;
    for (Index site = 0; site < sums_.size(); ++site) {
      const u32 sum = sums_[site];
      if (sum == Flow::kNone) continue;
      if (sum % kSumsForEachTest == 0) text += weaver_.stamp(true);
      const std::string fetch =
          may_diverge_
              ? fmt::format("mov.b32 accelscope_part, accelscope_sum{};", sum)
              : fmt::format("shfl.sync.idx.b32 accelscope_part, accelscope_sum{}, {}, 31, -1;",
                            sum / 32, sum % 32);
      text += fmt::format(
          "{{ .reg .b32 accelscope_part; .reg .b64 accelscope_cycles; .reg .pred "
          "accelscope_waited;\n"
          "{}\nsetp.ne.u32 accelscope_waited, accelscope_part, 0;\n"
          "mul.wide.u32 accelscope_cycles, accelscope_part, {};\n{}}}\n",
          fetch, 1U << kSumShift,
          weaver_.append_if("accelscope_waited", kCycles, names_[site], "accelscope_cycles"));
    }
    return text;
  }

  std::string take_role(const std::string& role) {
    if (sheet_) return weaver_.settle() + sheet_->take_role(role);
    const std::string stamp = weaver_.stamp(true);
    return stamp + weaver_.append(kRole, role);
  }

  std::string enter(Index site) {
    if (sums_[site] != Flow::kNone) return change_sum(sums_[site], "sub");
    const std::string stamp = weaver_.stamp(true);
    return stamp + weaver_.append(kBegin, names_[site]);
  }
  std::string leave(Index site) {
    if (sums_[site] != Flow::kNone) return change_sum(sums_[site], "add");
    return weaver_.stamp(false) + weaver_.append(kEnd, names_[site]);
  }

  // A loop that tests at its end must go on doing so. With our code between the test and the branch
  // back, the assembler may copy the whole body to move the test there again.
  void turn_before_test(Index back) {
    const Index loop = flow_.blocks[flow_.edges[back].to].loop;
    if (loop == Flow::kNone || flow_.loops[loop].head != flow_.edges[back].to) return;
    const Index site = layout_.loops[loop].site;
    if (site == Flow::kNone || layout_.sites[site].is_wait || !flow_.edges[back].takes_code) return;
    const Flow::Block& last = flow_.blocks[flow_.edges[back].from];
    const bool only_branches =
        last.out.size() == 1 && last.in.size() == 1 && flow_.edges[back].branch == last.first;
    const Index stays = only_branches ? last.in[0] : back;
    const Flow::Block& tested = flow_.blocks[flow_.edges[stays].from];
    if (tested.loop != loop || tested.out.size() != 2) return;
    const Index leaves = tested.out[tested.out[0] == stays ? 1 : 0];
    const Flow::Edge& in = flow_.edges[stays];
    const Flow::Edge& out = flow_.edges[leaves];
    if (flow_.loops[loop].holds[out.to] || !in.takes_code || !out.takes_code) return;

    const Index branch = std::min(in.branch, out.branch);
    const std::string_view guard = kernel_.body[branch].guard;
    const bool is_negated = guard.starts_with('!');
    std::string& code = before_[branch];
    code += weaver_.stamp(true);
    code += weaver_.append(kEnd, names_[site]);
    code += fmt::format("{{ .reg .pred accelscope_again; {}.pred accelscope_again, {};\n{}}}\n",
                        is_negated == (branch == in.branch) ? "not" : "mov",
                        guard.substr(is_negated ? 1 : 0),
                        weaver_.append_if("accelscope_again", kBegin, names_[site]));
    turned_.insert({back, leaves});
  }

  std::string code_for(const Flow::Edge& edge, bool has_turned) {
    std::string code;
    const Index innermost = flow_.blocks[edge.from].loop;
    if (has_turned && flow_.loops[innermost].holds[edge.to]) return code;
    for (Index loop = has_turned ? flow_.loops[innermost].parent : innermost;
         loop != Flow::kNone && !flow_.loops[loop].holds[edge.to];
         loop = flow_.loops[loop].parent) {
      if (layout_.loops[loop].site != Flow::kNone) code += leave(layout_.loops[loop].site);
    }
    const Index loop = flow_.blocks[edge.to].loop;
    if (loop == Flow::kNone || flow_.loops[loop].head != edge.to) return code;
    const auto& [site, role] = layout_.loops[loop];
    if (!flow_.loops[loop].holds[edge.from]) {
      if (!role.empty()) code += take_role(role);
      if (site != Flow::kNone) code += enter(site);
    } else if (site != Flow::kNone && !layout_.sites[site].is_wait) {
      code += weaver_.stamp(true);
      code += weaver_.append(kEnd, names_[site]);
      code += weaver_.append(kBegin, names_[site]);
    }
    return code;
  }

  void add_to_edge(Index index) {
    const Flow::Edge& edge = flow_.edges[index];
    const std::string code = edge.takes_code ? code_for(edge, turned_.contains(index)) : "";
    if (code.empty()) return;
    if (edge.branch == Flow::kNone) {
      const Index end = flow_.blocks[edge.from].end;
      const bool is_first =
          end == 0 || kernel_.body[end - 1].text.data() < start_of_code(kernel_).data();
      (is_first ? first_edge_ : after_[end - 1]) += code;
      return;
    }
    const Statement& branch = kernel_.body[edge.branch];
    if (branch.guard.empty()) {
      before_[edge.branch] += code;
      return;
    }
    // The branch stays, behind one to the same place, so the assembler sees that it is dead.
    const std::string opposite = branch.guard.starts_with('!') ? std::string(branch.guard.substr(1))
                                                               : fmt::format("!{}", branch.guard);
    before_[edge.branch] += fmt::format("@{} bra accelscope_past_{};\n{}bra {};\n", opposite, index,
                                        code, branch.is("bra") ? branch.rest : "accelscope_exit");
    after_[edge.branch].insert(0, fmt::format("accelscope_past_{}:\n", index));
  }

  const Function& kernel_;
  Flow flow_;
  Fusion fusion_;
  Layout layout_;
  bool may_diverge_;
  bool shows_hangs_;
  Weaver weaver_;
  std::optional<SheetWriter> sheet_;
  std::vector<std::string> names_;  // These two for each site.
  std::vector<u32> sums_;
  u32 sum_count_ = 0;
  std::vector<std::string> before_;  // These two for each statement.
  std::vector<std::string> after_;
  std::set<Index> turned_;  // Edges whose innermost loop has ended its turn before them.
  std::string first_edge_;  // Into a loop that the kernel starts with.
};

}  // namespace

Probes add_probes(const Function& kernel, const Places& places, const Routines& routines,
                  ProbeOptions options, std::string_view entry, Edits& edits) {
  return Prober(kernel, places, routines, options).run(entry, edits);
}

}  // namespace accelscope::ptx
