#include "reports.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "gpumr/gpumr.hpp"
#include "terminal.hpp"
#include "text.hpp"

namespace gpumr::cli {
namespace {

std::string property_lines(const file_description::properties& properties, std::string_view indent) {
  size_t width = 0;
  for (const auto& [name, value] : properties) width = std::clamp<size_t>(name.size(), width, 32);
  std::string text;
  for (const auto& [name, value] : properties) {
    text += fmt::format("{}{:{}}  {}\n", indent, printable(name), width, printable(value));
  }
  return text;
}

std::string gibibytes(std::uint64_t bytes) { return fmt::format("{:.1f} GiB", static_cast<double>(bytes) / 0x1p30); }

}  // namespace

std::vector<report::counter> all_counters(const report& result) {
  std::vector<report::counter> counters = {{"Input files", result.input_files},
                                           {"Input bytes", result.input_bytes},
                                           {"CPU bytes", result.cpu_bytes},
                                           {"GPU bytes", result.gpu_bytes},
                                           {"Output rows", result.output_rows}};
  counters.insert(counters.end(), result.counters.begin(), result.counters.end());
  return counters;
}

std::string summary_text(const report& result) {
  const auto bytes = static_cast<double>(result.input_bytes);
  const std::string threads = count_text(result.threads, "thread");
  const std::string where = result.gpu_bytes == 0 ? threads : result.cpu_bytes == 0 ? "GPU" : threads + " and GPU";
  return fmt::format("{} {} from {} in {}; {} ({}/s, {})\n", styled(stderr, style::green, "Done:"),
                     count_text(result.output_rows, "row"), bytes_text(bytes), count_text(result.input_files, "file"),
                     seconds_text(result.seconds), bytes_text(bytes / result.seconds), where);
}

std::string advice_on_output(const output_options& output) {
  const std::string path = output.path.value_or("");
  const auto endings = {".csv", ".tsv", ".txt", ".json", ".jsonl"};
  if (std::ranges::none_of(endings, [&](const char* ending) { return path.ends_with(ending); })) return {};
  return fmt::format("{} {} is a directory of part files. For one file, give - as OUT and redirect it{}.\n",
                     styled(stderr, style::yellow, "Note:"), printable(path),
                     output.format == output_format::text ? "; --output-format says how rows are written" : "");
}

std::string stats_text(const report& result) {
  const auto line = [](std::string_view name, const std::string& value) {
    return fmt::format("  {:36} {:>15}\n", name, value);
  };
  std::string text = "Counters\n";
  for (const auto& [name, value] : all_counters(result)) text += line(name, count_text(value));
  text += fmt::format("Time on {}\n", count_text(result.threads, "thread"));
  for (const auto& [name, seconds] : result.stages) text += line(name, seconds_text(seconds));
  return text + line("total", seconds_text(result.seconds));
}

std::string description_text(const file_description& file) {
  std::string text = styled(stdout, style::bold, printable(file.name)) + "\n" + property_lines(file.facts, "  ");
  if (!file.metadata.empty()) text += "  metadata\n" + property_lines(file.metadata, "    ");
  for (const std::string& advice : file.advice) {
    text += fmt::format("  {} {}\n", styled(stdout, style::yellow, "note:"), printable(advice));
  }
  return text;
}

std::string devices_text(const device_list& found) {
  std::string text = fmt::format("CPU: {}, {}, {} of memory for a job\n", found.simd_level,
                                 count_text(found.threads, "thread"), gibibytes(found.memory));
  if (found.gpus.empty()) text += fmt::format("GPU: none ({})\n", printable(found.why_no_gpu));
  for (const gpu_description& gpu : found.gpus) {
    text +=
        fmt::format("GPU {}: {}, sm_{}, {}, {}\n", &gpu - found.gpus.data(), printable(gpu.name),
                    gpu.compute_capability, count_text(gpu.multiprocessors, "multiprocessor"), gibibytes(gpu.memory));
  }
  return text;
}

}  // namespace gpumr::cli
