// The parts from which trace.spans() makes its columns.
#include "trace/analysis/spans.hpp"

#include <nanobind/ndarray.h>

#include "bindings.hpp"
#include "views/trace_summary.hpp"

namespace accelscope::python {
namespace {

using namespace trace;
using Columns = nb::typed<nb::dict, nb::str, nb::any>;

struct ReadSpans : Spans {
  std::vector<std::string> warnings;
};

ReadSpans read(const std::filesystem::path& path, const Filter& filter) {
  Reader reader(path);
  ReadSpans spans{read_spans(reader, filter)};
  spans.warnings = views::trace_warnings(
      Summary{.info = reader.info(), .dropped = spans.dropped, .cut = spans.unpaired});
  return spans;
}

// An array that keeps `owner` alive.
template <class T>
nb::object view(nb::handle owner, T* first, std::size_t size, std::size_t step_bytes = sizeof(T)) {
  return nb::cast(nb::ndarray<nb::numpy, T, nb::ndim<1>>(
      first, {size}, owner, {static_cast<std::int64_t>(step_bytes / sizeof(T))}));
}

Columns rows(nb::pointer_and_handle<ReadSpans> self) {
  Columns columns;
  const auto add = [&](const char* title, auto& column) {
    columns[title] = view(self.h, column.data(), column.size());
  };
  add("name", self.p->name);
  add("start_ns", self.p->start_ns);
  add("duration_ns", self.p->duration_ns);
  add("self_ns", self.p->self_ns);
  add("depth", self.p->depth);
  return columns;
}

Columns stretches(nb::pointer_and_handle<ReadSpans> self) {
  using Stretch = Spans::Stretch;
  std::vector<Stretch>& all = self.p->stretches;
  if (all.empty()) all.emplace_back();  // It has no rows.
  Columns columns;
  const auto add = [&](const char* title, auto member) {
    columns[title] = view(self.h, &(all[0].*member), all.size(), sizeof(Stretch));
  };
  add("rows", &Stretch::rows);
  add("kind", &Stretch::kind);
  add("source", &Stretch::source);
  add("kernel", &Stretch::kernel);
  add("launch", &Stretch::launch);
  add("block", &Stretch::block);
  add("warp", &Stretch::warp);
  add("lane", &Stretch::lane);
  add("sm", &Stretch::sm);
  add("role", &Stretch::role);
  return columns;
}

}  // namespace

void bind_spans(nb::module_& module) {
  nb::class_<ReadSpans>(module, "SpanParts")
      .def(
          "__init__",
          [](ReadSpans* self, const std::filesystem::path& path, const Filter& filter) {
            new (self) ReadSpans(read(path, filter));
          },
          "path"_a, "filter"_a, WithoutGil())
      .def_ro("warnings", &ReadSpans::warnings)
      .def_ro("texts", &ReadSpans::texts)
      .def_prop_ro("kinds",
                   [](const ReadSpans&) {
                     return std::vector<std::string>(Spans::kKinds.begin(), Spans::kKinds.end());
                   })
      .def("rows", rows)
      .def("stretches", stretches);
}

}  // namespace accelscope::python
