// A short key is a byte with two sizes, of what it shares with the last short key and of the whole, and then the rest
// of it. A long key is its packed `high` word, tag first, a vint for what it shares with the last long key, and the
// rest.

#include "host/merge/record_coding.hpp"

#include <array>

#include "formats/containers/vint.hpp"
#include "host/merge/key_order.hpp"

namespace gpumr {
namespace {

constexpr auto first_bytes = [] {
  std::array<packed_key, packed_key::max_short_size + 1> masks{};
  for (u32 size = 0; size < masks.size(); ++size) masks[size] = short_key_mask(size);
  return masks;
}();

constexpr size_t most_beside_long_key(size_t stride) { return 1 + stride * longest_vint; }

/// At most 14, so that no short key starts like a long one.
u32 shared_bytes(packed_key last, packed_key key) {
  const u64 low = last.low ^ key.low;
  const u64 high = (last.high ^ key.high) | u64{1} << 48;
  return std::min<u32>((low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high)) / 8, key.size());
}

}  // namespace

void append_coded(records_view sorted, buffer<u8>& out) {
  packed_key last_short{};
  bytes_view last_long;
  u8* end = out.room_for(sorted.size * most_beside_long_key(sorted.stride));
  for (size_t i = 0; i < sorted.size; ++i) {
    const packed_key& key = sorted.key(i);
    if (key.is_long()) {
      out.set_end(end);
      end = out.room_for((sorted.size - i) * most_beside_long_key(sorted.stride) + key.size());
      const size_t shared = common_prefix(std::exchange(last_long, key.bytes()), key.bytes());
      store(end, __builtin_bswap64(key.high));
      end = write_vint(static_cast<i64>(shared), end + sizeof key.high);
      copy_padded(end, key.long_data() + shared, key.size() - shared);
      end += key.size() - shared;
    } else {
      const u32 shared = shared_bytes(std::exchange(last_short, key), key);
      const u32 size = key.size();
      store(end + 1, load<packed_key>(key.bytes().data() + shared));
      *end = static_cast<u8>(shared << 4 | size);
      end += 1 + size - shared;
    }
    for (size_t word = key_words; word < sorted.stride; ++word)
      end = write_vint(static_cast<i64>(sorted[i][word]), end);
  }
  out.set_end(end);
}

size_t decoding_room(size_t coded_bytes, size_t size, size_t stride) {
  return std::min(coded_bytes, size * most_beside_long_key(stride));
}

records_view decode_records(const u8* coded, size_t size, size_t stride, u8* into) {
  const u8* in = coded;
  const auto take_vint = [&] {
    if (is_one_byte_vint(*in)) return static_cast<u64>(static_cast<std::int8_t>(*in++));
    return static_cast<u64>(load_vint(std::exchange(in, in + vint_size(*in))));
  };
  auto* const records = reinterpret_cast<u64*>(into);
  u8* long_keys = into + size * stride * sizeof(u64);
  const u8* last_long = long_keys;
  packed_key last_short{};
  for (u64* record = records; record != records + size * stride; record += stride) {
    if (*in == packed_key::long_tag) {
      const packed_key key{reinterpret_cast<std::uintptr_t>(long_keys), load_big64(in)};
      in += sizeof key.high;
      const size_t shared = take_vint();
      std::memcpy(long_keys, std::exchange(last_long, long_keys), shared);
      std::memmove(long_keys + shared, in, key.size() - shared);
      in += key.size() - shared;
      long_keys += key.size();
      key_of(record) = key;
    } else {
      const u32 shared = *in >> 4;
      const u32 key_size = *in & 15;
      const auto rest = load<packed_key>(in + 1 - shared);
      const packed_key kept = first_bytes[shared];
      const packed_key whole = first_bytes[key_size];
      last_short = {(last_short.low & kept.low) | (rest.low & whole.low & ~kept.low),
                    (last_short.high & kept.high) | (rest.high & whole.high & ~kept.high)};
      in += 1 + key_size - shared;
      key_of(record) = {last_short.low, last_short.high | packed_key::of_short(0, 0, key_size).high};
    }
    for (size_t word = key_words; word < stride; ++word) record[word] = take_vint();
  }
  return {records, size, stride};
}

}  // namespace gpumr
