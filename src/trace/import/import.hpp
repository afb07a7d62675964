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

/// What an error names when an input is none of them.
inline constexpr std::string_view kFormatsRead =
    "torch.profiler or Chrome JSON, and XRT's timeline JSON, AIE Profile and AIE Debug tables and "
    "raw debug buffers";

/// Tells each input's format from its content, and replaces `output` in one step. `names` is XRT's
/// dpu_timestamp_info.json. Returns the number of events and the warnings. Throws `bad_input`,
/// naming the file and the place.
Info import_files(const std::vector<std::filesystem::path>& inputs,
                  const std::optional<std::filesystem::path>& names,
                  const std::filesystem::path& output, const ImportOptions& options = {});

}  // namespace accelscope::trace
