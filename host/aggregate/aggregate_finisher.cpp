#include "host/aggregate/aggregate_finisher.hpp"

#include <algorithm>

#include "host/aggregate/result_cells.hpp"
#include "host/merge/key_order.hpp"

namespace gpumr {
namespace {

/// The end of the records from `first` on that satisfy `holds`, all of which come before those that do not. Takes
/// time in the logarithm of their number.
template <class Holds>
size_t end_of_range(records_view records, size_t first, const Holds& holds) {
  size_t step = 1;
  for (; first + step <= records.size && holds(records.key(first + step - 1).bytes()); step *= 2) first += step;
  for (step /= 2; step > 0; step /= 2) {
    if (first + step <= records.size && holds(records.key(first + step - 1).bytes())) first += step;
  }
  return first;
}

bool starts_with(bytes_view key, bytes_view prefix) { return as_text(key).starts_with(as_text(prefix)); }

extra_records with_tag(records_view extras, size_t group_size, u8 tag) {
  const size_t first = end_of_range(extras, 0, [&](bytes_view key) { return key[group_size + 1] < tag; });
  const size_t end = end_of_range(extras, first, [&](bytes_view key) { return key[group_size + 1] == tag; });
  return {extras.slice(first, end - first), group_size + extra_tag_bytes};
}

/// Collapses the extra records that share a group and a tag, in any order. It remembers one such set for each hash
/// slot, and gives up an older one to a newer, which only leaves a little more for the next merge.
class folder {
 public:
  folder(const compiled_query& query, records_view records, const key_hasher& hasher, run& out)
      : query_(query),
        records_(records),
        hasher_(hasher),
        out_(out),
        sets_(out.words.budget(), std::bit_ceil(std::clamp<size_t>(records.size, 2, most_sets))) {
    std::ranges::fill(sets_, set{});
  }

  /// Takes a record if it is of the set that the last one was of, which saves finding its group.
  bool add_to_last(size_t index) {
    const padded_view key = records_.key(index).bytes();
    if (last_ == nullptr) return false;
    const size_t prefix_size = last_->prefix.size();
    if (key.size() < prefix_size || !same_key(hasher_.pack(key.slice(0, prefix_size)), last_->prefix)) return false;
    merge_into_last(index, key, prefix_size);
    return true;
  }

  /// `prefix_size` covers the group's key and the tag.
  void add(size_t index, size_t prefix_size) {
    const padded_view key = records_.key(index).bytes();
    const padded_view prefix = key.slice(0, prefix_size);
    const aggregate_function function = function_of(prefix);
    if (function == aggregate_function::sum || function == aggregate_function::avg) return keep(index);

    const packed_key packed = hasher_.pack(prefix);
    last_ = &sets_[hasher_.of(packed) >> std::countl_zero(sets_.size() - 1)];
    if (!same_key(last_->prefix, packed)) {
      emit(*last_);
      *last_ = {packed, index, 0};
    }
    merge_into_last(index, key, prefix_size);
  }

  /// Takes the records from `first` on if the last set counts values and, by their shared prefix, holds them all. That
  /// needs only their sizes, and not their scattered bytes.
  bool count_rest(size_t first, size_t shared_prefix) {
    if (last_ == nullptr || last_->prefix.size() > shared_prefix) return false;
    if (function_of(last_->prefix.bytes()) != aggregate_function::distinct) return false;
    const size_t prefix_size = last_->prefix.size();
    for (size_t index = first; index < records_.size; ++index) last_->count += values_in(index, prefix_size);
    return true;
  }

  void keep(size_t index) {
    std::copy_n(records_.state(index), records_.stride - key_words, out_.add(records_.key(index)));
  }

  void finish() {
    for (const set& each : sets_) emit(each);
  }

 private:
  static constexpr size_t most_sets = 2048;

  struct set {
    packed_key prefix;
    size_t best;
    u64 count;
  };

  /// A tag is the index of the first result that has such records.
  [[nodiscard]] aggregate_function function_of(bytes_view prefix) const {
    return query_.results[prefix.back()].function;
  }

  /// A `distinct` record is one value, unless it has been folded.
  [[nodiscard]] u64 values_in(size_t index, size_t prefix_size) const {
    return records_.key(index).size() == prefix_size ? *records_.state(index) : 1;
  }

  void merge_into_last(size_t index, bytes_view key, size_t prefix_size) {
    const aggregate_function function = function_of(key.first(prefix_size));
    if (function == aggregate_function::distinct) {
      last_->count += values_in(index, prefix_size);
    } else if (key_less(key, records_.key(last_->best).bytes()) == (function == aggregate_function::min)) {
      last_->best = index;
    }
  }

  void emit(const set& folded) {
    if (folded.prefix.high == 0) return;
    if (function_of(folded.prefix.bytes()) != aggregate_function::distinct) return keep(folded.best);
    u64* const state = out_.add(folded.prefix);
    std::fill_n(state, records_.stride - key_words, 0);
    *state = folded.count;
  }

  const compiled_query& query_;
  records_view records_;
  const key_hasher& hasher_;
  run& out_;
  buffer<set> sets_;
  set* last_ = nullptr;
};

}  // namespace

size_t aggregate_finisher::group_size(bytes_view key) const {
  size_t end = 0;
  for (size_t part = 0; part < query_.plan.keys.size(); ++part) {
    end = std::min(as_text(key).find('\0', part == 0 ? 0 : end + 1), key.size());
  }
  return end;
}

bool aggregate_finisher::needs_fold() const { return !query_.plan.distincts.empty() || query_.has_text_extremes(); }

void aggregate_finisher::fold(records_view records, size_t shared_prefix, const key_hasher& hasher, run& out) const {
  constexpr size_t keys_ahead = 32;
  folder sets(query_, records, hasher, out);
  for (size_t index = 0; index < records.size; ++index) {
    if (index + keys_ahead < records.size) prefetch_bytes(records.key(index + keys_ahead), sizeof(packed_key));
    if (sets.add_to_last(index)) continue;
    const bytes_view key = records.key(index).bytes();
    const size_t group = group_size(key);
    group == key.size() ? sets.keep(index) : sets.add(index, group + extra_tag_bytes);
    if (sets.count_rest(index + 1, shared_prefix)) break;
  }
  sets.finish();
}

void aggregate_finisher::finish(records_view records, u64 min_count, result_rows& out, workspace& /*space*/) const {
  column* const results = &out.columns[query_.plan.keys.size()];
  for (size_t first = 0, end = 0; first < records.size; first = end) {
    const bytes_view key = records.key(first).bytes();
    const u64* const state = records.state(first);
    end = end_of_range(records, first + 1, [&](bytes_view other) {
      return other.size() > key.size() && other[key.size()] == 0 && starts_with(other, key);
    });
    if (*state < min_count) continue;

    append_key_cells(key, out);
    const records_view extras = records.slice(first + 1, end - first - 1);
    for (size_t i = 0; i < query_.results.size(); ++i) {
      const extra_records own =
          extras.size == 0 ? extra_records{} : with_tag(extras, key.size(), query_.results[i].tag);
      append_result_cell(query_, i, state, own, results[i]);
    }
  }
}

void aggregate_finisher::append_key_cells(bytes_view group_key, result_rows& out) const {
  const std::vector<key_part>& parts = query_.plan.keys;
  for (size_t i = 0; i < parts.size(); ++i) {
    const bool is_last = i + 1 == parts.size();
    const size_t size = is_last ? group_key.size() : std::ranges::find(group_key, 0) - group_key.begin();
    append_key_cell(parts[i], group_key.first(size), out.columns[i]);
    if (!is_last) group_key = group_key.subspan(size + 1);
  }
}

void aggregate_finisher::finish_empty(u64 min_count, result_rows& out) const {
  if (!query_.plan.keys.empty() || min_count > 0) return;
  const std::vector<u64> state(layout().size());
  for (size_t i = 0; i < query_.results.size(); ++i) append_result_cell(query_, i, state.data(), {}, out.columns[i]);
}

void aggregate_finisher::append_rank(bytes_view first_value, buffer<u8>& out) const {
  u8* end = out.room_for(key_part_bound(first_value.size()));
  const auto put = [&](u8 byte) { *end++ = byte; };
  const cell_text text = as_cell(as_text(first_value));
  columns()[query_.plan.keys.size()].is_number ? put_printed_key(text, put) : put_text_key(text, put);
  put(0);
  out.set_end(end);
}

}  // namespace gpumr
