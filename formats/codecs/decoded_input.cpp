#include "formats/codecs/decoded_input.hpp"

#include <algorithm>

#include "formats/codecs/decoded_stream.hpp"
#include "formats/codecs/magic.hpp"
#include "formats/codecs/transcoder.hpp"

namespace gpumr {
namespace {

using namespace std::string_view_literals;

[[noreturn]] void refuse(const std::string& name, std::string_view format) {
  fail("{}: {} files cannot be read; {}", name, format,
       format == "zip" || format == "LZO" ? "unpack it first" : "export the table as text, SequenceFile or RCFile");
}

codec codec_by_extension(std::string_view name) {
  for (const codec_names& each : all_codecs) {
    if (each.codec != codec::none && ends_with_any_case(name, each.extension)) return each.codec;
  }
  return codec::none;
}

codec outer_codec(peeked_source& source, codec by_extension) {
  const std::string_view head = source.first_bytes();
  if (kind_by_magic(head) != file_kind::text || !foreign_format(source).empty()) return codec::none;
  if (const codec known = codec_by_magic(head, by_extension); known != codec::none) return known;
  if (ends_with_any_case(source.name(), ".lzo") || ends_with_any_case(source.name(), ".lzo_deflate")) {
    refuse(source.name(), "LZO");
  }
  if (head.empty() && by_extension != codec::none) {
    fail_at(source.name(), 0, fmt::format("a {} file is never empty; is it cut short?", names_of(by_extension).name));
  }
  return by_extension;
}

/// A codec without a magic number is known by its extension, unless the bytes are plainly something else.
codec inner_codec(std::string_view head, std::string_view plain_name) {
  if (const codec known = codec_by_magic(head, codec::none); known != codec::none) return known;
  return looks_binary(head) && kind_by_magic(head) == file_kind::text ? codec_by_extension(plain_name) : codec::none;
}

file_kind choose_kind(peeked_source& source, input_format format) {
  const std::string_view head = source.first_bytes();
  if (const std::string_view foreign = foreign_format(source); !foreign.empty()) refuse(source.name(), foreign);
  const file_kind kind = kind_by_magic(head);
  if (format == input_format::automatic) return kind;
  // Hive leaves a file of no bytes for an empty bucket, whatever the table's format.
  if (head.empty() || (format != input_format::seq && format != input_format::rc)) return file_kind::text;
  if (kind != (format == input_format::seq ? file_kind::sequence_file : file_kind::rcfile)) {
    fail("{}: this is not {}, as --format says; `gpumr inspect` tells what it is", source.name(),
         format == input_format::seq ? "a SequenceFile" : "an RCFile");
  }
  return kind;
}

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// Empty for UTF-8, whose bytes are kept as they are. A file's own mark overrules the option, which is for a whole job.
std::string choose_encoding(std::string_view head, const std::optional<std::string>& named) {
  if (head.starts_with("\xff\xfe\0\0"sv)) return "UTF-32LE";
  if (head.starts_with("\0\0\xfe\xff"sv)) return "UTF-32BE";
  if (head.starts_with("\xff\xfe")) return "UTF-16LE";
  if (head.starts_with("\xfe\xff")) return "UTF-16BE";
  if (!named || head.starts_with(byte_order_mark)) return {};
  const bool is_utf8 = ends_with_any_case(*named, named->size() == 4 ? "utf8" : "utf-8") && named->size() <= 5;
  return is_utf8 ? "" : *named;
}

}  // namespace

bool ends_with_any_case(std::string_view text, std::string_view lower_case) {
  const auto same = [](char lower, char any) { return lower == (any >= 'A' && any <= 'Z' ? any - 'A' + 'a' : any); };
  return text.size() >= lower_case.size() &&
         std::ranges::equal(lower_case, text.substr(text.size() - lower_case.size()), same);
}

decoded_input decode_input(std::unique_ptr<byte_source> source, const input_options& options, workspace& space,
                           file_origin origin) {
  if (origin == file_origin::plain_text_result) return raw_input(std::move(source), options, space);
  auto peeked = std::make_unique<peeked_source>(std::move(source), space.memory());
  const auto continue_from = [&](std::unique_ptr<byte_stream> decoded) {
    peeked = std::make_unique<peeked_source>(std::move(peeked), std::move(decoded), space.memory());
  };
  decoded_input input{.plain_name = peeked->name()};

  const codec by_extension = codec_by_extension(peeked->name());
  input.plain_name.resize(input.plain_name.size() - names_of(by_extension).extension.size());
  if (const codec outer = outer_codec(*peeked, by_extension); outer != codec::none) {
    input.codec = names_of(outer).name;
    continue_from(open_decoded(*peeked, outer, space.context()));
    if (origin != file_origin::unknown && codec_by_extension(input.plain_name) == codec::none) {
      return raw_input(std::move(peeked), options, space);
    }
    if (const codec inner = inner_codec(peeked->first_bytes(), input.plain_name); inner != codec::none) {
      fail("{}: it is compressed twice, with {} and then {}; unpack it once first", peeked->name(),
           names_of(inner).name, input.codec);
    }
  }

  input.kind = choose_kind(*peeked, options.format);
  input.encoding = choose_encoding(peeked->first_bytes(), options.encoding);
  if (input.kind == file_kind::text) {
    if (!input.encoding.empty()) continue_from(open_transcoded(*peeked, input.encoding, space.context()));
    const bool has_mark = origin == file_origin::unknown && peeked->first_bytes().starts_with(byte_order_mark);
    if (has_mark) input.text_start = byte_order_mark.size();
  }
  input.source = std::move(peeked);
  return input;
}

decoded_input raw_input(std::unique_ptr<byte_source> source, const input_options& options, workspace& space) {
  const std::string encoding = choose_encoding({}, options.encoding);
  if (!encoding.empty()) {
    std::unique_ptr<byte_stream> transcoded = open_transcoded(*source, encoding, space.context());
    source = std::make_unique<peeked_source>(std::move(source), std::move(transcoded), space.memory());
  }
  return {.source = std::move(source), .encoding = encoding};
}

void check_encoding(const std::string& name) { const transcoder known(name); }

}  // namespace gpumr
