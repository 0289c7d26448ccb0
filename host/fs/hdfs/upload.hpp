#pragma once

#include <semaphore>

#include "host/fs/hdfs/client.hpp"
#include "host/fs/temporary_file.hpp"

namespace gpumr::hdfs {

/// What the files of one result share.
class upload_group {
 public:
  upload_group(client& to, const std::optional<std::string>& temp_dir) : server(to), copies(temp_dir) {}

  void record(const std::string& name, u64 size) {
    const std::scoped_lock guard(mutex_);
    sizes_[name] = size;
  }
  [[nodiscard]] const std::map<std::string, u64>& sizes() const { return sizes_; }

  client& server;
  std::counting_semaphore<> connections{8};  ///< For files that hold one open between their writes.
  temporary_file copies;
  std::atomic<u64> copies_end = 0;

 private:
  std::mutex mutex_;
  std::map<std::string, u64> sizes_;
};

/// Writes the file `name`, and records its size in `group` when it is closed.
[[nodiscard]] std::unique_ptr<byte_sink> make_upload(upload_group& group, const std::string& directory,
                                                     std::string name);

}  // namespace gpumr::hdfs
