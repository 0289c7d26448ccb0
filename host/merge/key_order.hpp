#pragma once

#include <algorithm>

#include "core/run.hpp"

/// Comparing and moving packed keys and records on the host.
namespace gpumr {

/// The eight bytes at `depth`, zeros past the end, as an integer that sorts as they do. Equal words settle nothing:
/// "a" ties with "a\0".
[[gnu::always_inline]] inline u64 word_at(padded_view key, size_t depth) {
  const size_t start = std::min(depth, key.size());
  const size_t half_shift = 4 * std::min<size_t>(key.size() - start, 8);
  return __builtin_bswap64(load<u64>(key.data() + start)) & ~(~u64{0} >> half_shift >> half_shift);
}

/// Ones in the bytes of a short key of this size.
constexpr packed_key short_key_mask(u32 size) {
  const packed_key ones = packed_key::of_short(~u64{0}, ~u64{0}, size);
  return {ones.low, ones.high ^ packed_key::of_short(0, 0, size).high};
}

[[gnu::always_inline]] inline bool same_key(const packed_key& a, const packed_key& b) {
  if (a.high != b.high) return false;
  if (a.low == b.low) return true;
  if (!a.is_long()) return false;
  const u8* const left = a.long_data();
  const u8* const right = b.long_data();
  const size_t size = a.long_size();
  if (size > 32) return std::memcmp(left, right, size) == 0;
  return ((load<u128>(left) ^ load<u128>(right)) | (load<u128>(left + size - 16) ^ load<u128>(right + size - 16))) == 0;
}

/// Fetches the first cache lines of a long key. It is harmless on any other.
[[gnu::always_inline]] inline void prefetch_bytes(const packed_key& key, size_t size) {
  const u8* const start = key.bytes().data();
  const size_t last = std::min<size_t>(size - 1, 128);
  __builtin_prefetch(start);
  __builtin_prefetch(start + last / 2);
  __builtin_prefetch(start + last);
}

inline size_t common_prefix(bytes_view a, bytes_view b) {
  size_t at = 0;
  while (at + 8 <= std::min(a.size(), b.size()) && load<u64>(&a[at]) == load<u64>(&b[at])) at += 8;
  return static_cast<size_t>(std::ranges::mismatch(a.subspan(at), b.subspan(at)).in1 - a.begin());
}

/// A start of `key` that is still above `before`, and no shorter than a short key can be. It stands for `key` in an
/// index, which stays small however long the keys are.
inline padded_view parting_key(bytes_view before, padded_view key) {
  return key.slice(0, std::min(key.size(), std::max(common_prefix(before, key) + 1, packed_key::max_short_size)));
}

/// The output's order.
inline bool key_less(bytes_view a, bytes_view b) { return as_text(a) < as_text(b); }

/// How many of these ascending records come before `key`.
inline size_t count_below(records_view records, bytes_view key) {
  size_t low = 0;
  for (size_t high = records.size; low < high;) {
    const size_t middle = (low + high) / 2;
    key_less(records.key(middle).bytes(), key) ? low = middle + 1 : high = middle;
  }
  return low;
}

/// Records are a few words, too few for a call to `memcpy` to pay. `to` may be `from`.
[[gnu::always_inline]] inline void copy_record(u64* to, const u64* from, size_t stride) {
  store(to, load<packed_key>(from));
  for (size_t word = key_words; word < stride; ++word) {
    to[word] = from[word];
    asm("");  // Keeps the compiler from making that call after all.
  }
}

/// What a record weighs in memory and on disk.
inline size_t record_bytes(const packed_key& key, size_t stride) {
  return stride * sizeof(u64) + (key.is_long() ? key.long_size() : 0);
}

}  // namespace gpumr
