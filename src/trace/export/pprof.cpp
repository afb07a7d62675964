#include "trace/export/pprof.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <map>
#include <protozero/pbf_writer.hpp>

#include "core/fail.hpp"
#include "core/parse.hpp"
#include "trace/analysis/books.hpp"
#include "trace/ledger_names.hpp"

namespace accelscope::trace {
namespace {

using protozero::pbf_writer;

// Field numbers from pprof's profile.proto.
namespace profile {
enum { sample_type = 1, sample = 2, mapping = 3, location = 4, function = 5, strings = 6 };
}
namespace sample {
enum { locations = 1, values = 2, label = 3 };
}
namespace label {
enum { key = 1, text = 2 };
}
namespace value_type {
enum { type = 1, unit = 2 };
}
namespace mapping {
enum { id = 1, has_functions = 7 };
}
namespace location {
enum { id = 1, mapping = 2, line = 4 };
}
namespace line {
enum { function = 1, number = 2 };
}
namespace function {
enum { id = 1, name = 2, file = 4 };
}

class Profile {
 public:
  Profile() {
    index_of("");
    for (const auto& [type, unit] :
         {std::pair("inuse_objects", "count"), std::pair("inuse_space", "bytes")}) {
      const auto indices = std::pair(index_of(type), index_of(unit));
      pbf_writer to(writer_, profile::sample_type);
      to.add_int64(value_type::type, indices.first);
      to.add_int64(value_type::unit, indices.second);
    }
    // It tells a reader not to look for a program to take the names from.
    pbf_writer to(writer_, profile::mapping);
    to.add_uint64(mapping::id, 1);
    to.add_bool(mapping::has_functions, true);
  }

  void add(const DeviceLedger& device, const MemoryStack& stack) {
    const std::string owner =
        owner_title(stack) + (stack.kernel.empty() ? "" : " of " + stack.kernel);
    std::vector<std::uint64_t> locations{location_of('[' + owner + ']')};
    for (const std::string& frame : stack.frames) locations.push_back(location_of(frame));
    const std::array<std::int64_t, 2> values{stack.count, stack.bytes};
    const std::array labels{std::pair(index_of("device"), index_of(device.device)),
                            std::pair(index_of("pid"), index_of(std::to_string(device.pid)))};
    pbf_writer to(writer_, profile::sample);
    to.add_packed_uint64(sample::locations, locations.begin(), locations.end());
    to.add_packed_int64(sample::values, values.begin(), values.end());
    for (const auto& [key, text] : labels) {
      pbf_writer entry(to, sample::label);
      entry.add_int64(label::key, key);
      entry.add_int64(label::text, text);
    }
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  std::int64_t index_of(const std::string& text) {
    const auto [entry, added] = strings_.try_emplace(text, strings_.size());
    if (added) writer_.add_string(profile::strings, text);
    return entry->second;
  }

  // A frame is "function (file:line)", "function (library)" or any other text.
  std::uint64_t location_of(const std::string& frame) {
    const auto [known, added] = locations_.try_emplace(frame, locations_.size() + 1);
    if (!added) return known->second;
    const std::size_t open = frame.ends_with(')') ? frame.rfind(" (") : frame.npos;
    std::string file = open != frame.npos ? frame.substr(open + 2, frame.size() - open - 3) : "";
    const std::size_t colon = file.rfind(':');
    const auto number = colon != file.npos ? parse_unsigned(file.substr(colon + 1)) : std::nullopt;
    if (number) file.erase(colon);
    const std::pair names(index_of(frame.substr(0, open)), index_of(file));
    const auto [owner, is_new] = functions_.try_emplace(names, functions_.size() + 1);
    if (is_new) {
      pbf_writer to(writer_, profile::function);
      to.add_uint64(function::id, owner->second);
      to.add_int64(function::name, names.first);
      to.add_int64(function::file, names.second);
    }
    pbf_writer to(writer_, profile::location);
    to.add_uint64(location::id, known->second);
    to.add_uint64(location::mapping, 1);
    pbf_writer place(to, location::line);
    place.add_uint64(line::function, owner->second);
    place.add_uint64(line::number, number.value_or(0));
    return known->second;
  }

  std::string bytes_;
  pbf_writer writer_{bytes_};
  std::map<std::string, std::int64_t> strings_;
  std::map<std::string, std::uint64_t> locations_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::uint64_t> functions_;
};

std::string gzip(const std::string& bytes) {
  constexpr int kWithGzipHeader = 15 + 16;
  z_stream stream{};
  deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kWithGzipHeader, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  const int result = deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (result != Z_STREAM_END) fail(ErrorCode::io, "compressing the profile failed");
  return packed;
}

}  // namespace

std::string pprof_profile(const std::vector<DeviceLedger>& ledgers) {
  Profile profile;
  for (const DeviceLedger& device : ledgers) {
    for (const MemoryStack& stack : device.stacks) profile.add(device, stack);
    const std::int64_t rest = device.unexplained_bytes.value_or(0);
    if (rest != 0) profile.add(device, {{.kind = ledger::kUnexplained, .bytes = rest}});
  }
  return gzip(profile.bytes());
}

}  // namespace accelscope::trace
