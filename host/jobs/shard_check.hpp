#pragma once

#include <bitset>
#include <map>
#include <mutex>

#include "core/limits.hpp"
#include "host/aggregate/aggregate_finisher.hpp"
#include "host/fs/inputs.hpp"

/// The finisher trusts its records, so those from an aggregate's shards are checked as they are read.
namespace gpumr {

/// What some of one group's records hold. A file has all the records of each of its groups, one after the other.
struct group_parts {
  bool has_own_record = false;
  std::bitset<limits::aggregates> tags;    ///< Of its extra records.
  std::bitset<limits::aggregates> needed;  ///< Of the extremes whose values only an extra record holds.

  [[nodiscard]] bool is_whole() const { return has_own_record && (needed & ~tags).none(); }
};

/// The groups at the ends of splits, whose other records another thread may read. All threads share one.
class edge_groups {
 public:
  void add(u64 split, u64 key_hash, const group_parts& parts);
  /// Once all of `files` have been read: throws if a group is not whole.
  void check(const std::vector<input_file>& files) const;

 private:
  std::mutex mutex_;
  std::map<std::pair<size_t, u64>, group_parts> groups_;  ///< By file and hash.
};

/// For one thread.
class shard_checker {
 public:
  shard_checker(const compiled_query& query, const key_hasher& hasher, memory_budget& budget, edge_groups& edges)
      : query_(query), finisher_(query), hasher_(hasher), edges_(edges), group_(budget), printed_(budget) {}

  /// Takes a split's records in order, and throws a `row_error` for one that no job writes.
  void take(u64 split, u64 row, bytes_view key, const u64* state);
  /// Hands the group in hand to `edges`. It must follow the last record.
  void flush();

 private:
  [[nodiscard]] bool is_group_key(bytes_view key);
  [[nodiscard]] bool is_extra_key(bytes_view after_group);
  [[nodiscard]] bool is_printed_key(bytes_view key);
  void enter_group(u64 split, u64 row, bytes_view group);

  const compiled_query& query_;
  aggregate_finisher finisher_;
  key_hasher hasher_;
  edge_groups& edges_;

  std::optional<u64> split_;
  bool first_in_split_ = true;
  buffer<u8> group_;
  group_parts parts_;
  column printed_;
};

}  // namespace gpumr
