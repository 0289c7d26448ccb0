#include "formats/containers/java_text.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>

#include "core/aggregate/number.hpp"

namespace gpumr {
namespace {

u8* put(std::string_view text, u8* out) { return std::ranges::copy(text, out).out; }

/// The last `count` of eight digits.
u8* print_padded(u64 value, int count, u8* out) {
  store(out, (eight_digits(value) | eight_ascii_zeros) >> 8 * (8 - count));
  return out + count;
}

/// The point falls among the last eight digits, which are then moved as one word.
u8* print_with_few_places(u64 unscaled, int places, u8* out) {
  constexpr u64 base = 100'000'000;
  const u64 digits = eight_digits(unscaled % base);
  int leading_zeros = 0;
  if (unscaled >= base) {
    out = print_unsigned(unscaled / base, out);
  } else {
    leading_zeros = std::countr_zero(digits | u64{1} << 8 * (7 - places)) / 8;
  }
  store(out, (digits | eight_ascii_zeros) >> 8 * leading_zeros);
  out = put(".", out + 8 - places - leading_zeros);
  store(out, (digits | eight_ascii_zeros) >> 8 * (8 - places));
  return out + places;
}

template <class Float>
u8* print_shortest(Float value, u8* out) {
  if (std::isnan(value)) return put("NaN", out);
  if (std::signbit(value)) *out++ = '-';
  value = std::abs(value);
  if (std::isinf(value)) return put("Infinity", out);

  char* const first = reinterpret_cast<char*>(out);
  char* const last = first + 32;
  if (value == 0 || (value >= static_cast<Float>(1e-3) && value < static_cast<Float>(1e7))) {
    char* end = std::to_chars(first, last, value, std::chars_format::fixed).ptr;
    return put(value == std::floor(value) ? ".0" : "", reinterpret_cast<u8*>(end));
  }
  char* end = std::to_chars(first, last, value, std::chars_format::scientific).ptr;
  // Java prints two digits at least, and the nearest such: 4.9E-324, not 5.0E-324.
  if (first[1] != '.') end = std::to_chars(first, last, value, std::chars_format::scientific, 1).ptr;
  char* const letter = std::find(first, end, 'e');
  int exponent = 0;
  std::from_chars(letter + (letter[1] == '+' ? 2 : 1), end, exponent);
  return print_integer(exponent, put("E", reinterpret_cast<u8*>(letter)));
}

}  // namespace

constexpr std::array<u32, 10'000> four_digits = [] {
  std::array<u32, 10'000> all{};
  for (u32 i = 0; i < all.size(); ++i) all[i] = i / 1000 | i / 100 % 10 << 8 | i / 10 % 10 << 16 | i % 10 << 24;
  return all;
}();

u8* print_long_unsigned(u128 value, u8* out) {
  constexpr u64 base = 100'000'000;
  const u128 high = value <= UINT64_MAX ? static_cast<u64>(value) / base : value / base;
  return print_padded(static_cast<u64>(value - high * base), 8, print_unsigned(high, out));
}

u8* print_any_double(double value, u8* out) { return print_shortest(value, out); }

u8* print_float(float value, u8* out) { return print_shortest(value, out); }

u8* print_decimal(i128 unscaled, int scale, int places, u8* out) {
  u128 magnitude = unscaled < 0 ? -static_cast<u128>(unscaled) : static_cast<u128>(unscaled);
  for (; scale > places; --scale) magnitude = (magnitude + (scale == places + 1 ? 5 : 0)) / 10;
  *out = '-';
  out += unscaled < 0 && magnitude != 0 ? 1 : 0;
  if (scale >= 0 && places > 0 && places < 8 && magnitude <= UINT32_MAX) {
    return print_with_few_places(static_cast<u64>(magnitude) * power_of_ten(places - scale), places, out);
  }

  if (magnitude == 0) scale = 0;
  u8* end = print_unsigned(magnitude, out);
  if (const std::ptrdiff_t missing = scale + 1 - (end - out); missing > 0) {
    end = std::copy_backward(out, end, end + missing) + (end - out);
    std::fill_n(out, missing, '0');
  }
  if (scale < 0) end = std::fill_n(end, -scale, '0');
  if (places == 0) return end;

  scale = std::max(scale, 0);
  std::copy_backward(end - scale, end, end + 1);
  end[-scale] = '.';
  return std::fill_n(end + 1, places - scale, '0');
}

u8* print_date(i64 days, u8* out) {
  constexpr i64 first_day = -719'528;
  constexpr i64 last_day = 2'932'896;
  if (days < first_day || days > last_day) return nullptr;
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  const u64 digits =
      eight_ascii_zeros | eight_digits(static_cast<int>(date.year()) * 10'000U +
                                       static_cast<unsigned>(date.month()) * 100 + static_cast<unsigned>(date.day()));
  store(out, digits);
  store(put("-", out + 4), digits >> 32);
  store(put("-", out + 7), digits >> 48);
  return out + 10;
}

u8* print_time(i64 seconds, u8* out) {
  constexpr i64 day = 86'400;
  const i64 of_day = (seconds % day + day) % day;
  out = print_date((seconds - of_day) / day, out);
  if (out == nullptr) return nullptr;
  out = print_padded(of_day / 3600, 2, put(" ", out));
  out = print_padded(of_day / 60 % 60, 2, put(":", out));
  return print_padded(of_day % 60, 2, put(":", out));
}

}  // namespace gpumr
