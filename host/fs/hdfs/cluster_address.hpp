#pragma once

#include <string>
#include <vector>

#include "host/fs/file_system.hpp"
#include "host/fs/hdfs/hadoop_config.hpp"

namespace gpumr::hdfs {

/// Where an HDFS answers.
struct cluster_address {
  std::string authority;               ///< The URL's own, or that of `fs.defaultFS`.
  std::vector<std::string> namenodes;  ///< HTTP origins, of which one should be active.
  bool high_availability = false;
};

[[nodiscard]] cluster_address find_cluster(const location& where, const hadoop_config& config);

/// `authority` without its port.
[[nodiscard]] std::string host_of(const std::string& authority);

}  // namespace gpumr::hdfs
