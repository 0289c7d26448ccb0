#pragma once

#include <vector>

#include "core/context.hpp"
#include "core/result.hpp"
#include "core/run.hpp"
#include "core/state.hpp"

namespace gpumr {

/// Turns merged records into a job's rows. Many threads call it, each with a range of distinct, ascending keys.
///
/// A group is a record and the extra records whose keys continue its key, such as one for each `distinct` value.
class finisher {
 public:
  virtual ~finisher() = default;

  [[nodiscard]] virtual const state_layout& layout() const = 0;
  /// The key columns first.
  [[nodiscard]] virtual const std::vector<result_column>& columns() const = 0;

  /// How much of a key is its group's key.
  [[nodiscard]] virtual size_t group_size(bytes_view key) const { return key.size(); }

  /// Whether a group's extra records can be too many for memory, so that a pass of `fold` must come first.
  [[nodiscard]] virtual bool needs_fold() const { return false; }

  /// Adds to `out` records that give the same result as `records`, but few for each group. The range may start and
  /// end inside a group, and its keys, which start with the same `shared_prefix` bytes, come in any order.
  virtual void fold(records_view /*records*/, size_t /*shared_prefix*/, const key_hasher& /*hasher*/,
                    run& /*out*/) const {}

  /// Appends a row for each group that was seen at least `min_count` times. The range holds whole groups.
  virtual void finish(records_view records, u64 min_count, result_rows& out, workspace& space) const = 0;

  /// Appends the rows of a job that had no records at all.
  virtual void finish_empty(u64 /*min_count*/, result_rows& /*out*/) const {}
};

/// The finisher of a job's own rows, from which those of its shards and of `--sort count` are made.
class job_finisher : public finisher {
 public:
  /// Appends a group's key cells alone, as `finish` prints them.
  virtual void append_key_cells(bytes_view group_key, result_rows& out) const = 0;

  /// Appends bytes whose order is that of the first value's cells, as `finish` prints them, smallest first. No
  /// such string may be a prefix of another.
  virtual void append_rank(bytes_view first_value, buffer<u8>& out) const = 0;
};

}  // namespace gpumr
