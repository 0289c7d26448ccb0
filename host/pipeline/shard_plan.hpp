#pragma once

#include <vector>

#include "core/split_reader.hpp"
#include "host/fs/inputs.hpp"

namespace gpumr {

/// For each file, the bytes that are this shard's; `{0, 0}` if none are. A file's last range ends a byte past it.
[[nodiscard]] std::vector<byte_range> plan_shard(const std::vector<input_file>& files, shard share);

}  // namespace gpumr
