#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "core/run.hpp"
#include "host/fs/temporary_file.hpp"
#include "host/merge/key_ranges.hpp"

namespace gpumr {

/// A sorted run on disk, in small blocks with an index in memory, so that any range of keys can be read alone.
class spill {
 public:
  spill(const std::optional<std::string>& directory, memory_budget& budget, size_t stride, size_t range_count);

  /// Threads write each range once, in any order, and then one calls `seal`. Returns the bytes written.
  u64 write(const key_ranges& ranges, size_t range, records_view sorted, buffer<u8>& scratch);
  void seal();

  /// Reads the blocks that meet a range, adds its records there to `pieces`, and returns the end of what it read.
  u8* read(const key_ranges& ranges, size_t range, u8* into, std::vector<records_view>& pieces) const;
  [[nodiscard]] size_t bytes_to_read(const key_ranges& ranges, size_t range) const;

  /// A record for each block: a key that parts it from the block before, and a `block` as its state.
  [[nodiscard]] records_view index() const { return index_.records(); }
  /// Both as they would be in memory.
  [[nodiscard]] u64 block_bytes(size_t index) const;
  [[nodiscard]] u64 bytes() const { return bytes_; }

 private:
  [[nodiscard]] std::pair<size_t, size_t> blocks_of(const key_ranges& ranges, size_t range) const;

  temporary_file file_;
  std::atomic<u64> end_{0};
  size_t stride_;
  size_t target_block_bytes_;
  std::mutex mutex_;
  u64 bytes_ = 0;
  std::vector<std::pair<size_t, size_t>> range_blocks_;  ///< Until `seal`: where each range's are in the index.
  run index_;
};

}  // namespace gpumr
