#include "host/tokens/token_scan.hpp"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/tokens/token_scan.cpp"
#include <hwy/foreach_target.h>

#include "core/simd_block.hpp"

HWY_BEFORE_NAMESPACE();
namespace gpumr::HWY_NAMESPACE {
namespace {

/// Tokens are handed on after this much text, while it is still in the nearest cache.
constexpr size_t chunk_bytes = 8 * kib;

/// Each bit moved up by one, with the last of the block before.
struct shifter {
  u64 carry = 0;

  HWY_INLINE u64 operator()(u64 bits) { return bits << 1 | std::exchange(carry, bits >> 63); }
};

/// `write_positions` for masks that seldom have more than four bits.
HWY_INLINE u32* write_few_positions(u32* out, u32 base, u64 bits) {
  const int count = std::popcount(bits);
  if (count > 4) return write_positions(out, base, bits);
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i, bits &= bits - 1) out[i] = base + std::countr_zero(bits | u64{1} << 63);
  return out + count;
}

/// Finds the separators of a text, a chunk at a time. `separator_bytes` settles most bytes. The characters and literals
/// that it cannot are marked first, in a loop of their own: a block holds too uneven a number of them to predict.
class classifier {
 public:
  classifier(const token_rules& rules, padded_view text) : rules_(rules), text_(text), doubtful_(doubtful_in(rules)) {}

  /// Each chunk starts where the last one stopped.
  HWY_INLINE void start_chunk(size_t first, size_t stop) {
    if (rules_.mode != token_mode::bytes) mark_chunk(first, stop);
  }

  HWY_INLINE u64 separators(size_t at) const {
    const u64 plain = simd_block(text_.data() + at).in(rules_.separator_bytes) | ~first_bits(text_.size() - at);
    return rules_.mode == token_mode::bytes ? plain : plain ^ marks_at(at).not_ascii();
  }

  /// Bytes after the first of a decoded character or a literal.
  HWY_INLINE u64 continuing(size_t at) const {
    if (rules_.mode == token_mode::bytes) return 0;
    return marks_at(at).equal_to(continues) | marks_at(at).equal_to(continues | flipped);
  }

 private:
  static constexpr u8 flipped = 0x80;  ///< The byte is not what `separator_bytes` says.
  static constexpr u8 continues = 1;
  /// How far a chunk's marks can run into the next.
  static constexpr size_t overhang = token_rules::max_literal_size;

  static byte_set doubtful_in(const token_rules& rules) {
    byte_set starts = rules.decoded_leads;
    if (rules.mode == token_mode::literal) starts.add(rules.literal[0]);
    if (rules.mode == token_mode::words) starts.add('\'');
    return starts;
  }

  HWY_INLINE simd_block marks_at(size_t at) const { return simd_block(&marks_[at - first_]); }

  HWY_NOINLINE void mark_chunk(size_t first, size_t stop) {
    std::memmove(marks_.data(), &marks_[first - first_], overhang);
    std::memset(&marks_[overhang], 0, stop - first + simd_block::size);
    first_ = first;

    std::array<u32, chunk_bytes + 8> starts;
    u32* end = starts.data();
    for (size_t at = first; at < stop; at += simd_block::size) {
      const u64 bits = simd_block(text_.data() + at).in(doubtful_)&first_bits(text_.size() - at);
      if (bits != 0) end = write_few_positions(end, static_cast<u32>(at), bits);
    }
    const std::span<const u32> found(starts.data(), end);
    rules_.mode == token_mode::literal ? mark_literals(found) : mark_characters(found);
  }

  HWY_INLINE void mark_characters(std::span<const u32> starts) {
    static constexpr u32 bytes_by_size[] = {0, 0x1, 0x101, 0x10101, 0x1010101};
    // Copies, which the stores below cannot change.
    const code_point_set_ref separators = rules_.separators;
    const padded_view text = text_;
    const size_t first = first_;
    const bool words = rules_.mode == token_mode::words;
    const bool invalid_separates = separators.contains(invalid_code_point);
    for (const u32 start : starts) {
      const auto [code_point, size] = decode_utf8(text.data() + start, text.size() - start);
      // Undecoded, a character's bytes count as invalid ones do.
      bool differs = separators.contains(code_point) != invalid_separates;
      if (is_apostrophe(code_point) && words) [[unlikely]] {
        differs = joins_word(rules_, text.data(), text.size(), start, size) == (size == 1);
      }
      const u32 each = bytes_by_size[size];
      store<u32>(&marks_[start - first], (each - 1) * continues | each * flipped * u32{differs});
    }
  }

  HWY_INLINE void mark_literals(std::span<const u32> starts) {
    const u32 size = rules_.literal_size;
    for (const size_t start : starts) {
      if (start < literal_end_ || start + size > text_.size() || text_[start + 1] != rules_.literal[1] ||
          std::memcmp(&text_[start], rules_.literal, size) != 0) {
        continue;
      }
      literal_end_ = start + size;
      std::memset(&marks_[start - first_], continues | flipped, size);
      marks_[start - first_] = flipped;
    }
  }

  const token_rules rules_;
  padded_view text_;
  byte_set doubtful_;
  size_t first_ = 0;  ///< Of the chunk.
  size_t literal_end_ = 0;
  std::array<u8, overhang + chunk_bytes + simd_block::size> marks_{};
};

/// Counts the tokens that a split would give, empty or not.
class field_counter {
 public:
  field_counter(const token_rules& rules, padded_view text)
      : text_(text), repeated_(rules.repeated), drop_trailing_(rules.empties == empty_rule::java) {}

  HWY_INLINE void add(size_t at, u64 separators, u64 continuing) {
    const simd_block block(text_.data() + at);
    const u64 valid = first_bits(text_.size() - at);
    const u64 feeds = block.equal_to('\n') & valid;
    const u64 returns = block.equal_to('\r') & valid;
    const u64 after_end = after_line_end_(feeds | returns);
    // The text's end closes a line that has no end of its own.
    const u64 ends = feeds | returns | ((valid + 1) & ~after_end);
    const u64 gaps = separators & valid & ~ends;
    const u64 after_gap = after_gap_(gaps);
    const u64 matches = gaps & ~(repeated_ ? after_gap : continuing);
    fields_ += std::popcount(matches) + std::popcount(ends & ~(feeds & after_return_(returns)));
    if (!drop_trailing_) return;

    // A run of separators at a line's end gives an empty token for each match, and another if it starts the line.
    const u64 line_starts = gaps & after_end;
    const auto empties_before = [&](int end) HWY_ATTR {
      const u64 others = ~gaps & first_bits(end);
      const u64 trail = first_bits(end) & ~first_bits(std::bit_width(others));
      return std::popcount(matches & trail) + u64{(line_starts & trail) != 0} + (others == 0 ? pending_ : 0);
    };
    for (u64 bits = ends & after_gap; bits != 0; bits &= bits - 1) fields_ -= empties_before(std::countr_zero(bits));
    pending_ = empties_before(64);
  }

  [[nodiscard]] u64 fields() const { return fields_; }

 private:
  padded_view text_;
  bool repeated_;
  bool drop_trailing_;
  shifter after_line_end_{1};
  shifter after_return_;
  shifter after_gap_;
  u64 pending_ = 0;  ///< The empty tokens of the separators that end the last block.
  u64 fields_ = 0;
};

void scan_characters(const token_rules& rules, padded_view text, function_ref<void(std::span<const cell>)> take) {
  classifier classify(rules, text);
  std::array<u32, chunk_bytes / 4 + 8> starts;
  std::array<cell, chunk_bytes / 4> tokens;
  for (size_t at = 0; at < text.size();) {
    u32* end = starts.data();
    const size_t stop = std::min(at + tokens.size(), text.size());
    for (classify.start_chunk(at, stop); at < stop; at += simd_block::size) {
      end = write_positions(end, static_cast<u32>(at), ~classify.separators(at) & ~classify.continuing(at));
    }
    const auto count = static_cast<size_t>(end - starts.data());
    for (size_t i = 0; i < count; ++i) {
      static constexpr u8 size_by_lead[16] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4};
      tokens[i] = {starts[i], size_by_lead[text[starts[i]] >> 4]};
    }
    take({tokens.data(), count});
  }
}

u64 scan_tokens(const token_rules& rules, padded_view text, function_ref<void(std::span<const cell>)> take) {
  if (rules.mode == token_mode::chars) {
    scan_characters(rules, text, take);
    return 0;
  }
  classifier classify(rules, text);
  field_counter counter(rules, text);
  const bool count_empties = rules.empties != empty_rule::drop;
  shifter after_separator{1};
  u64 token_count = 0;
  bool sparse = false;  // As the last chunk was.

  // Where tokens start and end, by turns. A start may wait here for the next chunk.
  std::array<u32, chunk_bytes + 16> edges;
  std::array<cell, chunk_bytes / 2 + 16> tokens;
  u32* end = edges.data();
  for (size_t at = 0; at <= text.size();) {
    const size_t stop = std::min(at + chunk_bytes, text.size() + 1);
    for (classify.start_chunk(at, stop); at < stop; at += simd_block::size) {
      const u64 separators = classify.separators(at);
      const u64 bits = separators ^ after_separator(separators);
      end = sparse ? write_few_positions(end, static_cast<u32>(at), bits)
                   : write_positions(end, static_cast<u32>(at), bits);
      if (count_empties) counter.add(at, separators, classify.continuing(at));
    }
    const auto edge_count = static_cast<size_t>(end - edges.data());
    const size_t count = edge_count / 2;
    sparse = edge_count < 3 * chunk_bytes / simd_block::size;
    const hn::CappedTag<u64, 8> pairs;
    for (size_t i = 0; i < count; i += hn::Lanes(pairs)) {
      const auto edge_pair = hn::LoadU(pairs, reinterpret_cast<const u64*>(&edges[2 * i]));
      hn::StoreU(hn::Sub(edge_pair, hn::ShiftLeft<32>(edge_pair)), pairs, reinterpret_cast<u64*>(&tokens[i]));
    }
    if (edge_count % 2 != 0) edges[0] = end[-1];
    end = edges.data() + edge_count % 2;
    token_count += count;
    if (count != 0) take({tokens.data(), count});
  }
  return count_empties ? counter.fields() - token_count : 0;
}

}  // namespace
}  // namespace gpumr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpumr {

u64 scan_tokens(simd_level level, const token_rules& rules, padded_view text,
                function_ref<void(std::span<const cell>)> take) {
  return GPUMR_FOR_LEVEL(level, scan_tokens)(rules, text, take);
}

}  // namespace gpumr
#endif
