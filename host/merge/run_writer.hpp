#pragma once

#include "host/merge/key_order.hpp"

namespace gpumr {

/// Gathers one thread's records into runs of a good size.
class run_writer {
 public:
  run_writer(memory_budget& budget, size_t state_words, run_sink& sink)
      : current_(budget, state_words),
        run_bytes_(std::bit_floor(std::clamp(budget.limit() / 1024, 64 * kib, 4 * mib)) - 2 * padding),
        sink_(&sink) {}

  /// As `run::add`.
  u64* add(packed_key key) {
    if (current_.words.size() + current_.stride > current_.words.capacity() || ends_arena(key)) [[unlikely]] {
      flush();
      current_.words.reserve(run_bytes_ / sizeof(u64));
    }
    return current_.add(key);
  }

  void add(records_view records) {
    for (size_t i = 0; i < records.size; ++i) {
      u64* const record = add(records.key(i)) - key_words;
      const packed_key kept = key_of(record);
      copy_record(record, records[i], records.stride);
      key_of(record) = kept;
    }
  }

  void flush() {
    if (current_.size() == 0) return;
    sink_->take(std::exchange(current_, run(current_.words.budget(), current_.stride - key_words)));
  }

 private:
  /// A run ends before its arena takes another block, not after, when that block would stay nearly empty.
  [[nodiscard]] bool ends_arena(packed_key key) const {
    const key_arena& arena = current_.long_keys;
    return key.is_long() && !arena.has_room(key.long_size()) && arena.allocated_bytes() > run_bytes_;
  }

  run current_;
  size_t run_bytes_;
  run_sink* sink_;
};

}  // namespace gpumr
