#include "host/aggregate/extreme_cache.hpp"

#include <algorithm>

#include "host/merge/key_order.hpp"

namespace gpumr {

extreme_cache::extreme_cache(size_t max_bytes, const key_hasher& hasher, memory_budget& memory, key_table& table)
    : max_bytes_(max_bytes), hasher_(hasher), table_(table), slots_(memory), bytes_(memory), key_(memory) {}

void extreme_cache::offer(padded_view owner, bytes_view value, bool wants_least) {
  if (2 * used_ >= slots_.size()) grow();
  const packed_key key = hasher_.pack(owner);
  slot& best = find(key);
  if (best.value == nullptr) {
    best.owner = key.is_long() ? bytes_.keep(key) : key;
    ++used_;
  } else if ((as_text(value) < as_text(bytes_view(best.value, best.size))) != wants_least) {
    return;
  }
  if (value.size() > best.capacity) {
    best.capacity = static_cast<u32>(std::max<size_t>(value.size(), best.capacity + best.capacity / 2));
    best.value = bytes_.allocate(best.capacity);
  }
  best.size = static_cast<u32>(value.size());
  std::ranges::copy(value, best.value);
  if (2 * slots_.allocated_bytes() + bytes_.allocated_bytes() > max_bytes_) flush();
}

void extreme_cache::flush() {
  for (const slot& each : slots_) {
    if (each.value == nullptr) continue;
    key_.clear();
    key_.append(each.owner.bytes());
    key_.append({each.value, each.size});
    ++*table_.find_state(key_.view());
  }
  slots_.shrink_to_nothing();
  used_ = 0;
  bytes_ = key_arena(slots_.budget());
}

extreme_cache::slot& extreme_cache::find(packed_key owner) {
  const size_t mask = slots_.size() - 1;
  for (size_t at = hasher_.of(owner) >> std::countl_zero(mask);; at = (at + 1) & mask) {
    slot& each = slots_[at];
    if (each.value == nullptr || same_key(each.owner, owner)) return each;
  }
}

void extreme_cache::grow() {
  constexpr size_t first_slots = 64;
  const buffer<slot> old =
      std::exchange(slots_, buffer<slot>(slots_.budget(), std::max(first_slots, 2 * slots_.size())));
  std::ranges::fill(slots_, slot{});
  for (const slot& each : old) {
    if (each.value != nullptr) find(each.owner) = each;
  }
}

}  // namespace gpumr
