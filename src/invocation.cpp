#include "invocation.hpp"

#include <fmt/core.h>
#include <getopt.h>

#include <algorithm>
#include <bit>

#include "gpumr/error.hpp"
#include "help.hpp"
#include "options.hpp"
#include "text.hpp"

namespace gpumr::cli {
namespace {

const command_spec& find_command(std::string_view name) {
  std::vector<std::string_view> names;
  for (const command_spec& command : all_commands()) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  if (name.starts_with('-')) throw usage_error(fmt::format("a command comes before '{}': {}", name, join(names, ", ")));
  const std::string_view likely = closest(name, names);
  throw usage_error(likely.empty() ? fmt::format("'{}' is not a command; they are {}", name, join(names, ", "))
                                   : fmt::format("'{}' is not a command; did you mean '{}'?", name, likely));
}

/// What SQL and other tools call some options.
constexpr std::pair<std::string_view, std::string_view> other_names[] = {
    {"limit", "top"}, {"head", "top"},        {"n", "top"},        {"delimiter", "sep"},  {"delim", "sep"},
    {"d", "sep"},     {"F", "sep"},           {"filter", "where"}, {"select", "columns"}, {"ignore-case", "lower"},
    {"i", "lower"},   {"force", "overwrite"}, {"jobs", "threads"}, {"j", "threads"},      {"q", "quiet"},
};

std::string advice_on_unknown(std::string_view name, const std::vector<std::string_view>& names,
                              const command_spec& command) {
  if (command.operands == operands::inputs_and_output && (name == "o" || name == "out" || name == "output")) {
    return "OUT is the last argument: " + usage_line(command);
  }
  const auto* const other = std::ranges::find(other_names, name, [](const auto& each) { return each.first; });
  const std::string_view likely = closest(other != std::end(other_names) ? other->second : name, names);
  return likely.empty() ? fmt::format("see 'gpumr {} --help'", command.name)
                        : fmt::format("did you mean --{}?", likely);
}

/// `word` is `--name` or `--name=value`. An abbreviation is refused, since a new option could change its meaning.
const option_spec& find_option(std::string_view word, const command_spec& command) {
  word = word == "-h" ? "--help" : split(word, '=').front();
  const std::string_view name = word.substr(std::min(word.find_first_not_of('-'), word.size()));
  std::vector<std::string_view> names;
  for (const option_spec* option : options_of(~command_set{})) {
    const bool named = option->name == name && word.size() == name.size() + 2;
    if (option->commands & command.id) {
      if (named) return *option;
      names.push_back(option->name);
    } else if (named) {
      throw usage_error(fmt::format("{} is not an option of {}, only of {}", word, command.name,
                                    join(option->command_names(), ", ")));
    }
  }
  throw usage_error(fmt::format("unknown option {}; {}", word, advice_on_unknown(name, names, command)));
}

/// Applies the options among `words`, which start with the command's name, and gives the other words.
std::vector<std::string> take_options(int count, char** words, invocation& call) {
  const auto specs = options_of(call.command->id);
  std::vector<::option> long_options;
  for (const option_spec* spec : specs) {
    const int value = spec->form.empty()          ? no_argument
                      : spec->value_is_optional() ? optional_argument
                                                  : required_argument;
    long_options.push_back({.name = spec->name.data(), .has_arg = value});  // NOLINT(*-stringview-data-usage): literals
  }
  long_options.push_back({});

  constexpr int operand = 1;
  std::vector<std::string> rest;
  optind = 0;
  // The leading "-" keeps the words in order, so that `words[at]` is the one just read.
  for (int at = 1, found = 0; (found = getopt_long(count, words, "-:h", long_options.data(), nullptr)) != -1;
       at = optind) {
    if (found == operand) {
      rest.emplace_back(optarg);
      continue;
    }
    const option_spec& spec = find_option(words[at], *call.command);
    if (found == ':') throw usage_error(fmt::format("--{} needs a value: {}", spec.name, spec.usage()));
    if (found == '?') throw usage_error(fmt::format("--{} takes no value", spec.name));
    spec.apply(call, argument(spec.name, spec.choices(), optarg ? optarg : split(spec.choices(), '|').front()));
  }
  rest.insert(rest.end(), words + optind, words + count);
  return rest;
}

void take_operands(std::vector<std::string> paths, invocation& call) {
  const operands wanted = call.command->operands;
  const auto refuse = [&](std::string_view problem) {
    throw usage_error(fmt::format("{}. Usage: {}", problem, usage_line(*call.command)));
  };
  call.job.output.path = "-";
  if (wanted == operands::none) {
    if (!paths.empty()) refuse(fmt::format("unexpected '{}'", paths.front()));
    paths = {"-"};
  } else if (paths.empty() && wanted != operands::optional_inputs) {
    refuse("IN is missing: name a file, a directory, or - for stdin");
  } else if (wanted == operands::inputs_and_output) {
    if (paths.size() == 1) refuse("OUT is missing: name a new directory, or - for stdout");
    call.job.output.path = std::move(paths.back());
    paths.pop_back();
  }
  call.job.inputs.assign(paths.begin(), paths.end());
}

command job_command(const invocation& call) {
  if (call.command->id <= commands::convert) return static_cast<command>(std::countr_zero(call.command->id));
  return call.job.aggregate.by.empty() && call.job.aggregate.agg.empty() ? command::wordcount : command::aggregate;
}

}  // namespace

invocation parse_command_line(int count, char** words) {
  if (count < 2) throw usage_error("a command is missing; see 'gpumr --help'");
  const std::string_view first = words[1];
  if (first == "--version") return {.request = request::version};
  if (first == "--help" || first == "-h" || first == "help") {
    return {.request = request::help, .command = count > 2 ? &find_command(words[2]) : nullptr};
  }
  invocation call{.command = &find_command(first)};
  std::vector<std::string> paths = take_options(count - 1, words + 1, call);
  if (call.request == request::run) take_operands(std::move(paths), call);
  call.job.command = job_command(call);
  return call;
}

}  // namespace gpumr::cli
