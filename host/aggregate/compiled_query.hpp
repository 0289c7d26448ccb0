#pragma once

#include <optional>
#include <vector>

#include "core/aggregate/plan.hpp"
#include "core/regex.hpp"
#include "core/result.hpp"
#include "gpumr/job.hpp"
#include "host/aggregate/decimal.hpp"
#include "host/aggregate/query_syntax.hpp"

namespace gpumr {

/// A `~` or `!~` condition, which only the host can test.
struct search {
  operand source;
  regex pattern;
  bool wanted = true;  ///< Whether the rows to keep are those in which the pattern is found.

  [[nodiscard]] bool keeps(cell_text text) const {
    return !text.is_null() && pattern.found_in({text.data, text.size}) == wanted;
  }
};

/// One item of `--agg`.
struct aggregate_result {
  aggregate_function function = aggregate_function::count_rows;
  u32 measure = 0;  ///< Its index in the plan. `count_rows` and `distinct` have none.
  u8 tag = 0;       ///< That of its extra records.
};

/// An extra record's key has a zero byte and a tag after its group's key.
inline constexpr size_t extra_tag_bytes = 2;

/// The tags of a measure's extra records, each of whose keys is the group's, a zero byte, the tag and:
struct measure_tags {
  u8 sum = 0;  ///< An integer key, the index of a `decimal::limb` that the record's sum words hold.
  u8 min = 0;  ///< A value with an odd ordinal: a number's printed key, or a string's bytes.
  u8 max = 0;
};

/// Indexes, beyond any limb's, of the records that stand for what is not finite in a sum.
enum special_limb : i64 { minus_infinity_limb = i64{1} << 40, plus_infinity_limb, not_a_number_limb };

/// A plan, and all that the host knows beside it.
struct compiled_query {
  /// Throws a `usage_error` for what is wrong.
  compiled_query(const aggregate_options& options, const input_options& input);

  /// Whether it takes the `min` or `max` of text, whose ordinals are often odd.
  [[nodiscard]] bool has_text_extremes() const;

  /// Where a condition is a search, the plan tests a further column instead, which a stage before the GPU fills.
  aggregate_plan plan;
  std::vector<column_name> columns;
  bad_value_rule bad_values;

  std::vector<std::optional<search>> searches;  ///< For each condition.
  std::vector<decimal> exact_constants;         ///< For each constant.
  std::vector<measure_tags> tags;               ///< For each measure.
  std::vector<aggregate_result> results;
  std::vector<result_column> result_columns;
};

}  // namespace gpumr
