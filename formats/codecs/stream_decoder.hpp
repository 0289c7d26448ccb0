#pragma once

#include <memory>
#include <span>

#include "core/memory.hpp"
#include "formats/codecs/codec.hpp"

namespace gpumr {

/// A library's decoder for the members (streams, frames) of a file, one after another.
class stream_decoder {
 public:
  /// A member's first call must be given this much input, or all there is: ISA-L cannot resume a gzip header.
  static constexpr size_t first_input = 72 * kib;

  stream_decoder() = default;
  stream_decoder(const stream_decoder&) = delete;
  stream_decoder& operator=(const stream_decoder&) = delete;
  virtual ~stream_decoder() = default;

  /// Call it before each member.
  virtual void start() = 0;

  /// Moves `in` and `out` forward until either is used up or the member ends, and says whether it has ended.
  /// Throws `bad_data`, also when there is no input and nothing more to give.
  bool decode(bytes_view& in, std::span<u8>& out);

 protected:
  struct progress {
    size_t input_left;
    size_t output_left;
    bool ended;
  };

 private:
  /// Both sizes fit an `int`.
  virtual progress step(bytes_view in, std::span<u8> out) = 0;
};

/// For any codec but xz, Snappy, and LZ4 in Hadoop's framing.
[[nodiscard]] std::unique_ptr<stream_decoder> make_stream_decoder(codec which, memory_budget& memory);

/// For gzip or zlib: on ISA-L if it is installed, else on zlib.
[[nodiscard]] std::unique_ptr<stream_decoder> make_inflater(codec which, memory_budget& memory);
[[nodiscard]] std::unique_ptr<stream_decoder> make_zlib_inflater(codec which, memory_budget& memory);

}  // namespace gpumr
