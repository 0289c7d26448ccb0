#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "host/merge/key_order.hpp"
#include "host/merge/key_sorter.hpp"
#include "host/merge/record_coding.hpp"
#include "host/merge/run_store.hpp"
#include "support/environment.hpp"

namespace gpumr {
namespace {

/// Keys that tie in awkward ways: shared prefixes of every length, trailing zeros, and the extreme bytes.
std::vector<std::string> awkward_keys(u32 seed, size_t count) {
  std::mt19937 random(seed);
  const std::string alphabets[] = {{"\0\1\xff", 3}, "0123456789", {"\0a", 2}, "ab\x7f\x80\xe4\xb8"};
  const std::string& alphabet = alphabets[seed % 4];
  const auto word = [&](size_t size) {
    std::string made(size, ' ');
    for (char& each : made) each = alphabet[random() % alphabet.size()];
    return made;
  };
  const bool all_short = seed % 3 == 0;
  std::vector<std::string> prefixes(1 + seed % 5);
  for (std::string& prefix : prefixes) prefix = word(random() % (all_short ? 6 : 60));
  std::vector<std::string> keys(count);
  for (std::string& key : keys) {
    key = prefixes[random() % prefixes.size()] + word(random() % 11);
    if (random() % 50 == 0) key.resize(random() % (key.size() + 1));
  }
  return keys;
}

template <class Keys>
run run_of(const Keys& keys, memory_budget& memory, const key_hasher& hasher = {}) {
  run made(memory, 1);
  buffer<u8> padded(memory);
  for (const std::string& key : keys) {
    padded.clear();
    padded.append(bytes_of(key));
    *made.add(hasher.pack(padded.view())) = 1;
  }
  return made;
}

TEST(key_sorter, sorts_as_unsigned_bytes) {
  test::environment env;
  key_sorter sorter(env.memory);
  for (u32 seed = 0; seed < 60; ++seed) {
    std::vector<std::string> keys = awkward_keys(seed, size_t{1} << seed % 13);
    const run records = run_of(keys, env.memory);
    const records_view sorted = sorter.sort(records.records());
    std::ranges::sort(keys);
    ASSERT_EQ(sorted.size, keys.size());
    for (size_t i = 0; i < keys.size(); ++i) ASSERT_EQ(as_text(sorted.key(i).bytes()), keys[i]) << "seed " << seed;
  }
}

TEST(key_ranges, a_key_is_in_the_range_after_the_last_splitter_not_above_it) {
  test::environment env;
  for (u32 seed = 0; seed < 60; ++seed) {
    const std::vector<std::string> keys = awkward_keys(seed, 1000);
    std::vector<std::string> splitters(keys.begin(), keys.begin() + (1 << seed % 9));
    std::ranges::sort(splitters);
    splitters.erase(std::ranges::unique(splitters).begin(), splitters.end());
    const run records = run_of(keys, env.memory);
    std::vector<u32> found(keys.size());
    key_ranges(run_of(splitters, env.memory))
        .classify(records.records(), records.long_keys.allocated_bytes() != 0, found.data());
    for (size_t i = 0; i < keys.size(); ++i) {
      ASSERT_EQ(found[i], std::ranges::upper_bound(splitters, keys[i]) - splitters.begin()) << "seed " << seed;
    }
  }
}

TEST(record_coding, keys_and_states_come_back_whole) {
  test::environment env;
  for (u32 seed = 0; seed < 24; ++seed) {
    std::vector<std::string> keys = awkward_keys(seed, 500);
    keys.insert(keys.end(), {"", std::string(15, '\0'), std::string(15, '\xff'), std::string(70'000, 'k')});
    std::ranges::sort(keys);
    const run packed = run_of(keys, env.memory);
    std::mt19937_64 random(seed);
    run records(env.memory, 3);
    size_t bytes = 0;
    for (size_t i = 0; i < keys.size(); ++i) {
      std::generate_n(records.add(packed.records().key(i)), 3,
                      [&] { return static_cast<i64>(random()) >> random() % 64; });
      bytes += record_bytes(packed.records().key(i), records.stride);
    }

    buffer<u8> coded(env.memory);
    append_coded(records.records(), coded);
    EXPECT_LT(coded.size(), bytes);
    buffer<u8> space(env.memory, bytes + decoding_room(coded.size(), keys.size(), records.stride));
    const u8* const in_place = std::ranges::copy_backward(coded, space.end()).out;
    const records_view decoded = decode_records(in_place, keys.size(), records.stride, space.data());
    for (size_t i = 0; i < keys.size(); ++i) {
      ASSERT_TRUE(same_key(decoded.key(i), packed.records().key(i))) << "seed " << seed;
      ASSERT_TRUE(std::equal(decoded.state(i), decoded[i + 1], records.records().state(i))) << "seed " << seed;
    }
  }
}

using counts = std::vector<std::pair<std::string, u64>>;

/// Gives a store forty runs, and returns what it counted on the way.
tallies expect_exact_merge(u32 seed, const store_options& options) {
  memory_budget memory(32 * mib);
  job_context context{.memory = memory, .threads = 3};
  team threads(context);
  run_store store(options, context);
  const std::vector<std::string> keys = awkward_keys(seed, 40'000);
  std::map<std::string, u64> expected;
  for (const std::string& key : keys) ++expected[key];
  threads.for_each(40, [&](size_t i, workspace& /*space*/) {
    store.take(run_of(std::span(keys).subspan(1000 * i, 1000), memory, options.hasher));
  });

  const merger merge(store.release(), threads);
  counts merged;
  for (size_t range = 0; range < merge.ranges().size(); ++range) {
    const records_view records = merge.reduce(range, record_order::ascending, threads.space());
    for (size_t i = 0; i < records.size; ++i) merged.emplace_back(as_text(records.key(i).bytes()), *records.state(i));
  }
  EXPECT_TRUE(merged == counts(expected.begin(), expected.end())) << "seed " << seed;
  return store.counts();
}

TEST(run_store, merging_in_memory_changes_no_count) {
  for (u32 seed = 0; seed < 4; ++seed) {
    const store_options options{.layout = {word_rule::add}, .capacity = 16 * mib, .compaction_slack = 64 * kib};
    EXPECT_GT(expect_exact_merge(seed, options)[tally::compactions], 0U);
  }
}

TEST(run_store, spilling_and_merging_spills_changes_no_count) {
  for (u32 seed = 0; seed < 4; ++seed) {
    const store_options options{.layout = {word_rule::add}, .capacity = seed % 2 * 200 * kib};
    EXPECT_GT(expect_exact_merge(seed, options)[tally::spilled_bytes], 0U);
  }
}

}  // namespace
}  // namespace gpumr
