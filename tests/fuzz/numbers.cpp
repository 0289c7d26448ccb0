// Each line after the first byte is a cell. The vector reader, the shared rules and exact decimals must agree on it,
// and keys, ordinals and fixed-point values must keep the order of any two.
#include <cstdlib>
#include <string>
#include <vector>

#include "core/aggregate/row_rules.hpp"
#include "host/aggregate/cell_scans.hpp"
#include "host/aggregate/rare_cell.hpp"

namespace gpumr {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

std::string printed_key(const decimal& value) {
  std::string key;
  put_printed_key(as_cell(value.text()), [&](u8 byte) { key += static_cast<char>(byte); });
  require(key.find('\0') == std::string::npos);
  return key;
}

void check_vector_reader(const column& cells, number_style style) {
  for (const simd_level level : supported_simd_levels()) {
    i64 mantissas[cell_scans::block_cells] = {};
    u64 scales[cell_scans::block_cells] = {};
    const u64 left =
        cell_scans(level).parse_plain_numbers(cells.view(), cells.cells.size(), style.point, mantissas, scales);
    for (size_t row = 0; row < cells.cells.size(); ++row) {
      if ((left >> row & 1) != 0) {
        mantissas[row] = 0;
        scales[row] = 0;
        continue;
      }
      require(scales[row] <= number::max_scale);
      require(decimal::parse(text_of(cells.view(), row), style) ==
              decimal(number{mantissas[row], static_cast<u32>(scales[row])}));
    }
    u64 ordinals[cell_scans::block_cells];
    cell_scans(level).write_ordinals(mantissas, scales, cells.cells.size(), ordinals);
    for (size_t row = 0; row < cells.cells.size(); ++row) {
      require(ordinals[row] == ordinal_of(number{mantissas[row], static_cast<u32>(scales[row])}));
    }
    const u64 no_dates = cell_scans(level).parse_plain_dates(cells.view(), cells.cells.size(), mantissas);
    for (size_t row = 0; row < cells.cells.size(); ++row) {
      number day;
      require((no_dates >> row & 1) != 0 ||
              (parse_date(text_of(cells.view(), row), day) && day.mantissa == mantissas[row]));
    }
  }
}

void check_usual(const operand& source, number value) {
  u8 printed[max_printed_number];
  const cell_text text{printed, static_cast<u32>(print_value(source, value, printed) - printed)};
  number again;
  require(read_value(source, text, {}, again) == reading::usual && again.fixed() == value.fixed());
  const decimal exact(value);
  require(source.is_date() || exact.text() == as_text(text));
  require(exact.ordinal() == ordinal_of(value) && exact.doubled_fixed() == 2 * value.fixed());
}

std::optional<decimal> read(const operand& source, cell_text cell, number_style style) {
  number value;
  const reading found = read_value(source, cell, style, value);
  if (found == reading::null) return std::nullopt;
  std::optional<decimal> exact = read_rare_value(source, cell, style);
  if (found == reading::usual) {
    check_usual(source, value);
    require(!exact || *exact == decimal(value));
    return decimal(value);
  }
  if (!exact) require(!describe_bad_cell(source, cell, style).empty());
  return exact;
}

void check_pair(const decimal& a, const decimal& b) {
  require((a <=> b) == (printed_key(a) <=> printed_key(b)));
  if (a < b) require(a.ordinal() <= b.ordinal() && a.doubled_fixed() <= b.doubled_fixed());
  if (a.ordinal() == b.ordinal() && is_exact(a.ordinal())) require(a == b);
  if (!a.is_finite() || !b.is_finite()) return;

  std::vector<decimal::limb> limbs;
  b.split(limbs);
  for (decimal::limb& limb : limbs) limb.value = -limb.value;
  a.split(limbs);
  require((decimal::sum_of(limbs) <=> decimal()) == (a <=> b));
  b.split(limbs);
  require(decimal::sum_of(limbs) == a && a.divided(1, 0) == a);
}

}  // namespace
}  // namespace gpumr

extern "C" int LLVMFuzzerTestOneInput(const gpumr::u8* data, size_t size) {
  using namespace gpumr;
  using enum type_kind;
  constexpr column_type types[] = {{untyped},
                                   {int8},
                                   {int64},
                                   {float64},
                                   {type_kind::decimal, 6, 2},
                                   {type_kind::decimal, 18, 18},
                                   {type_kind::decimal, 38, 20},
                                   {date}};
  constexpr number_style styles[] = {{'.', 0}, {'.', ','}, {',', '.'}};
  if (size == 0) return 0;
  const operand source{0, true, types[data[0] % std::size(types)]};
  const number_style style = styles[data[0] / std::size(types) % std::size(styles)];

  memory_budget memory(1 * gib);
  column cells(memory);
  std::string_view rest = as_text(bytes_view(data + 1, size - 1));
  while (!rest.empty() && cells.cells.size() < cell_scans::block_cells) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    line == "\\N" ? cells.push_null() : cells.push(bytes_of(line));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  check_vector_reader(cells, style);

  gpumr::decimal previous;
  for (size_t row = 0; row < cells.cells.size(); ++row) {
    if (const auto value = read(source, text_of(cells.view(), row), style)) {
      check_pair(*value, previous);
      previous = *value;
    }
  }
  return 0;
}
