#include "cli/command.hpp"

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <cstdio>

#include "accelscope/version.hpp"
#include "core/fail.hpp"
#include "core/log.hpp"

namespace accelscope::cli {
namespace {

constexpr int kCannotBeMet = 1;
constexpr int kBadInput = 2;

// Stricter than CLI11's own conversion, which wraps negative numbers and accepts "nan".
void convert(const std::string& /*name*/, const std::string& text, std::string& target) {
  target = text;
}

template <class Number>
requires std::is_arithmetic_v<Number>
void convert(const std::string& name, const std::string& text, Number& target) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), target);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(target)) {
    fail(ErrorCode::bad_input, "{}: \"{}\" is not a {}", name, text,
         std::is_integral_v<Number> ? "whole number from 0 up" : "number");
  }
}

template <class T>
void convert(const std::string& name, const std::string& text, std::optional<T>& target) {
  convert(name, text, target.emplace());
}

Outline outline_of(const CLI::App& app, const std::string& path) {
  Outline outline{path, app.get_description(), app.get_footer()};
  for (const CLI::Option* option : app.get_options()) {
    std::vector<std::string> names;
    for (const std::string& name : option->get_snames()) names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
    outline.options.push_back({names,
                               option->get_expected_max() == 0 ? "" : option->get_type_name(),
                               option->get_description()});
  }
  for (const CLI::App* child : app.get_subcommands({})) {
    outline.subcommands.push_back(outline_of(*child, path + " " + child->get_name()));
  }
  return outline;
}

int parse_and_run(int argc, char** argv, const std::function<void(Command&)>& define) {
  CLI::App app("Shows what an accelerator is, what its memory holds and what its kernels do.",
               "accelscope");
  app.set_version_flag("--version", std::string("accelscope ") + version());
  Command::Action chosen;
  Command root(app, chosen);
  define(root);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    fail(ErrorCode::bad_input, "{}; see --help", error.what());
  }
  if (!chosen) {
    std::fputs(app.help().c_str(), stderr);
    return kBadInput;
  }
  const int status = chosen();
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    fail(ErrorCode::io, "writing to stdout failed: {}", errno_text());
  }
  return status;
}

}  // namespace

Command Command::subcommand(const std::string& name, const std::string& summary) {
  app_->require_subcommand(0, 1);
  CLI::App* child = app_->add_subcommand(name, summary);
  child->footer(std::string());
  child->add_flag_callback(
      "-v,--verbose", [] { log::set_verbose(true); }, "Log details to stderr");
  return {*child, *chosen_};
}

Command& Command::flag(const std::string& names, bool& target, const std::string& help) {
  app_->add_flag(names, target, help);
  return *this;
}

Command& Command::flag_or_option(const std::string& names, std::optional<std::string>& target,
                                 const std::string& plain, const std::string& value_name,
                                 const std::string& help) {
  const auto take = [&target, plain](const std::string& text) {
    target = text.empty() ? plain : text;
  };
  app_->add_option_function<std::string>(names, take, help)->expected(0, 1)->type_name(value_name);
  return *this;
}

template <class T>
Command& Command::option(const std::string& names, T& target, const std::string& value_name,
                         const std::string& help, Need need) {
  CLI::Option* added = nullptr;
  if constexpr (std::is_same_v<T, std::vector<std::string>>) {
    added = app_->add_option(names, target, help);
    // A repeated option takes one value each time, so it cannot swallow a positional argument.
    if (names.starts_with('-')) added->allow_extra_args(false);
  } else {
    added = app_->add_option_function<std::string>(
        names, [&target, names](const std::string& text) { convert(names, text, target); }, help);
  }
  added->type_name(value_name)->required(need == Need::required);
  return *this;
}

#define ACCELSCOPE_OPTION_TYPE(T)                                                 \
  template Command& Command::option(const std::string&, std::type_identity_t<T>&, \
                                    const std::string&, const std::string&, Need)
ACCELSCOPE_OPTION_TYPE(std::string);
ACCELSCOPE_OPTION_TYPE(std::uint64_t);
ACCELSCOPE_OPTION_TYPE(double);
ACCELSCOPE_OPTION_TYPE(std::optional<std::string>);
ACCELSCOPE_OPTION_TYPE(std::optional<std::uint64_t>);
ACCELSCOPE_OPTION_TYPE(std::optional<double>);
ACCELSCOPE_OPTION_TYPE(std::vector<std::string>);

Command& Command::example(const std::string& command_line) {
  const std::string before = app_->get_footer();
  app_->footer((before.empty() ? "Examples:" : before) + "\n  " + command_line);
  return *this;
}

Outline Command::outline() const { return outline_of(*app_, app_->get_name()); }

void Command::run(Action action) {
  // A parent is called back too, and must yield to its subcommand.
  app_->callback([chosen = chosen_, app = app_, action = std::move(action)] {
    if (app->get_subcommands().empty()) *chosen = action;
  });
}

int run_program(int argc, char** argv, const std::function<void(Command&)>& define) {
  try {
    return parse_and_run(argc, argv, define);
  } catch (const Error& error) {
    log::write("error", error.what());
    return error.code() == ErrorCode::bad_input ? kBadInput : kCannotBeMet;
  } catch (const std::exception& error) {
    log::write("error", error.what());
    return kCannotBeMet;
  }
}

}  // namespace accelscope::cli
