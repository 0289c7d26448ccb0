#include "host/merge/spill.hpp"

#include "host/merge/key_order.hpp"
#include "host/merge/record_coding.hpp"

namespace gpumr {
namespace {

struct block {
  u64 offset;
  u64 coded_bytes;
  u32 records;
  u32 bytes;              ///< Once it is decoded.
  packed_key last_start;  ///< The start of its last key, so that a range that begins later need not read it.
};

constexpr size_t block_words = sizeof(block) / sizeof(u64);
/// Keys that share a long prefix make long index entries, and so get larger blocks.
constexpr size_t bytes_per_index_byte = 256;
constexpr size_t max_block_bytes = 16 * mib;

}  // namespace

spill::spill(const std::optional<std::string>& directory, memory_budget& budget, size_t stride, size_t range_count)
    : file_(directory),
      stride_(stride),
      target_block_bytes_(std::clamp(budget.limit() / 4096, 16 * kib, 64 * kib)),
      range_blocks_(range_count),
      index_(budget, block_words) {}

u64 spill::write(const key_ranges& ranges, size_t range, records_view sorted, buffer<u8>& scratch) {
  std::vector<std::pair<padded_view, block>> blocks;
  scratch.clear();
  for (size_t first = 0, last = 0; first < sorted.size; first = last) {
    const bytes_view before = first == 0 ? ranges.lower_bound(range) : sorted.key(first - 1).bytes();
    const padded_view key = parting_key(before, sorted.key(first).bytes());
    const size_t wanted = std::max(target_block_bytes_, std::min(bytes_per_index_byte * key.size(), max_block_bytes));
    size_t bytes = 0;
    while (last < sorted.size && bytes < wanted) bytes += record_bytes(sorted.key(last++), stride_);
    bytes += -bytes % sizeof(u64);
    const size_t start = scratch.size();
    append_coded(sorted.slice(first, last - first), scratch);
    blocks.emplace_back(key,
                        block{start, scratch.size() - start, static_cast<u32>(last - first), static_cast<u32>(bytes),
                              key_hasher().pack(parting_key({}, sorted.key(last - 1).bytes()))});
  }

  const u64 offset = end_.fetch_add(scratch.size());
  file_.write(offset, scratch);

  const std::scoped_lock lock(mutex_);
  range_blocks_[range] = {index_.size(), blocks.size()};
  for (auto& [key, written] : blocks) {
    written.offset += offset;
    bytes_ += written.bytes;
    store(index_.add(key_hasher().pack(key)), written);
  }
  return scratch.size();
}

void spill::seal() {
  buffer<u64> ordered(index_.words.budget());
  ordered.reserve(index_.words.size());
  for (const auto& [first, count] : std::exchange(range_blocks_, {})) {
    ordered.append({index_.records()[first], count * index_.stride});
  }
  index_.words = std::move(ordered);
}

u64 spill::block_bytes(size_t index) const { return load<block>(index_.records().state(index)).bytes; }

std::pair<size_t, size_t> spill::blocks_of(const key_ranges& ranges, size_t range) const {
  const auto [first, last] = ranges.find(range, index());
  if (first == 0) return {first, last};
  // The block before starts below the range, and may reach into it.
  const packed_key reach = load<block>(index().state(first - 1)).last_start;
  const bytes_view lower = ranges.lower_bound(range);
  const bool falls_short = key_less(reach.bytes(), lower.first(std::min(lower.size(), packed_key::max_short_size)));
  return {falls_short ? first : first - 1, last};
}

size_t spill::bytes_to_read(const key_ranges& ranges, size_t range) const {
  size_t total = 0;
  for (auto [i, last] = blocks_of(ranges, range); i < last; ++i) {
    const auto each = load<block>(index().state(i));
    total += each.bytes + decoding_room(each.coded_bytes, each.records, stride_);
  }
  return total;
}

u8* spill::read(const key_ranges& ranges, size_t range, u8* into, std::vector<records_view>& pieces) const {
  const auto [first, last] = blocks_of(ranges, range);
  const auto block_at = [&](size_t i) { return load<block>(index().state(i)); };
  // The coded blocks go at the end of the room and are decoded to its start, so a very long key is not held twice.
  u8* coded = into + bytes_to_read(ranges, range);
  for (size_t i = first; i < last; ++i) coded -= block_at(i).coded_bytes;
  for (size_t from = first, to = first, filled = 0; from < last; from = to) {
    size_t size = 0;
    while (to < last && block_at(to).offset == block_at(from).offset + size) size += block_at(to++).coded_bytes;
    file_.read(block_at(from).offset, {coded + filled, size});
    filled += size;
  }

  for (size_t i = first; i < last; ++i) {
    records_view records = decode_records(coded, block_at(i).records, stride_, into);
    if (i == first || i + 1 == last) {
      const auto [from, to] = ranges.find(range, records);
      records = records.slice(from, to - from);
    }
    pieces.push_back(records);
    coded += block_at(i).coded_bytes;
    into += block_at(i).bytes;
  }
  return into;
}

}  // namespace gpumr
