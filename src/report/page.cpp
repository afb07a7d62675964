#include "report/page.hpp"

#include <fmt/core.h>

#include <future>

#include "core/text.hpp"
#include "report/ledgers.hpp"
#include "report/timeline.hpp"
#include "system/machine_json.hpp"
#include "trace/analysis/event_text.hpp"
#include "views/chips.hpp"
#include "views/trace_summary.hpp"

namespace accelscope::embedded {
std::string_view web_page_html(), web_page_css(), web_common_js(), web_chip_js(), web_machine_js(),
    web_memory_js(), web_catalog_js(), web_lanes_js(), web_paint_js(), web_timeline_js(),
    web_ledger_js(), web_scopes_js(), web_overview_js(), web_main_js();
}

namespace accelscope::report {
namespace {

constexpr std::size_t kMostLaunches = 2000;
constexpr Budget kWholeTrace{.cells = 1'000'000, .items = 350'000};

// JSON has "<" only in strings, where an escape keeps it from ending the script element.
void append_inert(std::string& html, std::string_view json) {
  for (std::size_t at = 0; (at = json.find('<')) != json.npos; json.remove_prefix(at + 1)) {
    html.append(json.substr(0, at)).append("\\u003c");
  }
  html.append(json);
}

std::string catalog_json(const Catalog& catalog) {
  std::vector<views::ChipRow> rows;
  for (const Chip* chip : catalog.chips()) rows.push_back({chip, {}});
  return views::chips_json(rows);
}

}  // namespace

TraceOverview read_overview(const std::filesystem::path& path, const trace::Progress& progress) {
  trace::Reader reader(path);
  trace::Reader second(path);
  auto summarizing = std::async(std::launch::async, [&] { return trace::summarize(second); });
  const Timeline timeline = read_timeline(reader, {.budget = kWholeTrace, .progress = progress});
  trace::Summary summary = summarizing.get();
  std::vector<std::string> warnings = views::trace_warnings(summary);
  const std::size_t launches = summary.launches.size();
  summary.launches.resize(std::min(launches, kMostLaunches));
  return {fmt::format(R"({{"file":{},"launches":{},"summary":{},"timeline":{},"ledgers":{}}})",
                      trace::json_string(valid_utf8(path.filename().string())), launches,
                      views::summary_json(summary), timeline.json, ledgers_json(reader)),
          std::move(warnings), timeline.longest_ns};
}

std::string page(const Machine& machine, const Catalog& catalog, const TraceOverview& trace,
                 std::int64_t poll_ms) {
  using namespace embedded;
  std::string html =
      fmt::format("{}<style>\n{}</style>\n<script type=\"application/json\" id=\"data\">",
                  web_page_html(), web_page_css());
  append_inert(html,
               fmt::format(R"({{"poll_ms":{},"machine":{},"catalog":{},"trace":{}}})", poll_ms,
                           machine_json(machine), catalog_json(catalog), trace.json));
  html += "</script>\n<script>\n\"use strict\";\n";
  for (const auto script : {web_common_js, web_chip_js, web_machine_js, web_memory_js,
                            web_catalog_js, web_lanes_js, web_paint_js, web_timeline_js,
                            web_ledger_js, web_scopes_js, web_overview_js, web_main_js}) {
    html += script();
  }
  return html + "</script>\n</body>\n</html>\n";
}

}  // namespace accelscope::report
