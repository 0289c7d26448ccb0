// Times the kernels on text that is already in device memory.

#include <chrono>
#include <deque>
#include <fstream>
#include <future>
#include <map>
#include <sstream>

#include "core/aggregate/plan.hpp"
#include "core/message.hpp"
#include "host/aggregate/aggregate_query.hpp"
#include "kernels/batch_runner.hpp"
#include "thrust_baseline.hpp"
#include "workloads.hpp"

namespace gpumr::bench {
namespace {

constexpr const char* usage = R"(usage: kernel_bench english=FILE [NAME=VALUE...]
  scale=1       multiplies the size of every workload
  only=NAME     runs one workload
  repeat=3      reports the fastest of so many runs
  batch=32      MiB in a batch
  memory=16384  MiB for the device's table
  baseline=1    0 leaves out the Thrust word count
  write=FILE    writes the text of the `only` workload, and runs nothing
  read=FILE     gives the `only` workload this text instead
)";

using settings = std::map<std::string, std::string>;

settings read_settings(std::span<char*> arguments) {
  settings given = {{"english", ""},     {"scale", "1"},    {"only", ""},  {"repeat", "3"}, {"batch", "32"},
                    {"memory", "16384"}, {"baseline", "1"}, {"write", ""}, {"read", ""}};
  for (const std::string argument : arguments) {
    const size_t equals = argument.find('=');
    const auto setting = given.find(argument.substr(0, equals));
    if (equals == std::string::npos || setting == given.end()) throw usage_error(usage);
    setting->second = argument.substr(equals + 1);
  }
  if (given["english"].empty()) throw usage_error(usage);
  return given;
}

std::string read_text(const std::string& path) {
  std::ostringstream text;
  if (!(text << std::ifstream(path).rdbuf())) fail("cannot read {}", path);
  return std::move(text).str();
}

struct kept_runs final : run_sink {
  std::vector<run> runs;

  void take(run run) override { runs.push_back(std::move(run)); }
};

struct measurement {
  double inserting = 0;  ///< Seconds, with the drains of a table that filled.
  double draining = 0;   ///< The last drain: sort, reduce and download.
  u64 counted = 0;
  u64 records = 0;
};

measurement measure(const gpu::device_job& job, const delimited_layout* layout, std::string_view text,
                    const settings& given) {
  memory_budget memory(64 * gib);
  const job_context context{.memory = memory};
  workspace space(context);
  kept_runs sink;
  const gpu::table_limits limits{
      .device_bytes = std::min(std::stoul(given.at("memory")) * mib, gpu::free_device_memory() / 2),
      .host_bytes = memory.limit() / 4,
      .slots = ~size_t{0},
      .input_bytes = text.size()};
  gpu::device_table table(job, {}, limits, memory, sink);

  const size_t batch_bytes = std::stoul(given.at("batch")) * mib;
  std::deque<gpu::batch_runner> batches;
  while (!text.empty()) {
    const bytes_view lines = bytes_of(text.substr(0, text.rfind('\n', batch_bytes - 1) + 1));
    if (lines.empty()) fail("a line is longer than a batch");
    text.remove_prefix(lines.size());
    gpu::batch_runner& next = batches.emplace_back(job, table, space, batch_bytes);
    next.batch().shape = layout == nullptr ? batch_shape::text : batch_shape::delimited;
    next.batch().layout = layout;
    next.batch().positions = static_cast<u32>(lines.size());
    next.queue().copy(next.batch().bytes, lines.data(), lines.size());
  }

  auto lap_start = std::chrono::steady_clock::now();
  const auto lap = [&] {
    const auto began = std::exchange(lap_start, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(lap_start - began).count();
  };
  for (gpu::batch_runner& batch : batches) batch.start();
  for (gpu::batch_runner& batch : batches) {
    if (batch.finish()) fail("the device left rows to the host");
  }
  measurement result{.inserting = lap()};
  table.drain(space);
  result.draining = lap();

  for (const run& run : sink.runs) {
    result.records += run.size();
    for (size_t i = 0; i < run.size(); ++i) result.counted += run.records().state(i)[0];
  }
  return result;
}

void report(const workload& workload, const std::string& text, const settings& given) {
  const bool counts_words = workload.agg.empty();
  std::optional<aggregate_query> query;
  delimited_layout layout{.null_text = "\\N"};
  if (!counts_words) {
    query.emplace(aggregate_options{workload.by, workload.agg}, input_options{.where = workload.where});
    for (const column_name& column : query->input_columns()) layout.fields.push_back(std::stoul(column) - 1);
  }
  const auto job = counts_words ? gpu::make_device_job(token_rules{}) : gpu::make_device_job(query->plan());

  measurement best{.inserting = 1e9};
  double baseline = 1e9;
  const bool has_baseline = counts_words && given.at("baseline") != "0";
  for (int round = std::stoi(given.at("repeat")); round > 0; --round) {
    const measurement next = measure(*job, counts_words ? nullptr : &layout, text, given);
    if (next.inserting + next.draining < best.inserting + best.draining) best = next;
    if (!has_baseline) continue;
    const baseline_result plain = count_words_with_thrust(text);
    if (plain.tokens != next.counted) fail("Thrust counted {} tokens, and gpumr {}", plain.tokens, next.counted);
    baseline = std::min(baseline, plain.seconds);
  }

  const double gigabytes = static_cast<double>(text.size()) / 1e9;
  fmt::print("| {} | {:.1f} | {} | {} | {:.3g} | {:.3g} | {} |\n", workload.name, gigabytes * 1e3, best.counted,
             best.records, gigabytes / best.inserting, gigabytes / (best.inserting + best.draining),
             has_baseline ? fmt::format("{:.3g}", gigabytes / baseline) : "");
  std::fflush(stdout);
}

void run_benchmarks(const settings& given) {
  const std::string english = read_text(given.at("english"));
  std::vector<workload> chosen = workloads(english, std::stod(given.at("scale")));
  const std::string& only = given.at("only");
  std::erase_if(chosen, [&](const workload& workload) { return !only.empty() && workload.name != only; });
  if (chosen.empty()) fail<usage_error>("no workload is named {}", excerpt(only));

  if (const std::string& path = given.at("write"); !path.empty()) {
    if (!(std::ofstream(path) << chosen.front().make_text() << std::flush)) fail("cannot write {}", path);
    return;
  }

  // Making the texts takes far longer than counting them.
  std::vector<std::future<std::string>> texts;
  texts.reserve(chosen.size());
  for (const workload& workload : chosen) {
    const std::string& path = given.at("read");
    texts.push_back(
        std::async(std::launch::async, [&] { return path.empty() ? workload.make_text() : read_text(path); }));
  }
  for (const auto& text : texts) text.wait();
  fmt::print("| workload | MB | counted | records | GB/s | GB/s, sorted and on the host | Thrust GB/s |\n");
  fmt::print("| --- | ---: | ---: | ---: | ---: | ---: | ---: |\n");
  for (size_t i = 0; i < chosen.size(); ++i) report(chosen[i], texts[i].get(), given);
}

}  // namespace
}  // namespace gpumr::bench

int main(int count, char** arguments) {
  try {
    gpumr::bench::run_benchmarks(gpumr::bench::read_settings({arguments + 1, arguments + count}));
    return 0;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
  }
}
