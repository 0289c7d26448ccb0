#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

/// A job, as plain data. Each field is the command-line option of the same name, described in docs/options.md.
/// Separators are the bytes themselves; a list's element may hold several items joined by commas.
namespace gpumr {

enum class command { wordcount, aggregate, merge, map, reduce, cat, convert };
enum class input_format { automatic, text, kv, csv, seq, rc };
enum class rc_serde { text, binary };
enum class bad_value_rule { fail, null };
enum class empty_rule { drop, java, hive };
enum class row_order { key, count };
enum class output_format { text, csv, excel, jsonl, seq, rc };
enum class compression { none, gzip, deflate, bzip2, snappy, lz4, zstd };
enum class backend_choice { automatic, cpu, gpu };

/// Bytes that are read as if they were a file called `name`. They must outlive the job.
struct memory_input {
  std::string_view bytes;
  std::string name = "(memory)";
};

/// A path, directory, glob or URL, `-` for standard input, or bytes in memory.
using input = std::variant<std::string, memory_input>;

struct input_options {
  input_format format = input_format::automatic;
  std::optional<std::string> sep;
  std::optional<bool> header;
  std::uint64_t skip_lines = 0;
  std::optional<char> escape;
  std::optional<std::string> null;
  std::optional<std::string> pattern;
  bool trim = false;
  std::vector<std::string> schema;
  std::optional<rc_serde> serde;
  std::optional<std::string> encoding;
  bool hidden = false;
  std::vector<std::string> columns;
  std::vector<std::string> where;
  bool decimal_comma = false;
  bool thousands = false;
  bad_value_rule bad_values = bad_value_rule::fail;
};

struct token_options {
  std::optional<std::string> split;
  empty_rule empty = empty_rule::drop;
  bool no_split = false;
  bool words = false;
  bool chars = false;
  bool lower = false;
  std::optional<std::string> stopwords;  ///< The path of a file.
  std::optional<std::string> keep;
  std::uint32_t ngrams = 1;
};

struct aggregate_options {
  std::vector<std::string> by;
  std::vector<std::string> agg;
};

struct route {
  std::string name;
  std::string pattern;
};

/// Which output options were asked for, among those whose defaults look the same as a choice. A `merge` of shards takes
/// an option from the shards if it holds its default and is not marked here.
struct chosen_options {
  bool reducers = false;
  bool sort = false;
  bool min_count = false;
  bool format = false;
  bool compress = false;
};

struct output_options {
  /// A directory or URL, or `-` for standard output. With none, the rows go to `hooks::on_row`.
  std::optional<std::string> path;
  bool overwrite = false;
  std::uint32_t reducers = 1;
  std::vector<route> routes;
  row_order sort = row_order::key;
  std::optional<std::uint64_t> top;
  std::uint64_t min_count = 0;
  output_format format = output_format::text;
  std::optional<std::string> sep;
  compression compress = compression::none;
  chosen_options chosen{};
};

/// Share `index`, from 0, of `count`.
struct shard {
  std::uint32_t index = 0;
  std::uint32_t count = 1;
};

/// Only `shard` changes a result. What is left unset follows the machine and its cgroup.
struct execution_options {
  backend_choice backend = backend_choice::automatic;
  std::optional<std::uint32_t> threads;
  std::optional<std::uint64_t> memory;
  std::optional<std::uint64_t> gpu_memory;
  std::optional<std::string> temp_dir;
  std::optional<std::uint64_t> batch_size;
  std::optional<gpumr::shard> shard;
};

struct job {
  gpumr::command command = gpumr::command::wordcount;
  std::vector<gpumr::input> inputs;
  input_options input;
  token_options tokens;
  aggregate_options aggregate;
  output_options output;
  execution_options execution;
};

}  // namespace gpumr
