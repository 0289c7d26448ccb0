#include "formats/codecs/magic.hpp"

#include <algorithm>
#include <vector>

#include "core/utf8.hpp"

namespace gpumr {
namespace {

using namespace std::string_view_literals;

bool holds(std::string_view head, std::string_view part) { return head.find(part) != std::string_view::npos; }
bool holds_nul(std::string_view head) { return holds(head, "\0"sv); }

bool holds_at(std::string_view head, size_t at, std::string_view part) {
  return at <= head.size() && head.substr(at).starts_with(part);
}

bool is_below(std::string_view head, size_t at, u8 limit) { return at < head.size() && bytes_of(head)[at] < limit; }

/// Empty for a pipe, whose end cannot be seen in time.
std::string last_bytes(byte_source& file, size_t count) {
  const u64 size = file.size().value_or(0);
  if (size < count) return {};
  std::vector<u8> tail(count);
  file.open(size - count, size)->read(tail);
  return std::string(as_text(tail));
}

/// Next is a Thrift structure, which starts with an `i32` field, or the four-byte size of an encrypted one. Last are
/// the footer's size and the magic again.
bool is_parquet(peeked_source& file) {
  const std::string_view head = file.first_bytes();
  if (!head.starts_with("PAR1") && !head.starts_with("PARE")) return false;
  return holds_at(head, 4, "\x15") || holds_at(head, 6, "\0\0"sv) || last_bytes(file, 5).starts_with("\0PAR"sv);
}

/// Next is the row index, as a Protocol Buffers message or as a small compressed chunk. Last are the magic again, as
/// the postscript's last field, and the postscript's size. But a writer may leave out either.
bool is_orc(peeked_source& file) {
  constexpr size_t cut_character = 3;
  const std::string_view head = file.first_bytes();
  if (!head.starts_with("ORC")) return false;
  return (holds_at(head, 3, "\n") && holds_at(head, 5, "\x12")) ||
         (is_below(head, 4, '\t') && holds_at(head, 5, "\0"sv)) ||
         (looks_binary(head) && valid_utf8_prefix(bytes_of(head)) + cut_character < head.size()) ||
         last_bytes(file, 8).starts_with("\x82\xf4\x03\x03ORC");
}

/// Next is a map: its number of entries, and among them the schema, each key after its size. Numbers are doubled.
bool is_avro(std::string_view head) {
  return head.starts_with("Obj\x01") &&
         (holds(head, "\026avro.schema") || (is_below(head, 4, ' ') && looks_binary(head)));
}

/// Every kind of first record has a zero among its version, method or disk numbers.
bool is_zip(std::string_view head) {
  return (head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06") || head.starts_with("PK\x07\x08")) &&
         holds_nul(head.substr(0, 14));
}

/// A block's number and checksum are followed by a flag bit and 24 bits of a position below 900,000. A stream of no
/// blocks has the checksum zero.
bool is_bzip2(std::string_view head) {
  if (!head.starts_with("BZh")) return false;
  if (holds_at(head, 4, "\x17rE8P\x90")) return true;
  return holds_at(head, 4, "1AY&SY") && head.size() > 14 && (bytes_of(head)[14] & 0x7f) <= 900'000 >> 17;
}

}  // namespace

bool looks_binary(std::string_view head) {
  return std::ranges::any_of(bytes_of(head), [](u8 byte) {
    return byte == 0 || (byte > 3 && byte < '\t') || (byte > '\r' && byte < ' ' && byte != 0x1b);
  });
}

std::string_view foreign_format(peeked_source& file) {
  const std::string_view head = file.first_bytes();
  if (is_parquet(file)) return "Parquet";
  if (is_orc(file)) return "ORC";
  if (is_avro(head)) return "Avro";
  if (is_zip(head)) return "zip";
  if (head.starts_with("\x89LZO\0"sv)) return "LZO";
  return {};
}

file_kind kind_by_magic(std::string_view head) {
  if (head.starts_with("RCF\x01") && (head.size() == 4 || is_below(head, 4, 2) || holds_nul(head))) {
    return file_kind::rcfile;
  }
  // Versions 1 to 3 are Hive's separators too, but every header has zeros among its sizes.
  const bool has_version = is_below(head, 3, 4) ? holds_nul(head) : is_below(head, 3, 7);
  if (!head.starts_with("SEQ") || !has_version) return file_kind::text;
  return holds_at(head, 5, rcfile_key_class) ? file_kind::rcfile : file_kind::sequence_file;
}

codec codec_by_magic(std::string_view head, codec by_extension) {
  if (head.starts_with("\x1f\x8b\x08")) return codec::gzip;
  if (head.starts_with("\x28\xb5\x2f\xfd")) return codec::zstd;
  if (head.starts_with("\3757zXZ\0"sv)) return codec::xz;
  if (head.starts_with("\x04\x22\x4d\x18")) return codec::lz4_frames;
  if (head.starts_with("\xff\x06\0\0sNaPpY"sv)) return codec::snappy_frames;
  if (is_bzip2(head)) return codec::bzip2;
  const bool skippable_frame = head.size() >= 10 && (load<u32>(head.data()) & ~0xfU) == 0x184d2a50;
  if (skippable_frame) return by_extension == codec::hadoop_lz4 ? codec::lz4_frames : codec::zstd;
  return codec::none;
}

}  // namespace gpumr
