#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/function_ref.hpp"
#include "host/fs/file_system.hpp"
#include "host/fs/hdfs/cluster_address.hpp"
#include "host/fs/hdfs/http.hpp"

namespace gpumr::hdfs {

/// A Java exception that the server reported, and that trying again will not cure.
class remote_error : public error {
 public:
  remote_error(const std::string& message, std::string java_name) : error(message), java_name_(std::move(java_name)) {}
  [[nodiscard]] bool is(std::string_view java_name) const { return java_name_ == java_name; }

 private:
  std::string java_name_;
};

/// Speaks WebHDFS to one cluster, for any threads. Paths are absolute. No message holds the delegation token.
class client {
 public:
  client(const location& where, std::stop_token stop);

  /// A client for tidying up after a failure. It tries briefly, even when the job has been stopped.
  [[nodiscard]] std::unique_ptr<client> for_cleanup() const;

  /// The scheme and authority of its URLs.
  [[nodiscard]] const std::string& origin() const { return settings_.origin; }
  [[nodiscard]] u64 retried_requests() const { return retried_; }

  // These retry by themselves.

  [[nodiscard]] file_status status(const std::string& path);
  [[nodiscard]] bool exists(const std::string& path) { return status(path).kind != entry_kind::missing; }
  [[nodiscard]] std::vector<directory_entry> list(const std::string& directory);
  /// An error names the path `purpose`, which the user knows.
  void make_directories(const std::string& path, const std::string& purpose, std::optional<u32> mode = std::nullopt);
  /// Fails if `to` exists.
  void rename(const std::string& from, const std::string& to);
  void remove(const std::string& path, bool recursive);

  /// Runs `attempt` until it throws no `transient_error`, waiting longer each time, up to a limit. `failures` is how
  /// many came before. An error is made to read "cannot `verb` `path`: ...".
  void retry(std::string_view verb, const std::string& path, function_ref<void()> attempt, u64 failures = 0);

  // These try once.

  [[nodiscard]] std::unique_ptr<http_exchange> download(const std::string& path, u64 offset, u64 size);
  /// Replaces any file at `path`.
  [[nodiscard]] std::unique_ptr<http_exchange> start_upload(const std::string& path);
  void finish_upload(http_exchange& upload);

 private:
  struct settings {
    std::string origin;
    cluster_address cluster;
    std::string user;
    std::string token;
    std::chrono::milliseconds timeout;
    std::chrono::milliseconds first_pause;
    u64 retries;
  };
  client(settings chosen, std::stop_token stop) : settings_(std::move(chosen)), stop_(std::move(stop)) {}
  static settings choose_settings(const location& where);

  [[nodiscard]] std::unique_ptr<http_exchange> send(const std::string& method, const std::string& url, bool upload);
  /// A successful reply or a redirect, from whichever NameNode is active.
  [[nodiscard]] std::unique_ptr<http_exchange> ask_namenode(const std::string& method, const std::string& path,
                                                            const std::string& operation);
  [[nodiscard]] std::vector<directory_entry> ask_statuses(const std::string& path, const std::string& operation);
  /// Whether the NameNode did it.
  bool change(const std::string& method, const std::string& path, const std::string& operation);
  [[nodiscard]] std::string datanode_url(http_exchange& redirection);
  [[nodiscard]] bool decodes_twice(const std::string& url);
  [[noreturn]] void throw_refusal(http_exchange& reply) const;
  void pause(u64 failures) const;

  settings settings_;
  std::stop_token stop_;
  connection_pool pool_;
  std::atomic<size_t> active_ = 0;       ///< The NameNode to ask first.
  std::atomic<bool> reached_ = false;    ///< Some NameNode has answered, so the address is right.
  std::atomic<bool> negotiate_ = false;  ///< The NameNode has asked for Kerberos.
  std::atomic<u64> retried_ = 0;
  std::mutex mutex_;
  std::map<std::string, bool> decodes_twice_;  ///< By DataNode.
};

}  // namespace gpumr::hdfs
