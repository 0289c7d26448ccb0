#include "formats/table/table.hpp"

#include <mutex>

#include "core/limits.hpp"
#include "core/message.hpp"
#include "core/regex.hpp"
#include "formats/containers/container.hpp"
#include "formats/table/column_binder.hpp"
#include "formats/table/csv_reader.hpp"
#include "formats/table/schema_parser.hpp"
#include "formats/table/text_head.hpp"

namespace gpumr {
namespace {

using kind = column_source::kind;

void check_options(const table_request& request) {
  const input_options& options = request.options;
  if (options.sep && (options.sep->empty() || options.sep->find_first_of("\n\r") != std::string::npos)) {
    fail<usage_error>("--sep cannot be empty or hold a line end; write it as in --sep ';' or --sep '\\t'");
  }
  if (options.format == input_format::csv) check_csv_options(options);
  if (options.escape && (is_line_end(*options.escape) || (options.sep && options.sep->front() == *options.escape))) {
    fail<usage_error>("--escape cannot be a line end or the separator; write it as in --escape '\\'");
  }
  const bool cuts_otherwise = options.sep || options.escape || options.format == input_format::csv ||
                              options.format == input_format::kv || options.format == input_format::rc;
  if (options.pattern && cuts_otherwise) {
    fail<usage_error>("--pattern cuts lines into columns itself; leave out --sep, --escape and --format");
  }
  if (options.encoding) check_encoding(*options.encoding);
  for (const column_name& name : request.named) {
    if (folded_name(name).empty() || column_number(name) == 0) {
      fail<usage_error>("{} is no column; give a name, or a number from 1", excerpt(name));
    }
  }
}

std::optional<size_t> group_count(const input_options& options) {
  if (!options.pattern) return std::nullopt;
  const size_t count = regex(*options.pattern, "--pattern").group_count();
  if (count == 0) fail<usage_error>("--pattern needs a group for each column, as in --pattern '(\\S+) (.*)'");
  return count;
}

/// What a SequenceFile's values are cut at, if they are cut.
std::optional<std::string> value_separator(container& file, const table_request& request, workspace& space) {
  if (request.command == command::merge) return std::nullopt;
  if (request.options.pattern) return "";
  if (request.options.sep || request.command != command::aggregate) return request.options.sep;
  const auto first = file.first_record(space);
  if (!first) return std::nullopt;
  for (const char* separator : {"\001", "\t"}) {
    if (first->value.find(separator) != std::string::npos) return separator;
  }
  return first->has_hive_key ? std::optional("\001") : std::nullopt;
}

/// A reader, and the container that it needs.
struct container_reader {
  std::unique_ptr<container> file;
  std::unique_ptr<split_reader> reader;
};

}  // namespace

struct table::state {
  explicit state(table_request job)
      : request(std::move(job)),
        columns(parse_schema(request.options.schema)),
        groups(group_count(request.options)),
        sightings{.seen = std::vector<std::atomic<bool>>(request.named.size())} {
    check_options(request);
  }

  [[nodiscard]] bool reads_counts() const {
    return request.command == command::merge || request.command == command::reduce;
  }

  void note_names(const std::string& file_name, const column_binder& binder, bool has_header) {
    const std::scoped_lock lock(mutex);
    if (!known_names) known_names = binder.known_names();
    if (!has_header && !default_names.empty()) return;
    const std::vector<std::string> names = binder.all_names();
    if (!header_file) {
      default_names = names;
      if (has_header) header_file = file_name;
    } else if (has_header && request.command == command::convert && request.with_defaults &&
               !std::ranges::equal(names, default_names, same_name)) {
      fail("{} has the columns {}, and {} has {}; name the ones to convert with --columns", file_name, list_of(names),
           *header_file, list_of(default_names));
    }
  }

  std::unique_ptr<split_reader> open_text(decoded_input input, const std::vector<partition_value>& partitions,
                                          workspace& space) {
    text_file file(std::move(input.source), input.text_start, space.context());
    const std::string name = file.source->name();
    const text_head head = read_head(file, input.plain_name, request, space);
    const cell_syntax& syntax = head.syntax;

    const bool whole_lines = syntax.separator.empty() && !groups;
    const bool untouched = !head.header && !syntax.trim && !syntax.escape && !request.options.null;
    if (whole_lines && request.named.empty() && request.with_defaults && (untouched || reads_counts())) {
      // A piece of a longer line must not pass for `\N`.
      const bool skips_nulls = request.command == command::map;
      auto lines = std::make_unique<line_reader>(std::move(file), skips_nulls ? line_ends : request.cut_after);
      return skips_nulls ? without_null_lines(std::move(lines)) : std::move(lines);
    }

    file_columns offered{.file_name = name, .partitions = partitions, .header = head.header, .width = groups};
    offered.advice = [&](const column_name& lacking) { return advice_on_header(file, head, lacking); };
    if (whole_lines) offered.width = 1;
    if (syntax.key_and_value) {
      offered.width = 2;
      offered.key_and_value = kind::field;
    }
    column_binder binder(request, columns, std::move(offered));
    check_first_row(file, head, request, columns);
    if (request.with_defaults) whole_lines ? binder.add_positions({0}) : binder.add_all();
    note_names(name, binder, head.header.has_value());
    any_text = true;

    row_plan& plan = binder.plan();
    plan.cut.syntax = syntax;
    if (head.header && !syntax.key_and_value) plan.cut.header_width = head.header->size();
    std::unique_ptr<split_reader> lines = syntax.quotes == quote_rule::csv
                                              ? make_csv_reader(std::move(file), syntax)
                                              : std::make_unique<line_reader>(std::move(file), line_ends);
    return make_row_reader(std::move(lines), std::move(plan), sightings);
  }

  std::unique_ptr<split_reader> open_stored(decoded_input input, const std::vector<partition_value>& partitions,
                                            workspace& space) {
    const input_options& options = request.options;
    const std::string name = input.source->name();
    const bool is_sequence = input.kind == file_kind::sequence_file;
    if (options.header == true) fail("{}: --header is for text files; name this one's columns with --schema", name);
    if (options.pattern && !is_sequence)
      fail("{}: --pattern is for text and SequenceFiles, and this is an RCFile", name);

    const auto opened = std::make_shared<container_reader>(open_container(std::move(input), space));
    const std::optional<std::string> separator =
        is_sequence ? value_separator(*opened->file, request, space) : std::nullopt;
    column_binder binder(request, columns,
                         {.file_name = name,
                          .partitions = partitions,
                          .width = separator ? groups : opened->file->column_count(),
                          .in_fields = separator.has_value(),
                          .key_and_value = is_sequence ? std::optional(kind::stored) : std::nullopt});
    if (request.with_defaults) {
      const bool counts_words = request.command == command::wordcount;
      if (separator || !(is_sequence || reads_counts())) {
        binder.add_all();
      } else {
        counts_words ? binder.add_positions({1}) : binder.add_positions({0, 1});
      }
    }
    note_names(name, binder, false);

    row_plan& plan = binder.plan();
    if (separator) plan.cut_column = binder.stored_index(1);
    if (separator && !groups) plan.cut.syntax = delimited_syntax(options, *separator);
    opened->reader =
        opened->file->read({.columns = binder.stored(),
                            .types = binder.stored_schema(),
                            .serde = options.serde,
                            .null_text = options.null.value_or("\\N"),
                            .raw_bytes = request.command != command::cat && request.command != command::convert,
                            .empty_differs_from_null = request.empty_differs_from_null},
                           space);
    return make_row_reader({opened, opened->reader.get()}, std::move(plan), sightings);
  }

  table_request request;
  schema columns;
  std::optional<size_t> groups;  ///< Of `--pattern`.
  column_sightings sightings;
  std::atomic<bool> any_text = false;

  std::mutex mutex;                                     ///< Guards what follows.
  std::optional<std::vector<std::string>> known_names;  ///< In the first file.
  std::optional<std::string> header_file;
  std::vector<std::string> default_names;
};

table::table(table_request request) : state_(std::make_unique<state>(std::move(request))) {}

table::~table() = default;

std::unique_ptr<split_reader> table::open(std::unique_ptr<byte_source> source,
                                          const std::vector<partition_value>& partitions, workspace& space,
                                          file_origin origin) {
  const table_request& request = state_->request;
  const bool raw_rows = request.command == command::map || request.command == command::reduce;
  decoded_input input = raw_rows ? raw_input(std::move(source), request.options, space)
                                 : decode_input(std::move(source), request.options, space, origin);
  if (input.kind == file_kind::text) return state_->open_text(std::move(input), partitions, space);
  return state_->open_stored(std::move(input), partitions, space);
}

void table::check_columns_were_seen() const {
  if (!state_->sightings.any_row) return;
  for (size_t i = 0; i < state_->request.named.size(); ++i) {
    if (state_->sightings.seen[i]) continue;
    const column_name& name = state_->request.named[i];
    const std::vector<std::string> known = state_->known_names.value_or(std::vector<std::string>{});
    if (column_number(name) ||
        std::ranges::any_of(known, [&](const std::string& each) { return same_name(each, name); })) {
      fail("no row has column {}; if the rows are cut wrongly, give their separator with --sep, or --format csv",
           excerpt(name));
    }
    fail("there is no column {}; {}. Name them with --schema{}; and give --sep if the rows are cut wrongly",
         excerpt(name), known.empty() ? "the columns have only numbers" : "the columns are " + list_of(known),
         may_lack_header() ? ", or if the first row names them give --header, or --format csv for CSV" : "");
  }
}

bool table::may_lack_header() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->any_text && !state_->header_file;
}

std::vector<std::string> table::default_column_names() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->default_names;
}

}  // namespace gpumr
