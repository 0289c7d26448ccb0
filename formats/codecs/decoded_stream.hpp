#pragma once

#include <memory>
#include <string>

#include "core/byte_io.hpp"
#include "core/context.hpp"
#include "formats/codecs/codec.hpp"
#include "formats/codecs/input_window.hpp"

namespace gpumr {

/// The plain bytes of a whole file, which must outlive the stream.
[[nodiscard]] std::unique_ptr<byte_stream> open_decoded(byte_source& stored, codec which, const job_context& context);

/// What every codec's and encoding's stream shares: the stored bytes, and errors that say where they are wrong.
class decoded_stream : public byte_stream {
 public:
  size_t read(std::span<u8> into) final;

 protected:
  decoded_stream(byte_source& stored, std::string format, const job_context& context);

  [[nodiscard]] input_window& stored() { return window_; }

 private:
  /// Fills what it can of `out` in one step, and moves it forward. False at the end.
  virtual bool decode(std::span<u8>& out) = 0;

  const std::string* name_;
  std::string format_;
  const job_context* context_;
  buffer<u8> storage_;
  input_window window_;
  bool ended_ = false;
};

/// For a codec that must decode a whole chunk at a time.
class chunked_stream : public decoded_stream {
 protected:
  using decoded_stream::decoded_stream;

 private:
  bool decode(std::span<u8>& out) final;
  /// Good until the next call; none at the end.
  virtual std::optional<bytes_view> next_chunk() = 0;

  bytes_view unread_;
};

[[nodiscard]] std::unique_ptr<byte_stream> open_bzip2(byte_source& stored, const job_context& context);
[[nodiscard]] std::unique_ptr<byte_stream> open_xz(byte_source& stored, const job_context& context);
[[nodiscard]] std::unique_ptr<byte_stream> open_snappy(byte_source& stored, codec framing, const job_context& context);

}  // namespace gpumr
