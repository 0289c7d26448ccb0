#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/byte_io.hpp"
#include "core/byte_set.hpp"
#include "core/schema.hpp"
#include "core/split_reader.hpp"
#include "gpumr/job.hpp"
#include "gpumr/report.hpp"

namespace gpumr {

/// Which columns a job reads from every file.
struct table_request {
  gpumr::command command = gpumr::command::wordcount;  ///< Defaults differ by command.
  input_options options;                               ///< `columns` and `where` are not read here.

  /// A batch's first columns, in this order.
  std::vector<column_name> named;
  /// Whether the command's default columns follow them: for a word count the line, a SequenceFile's value or all
  /// columns; for `cat` and `convert` all columns; for `merge` and `reduce` the line, or a container's two columns.
  /// Their number may differ from batch to batch; cells past a short row's end are NULL.
  bool with_defaults = false;

  /// When the line itself is all that is read, it comes in `text` batches, and one that is longer than a batch may
  /// be cut after any of these bytes.
  byte_set cut_after = line_ends;

  /// False for a word count that drops empty tokens: then an RCFile's empty cell is the same under both SerDes.
  bool empty_differs_from_null = true;
};

/// All of a job's files as one table: knows each format, cuts rows into cells and finds columns by name.
class table {
 public:
  /// Throws a `usage_error` for options that are wrong, before any file is read.
  explicit table(table_request request);
  table(const table&) = delete;
  table& operator=(const table&) = delete;
  ~table();

  /// Any thread may open a file. The reader must not outlive the table.
  [[nodiscard]] std::unique_ptr<split_reader> open(std::unique_ptr<byte_source> source,
                                                   const std::vector<partition_value>& partitions, workspace& space,
                                                   file_origin origin = file_origin::unknown);

  /// After the last split: throws if there were rows and a named column was in none of them.
  void check_columns_were_seen() const;

  /// Whether the files so far include text whose first row was taken for data, and none that had a header.
  [[nodiscard]] bool may_lack_header() const;

  /// Names for the default columns, from the schema or the first header; it may be shorter than the rows.
  [[nodiscard]] std::vector<std::string> default_column_names() const;

 private:
  struct state;
  std::unique_ptr<state> state_;
};

/// For `inspect`.
[[nodiscard]] file_description describe_file(std::unique_ptr<byte_source> source, const input_options& options,
                                             workspace& space);

}  // namespace gpumr
