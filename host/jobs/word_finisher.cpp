#include "host/jobs/word_finisher.hpp"

#include <charconv>
#include <limits>

#include "core/message.hpp"
#include "formats/table/byte_search.hpp"
#include "host/merge/key_order.hpp"

namespace gpumr {
namespace {

constexpr size_t max_digits = std::numeric_limits<u64>::digits10 + 1;
constexpr size_t keys_ahead = 16;

struct own_pattern {
  explicit own_pattern(memory_budget& /*budget*/) {}
  std::optional<regex> keep;
};

u8* write_count(u8* out, u64 count) {
  if (count < 10) {
    *out = static_cast<u8>('0' + count);
    return out + 1;
  }
  char* const text = reinterpret_cast<char*>(out);
  return out + (std::to_chars(text, text + max_digits, count).ptr - text);
}

}  // namespace

word_finisher::word_finisher(options chosen) : options_(std::move(chosen)) {
  if (options_.may_overflow) layout_.push_back(word_rule::add_with_carry);
}

void word_finisher::finish(records_view records, u64 min_count, result_rows& out, workspace& space) const {
  std::optional<regex>& keep = space.scratch<own_pattern>().keep;
  if (options_.keep && !keep) keep = options_.keep;
  const bool checks_keys = options_.may_overflow || options_.dropped != nullptr || options_.note_invalid_utf8 || keep;
  const auto wanted = [&](padded_view key, const u64* state) {
    if (options_.may_overflow && state[1] != 0)
      fail("the counts of {} add up to more than 64 bits", excerpt(as_text(key)));
    if (options_.note_invalid_utf8 && !is_valid_utf8(space.context().simd, key))
      ++space.counts[tally::invalid_utf8_in_words];
    return state[0] >= min_count && !(options_.dropped != nullptr && options_.dropped->contains(key)) &&
           (!keep || keep->found_in(key));
  };

  size_t key_bytes = 0;
  for (size_t i = 0; i < records.size; ++i) key_bytes += records.key(i).size();
  column& words = out.columns[0];
  column& counts = out.columns[1];
  u8* word = words.bytes.room_for(key_bytes);
  u8* count = counts.bytes.room_for(records.size * max_digits);
  cell* word_cell = words.cells.room_for(records.size);
  cell* count_cell = counts.cells.room_for(records.size);
  const u8* const first_word = words.bytes.data();
  const u8* const first_count = counts.bytes.data();

  for (size_t i = 0; i < records.size; ++i) {
    // A check branches on a key's bytes, so unlike a copy it would wait for each in turn.
    if (checks_keys && i + keys_ahead < records.size) prefetch_bytes(records.key(i + keys_ahead), padding);
    const padded_view key = records.key(i).bytes();
    const u64* const state = records.state(i);
    if (checks_keys ? !wanted(key, state) : state[0] < min_count) continue;
    copy_padded(word, key.data(), key.size());
    *word_cell++ = {static_cast<u32>(word - first_word), static_cast<u32>(key.size())};
    word += key.size();
    const u8* const digits = std::exchange(count, write_count(count, state[0]));
    *count_cell++ = {static_cast<u32>(digits - first_count), static_cast<u32>(count - digits)};
  }
  words.bytes.set_end(word);
  words.cells.set_end(word_cell);
  counts.bytes.set_end(count);
  counts.cells.set_end(count_cell);
}

void word_finisher::append_rank(bytes_view count, buffer<u8>& out) const {
  out.push_back(static_cast<u8>(count.size()));
  out.append(count);
}

}  // namespace gpumr
