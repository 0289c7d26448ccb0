#pragma once

#include <string>
#include <vector>

#include "gpumr/job.hpp"
#include "gpumr/report.hpp"

/// What the library reports, as text for people. Each result is whole lines.
namespace gpumr::cli {

/// The report's fixed counts, and then its further ones.
[[nodiscard]] std::vector<report::counter> all_counters(const report& result);

[[nodiscard]] std::string summary_text(const report& result);
/// Empty unless OUT is named as if it were to be one file.
[[nodiscard]] std::string advice_on_output(const output_options& output);
[[nodiscard]] std::string stats_text(const report& result);
[[nodiscard]] std::string description_text(const file_description& file);
[[nodiscard]] std::string devices_text(const device_list& found);

}  // namespace gpumr::cli
