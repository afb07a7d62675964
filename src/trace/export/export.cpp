#include "trace/export/canvas.hpp"
#include "trace/export/pprof.hpp"

namespace accelscope::trace {

Info export_trace(const std::filesystem::path& input, const std::filesystem::path& output,
                  const ExportOptions& options) {
  Reader reader(input);
  OutputFile file(output, {input});
  OutputBuffer buffer(file);
  switch (options.format) {
    case ExportFormat::perfetto:
      draw_timeline(reader, options, *perfetto_canvas(buffer));
      break;
    case ExportFormat::chrome:
      draw_timeline(reader, options, *chrome_canvas(buffer));
      break;
    case ExportFormat::csv:
      write_csv(reader, options, buffer);
      break;
    case ExportFormat::xrt:
      write_xrt_json(reader, options, buffer);
      break;
    case ExportFormat::pprof:
      buffer.text() += pprof_profile(explain_memory(reader));
      break;
  }
  buffer.flush();
  file.commit();
  return reader.info();
}

}  // namespace accelscope::trace
