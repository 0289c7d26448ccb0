#include "formats/codecs/stream_decoder.hpp"

#define ZSTD_STATIC_LINKING_ONLY  // For a decoder with its own allocator.
#include <bzlib.h>
#include <lz4frame.h>
#include <zstd.h>

#include "core/limits.hpp"
#include "formats/codecs/bad_data.hpp"
#include "formats/codecs/library_heap.hpp"

namespace gpumr {
namespace {

class bzip2_decoder final : public stream_decoder {
 public:
  explicit bzip2_decoder(memory_budget& memory) : heap_(memory) {}
  ~bzip2_decoder() override { BZ2_bzDecompressEnd(&state_); }

  void start() override {
    BZ2_bzDecompressEnd(&state_);
    BZ2_bzDecompressInit(&state_, 0, 0);
    heap_.rethrow_failure();
  }

 private:
  progress step(bytes_view in, std::span<u8> out) override {
    state_.next_in = reinterpret_cast<char*>(const_cast<u8*>(in.data()));
    state_.avail_in = static_cast<unsigned>(in.size());
    state_.next_out = reinterpret_cast<char*>(out.data());
    state_.avail_out = static_cast<unsigned>(out.size());
    const int status = BZ2_bzDecompress(&state_);
    heap_.rethrow_failure();
    if (status < 0) throw bad_data(status == BZ_DATA_ERROR_MAGIC ? "wrong header" : "a block is damaged");
    return {state_.avail_in, state_.avail_out, status == BZ_STREAM_END};
  }

  library_heap heap_;
  bz_stream state_{.bzalloc = library_heap::allocate_array<int>, .bzfree = library_heap::release, .opaque = &heap_};
};

class zstd_decoder final : public stream_decoder {
 public:
  explicit zstd_decoder(memory_budget& memory)
      : heap_(memory), state_(ZSTD_createDCtx_advanced({library_heap::allocate, library_heap::release, &heap_})) {
    heap_.rethrow_failure();
    ZSTD_DCtx_setParameter(state_, ZSTD_d_windowLogMax, std::countr_zero(limits::block_bytes));
  }
  ~zstd_decoder() override { ZSTD_freeDCtx(state_); }

  void start() override { ZSTD_DCtx_reset(state_, ZSTD_reset_session_only); }

 private:
  progress step(bytes_view in, std::span<u8> out) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const size_t status = ZSTD_decompressStream(state_, &to, &from);
    heap_.rethrow_failure();
    if (ZSTD_isError(status) != 0) throw bad_data(ZSTD_getErrorName(status));
    return {from.size - from.pos, to.size - to.pos, status == 0};
  }

  library_heap heap_;
  ZSTD_DCtx* state_;
};

class lz4_frame_decoder final : public stream_decoder {
 public:
  explicit lz4_frame_decoder(memory_budget& memory) : buffers_(memory) {
    if (LZ4F_isError(LZ4F_createDecompressionContext(&state_, LZ4F_VERSION)) != 0) throw std::bad_alloc();
  }
  ~lz4_frame_decoder() override { LZ4F_freeDecompressionContext(state_); }

  void start() override { at_header_ = true; }

 private:
  progress step(bytes_view in, std::span<u8> out) override {
    // The library takes no allocator. It keeps a stored and a plain block, whose size is in the header's sixth byte.
    if (std::exchange(at_header_, false) && in.size() > 5) {
      buffers_.resize(std::max(buffers_.size(), (size_t{512} << 2 * (in[5] >> 4 & 7)) + 128 * kib));
    }
    size_t taken = in.size();
    size_t given = out.size();
    const size_t status = LZ4F_decompress(state_, out.data(), &given, in.data(), &taken, nullptr);
    if (LZ4F_isError(status) != 0) throw bad_data(LZ4F_getErrorName(status));
    return {in.size() - taken, out.size() - given, status == 0};
  }

  reservation buffers_;
  LZ4F_dctx* state_ = nullptr;
  bool at_header_ = true;
};

}  // namespace

bool stream_decoder::decode(bytes_view& in, std::span<u8>& out) {
  const bytes_view from = in.first(std::min(in.size(), gib));
  const std::span<u8> to = out.first(std::min(out.size(), gib));
  const progress made = step(from, to);
  if (!made.ended && in.empty() && made.output_left == to.size()) fail_cut_short();
  in = in.subspan(from.size() - made.input_left);
  out = out.subspan(to.size() - made.output_left);
  return made.ended;
}

std::unique_ptr<stream_decoder> make_stream_decoder(codec which, memory_budget& memory) {
  switch (which) {
    case codec::bzip2: return std::make_unique<bzip2_decoder>(memory);
    case codec::zstd: return std::make_unique<zstd_decoder>(memory);
    case codec::lz4_frames: return std::make_unique<lz4_frame_decoder>(memory);
    default: return make_inflater(which, memory);
  }
}

}  // namespace gpumr
