#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <new>

#include "bench.hpp"
#include "gpumr/gpumr.hpp"
#include "hadoop_reporter.hpp"
#include "help.hpp"
#include "invocation.hpp"
#include "json.hpp"
#include "reports.hpp"
#include "signals.hpp"
#include "terminal.hpp"

namespace gpumr::cli {
namespace {

enum exit_status { done = 0, failed = 1, wrong_usage = 2 };

/// Rows sent to a terminal or a pipe may reach the screen, where a progress bar would garble them.
bool rows_may_be_shown(const job& work) {
  struct stat output{};
  return work.output.path == "-" && fstat(STDOUT_FILENO, &output) == 0 && !S_ISREG(output.st_mode);
}

report run_with_progress(const invocation& call) {
  const std::stop_token stop = stop_on_signals();
  progress_bar display(!call.quiet && !rows_may_be_shown(call.job));
  hadoop_reporter hadoop(call.command->id & (commands::map | commands::reduce));
  const auto on_progress = [&](const progress& now) {
    display.show(now);
    hadoop.note(now);
  };
  report result = execute(call.job, {.on_progress = on_progress, .stop = stop});
  hadoop.finish(result);
  return result;
}

void run_job(const invocation& call) {
  const report result = run_with_progress(call);
  print_warnings(result);
  const bool is_filter = call.command->id & (commands::map | commands::reduce | commands::cat);
  if (call.stats != stats_style::none) {
    print_message(call.stats == stats_style::json ? stats_json(result) : stats_text(result));
  } else if (!call.quiet && !is_filter && isatty(STDERR_FILENO)) {
    print_message(summary_text(result) + advice_on_output(call.job.output));
  }
}

void run_inspect(const invocation& call) {
  if (!call.json) {
    inspect(call.job.inputs, call.job.input,
            [](const file_description& file) { print_output(description_text(file)); });
    return;
  }
  std::vector<file_description> files;
  inspect(call.job.inputs, call.job.input, [&](const file_description& file) { files.push_back(file); });
  print_output(descriptions_json(files));
}

void run_bench(const invocation& call) {
  const comparison found = compare_backends(call, stop_on_signals());
  for (const comparison::run& run : found.runs) print_warnings(run.result);
  print_output(call.json ? comparison_json(found) : comparison_text(found));
  if (!found.results_equal) throw error("the back ends gave different results, which is a fault in gpumr");
}

void run(const invocation& call) {
  if (call.request == request::version) return print_output(fmt::format("gpumr {}\n", version()));
  if (call.request == request::help) return print_output(call.command ? command_help(*call.command) : general_help());
  switch (call.command->id) {
    case commands::inspect: return run_inspect(call);
    case commands::devices: return print_output(devices_text(devices()));
    case commands::bench: return run_bench(call);
    default: return run_job(call);
  }
}

exit_status run(int count, char** words) {
  // A closed pipe and a file size limit then fail a write, and the job can clean up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    if (count == 1) print_message(general_help() + "\n");
    run(parse_command_line(count, words));
    return done;
  } catch (const output_closed&) {
    return done;
  } catch (const cancelled&) {
    die_by_signal();
  } catch (const usage_error& failure) {
    print_error(failure.what());
    return wrong_usage;
  } catch (const std::bad_alloc&) {
    print_error("out of memory; with a lower --memory the job spills to disk sooner");
  } catch (const std::exception& failure) {
    print_error(failure.what());
  }
  return failed;
}

}  // namespace
}  // namespace gpumr::cli

int main(int count, char** words) { return gpumr::cli::run(count, words); }
