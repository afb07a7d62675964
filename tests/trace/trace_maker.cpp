// Writes the trace that stdin describes, one command a line, so that tests can make exact ones.
// conftest.py lists the commands.

#include <iomanip>
#include <iostream>
#include <map>
#include <sstream>

#include "core/parse.hpp"
#include "trace/format/writer.hpp"

using namespace accelscope;
using namespace accelscope::trace;

namespace {

// A name that begins with "@" goes on ";key=value" for each attribute, and ";frame" for each frame
// from the outermost.
std::uint32_t detailed_name(Writer& writer, const std::string& text) {
  const std::vector<std::string_view> parts = split(std::string_view(text).substr(1), ';');
  Details details;
  for (std::string_view part : std::span(parts).subspan(1)) {
    if (part.find('=') == part.npos) {
      details.stack = writer.add_frame(details.stack, part);
      continue;
    }
    details.attributes.push_back({std::string(take_until(part, '=')), std::string(part)});
    if (const auto number = parse_unsigned(part))
      details.attributes.back().value = std::int64_t(*number);
  }
  return writer.intern(parts[0], details);
}

void read_events(std::istream& in, Writer& writer, std::vector<Event>& events) {
  events.clear();
  unsigned kind = 0;
  std::string name;
  for (Event event; in >> kind >> std::quoted(name) >> event.time_ns >> event.value;) {
    event.kind = static_cast<EventKind>(kind);
    event.name = name[0] == '#'   ? kNumericId | std::stoul(name.substr(1))
                 : name[0] == '@' ? detailed_name(writer, name)
                                  : writer.intern(name);
    events.push_back(event);
  }
}

void obey(std::istream& script, Writer& writer) {
  std::map<int, Writer::Stream> streams;
  std::vector<Event> events;
  for (std::string line; std::getline(script, line);) {
    std::istringstream in(line);
    std::string command;
    in >> command;
    if (command == "source") {
      unsigned kind = 0;
      Source source;
      in >> kind >> std::quoted(source.name) >> source.sm_count >> source.simulated;
      source.kind = static_cast<SourceKind>(kind);
      writer.add_source(source);
    } else if (command == "sync") {
      std::uint32_t source = 0;
      ClockSync sync;
      in >> source >> sync.source_ns >> sync.host_ns >> sync.error_ns;
      writer.add_clock_sync(source, sync);
    } else if (command == "fault") {
      writer.add_warning("a kernel faulted");
      writer.mark_incomplete();
    } else if (command == "run") {
      int stream = 0;
      Run run;
      in >> stream >> run.track.source >> run.track.launch >> run.track.block >> run.track.warp >>
          run.track.lane >> run.sm >> run.flow >> run.dropped >> run.stall_at_ns >> run.stall_ns >>
          run.last;
      read_events(in, writer, events);
      run.events = events;
      streams.try_emplace(stream, writer).first->second.append(run);
    } else {
      for (auto& [number, stream] : streams) stream.flush();
      if (command == "finish") writer.finish();
      std::cout << writer.bytes_written() << '\n' << std::flush;
    }
  }
}

}  // namespace

/// Usage: trace_maker FILE [HOST REALTIME_NS MONOTONIC_NS]
int main(int argc, char** argv) {
  if (argc == 5) {
    OutputFile file(argv[1]);
    Writer writer(file, {argv[2], argv[2], 1, std::stoll(argv[3]), std::stoll(argv[4])});
    obey(std::cin, writer);
    file.commit();
  } else {
    Writer writer(argv[1]);
    obey(std::cin, writer);
  }
}
