#pragma once

#include <vector>

#include "core/key.hpp"
#include "core/memory.hpp"

namespace gpumr {

/// A record is a packed key and then the words of its state.
inline constexpr size_t key_words = sizeof(packed_key) / sizeof(u64);

GPUMR_HOST_DEVICE inline packed_key& key_of(u64* record) { return *reinterpret_cast<packed_key*>(record); }
GPUMR_HOST_DEVICE inline const packed_key& key_of(const u64* record) {
  return *reinterpret_cast<const packed_key*>(record);
}

/// Records end to end.
struct records_view {
  const u64* words = nullptr;
  size_t size = 0;
  size_t stride = key_words + 1;

  [[nodiscard]] const u64* operator[](size_t index) const { return words + index * stride; }
  [[nodiscard]] const packed_key& key(size_t index) const { return key_of((*this)[index]); }
  [[nodiscard]] const u64* state(size_t index) const { return (*this)[index] + key_words; }
  [[nodiscard]] records_view slice(size_t start, size_t count) const { return {(*this)[start], count, stride}; }
};

/// The bytes of long keys, at addresses that never change.
class key_arena {
 public:
  explicit key_arena(memory_budget& budget) : budget_(&budget) {}

  [[nodiscard]] bool has_room(size_t size) const { return !blocks_.empty() && size <= blocks_.back().size() - used_; }

  /// Padded room for `size` bytes.
  [[nodiscard]] u8* allocate(size_t size) {
    if (!has_room(size)) add_block(size);
    return blocks_.back().data() + std::exchange(used_, used_ + size);
  }

  /// The same long key, with its bytes in this arena.
  [[nodiscard]] packed_key keep(packed_key key) {
    u8* copy = allocate(key.long_size());
    copy_padded(copy, key.long_data(), key.long_size());
    return {reinterpret_cast<std::uintptr_t>(copy), key.high};
  }

  [[nodiscard]] size_t allocated_bytes() const { return blocks_.empty() ? 0 : allocated_; }

 private:
  void add_block(size_t size);

  memory_budget* budget_;
  std::vector<memory_block> blocks_;
  size_t used_ = 0;
  size_t allocated_ = 0;
};

/// What a back end gives back: keys with mergeable states. Long keys carry the job's hash, and point into `long_keys`.
struct run {
  buffer<u64> words;
  key_arena long_keys;
  size_t stride;        ///< If records have no state at all, each counts one.
  bool sorted = false;  ///< Keys are distinct and ascending. Otherwise they may repeat.

  run(memory_budget& budget, size_t state_words) : words(budget), long_keys(budget), stride(key_words + state_words) {}

  [[nodiscard]] size_t size() const { return words.size() / stride; }
  [[nodiscard]] records_view records() const { return {words.data(), size(), stride}; }
  [[nodiscard]] size_t allocated_bytes() const { return words.allocated_bytes() + long_keys.allocated_bytes(); }

  /// Adds a record, with its own copy of a long key, and returns its state, which is not initialized.
  u64* add(packed_key key) {
    u64* record = words.room_for(stride);
    key_of(record) = key.is_long() ? long_keys.keep(key) : key;
    words.set_end(record + stride);
    return record + key_words;
  }
};

/// Takes runs from any thread. Runs of a few MiB suit the merge best.
class run_sink {
 public:
  virtual ~run_sink() = default;
  virtual void take(run run) = 0;
};

}  // namespace gpumr
