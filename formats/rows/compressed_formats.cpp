#include "formats/rows/compressed_formats.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include "formats/codecs/input_window.hpp"
#include "formats/codecs/library_heap.hpp"
#include "formats/codecs/pieces.hpp"

namespace gpumr {
namespace {

/// A text format whose blocks are members of a compressed file.
class compressed_format : public row_format {
 public:
  compressed_format(std::unique_ptr<row_format> text, codec which) : text_(std::move(text)), codec_(which) {}

  void format(const batch& rows, formatted_rows& out, workspace& space) const final { text_->format(rows, out, space); }
  [[nodiscard]] gpumr::framing framing() const final { return framing::any_bytes; }
  [[nodiscard]] size_t block_bytes() const final { return 768 * kib; }
  [[nodiscard]] std::string extension() const final {
    return text_->extension() + std::string(names_of(codec_).extension);
  }

  block_summary frame(const formatted_rows& block, buffer<u8>& out, workspace& space) const override {
    append_piece(codec_, block.bytes, out, space);
    return {.plain_bytes = block.bytes.size()};
  }

  [[nodiscard]] std::string head(workspace& space) const override {
    const std::string text = plain_head(space);
    return text.empty() ? text : framed(text, space);
  }

  /// A compressed file is never empty.
  [[nodiscard]] std::string tail(block_summary blocks, workspace& space) const override {
    return blocks.plain_bytes == 0 && plain_head(space).empty() ? framed({}, space) : "";
  }

 protected:
  [[nodiscard]] std::string plain_head(workspace& space) const { return text_->head(space); }

 private:
  [[nodiscard]] std::string framed(std::string_view text, workspace& space) const {
    formatted_rows block(space.memory());
    block.bytes.append(bytes_of(text));
    buffer<u8> out(space.memory());
    frame(block, out, space);
    return std::string(as_text(out));
  }

  std::unique_ptr<row_format> text_;
  codec codec_;
};

/// Makes deflate blocks that end on a byte and are not the last. libdeflate always ends its stream, but even with the
/// inflating that finds its last block it is twice as fast as zlib.
class open_deflater {
 public:
  explicit open_deflater(memory_budget& memory) : heap_(memory), stream_(memory), ignored_(memory, 128 * kib) {
    inflateInit2(&state_, -MAX_WBITS);
    heap_.rethrow_failure();
  }
  open_deflater(const open_deflater&) = delete;
  open_deflater& operator=(const open_deflater&) = delete;
  ~open_deflater() { inflateEnd(&state_); }

  void append(bytes_view plain, buffer<u8>& out, workspace& space) {
    constexpr size_t header_bytes = 2;
    stream_.clear();
    append_piece(codec::zlib, plain, stream_, space);
    const std::span<u8> blocks = std::span<u8>(stream_).subspan(header_bytes);
    const auto [start, end] = bits_of_last_block(blocks);

    // Its first bit said that it is the last. An empty stored block, whose header is three zeros, then fills the byte.
    blocks[start / 8] &= static_cast<u8>(~(1U << start % 8));
    store(&blocks[end / 8], static_cast<u16>(blocks[end / 8] & ((1U << end % 8) - 1)));
    out.append(blocks.first((end + 3 + 7) / 8));
    append_big32(out, 0x0000ffff);
  }

 private:
  std::pair<size_t, size_t> bits_of_last_block(bytes_view blocks) {
    enum : int { unused_bits = 7, in_last_block = 64, at_block_end = 128 };
    inflateReset(&state_);
    state_.next_in = blocks.data();
    state_.avail_in = static_cast<uInt>(blocks.size());
    for (size_t start = 0;;) {
      state_.next_out = ignored_.data();
      state_.avail_out = static_cast<uInt>(ignored_.size());
      const int status = inflate(&state_, Z_BLOCK);
      heap_.rethrow_failure();
      if (status != Z_OK) fail("compressing with zlib: error {}", status);
      if ((state_.data_type & at_block_end) == 0) continue;
      const size_t end = 8 * state_.total_in - (state_.data_type & unused_bits);
      if ((state_.data_type & in_last_block) != 0) return {start, end};
      start = end;
    }
  }

  library_heap heap_;
  z_stream state_{.zalloc = library_heap::allocate_array<uInt>, .zfree = library_heap::release, .opaque = &heap_};
  buffer<u8> stream_;
  buffer<u8> ignored_;
};

/// Readers of zlib stop after one stream, so here the blocks share a header and a checksum.
class zlib_format final : public compressed_format {
 public:
  explicit zlib_format(std::unique_ptr<row_format> text) : compressed_format(std::move(text), codec::zlib) {}

  block_summary frame(const formatted_rows& block, buffer<u8>& out, workspace& space) const override {
    space.scratch<open_deflater>().append(block.bytes, out, space);
    return summary_of(block.bytes);
  }

  [[nodiscard]] block_summary join(block_summary before, block_summary block) const override {
    return {before.plain_bytes + block.plain_bytes,
            static_cast<u32>(adler32_combine(before.adler32, block.adler32, static_cast<z_off_t>(block.plain_bytes)))};
  }

  [[nodiscard]] std::string head(workspace& space) const override {
    return "\x78\x9c" + compressed_format::head(space);
  }

  [[nodiscard]] std::string tail(block_summary blocks, workspace& space) const override {
    std::array<u8, 6> last_block_and_checksum{0x03, 0x00};
    store_big32(&last_block_and_checksum[2], join(summary_of(bytes_of(plain_head(space))), blocks).adler32);
    return std::string(as_text(last_block_and_checksum));
  }

 private:
  static block_summary summary_of(bytes_view plain) {
    return {plain.size(), static_cast<u32>(adler32_z(1, plain.data(), plain.size()))};
  }
};

}  // namespace

std::unique_ptr<row_format> make_compressed_format(std::unique_ptr<row_format> text, codec which) {
  if (which == codec::zlib) return std::make_unique<zlib_format>(std::move(text));
  return std::make_unique<compressed_format>(std::move(text), which);
}

}  // namespace gpumr
