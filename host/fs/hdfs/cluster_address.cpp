#include "host/fs/hdfs/cluster_address.hpp"

#include <algorithm>
#include <cctype>

#include "core/message.hpp"

namespace gpumr::hdfs {
namespace {

bool is_address(std::string_view authority) {
  const auto allowed = [](u8 byte) {
    return std::isalnum(byte) != 0 || std::string_view(".-_:[]").find(byte) != std::string_view::npos;
  };
  return !authority.empty() && std::ranges::all_of(authority, allowed);
}

/// Finds the HTTP addresses that the settings give for a URL's authority.
class address_book {
 public:
  address_book(const hadoop_config& config, bool secure, std::string authority)
      : config_(config), secure_(secure), authority_(std::move(authority)), host_(host_of(authority_)) {}

  /// The NameNodes of the name service that the host stands for, if it does.
  [[nodiscard]] std::vector<std::string> of_name_service() const {
    std::vector<std::string> found;
    const std::vector<std::string> ids = config_.list("dfs.ha.namenodes." + host_);
    for (const std::string& id : ids) add(found, fmt::format(".{}.{}", host_, id));
    if (ids.empty()) add(found, "." + host_);
    return found;
  }

  [[nodiscard]] std::vector<std::string> of_rpc_address(const std::string& default_authority) const {
    std::vector<std::string> found;
    const std::string rpc = authority_ == host_ ? host_ + ":8020" : authority_;
    for (const std::string& name : config_.names(rpc_key)) {
      if (config_.get(name) == rpc) add(found, name.substr(rpc_key.size()));
    }
    // Settings for one cluster must not send a URL that names another to the wrong files.
    const std::string http = config_.get(http_key());
    const bool same_cluster =
        host_of(default_authority) == host_ || host_of(http) == host_ || host_of(http) == any_host;
    if (found.empty() && !http.empty() && same_cluster) add(found, "");
    return found.empty() ? at_default_ports(host_) : found;
  }

  [[nodiscard]] std::vector<std::string> as_written() const {
    return authority_ == host_ ? at_default_ports(host_) : std::vector{origin(authority_)};
  }

 private:
  static inline const std::string rpc_key = "dfs.namenode.rpc-address";
  static constexpr std::string_view any_host = "0.0.0.0";

  [[nodiscard]] std::string http_key() const {
    return secure_ ? "dfs.namenode.https-address" : "dfs.namenode.http-address";
  }

  [[nodiscard]] std::string origin(const std::string& address) const {
    if (!is_address(address)) fail("{} in HADOOP_CONF_DIR is not a host and port", excerpt(address));
    return (secure_ ? "https://" : "http://") + address;
  }

  /// Hadoop 3's port, then Hadoop 2's.
  [[nodiscard]] std::vector<std::string> at_default_ports(const std::string& host) const {
    return {origin(host + (secure_ ? ":9871" : ":9870")), origin(host + (secure_ ? ":50470" : ":50070"))};
  }

  void add(std::vector<std::string>& found, const std::string& suffix) const {
    const std::string rpc = config_.get(rpc_key + suffix);
    std::string http = config_.get(http_key() + suffix);
    if (host_of(http) == any_host) http.replace(0, any_host.size(), rpc.empty() ? host_ : host_of(rpc));
    if (!http.empty()) {
      found.push_back(origin(http));
    } else if (!rpc.empty()) {
      std::ranges::move(at_default_ports(host_of(rpc)), std::back_inserter(found));
    }
  }

  const hadoop_config& config_;
  bool secure_;
  std::string authority_;
  std::string host_;
};

}  // namespace

cluster_address find_cluster(const location& where, const hadoop_config& config) {
  const std::string setting = config.get("fs.defaultFS");
  const location usual(setting.empty() ? config.get("fs.default.name") : setting);
  const std::string default_authority = is_hdfs_scheme(usual.scheme) ? usual.authority : "";
  const location& named = where.authority.empty() ? usual : where;
  if (where.authority.empty() && default_authority.empty()) {
    fail(
        "{0}:///... names no host, and no core-site.xml in HADOOP_CONF_DIR sets fs.defaultFS to an HDFS; "
        "write {0}://HOST/...",
        where.scheme);
  }
  if (!is_address(named.authority)) fail<usage_error>("an HDFS URL has only HOST or HOST:PORT before its path");

  const bool secure = where.scheme == "swebhdfs" || named.scheme == "swebhdfs" ||
                      (where.scheme == "hdfs" && config.get("dfs.http.policy") == "HTTPS_ONLY");
  const address_book book(config, secure, named.authority);
  cluster_address cluster{.authority = named.authority, .namenodes = book.of_name_service()};
  cluster.high_availability = cluster.namenodes.size() > 1;
  if (cluster.namenodes.empty()) {
    cluster.namenodes = named.scheme == "hdfs" ? book.of_rpc_address(default_authority) : book.as_written();
  }
  return cluster;
}

std::string host_of(const std::string& authority) {
  return authority.ends_with(']') ? authority : authority.substr(0, authority.rfind(':'));
}

}  // namespace gpumr::hdfs
