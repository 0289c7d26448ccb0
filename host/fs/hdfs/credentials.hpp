#pragma once

#include <string>

#include "host/fs/hdfs/cluster_address.hpp"

namespace gpumr::hdfs {

/// `HADOOP_USER_NAME`, or else the login's; empty if there is neither.
[[nodiscard]] std::string user_name();

/// `GPUMR_HDFS_TOKEN`, or else the cluster's token in `HADOOP_TOKEN_FILE_LOCATION`, which YARN gives each task. It is
/// in the form that a URL takes, and empty if there is none.
[[nodiscard]] std::string delegation_token(const cluster_address& cluster);

}  // namespace gpumr::hdfs
