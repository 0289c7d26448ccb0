#include "host/fs/hdfs/upload.hpp"

#include <algorithm>

#include "core/message.hpp"

namespace gpumr::hdfs {
namespace {

/// Streams a file to a DataNode. WebHDFS cannot resume an upload, so a local copy is kept to send again from; a file
/// that gets no connection, or loses it, is sent from that copy when it is closed.
class upload final : public byte_sink {
 public:
  upload(upload_group& group, const std::string& directory, std::string name)
      : group_(group), name_(std::move(name)), path_(join_path(directory, name_)) {}
  upload(const upload&) = delete;
  upload& operator=(const upload&) = delete;
  ~upload() override { release(); }

  void write(u64 /*offset*/, bytes_view bytes) override {
    if (bytes.empty()) return;
    if (size_ == 0 && group_.connections.try_acquire()) {
      claimed_ = true;
      group_.server.retry("write", path_, [&] { stream_ = group_.server.start_upload(path_); });
    }
    size_ += bytes.size();
    if (stream_ && size_ > longest_copy) discard_copy();
    if (has_copy_) keep_copy(bytes);
    use_stream([&] { send(*stream_, bytes); });
  }

  void close() override {
    use_stream([&] { group_.server.finish_upload(*stream_); });
    if (!stream_) group_.server.retry("write", path_, [&] { send_copy(); }, claimed_ ? 1 : 0);
    group_.record(name_, size_);
    release();
  }

 private:
  /// Past this, a large result would fill the local disk for the sake of a rare retry.
  static constexpr u64 longest_copy = 4 * gib;

  struct piece {
    u64 offset;
    size_t size;
  };

  void keep_copy(bytes_view bytes) {
    copy_.push_back({group_.copies_end.fetch_add(bytes.size()), bytes.size()});
    try {
      group_.copies.write(copy_.back().offset, bytes);
    } catch (const error&) {
      if (!stream_) throw;
      discard_copy();
    }
  }

  void discard_copy() noexcept {
    for (const piece& part : std::exchange(copy_, {})) group_.copies.discard(part.offset, part.size);
    has_copy_ = false;
  }

  void use_stream(function_ref<void()> action) {
    if (!stream_) return;
    group_.server.retry("write", path_, [&] {
      try {
        action();
      } catch (const transient_error& failure) {
        if (!has_copy_) throw error(failure.what());
        stream_.reset();
      }
    });
  }

  void send(http_exchange& stream, bytes_view bytes) const {
    if (stream.write(bytes)) return;
    group_.server.finish_upload(stream);
    fail<transient_error>("{} ended the upload early", stream.server());
  }

  void send_copy() const {
    const auto stream = group_.server.start_upload(path_);
    std::vector<u8> room(std::min<u64>(size_, 256 * kib));
    for (const piece& part : copy_) {
      for (size_t done = 0; done < part.size; done += room.size()) {
        const std::span<u8> bytes(room.data(), std::min(room.size(), part.size - done));
        group_.copies.read(part.offset + done, bytes);
        send(*stream, bytes);
      }
    }
    group_.server.finish_upload(*stream);
  }

  void release() noexcept {
    stream_.reset();
    discard_copy();
    if (std::exchange(claimed_, false)) group_.connections.release();
  }

  upload_group& group_;
  std::string name_;
  std::string path_;
  u64 size_ = 0;
  bool claimed_ = false;
  std::unique_ptr<http_exchange> stream_;
  bool has_copy_ = true;
  std::vector<piece> copy_;
};

}  // namespace

std::unique_ptr<byte_sink> make_upload(upload_group& group, const std::string& directory, std::string name) {
  return std::make_unique<upload>(group, directory, std::move(name));
}

}  // namespace gpumr::hdfs
