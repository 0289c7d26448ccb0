#pragma once

#include <memory>

#include "formats/codecs/codec.hpp"
#include "formats/rows/row_format.hpp"

namespace gpumr {

/// `text` in one of Hadoop's codecs.
[[nodiscard]] std::unique_ptr<row_format> make_compressed_format(std::unique_ptr<row_format> text, codec which);

}  // namespace gpumr
