#include "formats/containers/binary_cells.hpp"

#include <array>

#include "formats/containers/java_text.hpp"
#include "formats/containers/vint.hpp"

namespace gpumr {
namespace {

// A printer writes one value's text and returns its end, or null if the bytes are no such value.
using printer = u8* (*)(padded_view stored, value_format format, u8* out);

bool is_vint(padded_view stored) { return stored.size() == vint_size(*stored.data()); }

/// Moves `stored` past a vint, if it starts with one.
bool take_vint(padded_view& stored, i64& value) {
  const size_t size = vint_size(*stored.data());
  if (size > stored.size()) return false;
  value = load_vint(stored.data());
  stored = stored.from(size);
  return true;
}

u8* print_nothing(padded_view stored, value_format /*format*/, u8* out) {
  return stored.empty() ? std::ranges::copy(bytes_of("(null)"), out).out : nullptr;
}

u8* print_unread(padded_view /*stored*/, value_format /*format*/, u8* out) { return out; }

u8* print_boolean(padded_view stored, value_format /*format*/, u8* out) {
  if (stored.size() != 1 || stored[0] > 1) return nullptr;
  std::memcpy(out, stored[0] != 0 ? "true" : "false", 5);
  return out + 5 - stored[0];
}

template <size_t Size>
u8* print_fixed(padded_view stored, value_format /*format*/, u8* out) {
  if (stored.size() != Size) return nullptr;
  return print_integer(static_cast<i64>(load_big64(stored.data())) >> (64 - 8 * Size), out);
}

template <class Integer>
u8* print_vint(padded_view stored, value_format /*format*/, u8* out) {
  if (stored.size() == 1 && stored[0] <= INT8_MAX) return print_unsigned(stored[0], out);
  const i64 value = load_vint(stored.data());
  return is_vint(stored) && std::in_range<Integer>(value) ? print_integer(value, out) : nullptr;
}

u8* print_float32(padded_view stored, value_format /*format*/, u8* out) {
  return stored.size() == 4 ? print_float(std::bit_cast<float>(load_big32(stored.data())), out) : nullptr;
}

u8* print_float64(padded_view stored, value_format /*format*/, u8* out) {
  return stored.size() == 8 ? print_double(std::bit_cast<double>(load_big64(stored.data())), out) : nullptr;
}

/// A vint scale, a vint size, and the unscaled value in two's complement.
u8* print_hive_decimal(padded_view stored, value_format format, u8* out) {
  constexpr int most_digits = 38;
  if (stored.size() < 3 || stored.size() > 2 + sizeof(i128) || stored[1] != stored.size() - 2) return nullptr;
  const int scale = static_cast<std::int8_t>(stored[0]);  // NOLINT(bugprone-signed-char-misuse): it is a number
  if (std::abs(scale) > most_digits) return nullptr;
  const auto unscaled = static_cast<i128>(u128{load_big64(&stored[2])} << 64 | load_big64(stored.data() + 10));
  return print_decimal(unscaled >> (128 - 8 * stored[1]), scale, format.places, out);
}

u8* print_hive_date(padded_view stored, value_format /*format*/, u8* out) {
  return is_vint(stored) ? print_date(load_vint(stored.data()), out) : nullptr;
}

/// The seconds' low 31 bits; if the top bit is set, the nanoseconds' digits reversed; if those are inverted, the
/// seconds' high bits.
u8* print_hive_timestamp(padded_view stored, value_format /*format*/, u8* out) {
  if (stored.size() < 4) return nullptr;
  const u32 first = load_big32(stored.data());
  stored = stored.from(4);
  i64 reversed = 0;
  i64 high = 0;
  if (first >> 31 != 0 && !take_vint(stored, reversed)) return nullptr;
  if (reversed < 0) {
    reversed = ~reversed;
    if (!take_vint(stored, high)) return nullptr;
  }
  if (!stored.empty() || reversed >= 1'000'000'000 || !std::in_range<std::int16_t>(high)) return nullptr;
  out = print_time(high << 31 | (first & INT32_MAX), out);
  if (out == nullptr || reversed == 0) return out;
  for (*out++ = '.'; reversed != 0; reversed /= 10) *out++ = static_cast<u8>('0' + reversed % 10);
  return out;
}

bool is_sized_bytes(padded_view stored) { return stored.size() == size_t{4} + load_big32(stored.data()); }

u8* print_hex(padded_view stored, value_format /*format*/, u8* out) {
  if (!is_sized_bytes(stored)) return nullptr;
  for (const u8 byte : stored.from(4)) {
    *out++ = "0123456789abcdef"[byte >> 4];
    *out++ = "0123456789abcdef"[byte & 15];
    *out++ = ' ';
  }
  return stored.size() == 4 ? out : out - 1;
}

u8* print_base64(padded_view stored, value_format /*format*/, u8* out) {
  constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (size_t at = 0; at < stored.size(); at += 3) {
    const size_t count = std::min<size_t>(3, stored.size() - at);
    const u32 bits = load_big32(&stored[at]) & ~(~u32{0} >> 8 * count);
    for (size_t i = 0; i < 4; ++i) *out++ = i <= count ? alphabet[bits >> (26 - 6 * i) & 63] : '=';
  }
  return out;
}

// Each of these returns the first cell that is no value, or null.

template <printer Print>
[[gnu::flatten]] const cell* print_all(value_format format, padded_view stored, std::span<cell> cells,
                                       buffer<u8>& printed) {
  printed.clear();
  u8* out = printed.data();
  const u8* room_end = out;
  for (cell& each : cells) {
    if (each.size == 0 && format.empty_is_null) {
      each = cell::null();
      continue;
    }
    if (const size_t room = longest_printed_value + 3 * size_t{each.size}; room > static_cast<size_t>(room_end - out)) {
      printed.set_end(out);
      out = printed.room_for(room);
      room_end = printed.data() + printed.capacity();
    }
    u8* const end = Print(stored.slice(each.start, each.size), format, out);
    if (end == nullptr) return &each;
    each = {static_cast<u32>(out - printed.data()), static_cast<u32>(end - out)};
    out = end;
  }
  printed.set_end(out);
  return nullptr;
}

const cell* strip_text_sizes(padded_view stored, std::span<cell> cells) {
  for (cell& each : cells) {
    const u8* first = stored.data() + each.start;
    u32 prefix = 1;
    if (*first > INT8_MAX || *first + 1U != each.size) {
      prefix = static_cast<u32>(vint_size(*first));
      if (prefix > each.size || load_vint(first) != each.size - prefix) return &each;
    }
    each = {each.start + prefix, each.size - prefix};
  }
  return nullptr;
}

const cell* strip_bytes_sizes(padded_view stored, std::span<cell> cells) {
  for (cell& each : cells) {
    if (!is_sized_bytes(stored.slice(each.start, each.size))) return &each;
    each = {each.start + 4, each.size - 4};
  }
  return nullptr;
}

void mark_hive_nulls(value_format format, padded_view stored, std::span<cell> cells) {
  const bool has_empty_string = format.encoding == encoding::hive_string;
  for (cell& each : cells) {
    if (each.size > empty_hive_string.size()) [[likely]]
      continue;
    if (each.size == 0) {
      each = cell::null();
    } else if (has_empty_string && as_text(stored.slice(each.start, each.size)) == empty_hive_string) {
      each.size = 0;
    }
  }
}

struct value_printer {
  printer one;
  decltype(&print_all<print_hex>) all;
  std::string_view name;
};

template <printer Print>
constexpr value_printer printer_named(std::string_view name) {
  return {Print, print_all<Print>, name};
}

/// Without functions where the text is part of the stored bytes.
value_printer printer_for(encoding which) {
  switch (which) {
    case encoding::text: return {.name = "Text"};
    case encoding::sized_bytes: return {.name = "BytesWritable"};
    case encoding::hive_string:
    case encoding::bytes: return {};
    case encoding::sized_hex: return printer_named<print_hex>("BytesWritable");
    case encoding::nothing: return printer_named<print_nothing>("NullWritable");
    case encoding::unread: return printer_named<print_unread>({});
    case encoding::base64_bytes: return printer_named<print_base64>("binary");
    case encoding::boolean: return printer_named<print_boolean>("boolean");
    case encoding::int8: return printer_named<print_fixed<1>>("tinyint");
    case encoding::int16: return printer_named<print_fixed<2>>("smallint");
    case encoding::int32: return printer_named<print_fixed<4>>("int");
    case encoding::int64: return printer_named<print_fixed<8>>("long");
    case encoding::vint: return printer_named<print_vint<i32>>("int");
    case encoding::vlong: return printer_named<print_vint<i64>>("bigint");
    case encoding::float32: return printer_named<print_float32>("float");
    case encoding::float64: return printer_named<print_float64>("double");
    case encoding::decimal: return printer_named<print_hive_decimal>("decimal");
    case encoding::date: return printer_named<print_hive_date>("date");
    case encoding::timestamp: return printer_named<print_hive_timestamp>("timestamp");
  }
  return {};
}

}  // namespace

std::optional<value_format> writable_format(std::string_view java_class, bool raw_bytes) {
  constexpr std::string_view package = "org.apache.hadoop.io.";
  const std::pair<std::string_view, encoding> classes[] = {
      {"Text", encoding::text},
      {"BytesWritable", raw_bytes ? encoding::sized_bytes : encoding::sized_hex},
      {"NullWritable", encoding::nothing},
      {"BooleanWritable", encoding::boolean},
      {"ByteWritable", encoding::int8},
      {"ShortWritable", encoding::int16},
      {"IntWritable", encoding::int32},
      {"LongWritable", encoding::int64},
      {"VIntWritable", encoding::vint},
      {"VLongWritable", encoding::vlong},
      {"FloatWritable", encoding::float32},
      {"DoubleWritable", encoding::float64},
  };
  for (const auto& [name, how] : classes) {
    if (java_class.starts_with(package) && java_class.substr(package.size()) == name) return value_format{how};
  }
  return std::nullopt;
}

std::optional<value_format> lazy_binary_format(column_type type) {
  const auto stored_as = [&](encoding how) { return value_format{how, true, type.scale}; };
  switch (type.kind) {
    case type_kind::string: return stored_as(encoding::hive_string);
    case type_kind::varchar:
    case type_kind::fixed_char: return stored_as(encoding::bytes);
    case type_kind::binary: return stored_as(encoding::base64_bytes);
    case type_kind::boolean: return stored_as(encoding::boolean);
    case type_kind::int8: return stored_as(encoding::int8);
    case type_kind::int16: return stored_as(encoding::int16);
    case type_kind::int32: return stored_as(encoding::vint);
    case type_kind::int64: return stored_as(encoding::vlong);
    case type_kind::float32: return stored_as(encoding::float32);
    case type_kind::float64: return stored_as(encoding::float64);
    case type_kind::decimal: return stored_as(encoding::decimal);
    case type_kind::date: return stored_as(encoding::date);
    case type_kind::timestamp: return stored_as(encoding::timestamp);
    case type_kind::untyped:
    case type_kind::nested: break;
  }
  return std::nullopt;
}

column_view decode_cells(value_format format, padded_view stored, std::span<cell> cells, buffer<u8>& printed) {
  const value_printer print = printer_for(format.encoding);
  const cell* bad = nullptr;
  switch (format.encoding) {
    case encoding::text: bad = strip_text_sizes(stored, cells); break;
    case encoding::sized_bytes: bad = strip_bytes_sizes(stored, cells); break;
    case encoding::hive_string:
    case encoding::bytes: mark_hive_nulls(format, stored, cells); break;
    default: bad = print.all(format, stored, cells, printed);
  }
  if (bad != nullptr) {
    throw bad_data(fmt::format("{} is no binary {}", excerpt(as_text(stored.slice(bad->start, bad->size))), print.name),
                   bad->start);
  }
  return {print.all != nullptr ? printed.view() : stored, cells.data()};
}

bool is_lazy_binary_value(value_format format, padded_view stored) {
  if (stored.empty() || format.is_text() || format.encoding == encoding::base64_bytes) return true;
  std::array<u8, longest_printed_value + padding> printed;
  return printer_for(format.encoding).one(stored, format, printed.data()) != nullptr;
}

}  // namespace gpumr
