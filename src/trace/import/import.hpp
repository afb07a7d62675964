#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "trace/format/writer.hpp"

namespace accelscope::trace {

struct ImportOptions {
  std::optional<std::string> layout;      ///< Of raw buffers: counted, pairs or triples.
  std::optional<std::uint64_t> segments;  ///< Of a buffer of triples.
  std::optional<double> clock_mhz;        ///< Else the file's own figure, else 1000.
  bool frames = false;                    ///< Pair XRT's frame markers into scopes.
};

struct InputFile {
  std::string name;
  std::string bytes;
};

/// Tells each input's format from its content and adds it to `writer`. `names` is XRT's
/// dpu_timestamp_info.json. Throws `bad_input`, naming the file and the place.
void import_buffers(std::vector<InputFile> inputs, std::optional<InputFile> names,
                    const ImportOptions& options, Writer& writer);

/// The same from files, replacing `output` in one step. Returns the number of events and the
/// warnings.
Info import_files(const std::vector<std::filesystem::path>& inputs,
                  const std::optional<std::filesystem::path>& names,
                  const std::filesystem::path& output, const ImportOptions& options = {});

}  // namespace accelscope::trace
