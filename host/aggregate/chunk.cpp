#include "host/aggregate/chunk.hpp"

#include <algorithm>
#include <bit>

#include "host/aggregate/rare_cell.hpp"

namespace gpumr {
namespace {

/// For a bad cell in a column that may never have been meant to hold numbers.
std::string_view way_to_compare_text(const compiled_query& query, const operand& source) {
  const auto sums_it = [&](const measure& of) { return of.source.column == source.column && of.sum_word != 0; };
  if (source.type.kind != type_kind::untyped || std::ranges::any_of(query.plan.measures, sums_it)) return "";
  return "; to compare text, type the column in --schema, as in --schema 'NAME:string'";
}

}  // namespace

chunk::chunk(const compiled_query& query, workspace& space)
    : query_(query), space_(space), scans_(space.context().simd), values_(space.memory()), printed_(space.memory()) {}

void chunk::load(const batch& rows, size_t first) {
  batch_ = &rows;
  first_ = first;
  size_ = std::min(rows.rows - first, chunk_rows);
  thinned_ = false;
  was_read_.assign(query_.columns.size(), false);
  first_bad_.reset();
}

void chunk::throw_if_bad() const {
  if (first_bad_) throw bad_value_error(*first_bad_);
}

void chunk::keep(const per_row<u8>& flags) {
  const size_t size = size_;
  const bool thinned = thinned_;
  size_t count = 0;
  for (size_t row = 0; row < size; ++row) {
    kept_[count] = thinned ? kept_[row] : static_cast<u16>(row);
    count += flags[row];
  }
  thinned_ = thinned || count < size;
  size_ = count;
}

column_view chunk::cells(u32 column) {
  const column_view& whole = batch_->columns[column];
  const cell* const from = whole.cells + first_;
  if (!thinned_) return {whole.bytes, from};
  for (size_t row = 0, size = size_; row < size; ++row) gathered_[row] = from[kept_[row]];
  return {whole.bytes, gathered_.data()};
}

const value_column& chunk::values(const operand& source) {
  const column_view column = cells(source.column);
  values_.nulls.clear();
  values_.rare.clear();
  for (size_t first = 0; first < size_; first += cell_scans::block_cells) {
    const size_t count = std::min(size_ - first, cell_scans::block_cells);
    for (u64 left = parse_block(source, {column.bytes, column.cells + first}, first, count); left != 0;
         left &= left - 1) {
      const size_t row = first + std::countr_zero(left);
      read_one(source, text_of(column, row), row);
    }
  }
  was_read_[source.column] = true;
  return values_;
}

/// Returns a bit for each row that is left to `read_one`.
u64 chunk::parse_block(const operand& source, column_view block, size_t first, size_t count) {
  i64* const mantissas = &values_.mantissas[first];
  u64* const scales = &values_.scales[first];
  if (source.is_date()) {
    std::fill_n(scales, count, 0);
    return scans_.parse_plain_dates(block, count, mantissas);
  }

  u64 left = scans_.parse_plain_numbers(block, count, query_.plan.style.point, mantissas, scales);
  if (source.type.kind == type_kind::untyped || source.is_float()) return left;
  const operand typed = source;
  for (size_t i = 0; i < count; ++i) {
    if ((left >> i & 1) != 0) continue;
    number value{mantissas[i], static_cast<u32>(scales[i])};
    if (!fit_type(typed, value)) left |= u64{1} << i;
    mantissas[i] = value.mantissa;
    scales[i] = value.scale;
  }
  return left;
}

void chunk::read_one(const operand& source, cell_text text, size_t row) {
  number value;
  const reading read = read_value(source, text, query_.plan.style, value);
  if (read == reading::null) values_.nulls.push_back(static_cast<u16>(row));
  if (read == reading::rare) {
    value = {};
    std::optional<decimal> exact = read_rare_value(source, text, query_.plan.style);
    if (!exact) {
      note_bad(source, text, row);
    } else if (const std::optional<number> usual = exact->as_usual()) {
      value = *usual;
      fit_type(source, value);
    } else {
      ++space_.counts[tally::rare_cells];
      values_.rare.push_back({static_cast<u16>(row), std::move(*exact)});
    }
  }
  values_.mantissas[row] = value.mantissa;
  values_.scales[row] = value.scale;
}

void chunk::note_bad(const operand& source, cell_text text, size_t row) {
  values_.nulls.push_back(static_cast<u16>(row));
  if (query_.bad_values == bad_value_rule::null) {
    if (!was_read_[source.column]) ++space_.counts[tally::bad_values_nulled];
    return;
  }
  const u64 place = batch_->place.first_row + index_in_batch(row);
  if (first_bad_ && first_bad_->row() <= place) return;
  first_bad_.emplace(
      place,
      fmt::format("column {}: {}{}; --bad-values null reads such cells as NULL", excerpt(query_.columns[source.column]),
                  describe_bad_cell(source, text, query_.plan.style), way_to_compare_text(query_, source)));
}

column_view chunk::texts(const operand& source) {
  if (!source.as_value) return cells(source.column);
  const value_column& read = values(source);
  printed_.clear();
  for (size_t row = 0; row < size_; ++row) {
    printed_.push_written(print_value(source, read[row], printed_.bytes.room_for(max_printed_number)));
  }
  for (const u16 row : read.nulls) printed_.cells[row] = cell::null();
  for (const auto& [row, value] : read.rare) {
    const std::string text = value.text();
    printed_.cells[row] = {static_cast<u32>(printed_.bytes.size()), static_cast<u32>(text.size())};
    printed_.bytes.append(bytes_of(text));
  }
  return printed_.view();
}

}  // namespace gpumr
