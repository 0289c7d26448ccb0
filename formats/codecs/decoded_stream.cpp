#include "formats/codecs/decoded_stream.hpp"

#include "formats/codecs/hadoop_blocks.hpp"
#include "formats/codecs/stream_decoder.hpp"

namespace gpumr {
namespace {

constexpr size_t stored_read_bytes = 256 * kib;

/// Any number of a library's members, end to end.
class member_stream final : public decoded_stream {
 public:
  member_stream(byte_source& stored, codec which, const job_context& context)
      : decoded_stream(stored, std::string(names_of(which).name), context),
        decoder_(make_stream_decoder(which, context.memory)),
        may_be_padded_(which == codec::gzip) {}

 private:
  bool decode(std::span<u8>& out) override {
    const bytes_view given = stored().peek(between_members_ ? stream_decoder::first_input : 1);
    if (between_members_) {
      if (given.empty()) return false;
      if (may_be_padded_ && given[0] == 0 && stored().offset() != 0) {
        stored().skip(std::min(as_text(given).find_first_not_of('\0'), given.size()));
        padded_ = true;
        return true;
      }
      if (padded_) throw bad_data("zeros stand where a member should start");
      decoder_->start();
    }
    bytes_view in = given;
    between_members_ = decoder_->decode(in, out);
    stored().skip(given.size() - in.size());
    return true;
  }

  std::unique_ptr<stream_decoder> decoder_;
  bool may_be_padded_;
  bool padded_ = false;
  bool between_members_ = true;
};

/// Serial, because only decoding a chunk tells whether its block has another.
class hadoop_lz4_stream final : public chunked_stream {
 public:
  hadoop_lz4_stream(byte_source& stored, const job_context& context)
      : chunked_stream(stored, std::string(names_of(codec::hadoop_lz4).name), context), plain_(context.memory) {}

 private:
  std::optional<bytes_view> next_chunk() override {
    const std::optional<bytes_view> chunk = blocks_.next_chunk(stored());
    if (!chunk) return std::nullopt;
    plain_.clear();
    append_lz4(*chunk, blocks_.left_in_block(), plain_);
    blocks_.count(plain_.size());
    return plain_.view();
  }

  hadoop_blocks blocks_;
  buffer<u8> plain_;
};

}  // namespace

decoded_stream::decoded_stream(byte_source& stored, std::string format, const job_context& context)
    : name_(&stored.name()),
      format_(std::move(format)),
      context_(&context),
      storage_(context.memory),
      window_(stored.open(0, stored.size().value_or(~u64{0})), {.size = stored.size(), .read_ahead = stored_read_bytes},
              storage_) {}

size_t decoded_stream::read(std::span<u8> into) {
  std::span<u8> out = into;
  try {
    while (!out.empty() && !ended_) {
      context_->throw_if_stopped();
      ended_ = !decode(out);
    }
  } catch (const bad_data& fault) {
    fail_at(*name_, fault.offset.value_or(window_.offset()), fmt::format("reading {}: {}", format_, fault.what()));
  } catch (const memory_error& fault) {
    fail_at(*name_, window_.offset(), fmt::format("reading {}: {}", format_, fault.what()));
  }
  return into.size() - out.size();
}

bool chunked_stream::decode(std::span<u8>& out) {
  if (unread_.empty()) {
    const std::optional<bytes_view> chunk = next_chunk();
    if (!chunk) return false;
    unread_ = *chunk;
  }
  const size_t count = std::min(out.size(), unread_.size());
  std::copy_n(unread_.data(), count, out.data());
  unread_ = unread_.subspan(count);
  out = out.subspan(count);
  return true;
}

std::unique_ptr<byte_stream> open_decoded(byte_source& stored, codec which, const job_context& context) {
  switch (which) {
    case codec::bzip2: return open_bzip2(stored, context);
    case codec::xz: return open_xz(stored, context);
    case codec::hadoop_snappy:
    case codec::snappy_frames: return open_snappy(stored, which, context);
    case codec::hadoop_lz4: return std::make_unique<hadoop_lz4_stream>(stored, context);
    default: return std::make_unique<member_stream>(stored, which, context);
  }
}

}  // namespace gpumr
