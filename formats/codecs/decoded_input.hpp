#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/byte_io.hpp"
#include "core/context.hpp"
#include "gpumr/job.hpp"

namespace gpumr {

enum class file_kind { text, sequence_file, rcfile };

/// An old RCFile has a SequenceFile's header, with this key class.
inline constexpr std::string_view rcfile_key_class = "org.apache.hadoop.hive.ql.io.RCFile$KeyBuffer";

/// A file with its outer codec and its text encoding taken off.
struct decoded_input {
  file_kind kind = file_kind::text;
  /// Has a size only where no decoding was needed. It keeps the file's name.
  std::unique_ptr<byte_source> source;
  u64 text_start = 0;      ///< The size of a UTF-8 byte-order mark at the start of `source`, for the reader to skip.
  std::string_view codec;  ///< Empty for none.
  std::string plain_name;  ///< The name without the codec's extension.
  std::string encoding;    ///< What text is transcoded from, or a container's cells will be; empty for none.
};

/// Knows a file by its first bytes, its name and `options.format`, and refuses a foreign format by name. Of an
/// earlier text result it takes off only the codec, since its first key may look like anything.
[[nodiscard]] decoded_input decode_input(std::unique_ptr<byte_source> source, const input_options& options,
                                         workspace& space, file_origin origin = file_origin::unknown);

/// An engine's rows, for `map` and `reduce`: nothing is looked for, and only `options.encoding` applies.
[[nodiscard]] decoded_input raw_input(std::unique_ptr<byte_source> source, const input_options& options,
                                      workspace& space);

/// For extensions and the like, in which only ASCII letters have a case.
[[nodiscard]] bool ends_with_any_case(std::string_view text, std::string_view lower_case);

/// Throws a `usage_error` if iconv does not know the name.
void check_encoding(const std::string& name);

}  // namespace gpumr
