#include "host/aggregate/rare_cell.hpp"

#include <algorithm>

#include "core/message.hpp"

namespace gpumr {
namespace {

bool is_number(cell_text text, number_style style) {
  return scan_number(text, style, [](u32 /*digit*/) {}).valid;
}

std::string name_of(column_type type) {
  switch (type.kind) {
    case type_kind::int8: return "tinyint";
    case type_kind::int16: return "smallint";
    case type_kind::int32: return "int";
    case type_kind::int64: return "bigint";
    default: return fmt::format("decimal({},{})", type.precision, type.scale);
  }
}

/// The cause when the cell is a number in another style.
std::optional<std::string> other_style(cell_text text, number_style style) {
  if (style.point == ',') {
    if (!is_number(text, {'.', ','})) return std::nullopt;
    return "is not a number under --decimal-comma, which reads 1.234,5";
  }
  const bool comma = is_number(text, {',', '.'});
  const bool thousands = is_number(text, {'.', ','});
  if (!comma && !thousands) return std::nullopt;
  return fmt::format("is not a number; use {}{}{}", comma ? "--decimal-comma if cells write numbers as 1.234,5" : "",
                     comma && thousands ? ", or " : "",
                     thousands ? "--thousands if cells write numbers as 1,234.5" : "");
}

std::string cause_for_number(const operand& source, cell_text text, number_style style) {
  if (text.size > max_number_bytes) return fmt::format("is over the {} bytes that a number may have", max_number_bytes);
  if (const auto value = decimal::parse(text, style)) {
    if (!value->is_finite()) return "is a number only in a column that --schema types as float or double";
    return fmt::format("is not a value of type {}; change the type in --schema", name_of(source.type));
  }
  if (auto cause = other_style(text, style)) return *cause;

  const std::string_view word = as_text(text);
  if (std::ranges::none_of(word, is_digit)) return "is not a number";
  const size_t exponent = word.find_first_of("eE");
  if (exponent != std::string_view::npos && is_number(as_cell(word.substr(0, exponent)), style) &&
      word.find_first_not_of("+-0123456789", exponent + 1) == std::string_view::npos) {
    return fmt::format("is not a number: an exponent is an integer from -{0} to {0}",
                       number_shape::max_written_exponent);
  }
  return "is not a number (a number has no currency sign, percent sign, unit or inner blank)";
}

}  // namespace

std::optional<decimal> read_rare_value(const operand& source, cell_text cell, number_style style) {
  if (source.is_date() || cell.trimmed().size > max_number_bytes) return std::nullopt;
  std::optional<decimal> value = decimal::parse(cell.trimmed(), style);
  if (!value || source.is_float()) return value;
  if (!value->is_finite()) return std::nullopt;
  if (source.type.kind == type_kind::untyped) return value;
  // Every value of an integer type is usual.
  if (source.type.kind != type_kind::decimal) return std::nullopt;

  value = value->rounded(source.type.scale);
  if (value->whole_digits() > source.type.precision - source.type.scale) return std::nullopt;
  return value;
}

std::string describe_bad_cell(const operand& source, cell_text cell, number_style style) {
  const std::string cause =
      source.is_date() ? "is not a date such as 2024-02-29" : cause_for_number(source, cell.trimmed(), style);
  return fmt::format("{} {}", excerpt(as_text(cell)), cause);
}

}  // namespace gpumr
