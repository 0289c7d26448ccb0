#include "host/jobs/make_report.hpp"

#include <fmt/core.h>

namespace gpumr {
namespace {

struct tally_text {
  tally which;
  const char* name;
  const char* warning = nullptr;  ///< It is followed by the count.
};

constexpr tally_text texts[] = {
    {tally::input_rows, "Input rows"},
    {tally::filtered_rows, "Rows left out by --where"},
    {tally::unmatched_lines, "Lines not matching --pattern",
     "lines that do not match --pattern from their start to their end were read as rows of NULLs"},
    {tally::separator_only_rows, "Rows of only separators",
     "rows of only separators were read as empty cells, which --where 'C is not null' leaves out"},
    {tally::quoted_text_cells, "Cells that start with a quote",
     "cells start with a quote, which was read as text; --format csv reads quoted cells"},
    {tally::padded_headers, "Files with blanks after separators",
     "files have a blank after each separator of the header; cells keep theirs unless --trim is given"},
    {tally::bad_values_nulled, "Bad values read as NULL", "bad values were read as NULL"},
    {tally::invalid_utf8_in_words, "Words that are not UTF-8",
     "bytes that are not UTF-8 were counted as letters; if the text has another encoding, name it with --encoding. "
     "Words that hold them"},
    {tally::invalid_utf8_replaced, "Invalid UTF-8 replaced", "invalid UTF-8 was written as U+FFFD"},
    {tally::hidden_files, "Hidden names skipped", "names that start with _ or . were skipped, which --hidden reads"},
    {tally::pruned_partitions, "Partitions skipped by --where"},
    {tally::regex_split_bytes, "Bytes split by RE2 on the host"},
    {tally::ngram_bytes, "Bytes made into n-grams on the host"},
    {tally::reparsed_splits, "CSV splits read twice"},
    {tally::rare_cells, "Cells on the wide-number path"},
    {tally::gpu_deferred_rows, "Rows the GPU left to the host"},
    {tally::gpu_hashed_batches, "GPU batches hashed"},
    {tally::gpu_sorted_batches, "GPU batches sorted"},
    {tally::gpu_runs, "GPU runs"},
    {tally::compactions, "Merges in memory"},
    {tally::spilled_bytes, "Spilled bytes"},
    {tally::retried_requests, "Requests retried"},
};
static_assert(std::size(texts) + 2 == static_cast<size_t>(tally::count), "all but each back end's bytes are named");

}  // namespace

report make_report(const session& finished, u64 input_files) {
  const tallies counts = finished.threads.total_counts();
  report made{.input_files = input_files,
              .input_bytes = finished.meter.total().value_or(finished.meter.bytes_read()),
              .output_rows = finished.meter.rows_written(),
              .cpu_bytes = counts[tally::cpu_bytes],
              .gpu_bytes = counts[tally::gpu_bytes],
              .threads = finished.settings.threads,
              .stages = finished.meter.stages(),
              .warnings = finished.warnings};
  for (const report::stage& stage : made.stages) made.seconds += stage.seconds;
  for (const auto& [which, name, warning] : texts) {
    if (counts[which] == 0) continue;
    made.counters.push_back({name, counts[which]});
    if (warning != nullptr) made.warnings.push_back(fmt::format("{}: {}", warning, counts[which]));
  }
  made.counters.push_back({"Peak buffer bytes", finished.memory.peak()});
  return made;
}

}  // namespace gpumr
