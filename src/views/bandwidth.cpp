#include "views/bandwidth.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/text.hpp"
#include "system/json.hpp"
#include "system/machine_json.hpp"
#include "views/cells.hpp"
#include "views/table.hpp"

namespace accelscope::views {

std::string bandwidth_text(const std::vector<bandwidth::Report>& reports, bool color) {
  Table table({{"DEVICE"},
               {"NAME", Align::left, true},
               {"VIA"},
               {"TEST"},
               {"MEASURED", Align::right},
               {"PEAK", Align::right},
               {"SHARE", Align::right}});
  for (const auto& [device, runtime, bytes, rates] : reports) {
    const auto peak = static_cast<double>(device.memory.peak_bytes_per_second.value_or(0));
    for (const auto& [test, rate] : rates) {
      table.add_row({device.id, device.name.value_or(kUnknown), runtime, test,
                     format_bandwidth(rate), peak > 0 ? format_bandwidth(peak) : kUnknown,
                     peak > 0 ? fmt::format("{:.1f}%", 100 * rate / peak) : ""});
    }
  }
  return table.render(color, 80);
}

std::string bandwidth_json(const std::vector<bandwidth::Report>& reports) {
  OrderedJson results = OrderedJson::array();
  for (const auto& [device, runtime, bytes, rates] : reports) {
    OrderedJson measured = OrderedJson::object();
    for (const auto& [test, rate] : rates) measured[test] = std::llround(rate);
    const Count& peak = device.memory.peak_bytes_per_second;
    OrderedJson unknown = OrderedJson::object();
    if (!peak) unknown["peak_bytes_per_second"] = peak.unknown().text();
    results.push_back({{"id", device.id},
                       {"name", device.name ? OrderedJson(*device.name) : OrderedJson()},
                       {"runtime", runtime},
                       {"buffer_bytes", bytes},
                       {"bytes_per_second", measured},
                       {"peak_bytes_per_second", peak ? OrderedJson(*peak) : OrderedJson()},
                       {"unknown", unknown}});
  }
  return dump_json({{"schema", kMachineSchema}, {"devices", results}}) + "\n";
}

std::string bandwidth_csv(const std::vector<bandwidth::Report>& reports) {
  std::string out = "id,name,runtime,buffer_bytes,test,bytes_per_second,peak_bytes_per_second\n";
  for (const auto& [device, runtime, bytes, rates] : reports) {
    const Count& peak = device.memory.peak_bytes_per_second;
    for (const auto& [test, rate] : rates) {
      out +=
          fmt::format("{},{},{},{},{},{:.0f},{}\n", device.id, csv_cell(device.name.value_or("")),
                      runtime, bytes, test, rate, peak ? std::to_string(*peak) : "");
    }
  }
  return out;
}

}  // namespace accelscope::views
