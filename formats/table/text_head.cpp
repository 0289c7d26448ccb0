#include "formats/table/text_head.hpp"

#include "core/limits.hpp"
#include "core/message.hpp"
#include "formats/codecs/decoded_input.hpp"
#include "formats/table/byte_search.hpp"
#include "formats/table/column_binder.hpp"
#include "formats/table/csv_reader.hpp"
#include "formats/table/pattern_cutter.hpp"
#include "formats/table/schema_parser.hpp"

namespace gpumr {
namespace {

/// The start of the rows to come, which is enough to judge them by.
std::string_view sample_of(text_cursor& cursor) { return as_text(cursor.peek(64 * kib)); }

std::string_view next_line(text_cursor& cursor) { return as_text(without_line_end(cursor.peek_piece())); }

/// Passes over lines that hold nothing but `filler` bytes.
void skip_empty_lines(text_cursor& cursor, std::string_view filler) {
  while (next_line(cursor).find_first_not_of(filler) == std::string_view::npos && !cursor.take_piece().empty()) {
  }
}

/// Takes the line by which Excel is told a file's separator, such as `sep=;`, if it is next.
std::optional<std::string> take_separator_line(text_cursor& cursor) {
  std::string_view line = next_line(cursor);
  if (line.size() == 7 && line.front() == '"' && line.back() == '"') line = line.substr(1, 5);
  if (line.size() != 5 || !same_name(line.substr(0, 4), "sep=") || line.back() == '"') return std::nullopt;
  std::string separator(1, line.back());
  cursor.take_piece();
  return separator;
}

struct separator_clues {
  bool has_comma = false;
  std::string other;  ///< A semicolon or TAB, if there is one.
};

/// What the first row holds outside quotes.
separator_clues clues_in(std::string_view text) {
  constexpr std::string_view candidates = ",;\t";
  separator_clues found;
  bool quoted = false;
  bool may_open = true;
  for (const char byte : text) {
    if (byte == '"' && (quoted || may_open)) {
      quoted = !quoted;
    } else if (!quoted) {
      found.has_comma = found.has_comma || byte == ',';
      if (is_line_end(byte)) break;
      may_open = candidates.find(byte) != std::string_view::npos;
      if (may_open && byte != ',' && found.other != ";") found.other = byte;
    }
  }
  return found;
}

/// A comma, unless the first row has none and has a semicolon or TAB, or commas belong to numbers.
std::string csv_separator(text_file& file, bool decimal_comma) {
  const auto [has_comma, other] = clues_in(sample_of(file.cursor));
  if (has_comma && decimal_comma && !other.empty()) {
    fail("{}: the first row has both commas and {}; give --sep", file.source->name(),
         other == ";" ? "semicolons" : "TABs");
  }
  return has_comma ? "," : !other.empty() ? other : decimal_comma ? ";" : ",";
}

std::string_view first_line_with_text(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of("\r\n"), text.size()));
  return text.substr(0, text.find_first_of("\r\n"));
}

cell_syntax csv_syntax(text_file& file, const input_options& options) {
  check_csv_options(options);
  skip_empty_lines(file.cursor, "");
  const std::optional<std::string> declared = take_separator_line(file.cursor);
  skip_empty_lines(file.cursor, "");
  return {.separator = options.sep ? *options.sep
                       : declared  ? *declared
                                   : csv_separator(file, options.decimal_comma),
          .quotes = quote_rule::csv,
          .null_text = options.null,
          .trim = options.trim,
          .skip_empty_lines = true};
}

/// With an empty string for NULL.
std::vector<std::string> cells_of(padded_view row, cell_syntax syntax, workspace& space) {
  syntax.null_text.reset();
  syntax.skip_empty_lines = syntax.counts_quotes = false;
  const cut_plan plan = syntax.key_and_value ? cut_plan{syntax, {0, 1}} : cut_plan{syntax, {}, all_cells::exact};
  std::vector<std::string> cells;
  cell_cutter(plan, space).cut_lines(row, [&](std::span<const column_view> columns, size_t /*rows*/) {
    for (const column_view& each : columns) cells.emplace_back(each.cells[0].is_null() ? "" : as_text(each[0]));
  });
  return cells;
}

std::vector<std::string> take_header(text_file& file, const cell_syntax& syntax, const input_options& options,
                                     workspace& space) {
  buffer<u8> row(space.memory());
  row.append(file.cursor.take_piece());
  if (syntax.quotes == quote_rule::csv && trace_quotes(space.context().simd, row.view(), syntax, false).ends_quoted) {
    close_quotes(file.cursor, syntax, space.context(), row);
  }
  try {
    if (row.size() > limits::header_bytes) fail("it is longer than the limit of {}", size_text(limits::header_bytes));
    std::vector<std::string> names = cells_of(row.view(), syntax, space);
    return options.pattern ? groups_of(*options.pattern, names.at(0)) : names;
  } catch (const cancelled&) {
    throw;
  } catch (const error& fault) {
    fail("{}: header row: {}", file.source->name(), fault.what());
  }
}

std::vector<std::string_view> pieces_of(std::string_view line, std::string_view separator) {
  std::vector<std::string_view> pieces;
  for (size_t at = 0; !separator.empty() && (at = line.find(separator)) != std::string_view::npos;) {
    pieces.push_back(line.substr(0, at));
    line.remove_prefix(at + separator.size());
  }
  pieces.push_back(line);
  return pieces;
}

/// The usual separator that cuts `line` so that one piece is `name`.
std::optional<std::string_view> separator_that_finds(std::string_view line, std::string_view first_choice,
                                                     const column_name& name) {
  for (const std::string_view separator : std::initializer_list<std::string_view>{first_choice, ",", ";", "\t", "|"}) {
    if (std::ranges::any_of(pieces_of(line, separator), [&](std::string_view piece) { return same_name(piece, name); }))
      return separator;
  }
  return std::nullopt;
}

bool blanks_follow_separators(const std::vector<std::string>& header) {
  return header.size() > 1 &&
         std::all_of(header.begin() + 1, header.end(), [](const std::string& name) { return name.starts_with(' '); });
}

bool looks_like_title(text_file& file, const text_head& head, const table_request& request) {
  const input_options& options = request.options;
  const std::vector<std::string>& header = *head.header;
  // A file of one column looks the same, so a name that the job asks for settles it.
  const auto is_first_name = [&](const column_name& name) { return same_name(name, header.front()); };
  if (header.size() <= 2 && std::ranges::any_of(request.named, is_first_name)) return false;
  if (header.size() == 1) {
    const separator_clues below = clues_in(sample_of(file.cursor));
    return head.syntax.quotes == quote_rule::csv && !options.sep && head.syntax.separator == "," && !below.has_comma &&
           !below.other.empty();
  }
  // A spreadsheet saves a title as one cell and then empty ones. pandas leaves its index's name empty.
  return std::ranges::count(header, "") + 1 == std::ssize(header) && (header.size() > 2 || !header.front().empty());
}

}  // namespace

void check_csv_options(const input_options& options) {
  if (options.escape)
    fail<usage_error>("--escape is for delimited text, and CSV has quotes instead; give --format text and --sep");
  if (options.sep && has_quote(bytes_of(*options.sep)))
    fail<usage_error>("--sep cannot hold a quote in CSV; give --format text");
}

cell_syntax delimited_syntax(const input_options& options, std::string separator) {
  return {.separator = std::move(separator),
          .escape = options.escape,
          .null_text = options.null.value_or("\\N"),
          .trim = options.trim};
}

text_head read_head(text_file& file, std::string_view plain_name, const table_request& request, workspace& space) {
  const input_options& options = request.options;
  const command job = request.command;
  text_cursor& cursor = file.cursor;
  for (u64 line = 0; line < options.skip_lines && !cursor.peek(1).empty(); ++line)
    cursor.skip_to_cut(line_ends, ~u64{0});

  const bool finds_columns = job == command::aggregate && !options.pattern;
  const bool automatic = options.format == input_format::automatic;
  const bool is_csv =
      options.format == input_format::csv || (automatic && finds_columns && ends_with_any_case(plain_name, ".csv"));
  const bool is_tsv = finds_columns && ends_with_any_case(plain_name, ".tsv");
  const bool has_header = options.header.value_or(is_csv || is_tsv);

  text_head head;
  if (has_header) skip_empty_lines(cursor, "");
  if (is_csv) {
    head.syntax = csv_syntax(file, options);
  } else if (job == command::merge || job == command::reduce) {
    // The separator is the count's, and the line stays whole.
  } else if (options.format == input_format::kv) {
    head.syntax = delimited_syntax(options, options.sep.value_or("\t"));
    head.syntax.null_text = options.null;
    head.syntax.key_and_value = true;
  } else if (options.sep || finds_columns) {
    const auto first_row = [&] {
      return next_line(cursor).empty() ? first_line_with_text(sample_of(cursor)) : next_line(cursor);
    };
    const bool from_hive = !options.sep && !is_tsv && first_row().find('\001') != std::string_view::npos;
    head.syntax = delimited_syntax(options, options.sep.value_or(from_hive ? "\001" : "\t"));
    if (automatic && job != command::map && (options.sep == "," || options.sep == ";")) {
      head.syntax.quotes = quote_rule::refused;
    }
  } else if (!options.pattern) {
    head.syntax = delimited_syntax(options, "");
    if (job != command::map) head.syntax.null_text = options.null;
  }
  if (!has_header) return head;

  head.syntax.skip_empty_lines = true;
  // A spreadsheet saves its empty rows as separators.
  skip_empty_lines(cursor, " \t" + head.syntax.separator);
  if (cursor.peek(1).empty()) return head;
  head.header = take_header(file, head.syntax, options, space);
  head.syntax.counts_quotes = finds_columns && automatic && head.syntax.quotes == quote_rule::text;
  space.counts[tally::padded_headers] += blanks_follow_separators(*head.header) ? 1 : 0;
  return head;
}

std::vector<std::string_view> first_cells(text_file& file, const text_head& head) {
  const std::string_view sample = sample_of(file.cursor);
  return pieces_of(sample.substr(0, sample.find_first_of("\n\r")), head.syntax.separator);
}

void check_first_row(text_file& file, const text_head& head, const table_request& request, const schema& columns) {
  if (request.options.header) return;
  if (head.header && looks_like_title(file, head, request)) {
    fail("{}: the first row looks like a title, not a header: {}. Pass over it with --skip-lines, or give --header",
         file.source->name(), list_of(*head.header));
  }
  if (head.header || columns.size() < 2) return;
  const std::vector<std::string_view> cells = first_cells(file, head);
  const auto is_name = [](std::string_view text, const schema_column& column) { return same_name(text, column.name); };
  if (cells.size() >= 2 && std::ranges::mismatch(cells, columns, is_name).in1 == cells.end()) {
    fail("{}: the first row holds the names in --schema; give --header, or --no-header to count it as data",
         file.source->name());
  }
}

std::string advice_on_header(text_file& file, const text_head& head, const column_name& name) {
  if (head.header->size() == 1) {
    if (const auto separator = separator_that_finds(head.header->front(), "", name)) {
      return fmt::format("It seems to need --sep '{}'", separator == "\t" ? "\\t" : *separator);
    }
  }
  constexpr u64 tallest_title = 20;
  std::string_view sample = sample_of(file.cursor);
  for (u64 line = 0; line < tallest_title && !sample.empty(); ++line) {
    const size_t end = std::min(sample.find_first_of("\n\r"), sample.size());
    if (separator_that_finds(sample.substr(0, end), head.syntax.separator, name)) {
      const u64 above = file.cursor.pieces_taken() + line;
      return fmt::format("Line {} has that name: if it is the header, and --sep is right, give --skip-lines {}",
                         above + 1, above);
    }
    sample.remove_prefix(std::min(end + line_end_size(bytes_of(sample), end), sample.size()));
  }
  return "If it is cut wrongly, give --sep; if it is a row of data, --no-header";
}

}  // namespace gpumr
