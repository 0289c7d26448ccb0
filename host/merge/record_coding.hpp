#pragma once

#include "core/run.hpp"

/// Sorted records as a spill holds them: of each key only the bytes that the one before it lacks, and each word of a
/// state as a vint. That is a sixth to a half of their size in memory, for a few nanoseconds each.
namespace gpumr {

void append_coded(records_view sorted, buffer<u8>& out);

/// Writes `size` records to `into`, and after them the bytes of their long keys. The coded bytes are padded. They may
/// lie in the same memory, if they end at least `decoding_room` past the decoded ones.
[[nodiscard]] records_view decode_records(const u8* coded, size_t size, size_t stride, u8* into);
[[nodiscard]] size_t decoding_room(size_t coded_bytes, size_t size, size_t stride);

}  // namespace gpumr
