#include "report/page.hpp"

#include <fmt/core.h>

#include <future>

#include "report/json.hpp"
#include "report/ledgers.hpp"
#include "report/modules.hpp"
#include "report/timeline.hpp"
#include "system/machine_json.hpp"
#include "views/chips.hpp"
#include "views/trace_summary.hpp"

namespace accelscope::embedded {
std::string_view web_page_html(), web_page_css();
}

namespace accelscope::report {
namespace {

constexpr std::size_t kMostLaunches = 2000;
constexpr Budget kWholeTrace{.cells = 1'000'000, .items = 350'000};

// JSON has "<" only in strings, where an escape keeps it from ending the script element.
void append_script(std::string& html, std::string_view attributes, std::string_view json) {
  html += fmt::format("<script {}>", attributes);
  for (std::size_t at = 0; (at = json.find('<')) != json.npos; json.remove_prefix(at + 1)) {
    html.append(json.substr(0, at)).append("\\u003c");
  }
  html.append(json).append("</script>\n");
}

void append_data(std::string& html, std::string_view id, std::string_view json) {
  append_script(html, fmt::format(R"(type="application/json" id="{}")", id), json);
}

// The browser finds each module's source under the name that the others import it by.
std::string import_map() {
  Json imports;
  for (const auto& [name, source] : web_modules()) {
    std::string url = "data:text/javascript;charset=utf-8,";
    for (const char character : source) {
      const auto byte = static_cast<unsigned char>(character);
      const bool plain = byte >= ' ' && byte < 0x7F && byte != '%' && byte != '#' && byte != '?';
      url += plain ? std::string(1, character) : fmt::format("%{:02X}", byte);
    }
    imports[fmt::format("#{}", name)] = url;
  }
  return compact({{"imports", imports}});
}

std::string catalog_json(const Catalog& catalog) {
  std::vector<views::ChipRow> rows;
  for (const Chip* chip : catalog.chips()) rows.push_back({chip, {}});
  return views::chips_json(rows);
}

}  // namespace

TraceOverview read_overview(const std::filesystem::path& path, const trace::Progress& progress,
                            std::size_t traces) {
  trace::Reader reader(path);
  trace::Reader second(path);
  auto summarizing = std::async(std::launch::async, [&] { return trace::summarize(second); });
  const Budget budget{kWholeTrace.cells / traces, kWholeTrace.items / traces};
  Timeline timeline = read_timeline(reader, {.budget = budget, .progress = progress});
  trace::Summary summary = summarizing.get();
  std::vector<std::string> warnings = views::trace_warnings(summary);
  const std::size_t launches = summary.launches.size();
  summary.launches.resize(std::min(launches, kMostLaunches));
  summary.launches.shrink_to_fit();
  const Json facts{{"file", path.filename().string()},
                   {"launches", launches},
                   {"summary", Json::parse(views::summary_json(summary))},
                   {"ledgers", ledgers_json(reader)}};
  return {compact(facts), std::move(timeline.json), std::move(warnings), timeline.longest_ns,
          std::move(summary)};
}

std::string page(const Machine& machine, const Catalog& catalog, const TraceOverview& trace,
                 const PageOptions& options) {
  std::string html =
      fmt::format("{}<style>\n{}</style>\n", embedded::web_page_html(), embedded::web_page_css());
  append_data(
      html, "data",
      nlohmann::ordered_json{{"poll_ms", options.poll_ms},
                             {"machine", nlohmann::ordered_json::parse(machine_json(machine))},
                             {"catalog", nlohmann::ordered_json::parse(catalog_json(catalog))}}
          .dump());
  const Baseline none;
  const Baseline& baseline = options.baseline != nullptr ? *options.baseline : none;
  append_data(html, "trace", trace.facts);
  append_data(html, "trace-timeline", trace.timeline);
  append_data(html, "before", baseline.trace.facts);
  append_data(html, "before-timeline", baseline.trace.timeline);
  append_data(html, "diff", baseline.diff);
  append_script(html, R"(type="importmap")", import_map());
  return html + "<script type=\"module\">import \"#main\";</script>\n</body>\n</html>\n";
}

}  // namespace accelscope::report
