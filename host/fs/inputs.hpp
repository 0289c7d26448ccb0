#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/byte_io.hpp"
#include "core/context.hpp"
#include "core/function_ref.hpp"
#include "gpumr/job.hpp"

namespace gpumr {

/// A file that a job will read. It holds no descriptor or connection until it is opened.
struct input_file {
  std::string name;
  std::string identity;     ///< Its absolute path or URL, with links followed; empty for a pipe or buffer.
  std::optional<u64> size;  ///< None for a pipe, which can be opened only once.
  std::vector<partition_value> partitions;
  std::function<std::unique_ptr<byte_source>()> open;
  file_origin origin = file_origin::unknown;
};

/// A `_JOB` file that lay in a directory of input, or beside an input file.
struct job_note {
  std::string directory;
  std::string text;
};

struct input_listing {
  std::vector<input_file> files;          ///< In the order given, and each directory in name order.
  std::vector<job_note> job_notes;        ///< One for each time that its directory is reached.
  std::function<u64()> retried_requests;  ///< So far, in listing and reading these files.
};

struct listing_options {
  bool hidden = false;
  bool read_job_notes = false;
  bool uses_partitions = false;  ///< The job names columns, so a partition column must not be ambiguous.
};

/// Expands globs and directories, local or on HDFS. A missing or unreadable input throws. A directory for whose
/// partitions `wanted` is false gives no files. `space`'s context must outlive the files.
[[nodiscard]] input_listing list_inputs(const std::vector<input>& inputs, listing_options options,
                                        function_ref<bool(const std::vector<partition_value>&)> wanted,
                                        workspace& space);

/// The same, with every partition.
[[nodiscard]] inline input_listing list_inputs(const std::vector<input>& inputs, listing_options options,
                                               workspace& space) {
  return list_inputs(inputs, options, [](const std::vector<partition_value>&) { return true; }, space);
}

}  // namespace gpumr
