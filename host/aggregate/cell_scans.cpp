#include "host/aggregate/cell_scans.hpp"

#include "core/aggregate/key_encoding.hpp"
#include "core/aggregate/ordinal.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/aggregate/cell_scans.cpp"
#include <hwy/foreach_target.h>

#include "core/simd_block.hpp"

HWY_BEFORE_NAMESPACE();
namespace gpumr::HWY_NAMESPACE {
namespace {

void write_each_ordinal(const i64* mantissas, const u64* scales, size_t count, u64* ordinals) {
  for (size_t row = 0; row < count; ++row)
    ordinals[row] = ordinal_of(number{mantissas[row], static_cast<u32>(scales[row])});
}

#if HWY_TARGET == HWY_SCALAR

u64 parse_plain_numbers(column_view /*column*/, size_t count, u8 /*point*/, i64* /*mantissas*/, u64* /*scales*/) {
  return first_bits(count);
}

u64 parse_plain_dates(column_view /*column*/, size_t count, i64* /*mantissas*/) { return first_bits(count); }

void write_ordinals(const i64* mantissas, const u64* scales, size_t count, u64* ordinals) {
  write_each_ordinal(mantissas, scales, count, ordinals);
}

key_survey survey_keys(column_view column, size_t count) {
  key_survey found;
  for (size_t row = 0; row < count; ++row) {
    const cell_text text = text_of(column, row);
    found.has_null_or_empty |= text.size == 0;
    found.needs_escapes |= std::any_of(text.data, text.data + text.size, [](u8 byte) { return byte <= key_escape; });
  }
  return found;
}

#else

// Each 64-bit lane holds a cell, which is read from its end in pieces of eight bytes.
constexpr hn::ScalableTag<u64> lanes;
constexpr hn::Repartition<u8, decltype(lanes)> as_bytes;
constexpr hn::Repartition<std::int8_t, decltype(lanes)> as_signed_bytes;
constexpr hn::Repartition<u16, decltype(lanes)> as_pairs;
constexpr hn::Repartition<u32, decltype(lanes)> as_quads;
constexpr hn::RebindToSigned<decltype(lanes)> as_signed;
using vector = hn::Vec<decltype(lanes)>;

constexpr u64 every_byte = 0x0101010101010101;

HWY_INLINE vector all(u64 value) { return hn::Set(lanes, value); }
HWY_INLINE auto bytes(vector v) { return hn::BitCast(as_bytes, v); }
HWY_INLINE vector where_greater(vector a, vector b) {
  return hn::BitCast(lanes, hn::VecFromMask(as_signed, hn::Gt(hn::BitCast(as_signed, a), hn::BitCast(as_signed, b))));
}
HWY_INLINE vector where_zero(vector v) { return hn::VecFromMask(lanes, hn::Eq(v, hn::Zero(lanes))); }
/// Of the low 32 bits of each.
HWY_INLINE vector product(vector a, vector b) {
  return hn::MulEven(hn::BitCast(as_quads, a), hn::BitCast(as_quads, b));
}

/// Not zero where a byte, which was a character less '0', was no digit.
HWY_INLINE vector non_digits(vector digits) {
  return hn::BitCast(lanes, hn::SaturatedSub(bytes(digits), hn::Set(as_bytes, 9)));
}

/// A multiplication adds ten times each digit to the next, and the shift keeps every other sum.
HWY_INLINE auto join_digits(vector digits) {
  return hn::ShiftRight<8>(hn::Mul(hn::BitCast(as_pairs, digits), hn::Set(as_pairs, 10 << 8 | 1)));
}

HWY_INLINE vector join_pairs(hn::Vec<decltype(as_pairs)> pairs) {
  const auto quads = hn::ShiftRight<16>(hn::Mul(hn::BitCast(as_quads, pairs), hn::Set(as_quads, 100 << 16 | 1)));
  const vector halves = hn::BitCast(lanes, quads);
  return hn::Add(product(halves, all(10'000)), hn::ShiftRight<32>(halves));
}

/// A bit for each lane.
HWY_INLINE u64 zero_lanes(vector v) {
  u8 bits[8] = {};
  hn::StoreMaskBits(lanes, hn::Eq(v, hn::Zero(lanes)), bits);
  return bits[0];
}

struct piece {
  vector value;
  vector has_point;  ///< All ones or all zeros.
  vector places;     ///< The digits after the point; eight if there is none.
  vector faults;     ///< Not zero if a byte is neither a digit nor the first point.
};

/// `sizes` has, in each byte of a lane, how many of the cell's bytes follow its sign. `later` of them follow `text`.
HWY_INLINE piece read_piece(vector text, vector sizes, u64 later, u8 point) {
  const vector bytes_after = all(0x0001020304050607 + later * every_byte);
  const auto inside = hn::Gt(hn::BitCast(as_signed_bytes, sizes), hn::BitCast(as_signed_bytes, bytes_after));
  const vector digits =
      hn::And(hn::Xor(text, all('0' * every_byte)), hn::BitCast(lanes, hn::VecFromMask(as_signed_bytes, inside)));

  const auto is_point = hn::Eq(bytes(digits), hn::Set(as_bytes, point ^ '0'));
  const vector points =
      hn::ShiftLeft<7>(hn::And(hn::BitCast(lanes, hn::VecFromMask(as_bytes, is_point)), all(every_byte)));
  const vector has_point = hn::Not(where_zero(points));
  // The bytes up to the first point move up by one, over it.
  const vector moved = hn::And(hn::Xor(points, hn::Sub(points, all(1))), has_point);
  const vector closed = hn::Or(hn::AndNot(moved, digits), hn::And(moved, hn::ShiftLeft<8>(digits)));
  return {join_pairs(join_digits(closed)), has_point, hn::SumsOf8(bytes(hn::AndNot(moved, all(every_byte)))),
          non_digits(closed)};
}

template <size_t Pieces>
u64 parse_cells(const u8* text, const cell* cells, u8 point, i64* mantissas, u64* scales, size_t count) {
  HWY_ALIGN u64 pieces[Pieces][cell_scans::block_cells];
  HWY_ALIGN u64 signed_sizes[cell_scans::block_cells];  // Above a cell's size, whether it starts with a minus sign.
  for (size_t row = 0; row < count; ++row) {
    const cell place = cells[row];
    const u8* const start = text + place.start;
    signed_sizes[row] = place.size | u64{*start == '-'} << 32;
    for (size_t i = 0; i < Pieces; ++i) pieces[i][row] = load<u64>(start + static_cast<i32>(place.size) - 8 * (i + 1));
  }
  for (size_t row = count; row % hn::Lanes(lanes) != 0; ++row) {
    signed_sizes[row] = 0;
    for (size_t i = 0; i < Pieces; ++i) pieces[i][row] = 0;
  }

  alignas(16) static constexpr u8 lowest_byte[16] = {0, 0, 0, 0, 0, 0, 0, 0, 8, 8, 8, 8, 8, 8, 8, 8};
  u64 parsed = 0;
  for (size_t row = 0; row < count; row += hn::Lanes(lanes)) {
    const vector marked = hn::Load(lanes, signed_sizes + row);
    const vector negative = hn::Sub(hn::Zero(lanes), hn::ShiftRight<32>(marked));
    const vector size = hn::Add(hn::And(marked, all(cell::null_size)), negative);
    const vector sizes = hn::BitCast(lanes, hn::TableLookupBytes(bytes(size), hn::LoadDup128(as_bytes, lowest_byte)));

    piece whole = read_piece(hn::Load(lanes, pieces[Pieces - 1] + row), sizes, 8 * (Pieces - 1), point);
    whole.places = hn::And(whole.places, whole.has_point);
    if constexpr (Pieces == 3) whole.faults = hn::Or(whole.faults, where_greater(whole.value, all(921)));
#pragma GCC unroll 2
    for (size_t done = 1; done < Pieces; ++done) {
      const size_t i = Pieces - 1 - done;
      const piece next = read_piece(hn::Load(lanes, pieces[i] + row), sizes, 8 * i, point);
      const vector unit = hn::Sub(all(100'000'000), hn::And(next.has_point, all(90'000'000)));
      vector shifted = product(whole.value, unit);
      if (done > 1) shifted = hn::Add(shifted, hn::ShiftLeft<32>(product(hn::ShiftRight<32>(whole.value), unit)));
      whole.value = hn::Add(shifted, next.value);
      whole.faults = hn::Or(hn::Or(whole.faults, next.faults), hn::And(whole.has_point, next.has_point));
      whole.has_point = hn::Or(whole.has_point, next.has_point);
      whole.places = hn::Add(whole.places, hn::And(next.places, whole.has_point));
    }
    if constexpr (Pieces == 3) whole.faults = hn::Or(whole.faults, where_greater(whole.places, all(number::max_scale)));
    const vector no_digit = where_greater(all(1), hn::Add(size, whole.has_point));
    const vector faults = hn::Or(hn::Or(whole.faults, no_digit), where_greater(size, all(8 * Pieces)));

    hn::StoreU(hn::BitCast(as_signed, hn::Sub(hn::Xor(whole.value, negative), negative)), as_signed, mantissas + row);
    hn::StoreU(whole.places, lanes, scales + row);
    parsed |= zero_lanes(faults) << row;
  }
  return ~parsed & first_bits(count);
}

u64 parse_plain_numbers(column_view column, size_t count, u8 point, i64* mantissas, u64* scales) {
  constexpr hn::Repartition<i32, decltype(lanes)> as_sizes;  // NULL's is -1.
  auto sizes = hn::Zero(as_sizes);
  size_t row = 0;
  for (; row + hn::Lanes(lanes) <= count; row += hn::Lanes(lanes)) {
    const vector cells = hn::BitCast(lanes, hn::LoadU(as_bytes, reinterpret_cast<const u8*>(column.cells + row)));
    sizes = hn::Max(sizes, hn::BitCast(as_sizes, hn::ShiftRight<32>(cells)));
  }
  i32 longest = hn::GetLane(hn::MaxOfLanes(as_sizes, sizes));
  for (; row < count; ++row) longest = std::max(longest, static_cast<i32>(column.cells[row].size));
  if (longest == 0) return first_bits(count);
  const auto parse = longest <= 8 ? parse_cells<1> : longest <= 16 ? parse_cells<2> : parse_cells<3>;
  return parse(column.bytes.data(), column.cells, point, mantissas, scales, count);
}

u64 parse_plain_dates(column_view column, size_t count, i64* mantissas) {
  constexpr u64 dashes = u64{'-'} << 32 | u64{'-'} << 56;
  HWY_ALIGN u64 texts[cell_scans::block_cells] = {};  // As yyyymmdd.
  for (size_t row = 0; row < count; ++row) {
    if (column.cells[row].size != sizeof "yyyy-mm-dd" - 1) continue;
    const u8* const text = column.bytes.data() + column.cells[row].start;
    const u64 start = load<u64>(text);
    if ((start & 0xff0000ff00000000) != dashes) continue;
    texts[row] = (start & 0xffffffff) | u64{load<u16>(text + 5)} << 32 | u64{load<u16>(text + 8)} << 48;
  }

  // Every month has 28 days. Later ones need the calendar.
  const auto least = hn::BitCast(as_pairs, all(u64{1} << 32 | u64{1} << 48));
  const auto range = hn::BitCast(as_pairs, all(99 | 99 << 16 | u64{11} << 32 | u64{27} << 48));
  u64 parsed = 0;
  for (size_t row = 0; row < count; row += hn::Lanes(lanes)) {
    const vector digits = hn::Xor(hn::Load(lanes, texts + row), all('0' * every_byte));
    const auto pairs = join_digits(digits);
    const vector beyond = hn::BitCast(lanes, hn::SaturatedSub(hn::Sub(pairs, least), range));
    hn::StoreU(hn::BitCast(as_signed, join_pairs(pairs)), as_signed, mantissas + row);
    parsed |= zero_lanes(hn::Or(non_digits(digits), beyond)) << row;
  }
  return ~parsed & first_bits(count);
}

/// Numbers of up to eight digits, whose products fit the 32-bit multiplier, take vectors.
void write_ordinals(const i64* mantissas, const u64* scales, size_t count, u64* ordinals) {
  constexpr u64 per_decade = 2 * number_ordinal::per_decade;
  constexpr u64 eight_digits = number_ordinal::distance(7 + number::max_scale, 0, false);
  for (size_t row = 0; row < count; row += hn::Lanes(lanes)) {
    const vector mantissa = hn::BitCast(lanes, hn::LoadU(as_signed, mantissas + row));
    const vector negative = where_greater(all(0), mantissa);
    vector digits = hn::Sub(hn::Xor(mantissa, negative), negative);
    if (!hn::AllTrue(lanes, hn::Lt(digits, all(100'000'000)))) {
      return write_each_ordinal(mantissas + row, scales + row, count - row, ordinals + row);
    }
    vector decades_down = hn::LoadU(lanes, scales + row);
    const auto pad = [&](u64 zeros, u64 factor) HWY_ATTR {
      const vector has_room = where_greater(all(100'000'000 / factor), digits);
      digits = product(digits, hn::Add(all(1), hn::And(has_room, all(factor - 1))));
      decades_down = hn::Add(decades_down, hn::And(has_room, all(zeros)));
    };
    pad(4, 10'000);
    pad(2, 100);
    pad(1, 10);
    const vector down = hn::Add(product(decades_down, all(per_decade)),
                                hn::ShiftLeft<32>(product(decades_down, all(per_decade >> 32))));
    const vector distance =
        hn::AndNot(where_zero(digits), hn::Sub(hn::Add(all(eight_digits), product(digits, all(2'000'000'000))), down));
    hn::StoreU(hn::Add(all(number_ordinal::zero), hn::Sub(hn::Xor(distance, negative), negative)), lanes,
               ordinals + row);
  }
}

key_survey survey_keys(column_view column, size_t count) {
  constexpr hn::CappedTag<u8, 32> tag;
  constexpr u32 step = hn::MaxLanes(tag);
  // The window that starts `size` bytes before the middle hides all but a cell's first `size` bytes.
  alignas(64) static constexpr i64 windows[8] = {0, 0, 0, 0, -1, -1, -1, -1};
  const u8* const middle = reinterpret_cast<const u8*>(windows + 4);

  bool has_null_or_empty = false;
  auto least = hn::Set(tag, 0xff);
  for (size_t row = 0; row < count; ++row) {
    const u8* text = column.bytes.data() + column.cells[row].start;
    u32 left = column.cells[row].size;
    if (left - 1 >= step) [[unlikely]] {
      if (left == 0 || left == cell::null_size) {
        has_null_or_empty = true;
        continue;
      }
      for (; left > step; left -= step, text += step) least = hn::Min(least, hn::LoadU(tag, text));
    }
    least = hn::Min(least, hn::Or(hn::LoadU(tag, text), hn::LoadU(tag, middle - left)));
  }
  return {has_null_or_empty, !hn::AllFalse(tag, hn::Lt(least, hn::Set(tag, key_escape + 1)))};
}

#endif

}  // namespace
}  // namespace gpumr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpumr {

cell_scans::cell_scans(simd_level level)
    : parse_plain_numbers(GPUMR_FOR_LEVEL(level, parse_plain_numbers)),
      parse_plain_dates(GPUMR_FOR_LEVEL(level, parse_plain_dates)),
      write_ordinals(GPUMR_FOR_LEVEL(level, write_ordinals)),
      survey_keys(GPUMR_FOR_LEVEL(level, survey_keys)) {}

}  // namespace gpumr
#endif
