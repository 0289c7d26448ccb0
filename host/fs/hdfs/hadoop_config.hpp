#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/bytes.hpp"

namespace gpumr::hdfs {

/// The properties in Hadoop's site files.
class hadoop_config {
 public:
  /// core-site.xml and hdfs-site.xml in `HADOOP_CONF_DIR`, where they exist.
  [[nodiscard]] static hadoop_config from_environment();

  void add(std::string_view xml);

  /// With each `${name}` and `${env.NAME}` filled in; empty if it is not set.
  [[nodiscard]] std::string get(const std::string& name) const;
  /// A count, or a time such as `60s` in milliseconds.
  [[nodiscard]] std::optional<u64> number(const std::string& name) const;
  /// The items between its commas.
  [[nodiscard]] std::vector<std::string> list(const std::string& name) const;
  /// The names that start with `prefix`.
  [[nodiscard]] std::vector<std::string> names(const std::string& prefix) const;

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace gpumr::hdfs
