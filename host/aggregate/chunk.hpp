#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "core/context.hpp"
#include "host/aggregate/cell_scans.hpp"
#include "host/aggregate/compiled_query.hpp"
#include "host/cpu/key_table.hpp"
#include "host/pipeline/bad_value_error.hpp"

namespace gpumr {

inline constexpr size_t chunk_rows = key_table::chunk_keys;

template <class T>
using per_row = std::array<T, chunk_rows>;

/// A value for each of a chunk's rows. Those that are NULL or rare are listed, and stand in the arrays as zero.
struct value_column {
  struct rare_value {
    u16 row;
    decimal value;
  };

  per_row<i64> mantissas{};
  per_row<u64> scales{};
  buffer<u16> nulls;
  std::vector<rare_value> rare;

  explicit value_column(memory_budget& budget) : nulls(budget) {}

  [[nodiscard]] number operator[](size_t row) const { return {mantissas[row], static_cast<u32>(scales[row])}; }
};

/// A cache's worth of a batch's rows, which are worked on a column at a time. Its rows are numbered from 0, and again
/// after each `keep`.
class chunk {
 public:
  chunk(const compiled_query& query, workspace& space);

  /// Starts on the rows of `rows` from `first`.
  void load(const batch& rows, size_t first);
  /// Throws a `bad_value_error` for the first row in which a bad cell was read, whatever the order of the columns.
  void throw_if_bad() const;
  [[nodiscard]] bool has_bad_cell() const { return first_bad_.has_value(); }

  [[nodiscard]] size_t size() const { return size_; }
  /// A row's index in its batch.
  [[nodiscard]] size_t index_in_batch(size_t row) const { return first_ + (thinned_ ? kept_[row] : row); }
  /// Drops each row whose flag is zero; the others' are one.
  void keep(const per_row<u8>& flags);

  /// What these return lasts until the next call of any. A bad cell is NULL.
  [[nodiscard]] column_view cells(u32 column);
  [[nodiscard]] const value_column& values(const operand& source);
  /// The cells, or if the operand is read as values, those as they print.
  [[nodiscard]] column_view texts(const operand& source);

  [[nodiscard]] const cell_scans& scans() const { return scans_; }

 private:
  u64 parse_block(const operand& source, column_view block, size_t first, size_t count);
  void read_one(const operand& source, cell_text text, size_t row);
  void note_bad(const operand& source, cell_text text, size_t row);

  const compiled_query& query_;
  workspace& space_;
  cell_scans scans_;

  const batch* batch_ = nullptr;
  size_t first_ = 0;
  size_t size_ = 0;
  bool thinned_ = false;
  per_row<u16> kept_;

  per_row<cell> gathered_;
  value_column values_;
  column printed_;
  std::vector<bool> was_read_;  ///< For each column; a bad cell counts once, however many times it is read.
  std::optional<bad_value_error> first_bad_;
};

}  // namespace gpumr
