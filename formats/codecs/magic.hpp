#pragma once

#include <string_view>

#include "formats/codecs/codec.hpp"
#include "formats/codecs/decoded_input.hpp"
#include "formats/codecs/peeked_source.hpp"

/// What a file is, by its bytes alone. Text can start with the letters of a magic number, so those count only before
/// what their format puts next.
namespace gpumr {

[[nodiscard]] file_kind kind_by_magic(std::string_view head);

/// zstd and LZ4 have the same skippable frames, which only `by_extension` can tell apart.
[[nodiscard]] codec codec_by_magic(std::string_view head, codec by_extension);

/// The name of a format that cannot be read, or empty. It may read the file's last bytes.
[[nodiscard]] std::string_view foreign_format(peeked_source& file);

/// Whether it holds a control byte other than Hive's first three separators, a blank, a line end or ESC.
[[nodiscard]] bool looks_binary(std::string_view head);

}  // namespace gpumr
