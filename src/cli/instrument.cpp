#include <memory>

#include "cli/commands.hpp"
#include "cli/machine_options.hpp"
#include "core/fail.hpp"
#include "core/input_file.hpp"
#include "core/output_file.hpp"
#include "core/text.hpp"
#include "ptx/image.hpp"
#include "ptx/twin.hpp"
#include "stacks/symbols.hpp"
#include "system/json.hpp"

namespace accelscope::cli {
namespace {

constexpr std::size_t kMostFileBytes = std::size_t{2} << 30;

struct Options {
  std::string path;
  std::string sites = "loops";
  std::string output;
  bool json = false;
};

struct Kernel {
  std::string name;
  std::vector<ptx::Site> sites;
  std::string reason;  ///< Why it has no twin.
};

struct Outcome {
  std::vector<Kernel> kernels;
  std::vector<std::string> modules;
  std::vector<std::string> refusals;  ///< Of whole modules, whose kernels cannot be named.
};

// Returns the reason if the work is not supported.
std::string refusal_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unsupported) throw;
    return error.what();
  }
  return {};
}

void instrument(const ptx::Program& program, ptx::SiteKinds kinds, Outcome& outcome) {
  ptx::TwinWriter writer(program, ptx::built_in_routines(), {.probes = {.kinds = kinds}});
  bool has_twins = false;
  for (const ptx::Function& function : program.module().functions) {
    if (!function.is_kernel) continue;
    Kernel& kernel = outcome.kernels.emplace_back(Kernel{.name = std::string(function.name)});
    kernel.reason = refusal_of([&] { kernel.sites = writer.add(function).sites; });
    has_twins |= kernel.reason.empty();
  }
  if (has_twins) outcome.modules.push_back(writer.text());
}

std::string as_json(const Outcome& outcome) {
  const auto or_null = [](bool is_known, const auto& value) {
    return is_known ? OrderedJson(value) : OrderedJson();
  };
  OrderedJson kernels = OrderedJson::array();
  for (const Kernel& kernel : outcome.kernels) {
    OrderedJson sites = OrderedJson::array();
    for (const ptx::Site& site : kernel.sites) {
      sites.push_back({{"kind", site.kind()},
                       {"file", or_null(site.place.line != 0, site.place.file)},
                       {"line", or_null(site.place.line != 0, site.place.line)},
                       {"ptx_line", site.ptx_line},
                       {"left_out", or_null(site.is_left_out, ptx::kWhyLeftOut)}});
    }
    kernels.push_back({{"name", kernel.name},
                       {"sites", std::move(sites)},
                       {"reason", or_null(!kernel.reason.empty(), kernel.reason)}});
  }
  return dump_json({{"schema", 1}, {"kernels", kernels}, {"refused", outcome.refusals}}) + "\n";
}

std::string as_text(const Outcome& outcome) {
  std::string text;
  for (const Kernel& kernel : outcome.kernels) {
    text += printable(stacks::demangle(kernel.name)) + "\n";
    if (!kernel.reason.empty()) {
      text += fmt::format("  no twin: {}\n", printable(kernel.reason));
    } else if (kernel.sites.empty()) {
      text += "  each warp's start and end\n";
    }
    for (const ptx::Site& site : kernel.sites) {
      text += fmt::format("  {}", printable(site.name()));
      text += site.is_left_out ? fmt::format(" is left out: {}\n", ptx::kWhyLeftOut) : "\n";
    }
  }
  for (const std::string& reason : outcome.refusals)
    text += fmt::format("A module has no twins: {}\n", printable(reason));
  return text;
}

int run(const Options& options) {
  const auto kinds = ptx::SiteKinds::parse(options.sites);
  std::string file = read_file(options.path, kMostFileBytes);
  if (!ptx::is_binary(file)) file = normalize_text(std::move(file), options.path);
  Outcome outcome;
  try {
    for (const std::string_view image : ptx::images_in(file)) {
      const std::string reason = refusal_of([&] {
        for (const ptx::Program& each : ptx::programs_in(image)) instrument(each, kinds, outcome);
      });
      if (!reason.empty()) outcome.refusals.push_back(reason);
    }
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", options.path, error.what());
  }
  if (outcome.modules.empty()) {
    if (!outcome.kernels.empty()) outcome.refusals.push_back(outcome.kernels.front().reason);
    if (outcome.refusals.empty()) fail(ErrorCode::bad_input, "{} has no kernels", options.path);
    fail(ErrorCode::unsupported, "{} can have no twin: {}", options.path, outcome.refusals.back());
  }
  if (!options.output.empty()) {
    if (outcome.modules.size() > 1) {
      fail(ErrorCode::bad_input, "{} holds {} modules, and -o writes one; give it an object file",
           options.path, outcome.modules.size());
    }
    OutputFile output(options.output, {options.path});
    output.write(outcome.modules.front());
    output.commit();
  }
  if (options.output != "-") print(options.json ? as_json(outcome) : as_text(outcome));
  return 0;
}

}  // namespace

void add_instrument(Command& root) {
  const auto options = std::make_shared<Options>();
  root.subcommand("instrument", "List the loops and waits of kernels, and write their twins")
      .option("file", options->path, "FILE", "PTX, a cubin, a fatbin or a program", Need::required)
      .option("--sites", options->sites, "KINDS",
              "blocks, loops (the default), waits or loops,waits")
      .option("-o,--output", options->output, "FILE", "The PTX of the twins")
      .flag("--json", options->json, "Print JSON")
      .example("accelscope instrument attention.cubin --sites waits -o twin.ptx")
      .run([options] { return run(*options); });
}

}  // namespace accelscope::cli
