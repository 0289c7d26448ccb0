#pragma once

#include "host/aggregate/compiled_query.hpp"
#include "host/merge/finisher.hpp"

namespace gpumr {

class aggregate_finisher final : public job_finisher {
 public:
  explicit aggregate_finisher(const compiled_query& query) : query_(query) {}

  [[nodiscard]] const state_layout& layout() const override { return query_.plan.layout; }
  [[nodiscard]] const std::vector<result_column>& columns() const override { return query_.result_columns; }
  [[nodiscard]] size_t group_size(bytes_view key) const override;
  [[nodiscard]] bool needs_fold() const override;
  void fold(records_view records, size_t shared_prefix, const key_hasher& hasher, run& out) const override;
  void finish(records_view records, u64 min_count, result_rows& out, workspace& space) const override;
  void append_key_cells(bytes_view group_key, result_rows& out) const override;
  void finish_empty(u64 min_count, result_rows& out) const override;
  void append_rank(bytes_view first_value, buffer<u8>& out) const override;

 private:
  const compiled_query& query_;
};

}  // namespace gpumr
