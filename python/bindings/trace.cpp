#include "accelscope/trace.hpp"

#include <nanobind/ndarray.h>

#include <memory>
#include <mutex>

#include "accelscope/system.hpp"
#include "attributes.hpp"
#include "bindings.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "report/page.hpp"
#include "trace/analysis/launches.hpp"
#include "trace/import/import.hpp"
#include "trace/merge.hpp"
#include "views/trace_summary.hpp"

namespace accelscope::python {
namespace {

using namespace trace;
using Path = std::filesystem::path;

// A row for each event. The arrays that Python gets are views of these.
struct Events {
  std::vector<std::int64_t> time_ns;
  std::vector<std::uint64_t> value, launch, block, flow;
  std::vector<std::uint32_t> name, source, sm;
  std::vector<std::uint16_t> warp, lane;
  std::vector<std::uint8_t> kind;
  std::uint64_t dropped = 0;

  void append(const Run& run, std::uint64_t launch_number) {
    for (const Event& event : run.events) {
      time_ns.push_back(event.time_ns);
      value.push_back(event.value);
      name.push_back(event.name);
      kind.push_back(static_cast<std::uint8_t>(event.kind));
    }
    const std::size_t size = time_ns.size();
    launch.resize(size, launch_number);
    block.resize(size, run.track.block);
    flow.resize(size, run.flow);
    source.resize(size, run.track.source);
    warp.resize(size, run.track.warp);
    lane.resize(size, run.track.lane);
    sm.resize(size, run.sm);
    dropped += run.dropped;
  }
};

template <class T>
void add_column(nb::class_<Events>& type, const char* name, std::vector<T> Events::*member) {
  type.def_prop_ro(name, [member](Events& events) {
    std::vector<T>& column = events.*member;
    return nb::ndarray<nb::numpy, T, nb::ndim<1>>(column.data(), {column.size()});
  });
}

// Python threads may share it, and it is read without the GIL.
class SharedReader {
 public:
  explicit SharedReader(const Path& path) : reader_(path) {}

  auto use(auto&& work) {
    const ReleasedGil released;
    const std::lock_guard lock(mutex_);
    return work(reader_);
  }

  Events read(std::optional<std::uint64_t> at_least) {
    return use([&](Reader& reader) {
      if (!launches_) launches_.emplace(reader);  // It rewinds, but nothing has been read yet.
      Events events;
      while (const Batch* batch = reader.next()) {
        for (const Run& run : batch->runs) {
          const Launch* launch = launches_->of(run.track);
          events.append(run, launch != nullptr ? launches_->number(*launch) : 0);
        }
        if (at_least && !events.time_ns.empty() && events.time_ns.size() >= *at_least) break;
      }
      return events;
    });
  }

 private:
  std::mutex mutex_;
  Reader reader_;
  std::optional<Launches> launches_;
};

Details details_of(const Reader& reader, std::uint32_t name) {
  return reader.details(name) != nullptr ? *reader.details(name) : Details();
}

void bind_reader(nb::module_& module) {
  nb::class_<Events> events(module, "Events", "NumPy arrays with a row for each event.");
  add_column(events, "time_ns", &Events::time_ns);
  add_column(events, "kind", &Events::kind);
  add_column(events, "name", &Events::name);
  add_column(events, "value", &Events::value);
  add_column(events, "source", &Events::source);
  add_column(events, "launch", &Events::launch);
  add_column(events, "block", &Events::block);
  add_column(events, "flow", &Events::flow);
  add_column(events, "warp", &Events::warp);
  add_column(events, "lane", &Events::lane);
  add_column(events, "sm", &Events::sm);
  events.def_ro("dropped", &Events::dropped).def("__len__", [](const Events& self) {
    return self.time_ns.size();
  });

  nb::class_<SharedReader>(module, "Reader", "Reads a trace, even one that is cut or unfinished.")
      .def(nb::init<const Path&>(), "path"_a, WithoutGil())
      .def_prop_ro("info",
                   [](SharedReader& self) { return self.use([](Reader& r) { return r.info(); }); })
      .def("read", &SharedReader::read, "at_least"_a = nb::none(),
           "The rest, or whole blocks up to that many. Empty at the end.")
      .def("rewind", [](SharedReader& self) { self.use([](Reader& r) { r.rewind(); }); })
      .def(
          "refresh",
          [](SharedReader& self) { return self.use([](Reader& r) { return r.refresh(); }); },
          "Takes in what was appended since. Returns whether anything was.")
      .def(
          "name",
          [](SharedReader& self, std::uint32_t name) {
            return to_text(self.use([&](Reader& r) { return r.name(name); }));
          },
          "name"_a, "The text of a value in `Events.name`.")
      .def(
          "attributes",
          [](SharedReader& self, std::uint32_t name) {
            return self.use([&](Reader& r) { return by_name(details_of(r, name).attributes); });
          },
          "name"_a, "What else a value in `Events.name` stands for, such as a kernel's grid.")
      .def(
          "stack",
          [](SharedReader& self, std::uint32_t name) {
            return self.use([&](Reader& r) { return r.stack(details_of(r, name).stack); });
          },
          "name"_a, "The frames that a value in `Events.name` stands for, the innermost first.")
      .def(
          "track_label",
          [](SharedReader& self, std::uint32_t source, std::uint64_t block) {
            return to_text(self.use([&](Reader& r) { return r.track_label(source, block); }));
          },
          "source"_a, "block"_a)
      .def(
          "clock_error_ns",
          [](SharedReader& self, std::uint32_t source) {
            return self.use([&](Reader& r) { return r.clock_error_ns(source); });
          },
          "source"_a);
}

ExportFormat parse_format(std::string_view given) {
  constexpr std::string_view kNames[] = {"perfetto", "chrome", "csv", "xrt", "pprof"};
  for (std::size_t i = 0; i < std::size(kNames); ++i) {
    if (lowercase(given) == kNames[i]) return static_cast<ExportFormat>(i);
  }
  fail(ErrorCode::bad_input, "\"{}\" is not a format: perfetto, chrome, csv, xrt or pprof", given);
}

}  // namespace

void bind_trace(nb::module_& module) {
  using Time = std::optional<std::int64_t>;
  using Number = std::optional<std::uint64_t>;
  using Names = std::optional<std::vector<std::string>>;
  bind_reader(module);
  nb::class_<Filter>(module, "Filter", "A part of a trace. Times count from its first event.")
      .def(
          "__init__",
          [](Filter* self, Time from, Time to, Number launch, Number block, const Names& names,
             Number warp, const std::optional<std::string>& kernel) {
            new (self) Filter{{from.value_or(INT64_MIN), to.value_or(INT64_MAX)},
                              launch,
                              block,
                              names.value_or(Names::value_type()),
                              warp,
                              kernel};
          },
          nb::kw_only(), "from_ns"_a = nb::none(), "to_ns"_a = nb::none(), "launch"_a = nb::none(),
          "block"_a = nb::none(), "names"_a = nb::none(), "warp"_a = nb::none(),
          "kernel"_a = nb::none());
  bind_spans(module);
  module.def(
      "summarize",
      [](const Path& path, const Filter* filter, const Names& overlap,
         const std::optional<std::string>& by) {
        Reader reader(path);
        return summarize(reader, {filter ? *filter : Filter(),
                                  overlap.value_or(Names::value_type()),
                                  {},
                                  by ? views::parse_group_by(*by) : GroupBy::none});
      },
      "path"_a, nb::kw_only(), "filter"_a = nb::none(), "overlap"_a = nb::none(),
      "by"_a = nb::none(), WithoutGil());
  module.def(
      "export",
      [](const Path& path, const Path& output, std::string_view format, const Filter* filter) {
        return export_trace(path, output, {parse_format(format), filter ? *filter : Filter()});
      },
      "path"_a, "output"_a, "format"_a = "perfetto", nb::kw_only(), "filter"_a = nb::none(),
      WithoutGil(),
      "Writes perfetto, chrome, csv, xrt or pprof, and replaces `output` in one step.");
  module.def(
      "report_html",
      [](const Path& path) {
        const report::TraceOverview overview = report::read_overview(path);
        const System& system = System::current();
        return report::page(system.read(), system.catalog(), overview);
      },
      "path"_a, WithoutGil(), "The page that `accelscope report` writes.");
  module.def(
      "merge",
      [](const std::vector<Path>& paths, const Path& output) {
        std::vector<std::string> notes;
        for (const Alignment& input : merge_traces(paths, output)) notes.push_back(describe(input));
        return notes;
      },
      "paths"_a, "output"_a, WithoutGil(), "Joins traces, and tells how each was aligned.");
  module.def(
      "import_files",
      [](const std::vector<Path>& paths, const Path& output, const std::optional<Path>& names,
         const std::optional<std::string>& layout, Number segments, std::optional<double> clock_mhz,
         bool frames) {
        return import_files(paths, names, output, {layout, segments, clock_mhz, frames}).warnings;
      },
      "paths"_a, "output"_a, nb::kw_only(), "names"_a = nb::none(), "layout"_a = nb::none(),
      "segments"_a = nb::none(), "clock_mhz"_a = nb::none(), "frames"_a = false, WithoutGil(),
      "Makes a trace from XRT's results or a torch.profiler trace. Returns the warnings.");
}

}  // namespace accelscope::python
