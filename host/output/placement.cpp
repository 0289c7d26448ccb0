#include "host/output/placement.hpp"

#include <numeric>

#include "core/limits.hpp"
#include "core/message.hpp"

namespace gpumr {
namespace {

/// Hadoop's `Text.hashCode`: 31 times the hash so far, plus each signed byte. Four steps are taken at once.
u32 text_hash(bytes_view key) {
  const auto value = [&](size_t at) { return static_cast<u32>(static_cast<std::int8_t>(key[at])); };
  u32 hash = 1;
  size_t at = 0;
  for (; at + 4 <= key.size(); at += 4) {
    hash = hash * 923521 + value(at) * 29791 + value(at + 1) * 961 + value(at + 2) * 31 + value(at + 3);
  }
  for (; at < key.size(); ++at) hash = hash * 31 + value(at);
  return hash;
}

void check_route_name(const std::string& name) {
  const bool hidden = name.starts_with('.') || name.starts_with('_');
  const auto is_refused = [](char each) {
    return each == '/' || each == '\\' || each == '"' || static_cast<u8>(each) < ' ';
  };
  if (name.empty() || name.size() > 200 || valid_utf8_prefix(bytes_of(name)) != name.size() || hidden ||
      name.starts_with("part-r-") || std::ranges::any_of(name, is_refused)) {
    fail<usage_error>(
        "--route cannot write a file called {}: a name has no slash or quote and does not start with ., _ or part-r-, "
        "as in --route 'capitals=^[A-Z]'",
        excerpt(name));
  }
}

struct placement_scratch {
  explicit placement_scratch(memory_budget& budget) : key(budget), files(budget), starts(budget), cells(budget) {}

  buffer<u8> key;
  buffer<u32> files;
  buffer<u32> starts;
  buffer<cell> cells;
};

}  // namespace

std::string part_name(u32 part) { return fmt::format("part-r-{:05}", part); }

placement::placement(const output_options& options, std::optional<u32> only_part)
    : reducers_(options.reducers), only_part_(only_part) {
  if (reducers_ < 1 || reducers_ + options.routes.size() > limits::output_files) {
    fail<usage_error>("--reducers takes a number from 1 to {}", limits::output_files);
  }
  for (u32 part = 0; part < (only_part ? 1 : reducers_); ++part) names_.push_back(part_name(only_part.value_or(part)));
  for (const route& each : options.routes) {
    check_route_name(each.name);
    const auto file = static_cast<u32>(std::ranges::find(names_, each.name) - names_.begin());
    if (file == names_.size()) names_.push_back(each.name);
    routes_.emplace_back(regex(each.pattern, "--route", regex_scope::search), file);
  }
}

u32 placement::file_of(bytes_view key) const {
  for (const auto& [pattern, file] : routes_) {
    if (pattern.found_in(key)) return file;
  }
  return (text_hash(key) & 0x7fffffff) % reducers_;
}

void placement::divide(const batch& rows, size_t key_columns, workspace& space,
                       function_ref<void(u32, const batch&)> take) const {
  if (names_.size() == 1) {
    // One part's input can give only one row of another's: the totals of no rows at all.
    if (!only_part_ || key_columns != 0 || file_of({}) == *only_part_) take(0, rows);
    return;
  }

  auto& [key, files, starts, cells] = space.scratch<placement_scratch>();
  const auto key_of_row = [&, &key = key](size_t row) -> bytes_view {
    if (key_columns == 1 && !rows.columns[0].cells[row].is_null()) return rows.columns[0][row];
    key.clear();
    for (const column_view& column : rows.columns.first(key_columns)) {
      if (&column != rows.columns.data()) key.push_back('\t');
      key.append(column.cells[row].is_null() ? bytes_of("\\N") : column[row]);
    }
    return key;
  };
  files.reset(rows.rows);
  starts.reset(names_.size() + 1);
  std::ranges::fill(starts, 0);
  for (size_t row = 0; row < rows.rows; ++row) ++starts[(files[row] = file_of(key_of_row(row))) + 1];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);

  cells.reset(rows.columns.size() * rows.rows);
  for (size_t row = 0; row < rows.rows; ++row) {
    const u32 to = starts[files[row] + 1]++;
    for (size_t i = 0; i < rows.columns.size(); ++i) cells[i * rows.rows + to] = rows.columns[i].cells[row];
  }
  std::vector<column_view> share(rows.columns.begin(), rows.columns.end());
  for (u32 file = 0; file < names_.size(); ++file) {
    if (starts[file] == starts[file + 1]) continue;
    for (size_t i = 0; i < share.size(); ++i) share[i].cells = &cells[i * rows.rows + starts[file]];
    take(file, batch::of_columns(share, starts[file + 1] - starts[file]));
  }
}

}  // namespace gpumr
