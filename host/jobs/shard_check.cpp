#include "host/jobs/shard_check.hpp"

#include <algorithm>

#include "core/aggregate/ordinal.hpp"
#include "core/message.hpp"
#include "host/aggregate/result_cells.hpp"
#include "host/pipeline/split_queue.hpp"

namespace gpumr {
namespace {

constexpr std::string_view lacks_a_record = "a group lacks one of its records, so the shard is damaged";

/// Whether `key` is just the bytes that `write` puts.
template <class Write>
bool is_written_by(bytes_view key, const Write& write) {
  std::string written;
  write([&](u8 byte) { written += static_cast<char>(byte); });
  return written == as_text(key);
}

bool is_text_key(bytes_view key) {
  if (as_text(key) == "\1\1") return true;
  for (size_t at = 0; (at = as_text(key).find(char{key_escape}, at)) != std::string_view::npos; at += 2) {
    if (at + 1 == key.size() || (key[at + 1] != 2 && key[at + 1] != 3)) return false;
  }
  return true;
}

/// The size of the integer key that `key` starts with, by its first byte.
size_t integer_key_size(bytes_view key) { return 1 + std::abs(key[0] - 0x80); }

bool is_integer_key(bytes_view key, size_t most_bytes) {
  return key.size() == integer_key_size(key) && key.size() <= most_bytes &&
         std::ranges::all_of(key.subspan(1), [](u8 byte) { return byte >= 0x80; });
}

/// A sum takes memory for every limb between its lowest and its highest.
bool is_limb_key(bytes_view key) {
  const auto names = [&](i64 limb) { return is_written_by(key, [&](const auto& put) { put_integer_key(limb, put); }); };
  return is_integer_key(key, 3) || names(minus_infinity_limb) || names(plus_infinity_limb) || names(not_a_number_limb);
}

bool is_ordinal(const operand& source, u64 ordinal) {
  if (!source.as_value) return (ordinal & 0xff) >= 2 && (ordinal & 0xff) <= 2 * text_ordinal_bytes + 3;
  return ordinal >= number_ordinal::at(true, number_ordinal::infinity) &&
         ordinal <= number_ordinal::at(false, number_ordinal::not_a_number);
}

/// Also marks in `needed` the extremes whose ordinals are odd.
bool is_state(const compiled_query& query, const u64* state, std::bitset<limits::aggregates>& needed) {
  for (size_t i = 0; i < query.plan.measures.size(); ++i) {
    const measure& of = query.plan.measures[i];
    const auto is_extreme = [&](u32 word, u64 ordinal, u8 tag) {
      if (word == 0 || ordinal == 0) return true;
      if (!is_exact(ordinal)) needed.set(tag);
      return is_ordinal(of.source, ordinal);
    };
    // Each row adds less than 2^123, and no job has 2^53 rows.
    const i64 beyond_any_sum = of.sum_word == 0 ? 0 : static_cast<i64>(state[of.sum_word + 2]) >> 48;
    if ((beyond_any_sum != 0 && beyond_any_sum != -1) || state[of.null_word] > state[0] ||
        !is_extreme(of.min_word, 0 - state[of.min_word], query.tags[i].min) ||
        !is_extreme(of.max_word, state[of.max_word], query.tags[i].max)) {
      return false;
    }
  }
  return true;
}

}  // namespace

void edge_groups::add(u64 split, u64 key_hash, const group_parts& parts) {
  const std::scoped_lock lock(mutex_);
  group_parts& all = groups_[{file_of(split), key_hash}];
  all = {all.has_own_record || parts.has_own_record, all.tags | parts.tags, all.needed | parts.needed};
}

void edge_groups::check(const std::vector<input_file>& files) const {
  for (const auto& [place, parts] : groups_) {
    if (!parts.is_whole()) fail("{}: {}", files[place.first].name, lacks_a_record);
  }
}

void shard_checker::take(u64 split, u64 row, bytes_view key, const u64* state) {
  const size_t group_size = finisher_.group_size(key);
  const bool is_extra = group_size < key.size();
  if (!is_group_key(key.first(group_size)) || (is_extra && !is_extra_key(key.subspan(group_size)))) {
    throw row_error(row, "the record's key is malformed, so the shard is damaged");
  }
  enter_group(split, row, key.first(group_size));
  if (!is_state(query_, state, parts_.needed)) {
    throw row_error(row, "the record's state is malformed, so the shard is damaged");
  }
  if (is_extra) parts_.tags.set(key[group_size + 1]);
  parts_.has_own_record = parts_.has_own_record || !is_extra;
}

void shard_checker::flush() {
  if (split_) edges_.add(*split_, hasher_.of(hasher_.pack(group_.view())), parts_);
}

void shard_checker::enter_group(u64 split, u64 row, bytes_view group) {
  const bool same_split = split == split_;
  if (same_split && as_text(group) == as_text(group_)) return;
  if (!same_split || first_in_split_) {
    flush();
  } else if (!parts_.is_whole()) {
    throw row_error(row - 1, std::string(lacks_a_record));
  }
  split_ = split;
  first_in_split_ = !same_split;
  parts_ = {};
  group_.clear();
  group_.append(group);
}

bool shard_checker::is_group_key(bytes_view key) {
  for (const key_part& part : query_.plan.keys) {
    const bytes_view encoded = key.first(std::min(as_text(key).find('\0'), key.size()));
    const bool well_formed = encoded.empty() || (part.is_text()                  ? is_text_key(encoded)
                                                 : part.source.has_fixed_scale() ? is_integer_key(encoded, 10)
                                                                                 : is_printed_key(encoded));
    if (!well_formed) return false;
    if (&part == &query_.plan.keys.back()) break;
    if (encoded.size() == key.size()) return false;
    key = key.subspan(encoded.size() + 1);
  }
  return true;
}

bool shard_checker::is_extra_key(bytes_view after_group) {
  if (after_group.size() <= extra_tag_bytes || after_group[0] != 0) return false;
  const u8 tag = after_group[1];
  if (tag >= query_.results.size() || query_.results[tag].tag != tag) return false;
  const bytes_view rest = after_group.subspan(extra_tag_bytes);
  switch (const aggregate_result& result = query_.results[tag]; result.function) {
    case aggregate_function::distinct: return true;
    case aggregate_function::sum:
    case aggregate_function::avg: return is_limb_key(rest);
    case aggregate_function::min:
    case aggregate_function::max: return !query_.plan.measures[result.measure].source.as_value || is_printed_key(rest);
    default: return false;
  }
}

bool shard_checker::is_printed_key(bytes_view key) {
  if (key.size() <= integer_key_size(key)) return false;
  printed_.clear();
  append_key_cell({.source = {.as_value = true}}, key, printed_);
  const std::string_view text = as_text(printed_.bytes);
  const std::optional<decimal> value = decimal::parse(as_cell(text));
  return value && value->text() == text &&
         is_written_by(key, [&](const auto& put) { put_printed_key(as_cell(text), put); });
}

}  // namespace gpumr
