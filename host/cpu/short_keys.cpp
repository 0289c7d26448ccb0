#include "host/cpu/short_keys.hpp"

#include <algorithm>
#include <array>

#include "host/merge/key_order.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/short_keys.cpp"
#include <hwy/foreach_target.h>

#include "core/simd_block.hpp"

HWY_BEFORE_NAMESPACE();
namespace gpumr::HWY_NAMESPACE {
namespace {

/// For each size, the bytes to keep and the tag to add.
struct alignas(32) size_mask {
  packed_key keep;
  packed_key tag;
};

constexpr auto size_masks = [] {
  std::array<size_mask, packed_key::max_short_size + 2> masks{};
  for (u32 size = 0; size <= packed_key::max_short_size; ++size) {
    masks[size] = {short_key_mask(size), packed_key::of_short(0, 0, size)};
  }
  masks.back().tag = too_long;
  return masks;
}();

bool pack(column_view cells, size_t count, packed_key* keys) {
  const hn::CappedTag<u8, sizeof(packed_key)> tag;
  const auto load_at = [&](const void* from, size_t at)
                           HWY_ATTR { return hn::LoadU(tag, static_cast<const u8*>(from) + at); };
  u32 sizes = 0;
#pragma GCC unroll 2
  for (size_t i = 0; i < count; ++i) {
    const cell key = cells.cells[i];
    const size_mask& mask = size_masks[std::min<u32>(key.size, size_masks.size() - 1)];
    sizes |= key.size;
    for (size_t at = 0; at < sizeof(packed_key); at += hn::MaxLanes(tag)) {
      hn::StoreU(
          hn::OrAnd(load_at(&mask.tag, at), load_at(&mask.keep, at), load_at(cells.bytes.data() + key.start, at)), tag,
          reinterpret_cast<u8*>(keys + i) + at);
    }
  }
  return sizes > packed_key::max_short_size;
}

void choose_slots(const packed_key* keys, size_t count, const slot_chooser& chooser, u64* offsets) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  std::transform(keys, keys + count, offsets, chooser);
#else
  const hn::CappedTag<u64, 8> words;
  const hn::Repartition<u32, decltype(words)> halves;
  const auto low_product = [&](auto a, auto b)
                               HWY_ATTR { return hn::MulEven(hn::BitCast(halves, a), hn::BitCast(halves, b)); };
  const auto seeds = hn::BitCast(halves, hn::LoadDup128(words, chooser.hasher.seeds));
  const auto products = [&](const packed_key* from) HWY_ATTR {
    const auto seeded = hn::BitCast(words, hn::Add(hn::LoadU(halves, reinterpret_cast<const u32*>(from)), seeds));
    return low_product(seeded, hn::ShiftRight<32>(seeded));
  };
  const auto spread = hn::Set(words, slot_chooser::spread);
  const auto mask = hn::Set(words, chooser.hasher.mask >> 32);
  const auto stride = hn::Set(words, chooser.stride);
  const int shift = chooser.shift;
  for (size_t i = 0; i < count; i += hn::Lanes(words)) {
    const auto first = products(keys + i);
    const auto second = products(keys + i + hn::Lanes(words) / 2);
    const auto sum = hn::Add(hn::ConcatEven(words, second, first), hn::ConcatOdd(words, second, first));
    const auto hash = hn::And(low_product(hn::Xor(sum, hn::ShiftRight<32>(sum)), spread), mask);
    hn::StoreU(low_product(hn::ShiftRightSame(hash, shift), stride), words, offsets + i);
  }
#endif
}

}  // namespace
}  // namespace gpumr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpumr {

short_key_code short_key_code_for(simd_level level) {
  return {GPUMR_FOR_LEVEL(level, pack), GPUMR_FOR_LEVEL(level, choose_slots)};
}

}  // namespace gpumr
#endif
