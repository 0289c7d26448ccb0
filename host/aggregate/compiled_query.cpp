#include "host/aggregate/compiled_query.hpp"

#include <algorithm>

#include "core/limits.hpp"
#include "core/message.hpp"
#include "formats/table/schema_parser.hpp"

namespace gpumr {
namespace {

bool same_reading(const operand& a, const operand& b) { return a.column == b.column && a.as_value == b.as_value; }

class compiler {
 public:
  compiler(const input_options& input, compiled_query& query)
      : query_(query), plan_(query.plan), schema_(parse_schema(input.schema)) {
    if (input.decimal_comma) {
      plan_.style = {',', '.'};
    } else if (input.thousands) {
      plan_.style.thousands = ',';
    }
    plan_.layout = {word_rule::add};
    for (const std::string& option : input.where) {
      for (const condition_syntax& test : parse_conditions(option)) add_condition(test);
    }
  }

  void add_key(const key_syntax& key) {
    const key_part part{as_declared(key.column), key.substring.has_value(), key.substring.value_or(substring{})};
    plan_.keys.push_back(part);
    query_.result_columns.push_back({key.name, true, !part.is_text() && !part.source.is_date()});
  }

  void add_aggregate(const aggregate_syntax& item) {
    if (query_.results.size() == limits::aggregates) {
      fail<usage_error>("--agg has more than {} items", limits::aggregates);
    }
    aggregate_result result{item.function, 0, static_cast<u8>(query_.results.size())};
    bool is_number = true;
    switch (item.function) {
      case aggregate_function::count_rows: break;
      case aggregate_function::distinct: add_distinct(as_declared(item.column), result); break;
      case aggregate_function::count: count_nulls(measure_of(as_declared(item.column), result)); break;
      case aggregate_function::sum:
      case aggregate_function::avg: add_sum(item, result); break;
      case aggregate_function::min:
      case aggregate_function::max: is_number = add_extreme(item, result); break;
    }
    query_.results.push_back(result);
    query_.result_columns.push_back({item.name, false, is_number});
  }

  /// Numbers the columns that hold the searches' verdicts, now that all the others are known.
  void finish() {
    plan_.column_count = static_cast<u32>(query_.columns.size());
    for (size_t i = 0; i < plan_.conditions.size(); ++i) {
      if (query_.searches[i]) plan_.conditions[i].source.column = plan_.column_count++;
    }
  }

 private:
  /// Values of a numeric or date type, or else bytes.
  operand as_declared(const column_name& name) {
    auto& names = query_.columns;
    // A header may tell names apart by their case alone.
    const auto index = static_cast<u32>(std::ranges::find(names, name) - names.begin());
    if (index == names.size()) names.push_back(name);
    const column_type type = declared_type(schema_, name);
    if (!type.is_numeric() && type.kind != type_kind::date) return {index, false, {}};
    return {index, true, type};
  }

  operand as_value(const column_name& name) {
    operand source = as_declared(name);
    source.as_value = true;
    return source;
  }

  [[nodiscard]] bool is_untyped(const column_name& name) const {
    return declared_type(schema_, name).kind == type_kind::untyped;
  }

  void add_condition(const condition_syntax& test) {
    const auto is_number = [](const literal& value) {
      return !value.quoted && scan_number(as_cell(value.text), {}, [](u32 /*digit*/) {}).valid;
    };
    const bool numeric = !test.is_search && !test.values.empty() && is_untyped(test.column) &&
                         std::ranges::all_of(test.values, is_number);
    const operand source = numeric ? as_value(test.column) : as_declared(test.column);
    condition rule{source, test.accepted, static_cast<u32>(plan_.constants.size())};
    std::optional<search>& searched = query_.searches.emplace_back();
    if (test.is_search) {
      searched = {source, regex(test.values[0].text, "--where", regex_scope::search), test.accepted == outcome::equal};
      rule = {{.as_value = true}, outcome::not_null};
    } else {
      source.as_value ? add_value_constants(test, source) : add_text_constants(test);
      rule.constant_count = static_cast<u32>(plan_.constants.size()) - rule.first_constant;
    }
    plan_.conditions.push_back(rule);
  }

  void add_text_constants(const condition_syntax& test) {
    std::vector<literal> values = test.values;
    std::ranges::sort(values, {}, &literal::text);
    for (const literal& value : values) {
      plan_.constants.push_back({0, static_cast<u32>(plan_.text.size()), static_cast<u32>(value.text.size())});
      plan_.text.insert(plan_.text.end(), value.text.begin(), value.text.end());
      query_.exact_constants.emplace_back();
    }
  }

  void add_value_constants(const condition_syntax& test, const operand& source) {
    std::vector<decimal> values;
    for (const literal& value : test.values) {
      const cell_text text = as_cell(value.text).trimmed();
      std::optional<decimal> exact;
      if (number day; !source.is_date()) {
        exact = decimal::parse(text);
      } else if (parse_date(text, day)) {
        exact = decimal(day);
      }
      if (!exact || !(exact->is_finite() || source.is_float())) {
        fail<usage_error>("--where: {} is not a {}, as the type of column {} needs", excerpt(value.text),
                          source.is_date() ? "date such as 2024-02-29" : "number such as 1000.5", excerpt(test.column));
      }
      values.push_back(*exact);
    }
    std::ranges::sort(values);
    for (const decimal& value : values) {
      plan_.constants.push_back({value.doubled_fixed()});
      query_.exact_constants.push_back(value);
    }
  }

  void add_distinct(const operand& source, aggregate_result& result) {
    const auto known = std::ranges::find_if(
        plan_.distincts, [&](const distinct_part& each) { return same_reading(each.part.source, source); });
    if (known != plan_.distincts.end()) {
      result.tag = known->tag;
    } else {
      plan_.distincts.push_back({{source}, result.tag});
    }
  }

  measure& measure_of(const operand& source, aggregate_result& result) {
    auto& measures = plan_.measures;
    result.measure = static_cast<u32>(
        std::ranges::find_if(measures, [&](const measure& each) { return same_reading(each.source, source); }) -
        measures.begin());
    if (result.measure == measures.size()) {
      measures.push_back({source});
      query_.tags.emplace_back();
    }
    return measures[result.measure];
  }

  u32 add_words(std::initializer_list<word_rule> rules) {
    plan_.layout.insert(plan_.layout.end(), rules);
    return static_cast<u32>(plan_.layout.size() - rules.size());
  }

  void count_nulls(measure& of) {
    if (of.null_word == 0) of.null_word = add_words({word_rule::add});
  }

  /// Gives `result` the words and tag that an earlier one has, or new ones.
  void share_words(u32& word, u8& tag, std::initializer_list<word_rule> rules, aggregate_result& result) {
    if (word == 0) {
      word = add_words(rules);
      tag = result.tag;
    }
    result.tag = tag;
  }

  void add_sum(const aggregate_syntax& item, aggregate_result& result) {
    measure& of = measure_of(as_value(item.column), result);
    if (of.source.is_date()) fail<usage_error>("--agg {}: dates do not add up; use min or max", excerpt(item.name));
    share_words(of.sum_word, query_.tags[result.measure].sum,
                {word_rule::add, word_rule::add_with_carry, word_rule::add_with_carry}, result);
    count_nulls(of);
  }

  /// Returns whether the result is a number.
  bool add_extreme(const aggregate_syntax& item, aggregate_result& result) {
    measure& of = measure_of(is_untyped(item.column) ? as_value(item.column) : as_declared(item.column), result);
    measure_tags& tags = query_.tags[result.measure];
    const bool least = item.function == aggregate_function::min;
    share_words(least ? of.min_word : of.max_word, least ? tags.min : tags.max, {word_rule::max}, result);
    return of.source.as_value && !of.source.is_date();
  }

  compiled_query& query_;
  aggregate_plan& plan_;
  schema schema_;
};

}  // namespace

compiled_query::compiled_query(const aggregate_options& options, const input_options& input)
    : bad_values(input.bad_values) {
  compiler steps(input, *this);
  for (const std::string& item : split_list(options.by)) steps.add_key(parse_key(item));
  for (const std::string& item : split_list(options.agg)) steps.add_aggregate(parse_aggregate(item));
  if (results.empty()) steps.add_aggregate(parse_aggregate("count"));
  steps.finish();
}

bool compiled_query::has_text_extremes() const {
  return std::ranges::any_of(plan.measures, [](const measure& of) { return !of.source.as_value && of.has_extremes(); });
}

}  // namespace gpumr
