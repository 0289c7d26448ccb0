#pragma once

#include <optional>
#include <string>

#include "core/aggregate/value.hpp"
#include "host/aggregate/decimal.hpp"

namespace gpumr {

/// A rare number that is longer is bad. The exact value of any double takes under 1,100 characters.
inline constexpr size_t max_number_bytes = 10'000;

/// Settles a cell that `read_value` calls rare: its value, rounded to the operand's type, or none if it is bad.
[[nodiscard]] std::optional<decimal> read_rare_value(const operand& source, cell_text cell, number_style style);

/// Why a cell is bad, and the options that would read it.
[[nodiscard]] std::string describe_bad_cell(const operand& source, cell_text cell, number_style style);

}  // namespace gpumr
