#include "options.hpp"

#include <fmt/core.h>

namespace gpumr::cli {
namespace {

using namespace commands;
using std::uint32_t;
using std::uint64_t;
using call = invocation&;
using value = const argument&;

constexpr command_set file_readers = wordcount | aggregate | cat | convert | bench | inspect;
constexpr command_set table_readers = file_readers | map;
constexpr command_set row_filters = table_readers & ~inspect;
constexpr command_set tokenizers = wordcount | map | bench;
constexpr command_set groupers = wordcount | aggregate | merge | bench;
constexpr command_set file_writers = groupers | convert;
constexpr command_set counters = groupers | map | reduce;
constexpr command_set jobs = counters | cat | convert;

constexpr option_spec input_table[] = {
    {"format", "auto|text|kv|csv|seq|rc", table_readers,
     [](call c, value v) { c.job.input.format = v.choice<input_format>(); }, "how to read the input",
     "`auto`, the default, knows a SequenceFile or RCFile by its header. For `aggregate` it reads `.csv` as CSV and "
     "`.tsv` as TAB-separated text. Anything else is text. `kv` cuts each line once, into `key` and `value`."},
    {"sep", "TEXT", table_readers | merge | reduce, [](call c, value v) { c.job.input.sep = v.bytes(); },
     "field separator, such as ',', '\\t' or '^A'",
     "It cuts a line, or a SequenceFile's value, into columns. `aggregate` defaults to Hive's `\\001` if the first row "
     "holds one, else TAB. CSV defaults to a comma, or to the `;` or TAB of a first row that has none. For `merge` and "
     "`reduce` the count follows the last one."},
    {"header", "", table_readers, [](call c, value) { c.job.input.header = true; },
     "each file's first row names the columns", "The default for CSV and, in `aggregate`, for `.tsv`."},
    {"no-header", "", table_readers, [](call c, value) { c.job.input.header = false; }, "the first row is data", ""},
    {"skip-lines", "N", table_readers, [](call c, value v) { c.job.input.skip_lines = v.number<uint64_t>(); },
     "drop each text file's first N lines", "A header comes after them."},
    {"escape", "CHAR", table_readers, [](call c, value v) { c.job.input.escape = v.byte(); }, "Hive's ESCAPED BY",
     "The next character is literal, except that `n` and `r` give LF and CR."},
    {"null", "TEXT", table_readers, [](call c, value v) { c.job.input.null = v.text(); },
     "the cell that means NULL, instead of \\N", "Hive's `NULL DEFINED AS`, for delimited text."},
    {"pattern", "REGEX", table_readers, [](call c, value v) { c.job.input.pattern = v.text(); },
     "the groups of REGEX are the columns, for logs",
     "Hive's RegexSerDe. A line that does not match whole is a row of NULLs, and is counted in a warning."},
    {"trim", "", table_readers, [](call c, value) { c.job.input.trim = true; },
     "strip spaces and TABs around each cell", ""},
    {"schema", "LIST", table_readers, [](call c, value v) { c.job.input.schema.push_back(v.text()); },
     "column names and Hive types: 'id:int,name:string'",
     "By position; `id INT`, as in DDL, works too. Under a header it types the columns that it names."},
    {"serde", "text|binary", file_readers, [](call c, value v) { c.job.input.serde = v.choice<rc_serde>(); },
     "how an RCFile's cells are written",
     "ColumnarSerDe, or LazyBinaryColumnarSerDe, which needs `--schema`. Without it the first row group decides, or "
     "the job stops if it cannot."},
    {"encoding", "NAME", file_readers, [](call c, value v) { c.job.input.encoding = v.text(); },
     "transcode text from NAME, such as GBK", "Any name that iconv knows. UTF-16 with a byte-order mark needs none."},
    {"hidden", "", file_readers | merge, [](call c, value) { c.job.input.hidden = true; },
     "also read names that start with _ or .", ""},
};

constexpr option_spec row_table[] = {
    {"columns", "LIST", row_filters & ~aggregate, [](call c, value v) { c.job.input.columns.push_back(v.text()); },
     "the columns to use, by name or number",
     "By default a word count takes the line, a SequenceFile's value, or else every column."},
    {"where", "TEST", row_filters, [](call c, value v) { c.job.input.where.push_back(v.text()); },
     "keep matching rows: 'price > 10', 'url ~ ^/api'",
     "`C OP VALUE`, where OP is `=`, `!=`, `<`, `<=`, `>`, `>=`, or `~` and `!~` for a regex search; `C in (A,B)`; or "
     "`C is [not] null`. Repeat the option, or join tests with `and`. A test is numeric if the column's type is, or if "
     "it has no type and VALUE is an unquoted number."},
    {"decimal-comma", "", row_filters, [](call c, value) { c.job.input.decimal_comma = true; },
     "cells write numbers as 1.234,5", "Results and `--where` values keep the decimal point."},
    {"thousands", "", row_filters, [](call c, value) { c.job.input.thousands = true; },
     "cells write numbers as 1,234.5", ""},
    {"bad-values", "fail|null", row_filters,
     [](call c, value v) { c.job.input.bad_values = v.choice<bad_value_rule>(); },
     "what a cell does that should be a number and is not",
     "`fail`, the default, stops and names the file, row and column. `null` reads it as NULL, as Hive does, and "
     "reports how many there were."},
};

constexpr option_spec token_table[] = {
    {"split", "REGEX", tokenizers, [](call c, value v) { c.job.tokens.split = v.text(); },
     "split as Java's String.split, not at blanks",
     "Without it, tokens end at space, TAB, LF, CR and FF, as with Java's StringTokenizer. `\\s`, `\\w` and `\\d` are "
     "ASCII, as in Java."},
    {"empty", "drop|java|hive", tokenizers, [](call c, value v) { c.job.tokens.empty = v.choice<empty_rule>(); },
     "which empty tokens --split keeps",
     "None (the default), those that Java's `String.split` returns, or those that Hive's `split()` returns, which "
     "include trailing ones."},
    {"no-split", "", tokenizers, [](call c, value) { c.job.tokens.no_split = true; }, "each line or field is one key",
     "Empty ones count too."},
    {"words", "", tokenizers, [](call c, value) { c.job.tokens.words = true; },
     "tokens are Unicode words, without punctuation",
     "A word is a run of letters, marks and decimal digits, with an apostrophe allowed between two of them."},
    {"chars", "", tokenizers, [](call c, value) { c.job.tokens.chars = true; },
     "each letter is a token, for Chinese and Japanese",
     "So is each mark and decimal digit. N-grams are of adjacent ones. Invalid UTF-8 stops the job, unless "
     "`--encoding UTF-8` says to pass over it."},
    {"lower", "", tokenizers, [](call c, value) { c.job.tokens.lower = true; }, "count in lower case",
     "Unicode's simple mapping, code point by code point."},
    {"stopwords", "FILE", tokenizers, [](call c, value v) { c.job.tokens.stopwords = v.text(); },
     "drop the blank-separated tokens in FILE", "After `--lower`, which applies to FILE too, and before `--ngrams`."},
    {"keep", "REGEX", tokenizers, [](call c, value v) { c.job.tokens.keep = v.text(); },
     "output only keys in which REGEX is found", ""},
    {"ngrams", "N", tokenizers, [](call c, value v) { c.job.tokens.ngrams = v.number<uint32_t>(); },
     "count runs of N tokens", "A run stays within one field, and is joined by spaces."},
};

constexpr option_spec group_table[] = {
    {"by", "LIST", aggregate | bench, [](call c, value v) { c.job.aggregate.by.push_back(v.text()); },
     "key columns, or substr(C,START,LEN) of one", "With none, the result is one row of totals."},
    {"agg", "LIST", aggregate | bench, [](call c, value v) { c.job.aggregate.agg.push_back(v.text()); },
     "count, and count sum avg min max distinct of (C)",
     "The default is `count`. SQL's `count(*)` and `count(distinct C)` work too, and `as NAME` names a result."},
};

/// The output options, with one of them marked as chosen.
output_options& choose(call c, bool chosen_options::* option) {
  c.job.output.chosen.*option = true;
  return c.job.output;
}

constexpr option_spec output_table[] = {
    {"overwrite", "", file_writers & ~bench, [](call c, value) { c.job.output.overwrite = true; },
     "replace an earlier job's OUT",
     "Only once the new result is complete, and never a directory that holds an input or anything but a job's output."},
    {"reducers", "N", groupers,
     [](call c, value v) { choose(c, &chosen_options::reducers).reducers = v.number<uint32_t>(); },
     "write N part files", "Keys are placed as Hadoop's HashPartitioner places `Text`."},
    {"route", "NAME=REGEX", groupers, [](call c, value v) { c.job.output.routes.push_back(v.route()); },
     "write keys that match REGEX to the file NAME",
     "Repeat it for more files: the first pattern found in a key wins, and an empty one matches all. Other keys go to "
     "the part files."},
    {"sort", "key|count", groupers | reduce,
     [](call c, value v) { choose(c, &chosen_options::sort).sort = v.choice<row_order>(); }, "the order of the rows",
     "`key`, the default, is unsigned byte order. `count` is by the first value, largest first, with ties by key."},
    {"top", "N", groupers | reduce, [](call c, value v) { c.job.output.top = v.number<uint64_t>(); },
     "only the first N rows by --sort count", ""},
    {"min-count", "N", groupers | reduce,
     [](call c, value v) { choose(c, &chosen_options::min_count).min_count = v.number<uint64_t>(); },
     "only keys seen at least N times", ""},
    {"output-format", "text|csv|excel|jsonl|seq|rc", file_writers,
     [](call c, value v) { choose(c, &chosen_options::format).format = v.choice<output_format>(); },
     "how to write the rows",
     "`csv` has a header. `excel` is CSV with a byte-order mark, and `'` before text that a spreadsheet would run as a "
     "formula. `jsonl` is one object a row."},
    {"output-sep", "TEXT", jobs, [](call c, value v) { c.job.output.sep = v.bytes(); },
     "write TEXT between columns, instead of TAB", ""},
    {"compress", "none|gzip|deflate|bzip2|snappy|lz4|zstd", file_writers,
     [](call c, value v) { choose(c, &chosen_options::compress).compress = v.choice<compression>(); },
     "compress the output",
     "Framed and named as Hadoop does. `rc` with `bzip2` is refused, because Hive cannot read it."},
};

constexpr option_spec execution_table[] = {
    {"backend", "auto|cpu|gpu", counters & ~bench,
     [](call c, value v) { c.job.execution.backend = v.choice<backend_choice>(); }, "where to count",
     "`auto`, the default, starts on the CPU and adds the GPU when enough work is left. `gpu` fails if there is none."},
    {"threads", "N", jobs, [](call c, value v) { c.job.execution.threads = v.number<uint32_t>(); },
     "CPU threads to use", "The default follows the machine and its cgroup."},
    {"memory", "SIZE", jobs, [](call c, value v) { c.job.execution.memory = v.size(); },
     "spill to disk past SIZE, such as 512M", "The default is a share of the machine's or the cgroup's memory."},
    {"gpu-memory", "SIZE", counters, [](call c, value v) { c.job.execution.gpu_memory = v.size(); },
     "device memory to use at most", ""},
    {"temp-dir", "DIR", jobs, [](call c, value v) { c.job.execution.temp_dir = v.text(); }, "where to spill", ""},
    {"batch-size", "SIZE", jobs, [](call c, value v) { c.job.execution.batch_size = v.size(); },
     "bytes that a back end takes at once", "It changes no result."},
    {"shard", "I/N", groupers & ~bench, [](call c, value v) { c.job.execution.shard = v.shard(); },
     "do only share I, from 0, of N",
     "`wordcount` and `aggregate` write partial results, and `merge` over all N gives the whole job's bytes. "
     "`merge --shard J/R` writes part J of R reducers alone."},
    {"size", "SIZE", bench, [](call c, value v) { c.generated_bytes = v.size(); },
     "how much text to generate when there is no IN", "The default is 256M."},
};

constexpr option_spec message_table[] = {
    {"stats", "[=text|json]", jobs & ~bench, [](call c, value v) { c.stats = v.choice<stats_style>(); },
     "print counters and stage times on stderr", "The counters include every slow path that the job took."},
    {"quiet", "", jobs, [](call c, value) { c.quiet = true; }, "no progress bar and no summary",
     "Both appear only on a terminal. Warnings are always printed."},
    {"json", "", inspect | bench, [](call c, value) { c.json = true; }, "print JSON", ""},
    {"help", "", ~command_set{}, [](call c, value) { c.request = request::help; }, "show the command's options", ""},
};

constexpr option_group groups[] = {
    {"Tokens", token_table},  {"Groups", group_table},        {"Input", input_table},      {"Rows", row_table},
    {"Output", output_table}, {"Execution", execution_table}, {"Messages", message_table},
};

}  // namespace

std::string option_spec::usage() const {
  return fmt::format("--{}{}{}", name, form.empty() || value_is_optional() ? "" : " ", form);
}

std::vector<std::string_view> option_spec::command_names() const {
  std::vector<std::string_view> names;
  for (const command_spec& command : all_commands()) {
    if (commands & command.id) names.push_back(command.name);
  }
  return names;
}

std::span<const option_group> option_groups() { return groups; }

std::vector<const option_spec*> options_of(command_set commands) {
  std::vector<const option_spec*> found;
  for (const option_group& group : groups) {
    for (const option_spec& option : group.options) {
      if (option.commands & commands) found.push_back(&option);
    }
  }
  return found;
}

}  // namespace gpumr::cli
