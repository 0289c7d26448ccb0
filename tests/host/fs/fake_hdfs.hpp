#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "host/fs/descriptor.hpp"

namespace gpumr::test {

/// A NameNode and its DataNode on one loopback port, with files in memory. It answers as Hadoop 2.7 does.
class fake_hdfs {
 public:
  struct request {
    std::string path;  ///< Decoded once.
    std::map<std::string, std::string> query;
    std::string op;
    bool at_datanode = false;
    std::string body;
  };
  struct reply {
    int status = 200;
    std::string body;
    std::string headers;
    /// Closes the connection after this much of the body; at 0, before the status too.
    std::optional<size_t> cut_at;
  };
  /// Is given each request and the usual way to answer it.
  using fault = std::function<reply(request&, const std::function<reply()>& usual)>;

  fake_hdfs();
  ~fake_hdfs();

  [[nodiscard]] std::string address() const { return address_; }
  [[nodiscard]] std::string url(const std::string& path) const { return "webhdfs://" + address_ + path; }

  void put(const std::string& path, std::string bytes);
  /// The bytes of each file, by path.
  [[nodiscard]] std::map<std::string, std::string> files();
  [[nodiscard]] size_t connections();
  void set_fault(fault handler);
  /// `action` runs before each request is answered, while the server goes on answering others.
  void set_pause(std::function<void()> action);

  static reply exception(int status, const std::string& name, const std::string& message);

  bool decodes_twice = true;
  /// This many uploads will lose their connection after their first chunk.
  std::atomic<int> uploads_to_drop = 0;

 private:
  struct node {
    u64 id;
    std::optional<std::string> bytes;  ///< None for a directory.
  };

  void serve(int socket);
  reply answer(const request& asked);
  reply answer_as_datanode(const request& asked);
  void make_directories(const std::string& path);
  std::vector<std::string> tree(const std::string& path) const;

  descriptor listener_;
  std::string address_;
  std::recursive_mutex mutex_;
  std::map<std::string, node> nodes_{{"/", {1, {}}}};
  u64 last_id_ = 1;
  fault fault_;
  std::function<void()> pause_;
  std::map<int, descriptor> sockets_;
  std::vector<std::jthread> threads_;
  std::jthread acceptor_;
};

}  // namespace gpumr::test
