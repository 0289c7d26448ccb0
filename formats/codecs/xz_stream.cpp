// An xz file is streams, each a header, blocks, an index and a footer. liblzma decodes and checks every part; they are
// taken one by one here so that the job's own threads can decode the blocks whose headers give their sizes.

#include <lzma.h>

#include <array>
#include <cstdlib>

#include "formats/codecs/decode_ahead.hpp"
#include "formats/codecs/decoded_stream.hpp"
#include "formats/codecs/library_heap.hpp"
#include "formats/codecs/stream_decoder.hpp"

namespace gpumr {
namespace {

/// Whether the part has ended.
bool check(lzma_ret status, const char* fault) {
  if (status == LZMA_MEM_ERROR) throw std::bad_alloc();
  if (status != LZMA_OK && status != LZMA_STREAM_END) throw bad_data(fault);
  return status == LZMA_STREAM_END;
}

class block_decoder final : public stream_decoder {
 public:
  explicit block_decoder(memory_budget& memory) : heap_(memory) {}
  ~block_decoder() override {
    lzma_end(&state_);
    free_filters();
  }

  void read_header(bytes_view header, lzma_check kind) {
    free_filters();
    block_ = {.header_size = static_cast<u32>(header.size()), .check = kind, .filters = filters_.data()};
    check(lzma_block_header_decode(&block_, nullptr, header.data()), "a block's header is damaged");
  }

  /// Its sizes are those in the header, if any, until the block has been decoded.
  [[nodiscard]] const lzma_block& block() const { return block_; }

  void start() override { checked(lzma_block_decoder(&state_, &block_)); }

 private:
  progress step(bytes_view in, std::span<u8> out) override {
    state_.next_in = in.data();
    state_.avail_in = in.size();
    state_.next_out = out.data();
    state_.avail_out = out.size();
    const bool ended = checked(lzma_code(&state_, LZMA_RUN));
    return {state_.avail_in, state_.avail_out, ended};
  }

  bool checked(lzma_ret status) {
    heap_.rethrow_failure();
    return check(status, "a block is damaged");
  }

  void free_filters() {
    for (lzma_filter& filter : filters_) std::free(std::exchange(filter.options, nullptr));
  }

  library_heap heap_;
  lzma_allocator allocator_{library_heap::allocate_array<size_t>, library_heap::release, &heap_};
  lzma_stream state_{.allocator = &allocator_};
  std::array<lzma_filter, LZMA_FILTERS_MAX + 1> filters_{};
  lzma_block block_{};
};

/// A whole block that is still to be decoded, or else plain bytes alone.
struct xz_packet {
  static constexpr size_t typical_bytes = 16 * mib;

  block_decoder decoder;
  buffer<u8> stored;
  buffer<u8> plain;
  u64 offset = 0;

  explicit xz_packet(memory_budget& memory) : decoder(memory), stored(memory), plain(memory) {}

  void decode() {
    if (stored.empty()) return;
    bytes_view in = stored;
    std::span<u8> out = plain;
    for (decoder.start(); !decoder.decode(in, out);) {
    }
  }
};

class xz_stream final : public chunked_stream {
 public:
  xz_stream(byte_source& stored, const job_context& context)
      : chunked_stream(stored, std::string(names_of(codec::xz).name), context),
        most_packet_bytes_(context.threads == 1 ? 0 : context.memory.limit() / context.threads / 16),
        serial_(context.memory),
        packets_(context) {}

 private:
  enum class part { stream_header, block_header, block, index, footer };

  static constexpr size_t step_bytes = 256 * kib;

  struct end_index {
    void operator()(lzma_index_hash* hash) const noexcept { lzma_index_hash_end(hash, nullptr); }
  };

  std::optional<bytes_view> next_chunk() override {
    const xz_packet* packet = packets_.next([&](xz_packet& empty) { return cut(empty); });
    return packet != nullptr ? std::optional<bytes_view>(packet->plain.view()) : std::nullopt;
  }

  bool cut(xz_packet& packet) {
    packet.stored.clear();
    packet.plain.clear();
    for (const u64 start = stored().offset(); packet.plain.empty() && stored().offset() - start < step_bytes;) {
      packet.offset = stored().offset();
      switch (next_) {
        case part::stream_header:
          if (stored().at_end()) return false;
          read_stream_header();
          break;
        case part::block_header: read_block_header(packet); break;
        case part::block: decode_some(packet.plain); break;
        case part::index: read_some_index(); break;
        case part::footer: read_footer(); break;
      }
    }
    return true;
  }

  void read_stream_header() {
    const bytes_view given = stored().peek(1);
    if (given[0] == 0 && stored().offset() != 0) {
      return stored().skip(std::min(as_text(given).find_first_not_of('\0'), given.size()));
    }
    check(lzma_stream_header_decode(&flags_, stored().take(LZMA_STREAM_HEADER_SIZE).data()), "wrong header");
    index_.reset(lzma_index_hash_init(index_.release(), nullptr));
    if (!index_) throw std::bad_alloc();
    next_ = part::block_header;
  }

  void read_block_header(xz_packet& packet) {
    const u8 first = stored().require(1)[0];
    if (first == 0) {
      next_ = part::index;
      return;
    }
    const bytes_view header = stored().take(lzma_block_header_size_decode(first));
    serial_.read_header(header, flags_.check);
    const lzma_block& block = serial_.block();
    if (!suits_a_packet(block)) {
      serial_.start();
      next_ = part::block;
      return;
    }
    packet.decoder.read_header(header, flags_.check);
    stored().take_into(lzma_block_total_size(&block) - block.header_size, packet.stored);
    packet.plain.reset(block.uncompressed_size);
    note_block();
  }

  /// An unknown size is the largest number.
  [[nodiscard]] bool suits_a_packet(const lzma_block& block) const {
    const u128 bytes = u128{block.compressed_size} + block.uncompressed_size + lzma_raw_decoder_memusage(block.filters);
    return block.uncompressed_size >= step_bytes && bytes <= most_packet_bytes_;
  }

  void decode_some(buffer<u8>& plain) {
    const bytes_view given = stored().peek(1);
    bytes_view in = given;
    std::span<u8> out(plain.room_for(step_bytes), step_bytes);
    if (serial_.decode(in, out)) note_block();
    stored().skip(given.size() - in.size());
    plain.set_end(out.data());
  }

  void note_block() {
    const lzma_block& block = serial_.block();
    check(lzma_index_hash_append(index_.get(), lzma_block_unpadded_size(&block), block.uncompressed_size),
          "a block is damaged");
    next_ = part::block_header;
  }

  void read_some_index() {
    const bytes_view given = stored().require(1);
    size_t taken = 0;
    if (check(lzma_index_hash_decode(index_.get(), given.data(), &taken, given.size()), "the index is damaged")) {
      next_ = part::footer;
    }
    stored().skip(taken);
  }

  void read_footer() {
    constexpr const char* fault = "the footer is damaged";
    lzma_stream_flags footer{};
    check(lzma_stream_footer_decode(&footer, stored().take(LZMA_STREAM_HEADER_SIZE).data()), fault);
    flags_.backward_size = lzma_index_hash_size(index_.get());
    check(lzma_stream_flags_compare(&flags_, &footer), fault);
    next_ = part::stream_header;
  }

  u64 most_packet_bytes_;  ///< Every thread may have a file open, and each file a few packets.
  part next_ = part::stream_header;
  lzma_stream_flags flags_{};
  std::unique_ptr<lzma_index_hash, end_index> index_;
  block_decoder serial_;
  decode_ahead<xz_packet> packets_;
};

}  // namespace

std::unique_ptr<byte_stream> open_xz(byte_source& stored, const job_context& context) {
  return std::make_unique<xz_stream>(stored, context);
}

}  // namespace gpumr
