#include "host/pipeline/shard_plan.hpp"

#include "core/message.hpp"

namespace gpumr {

/// Lays the files end to end and takes an equal stretch. Each counts for a byte more, so that an empty one has a place.
std::vector<byte_range> plan_shard(const std::vector<input_file>& files, shard share) {
  u64 total = 0;
  for (const input_file& file : files) {
    if (!file.size) fail<usage_error>("--shard needs files whose size is known, and {} is a pipe", file.name);
    total += *file.size + 1;
  }
  const auto boundary = [&](u64 index) { return static_cast<u64>(u128{total} * index / share.count); };
  std::vector<byte_range> ranges;
  u64 start = 0;
  for (const input_file& file : files) {
    const u64 end = start + *file.size + 1;
    const auto within = [&](u64 at) { return std::clamp(at, start, end) - start; };
    const byte_range range{within(boundary(share.index)), within(boundary(share.index + 1))};
    ranges.push_back(range.begin < range.end ? range : byte_range{});
    start = end;
  }
  return ranges;
}

}  // namespace gpumr
