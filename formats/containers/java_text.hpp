#pragma once

#include <array>
#include <cmath>

#include "core/bytes.hpp"

/// Values as Java and Hive print them. Each function returns the end of its text, and may write anything in the
/// `longest_printed_value` bytes from `out` and the `padding` after them.
namespace gpumr {

inline constexpr size_t longest_printed_value = 128;

/// The four digits of each value below 10,000, one in each byte, the first in the lowest. Looking them up takes half
/// the time of working them out.
extern const std::array<u32, 10'000> four_digits;

/// The same for a value below 10^8.
inline u64 eight_digits(u64 value) {
  const auto small = static_cast<u32>(value);
  return four_digits[small / 10'000] | u64{four_digits[small % 10'000]} << 32;
}
inline constexpr u64 eight_ascii_zeros = 0x3030'3030'3030'3030;

u8* print_long_unsigned(u128 value, u8* out);

inline u8* print_unsigned(u128 value, u8* out) {
  if (value >= 100'000'000) return print_long_unsigned(value, out);
  const u64 digits = eight_digits(static_cast<u64>(value));
  const int leading_zeros = std::countr_zero(digits | u64{1} << 56) / 8;
  store(out, (digits | eight_ascii_zeros) >> 8 * leading_zeros);
  return out + 8 - leading_zeros;
}

inline u8* print_integer(i64 value, u8* out) {
  *out = '-';
  return print_unsigned(value < 0 ? -static_cast<u64>(value) : static_cast<u64>(value), out + (value < 0 ? 1 : 0));
}

u8* print_float(float value, u8* out);
u8* print_any_double(double value, u8* out);

/// Most data has few places. No two decimals of up to 15 digits give one double, so one that gives this is shortest.
inline u8* print_double(double value, u8* out) {
  constexpr i64 base = 100'000'000;
  const double magnitude = std::abs(value);
  if (!(magnitude >= 1e-3 && magnitude < 1e7)) return print_any_double(value, out);
  const auto scaled = static_cast<i64>(magnitude * base + 0.5);  // NOLINT(bugprone-incorrect-roundings): checked next
  if (static_cast<double>(scaled) / base != magnitude) return print_any_double(value, out);

  const auto whole = static_cast<i64>(magnitude);
  *out = '-';
  out = print_unsigned(static_cast<u64>(whole), out + (std::signbit(value) ? 1 : 0));
  *out++ = '.';
  const u64 places = eight_digits(static_cast<u64>(scaled - whole * base));
  store(out, places | eight_ascii_zeros);
  return out + 8 - std::countl_zero(places | 1) / 8;
}

/// `unscaled` over 10 to the `scale`, rounded or padded to `places`. Both are at most 38 either way.
u8* print_decimal(i128 unscaled, int scale, int places, u8* out);

/// Both count from 1970, in UTC, and return null outside the years 0 to 9999.
u8* print_date(i64 days, u8* out);
u8* print_time(i64 seconds, u8* out);

}  // namespace gpumr
