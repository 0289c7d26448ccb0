#include "host/merge/merger.hpp"

#include <limits>
#include <numeric>
#include <random>

#include "host/merge/key_order.hpp"
#include "host/merge/key_sorter.hpp"
#include "host/merge/range_reducer.hpp"

namespace gpumr {
namespace {

constexpr size_t samples_per_range = 12;
constexpr size_t cached_range_bytes = 256 * kib;
/// Ranges outgrow the cache rather than pass this number, beyond which a run's piece of each is too short to read well.
constexpr size_t usual_max_ranges = 768;

struct merge_scratch {
  explicit merge_scratch(memory_budget& budget) : reducer(budget), sorter(budget), spilled(budget) {}

  range_reducer reducer;
  key_sorter sorter;
  std::vector<records_view> pieces;
  buffer<u8> spilled;
};

struct partition_scratch {
  explicit partition_scratch(memory_budget& budget) : copy(budget), ranges(budget) {}

  buffer<u64> copy;
  buffer<u32> ranges;
};

/// A range and its sorted, finished and formatted forms must fit one thread's share of the memory many times over.
size_t max_range_bytes(const job_context& context) { return context.memory.limit() / context.threads / 64; }

/// A sample is a record whose state is the bytes of input that it stands for. A long key is not copied.
void add_sample(buffer<u64>& samples, const packed_key& key, u64 weight) {
  const u64 record[] = {key.low, key.high, weight};
  samples.append(record);
}

/// About one sample for each `step` bytes, at uneven distances, since even ones could fall in with a period of the
/// input.
void sample_run(const run& from, size_t stride, u64 step, u64 seed, buffer<u64>& samples) {
  std::mt19937_64 random(seed);
  const records_view records = from.records();
  const bool even_sizes = from.long_keys.allocated_bytes() == 0;
  u64 passed = 0;  // The bytes before record `index`.
  for (u64 index = 0, last = ~u64{0}, stretch = 0;; stretch += step) {
    const u64 wanted = stretch + random() % step;
    if (even_sizes) index = wanted / (stride * sizeof(u64));
    for (; !even_sizes && index < records.size && passed + record_bytes(records.key(index), stride) <= wanted;
         ++index) {
      passed += record_bytes(records.key(index), stride);
    }
    if (index >= records.size) return;
    if (std::exchange(last, index) == index) {
      samples.end()[-1] += step;
    } else {
      add_sample(samples, records.key(index), step);
    }
  }
}

buffer<u64> sample(const run_set& input, u64 step, team& threads) {
  auto found = threads.make_each([](workspace& space) { return buffer<u64>(space.memory()); });
  threads.for_each(input.runs.size(), [&](size_t i, workspace& space) {
    sample_run(input.runs[i], input.stride(), step, input.hasher.seeds[0] + i, found[threads.index_of(space)]);
  });
  buffer<u64> samples(threads.context().memory);
  for (const buffer<u64>& each : found) samples.append(each);
  for (const auto& each : input.spills) {
    u64 weight = 0;
    for (size_t i = each->index().size; i-- > 0;) {
      weight += each->block_bytes(i);
      if (weight >= step || i == 0) add_sample(samples, each->index().key(i), std::exchange(weight, 0));
    }
  }
  return samples;
}

run choose_splitters(const run_set& input, team& threads, merger::group_size_function group_size) {
  const job_context& context = threads.context();
  u64 bytes = 0;
  for (const run& each : input.runs)
    bytes += each.size() * input.stride() * sizeof(u64) + each.long_keys.allocated_bytes();
  // Reading a spill wastes a block at each end of a range, so those ranges are larger.
  const u64 wanted = std::max<u64>(input.spills.empty() ? cached_range_bytes : 2 * mib, bytes / usual_max_ranges);
  const u64 range_bytes = std::min<u64>(wanted, max_range_bytes(context));
  for (const auto& each : input.spills) bytes += each->bytes();

  run splitters(context.memory, 1);
  if (bytes <= range_bytes) return splitters;
  const buffer<u64> samples = sample(input, range_bytes / samples_per_range, threads);
  key_sorter sorter(context.memory);
  const records_view sorted = sorter.sort({samples.data(), samples.size() / splitters.stride, splitters.stride});
  u64 weight = 0;
  bytes_view last;
  for (size_t i = 0; i < sorted.size; weight += *sorted.state(i++)) {
    if (weight < range_bytes) continue;
    const padded_view key = sorted.key(i).bytes();
    const padded_view group = parting_key(sorted.key(i - 1).bytes(), key.slice(0, group_size(key)));
    if (!key_less(last, group)) continue;
    *splitters.add(input.hasher.pack(group)) = 0;
    last = group;
    weight = 0;
  }
  return splitters;
}

}  // namespace

merger::merger(run_set input, team& threads, group_size_function group_size)
    : input_(std::move(input)),
      ranges_(choose_splitters(input_, threads, group_size)),
      starts_(threads.context().memory) {
  const size_t segment_bytes = std::min(2 * max_range_bytes(threads.context()), 4 * mib);
  const size_t most =
      std::clamp<size_t>(segment_bytes / sizeof(u64) / input_.stride(), 1, std::numeric_limits<u16>::max());
  for (run& each : input_.runs) {
    const size_t count = (each.size() + most - 1) / most;
    for (size_t i = 0; i < count; ++i) {
      const size_t first = each.size() * i / count;
      segments_.push_back({&each.words[first * each.stride], each.size() * (i + 1) / count - first, each.stride,
                           each.sorted, each.long_keys.allocated_bytes() != 0});
    }
  }
  starts_.resize(segments_.size() * (ranges_.size() + 1));
  threads.for_each(segments_.size(), [&](size_t index, workspace& space) { partition(index, space); });
  threads.free_scratch();
}

void merger::partition(size_t index, workspace& space) {
  const auto [words, size, stride, sorted, has_long_keys] = segments_[index];
  auto& [copy, ranges] = space.scratch<partition_scratch>();
  ranges.reset(size);
  ranges_.classify({words, size, stride}, has_long_keys, ranges.data());

  const std::span starts(&starts_[index * (ranges_.size() + 1)], ranges_.size() + 1);
  std::ranges::fill(starts, 0);
  for (const u32 range : ranges) ++starts[range + 1];
  if (sorted || ranges_.size() == 1) {
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    return;
  }
  // Each range's cursor runs from its start to the next one's, which is what that entry is to hold.
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), u16{0});
  copy.reset(size * stride);
  std::copy_n(words, copy.size(), copy.data());
  const u64* record = copy.data();
  for (const u32 range : ranges) {
    copy_record(words + starts[range + 1]++ * stride, record, stride);
    record += stride;
  }
}

records_view merger::reduce(size_t range, record_order order, workspace& space) const {
  auto& [reducer, sorter, pieces, spilled] = space.scratch<merge_scratch>();
  pieces.clear();
  bool sorted = true;
  bool has_long_keys = false;
  for (size_t i = 0; i < segments_.size(); ++i) {
    const size_t stride = segments_[i].stride;
    const u16* const start = &starts_[i * (ranges_.size() + 1) + range];
    if (start[0] == start[1]) continue;
    pieces.push_back({segments_[i].words + start[0] * stride, size_t{start[1]} - start[0], stride});
    sorted = sorted && segments_[i].sorted;
    has_long_keys = has_long_keys || segments_[i].has_long_keys;
  }
  size_t spilled_bytes = 0;
  for (const auto& each : input_.spills) spilled_bytes += each->bytes_to_read(ranges_, range);
  spilled.reset(spilled_bytes);
  u8* free_space = spilled.data();
  for (const auto& each : input_.spills) free_space = each->read(ranges_, range, free_space, pieces);
  if (sorted && pieces.size() == 1) return pieces.front();

  const records_view distinct = reducer.reduce(pieces, has_long_keys, input_.layout, input_.hasher);
  return order == record_order::any ? distinct : sorter.sort(distinct, ranges_.shared_prefix(range));
}

void merger::release(team& threads) {
  threads.free_scratch();
  threads.for_each(input_.runs.size() + input_.spills.size(), [&](size_t index, workspace& space) {
    if (index < input_.spills.size()) return input_.spills[index].reset();
    input_.runs[index - input_.spills.size()] = run(space.memory(), 1);
  });
}

}  // namespace gpumr
