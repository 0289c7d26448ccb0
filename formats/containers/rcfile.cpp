#include "formats/containers/rcfile.hpp"

#include "core/limits.hpp"
#include "formats/codecs/transcoder.hpp"
#include "formats/containers/binary_cells.hpp"
#include "formats/containers/serde_choice.hpp"
#include "formats/parse_integer.hpp"

namespace gpumr {
namespace {

struct column_scratch {
  buffer<u8> plain;
  cell_sizes sizes;
  buffer<cell> cells;
  buffer<u8> printed;
  column transcoded;
  column_view text;

  explicit column_scratch(memory_budget& memory) : plain(memory), cells(memory), printed(memory), transcoded(memory) {}
};

struct rcfile_scratch {
  row_group group;
  std::vector<column_scratch> columns;  ///< One for each used column.
  column nulls;
  std::vector<column_view> views;

  explicit rcfile_scratch(memory_budget& memory) : group(memory), nulls(memory) {}
};

void mark_nulls(padded_view bytes, std::span<cell> cells, std::string_view null_text) {
  if (!null_text.empty() && as_text(bytes).find(null_text[0]) == std::string_view::npos) return;
  const u8 first = null_text.empty() ? 0 : null_text[0];
  const u8 first_mask = null_text.empty() ? 0 : 0xff;
  for (cell& each : cells) {
    // Size and first byte are tested as one, since either alone matches too often to predict.
    const bool likely = ((each.size ^ null_text.size()) | ((bytes.data()[each.start] ^ first) & first_mask)) == 0;
    if (likely && as_text(bytes.slice(each.start, each.size)) == null_text) each = cell::null();
  }
}

/// The file's columns among those asked for, each once and in order.
std::vector<u32> stored_columns(std::vector<u32> asked, u32 columns) {
  std::erase_if(asked, [&](u32 column) { return column >= columns; });
  std::ranges::sort(asked);
  asked.erase(std::unique(asked.begin(), asked.end()), asked.end());
  return asked;
}

class rcfile_reader final : public synced_reader {
 public:
  rcfile_reader(synced_file& file, u32 columns, container_request request, simd_level simd)
      : synced_reader(file),
        simd_(simd),
        columns_(columns),
        request_(std::move(request)),
        used_(stored_columns(request_.columns, columns)),
        serde_(file, columns, request_, used_) {
    for (const u32 column : request_.columns) order_.push_back(std::ranges::lower_bound(used_, column) - used_.begin());
  }

  void read_units(unit_walk& walk, split_output& out, workspace& space) override {
    auto& scratch = space.scratch<rcfile_scratch>();
    while (scratch.columns.size() < used_.size()) scratch.columns.emplace_back(space.memory());
    std::optional<transcoder> transcode;
    if (!file().text_encoding().empty()) transcode.emplace(file().text_encoding());

    while (walk.next()) {
      const size_t plain_bytes = load_group(walk.window(), scratch, space);
      const cell_reading reading = choose_reading(walk.unit_offset(), scratch, space);
      const size_t rows = scratch.group.rows();
      const size_t step = rows_per_batch(rows, plain_bytes, used_.size(), out.batch_bytes());
      for (size_t done = 0; done < rows; done += step) {
        if (walk.stopped()) return;
        const size_t count = std::min(step, rows - done);
        for (size_t i = 0; i < used_.size(); ++i) decode(used_[i], count, reading, transcode, scratch.columns[i]);
        out.give(arrange(count, scratch), count);
      }
      for (size_t i = 0; i < used_.size(); ++i) scratch.columns[i].sizes.check_end(scratch.columns[i].plain.size());
    }
  }

 private:
  void preview(unit_walk& walk, workspace& space) override {
    if (!used_.empty()) serde_.settle_from(walk, space);
  }
  void skip_unit(input_window& in) const override { row_group::skip(in); }

  /// Returns the used columns' plain size.
  size_t load_group(input_window& in, rcfile_scratch& scratch, workspace& space) const {
    row_group& group = scratch.group;
    group.read_key(in, file().header().codec, columns_, space.scratch<piece_decoder>());
    if (used_.empty() && columns_ != 0) group.check_sizes(0);
    size_t plain_bytes = 0;
    for (size_t i = 0; i < used_.size(); ++i) {
      group.read_column(used_[i], scratch.columns[i].plain);
      scratch.columns[i].sizes = group.sizes(used_[i]);
      plain_bytes += group.plain_size(used_[i]);
    }
    group.skip_rest();
    return plain_bytes;
  }

  /// It stays unsettled only for a group that reads alike both ways.
  cell_reading choose_reading(u64 offset, const rcfile_scratch& scratch, workspace& space) {
    for (size_t i = 0; i < used_.size() && serde_.reading() == cell_reading::unsettled; ++i) {
      if (!serde_.reads_alike(scratch.group, used_[i], scratch.columns[i].plain.view())) {
        return serde_.settle_through(offset, space);
      }
    }
    return serde_.reading();
  }

  void decode(u32 index, size_t rows, cell_reading reading, std::optional<transcoder>& transcode,
              column_scratch& column) const {
    column.cells.reset(rows);
    const padded_view bytes = column.sizes.cut(column.plain.view(), column.cells);
    column.text = {bytes, column.cells.data()};
    if (reading == cell_reading::binary) {
      if (!decode_binary(index, column)) return;
    } else {
      if (reading == cell_reading::presumed_text && !transcode) check_text_cells(simd_, index, bytes, column.cells);
      mark_nulls(bytes, column.cells, request_.null_text);
      if (has_no_empty_value(serde_.type_of(index))) mark_nulls(bytes, column.cells, "");
    }
    if (transcode) column.text = transcode->convert(column.text, rows, column.transcoded);
  }

  /// Says whether the cells are strings.
  bool decode_binary(u32 index, column_scratch& column) const {
    std::optional<value_format> format = lazy_binary_format(serde_.type_of(index));
    if (!format && column.text.bytes.empty()) format = lazy_binary_format({type_kind::string});  // All are NULL.
    if (!format) {
      fail<bad_data>(
          "column {} is binary, and --schema gives it no type that can be read; add one, or choose other columns",
          index + 1);
    }
    try {
      column.text = decode_cells(*format, column.text.bytes, column.cells, column.printed);
    } catch (const bad_data& fault) {
      fail<bad_data>("in column {}, {}; are --serde and --schema right?", index + 1, fault.what());
    }
    return format->is_text();
  }

  std::span<const column_view> arrange(size_t rows, rcfile_scratch& scratch) const {
    scratch.views.clear();
    for (const size_t i : order_) {
      while (i == used_.size() && scratch.nulls.cells.size() < rows) scratch.nulls.push_null();
      scratch.views.push_back(i < used_.size() ? scratch.columns[i].text : scratch.nulls.view());
    }
    return scratch.views;
  }

  simd_level simd_;
  u32 columns_;
  container_request request_;
  std::vector<u32> used_;
  std::vector<size_t> order_;  ///< For each column asked for, its place in `used_`, or the end if the file lacks it.
  serde_choice serde_;
};

class rcfile final : public container {
 public:
  explicit rcfile(std::unique_ptr<synced_file> file) : file_(std::move(file)) {
    const std::string* count = file_->header().property(column_count_property);
    const std::string_view text = count != nullptr ? std::string_view(*count) : "";
    columns_ = parse_integer<u32>(text).value_or(~u32{0});
    if (columns_ > limits::columns) {
      fail_at(file_->source().name(), 0,
              fmt::format("the header's {} is {}, not between 0 and {}", column_count_property, excerpt(text),
                          limits::columns));
    }
  }

  [[nodiscard]] u32 column_count() const override { return columns_; }

  void describe(file_description& description, workspace& space) override {
    file_->describe(description);
    description.facts.emplace_back("columns", std::to_string(columns_));
    if (const std::string* recorded = file_->header().property(serde_property)) {
      description.facts.emplace_back("serde", *recorded);
    } else if (first_group_is_text(space)) {
      description.facts.emplace_back("serde", "text, judging by the first row group");
    } else {
      description.advice.emplace_back(
          "--serde and --schema: the cells may be binary, so give the table's columns, as in "
          "--serde binary --schema 'word:string,n:int'; or --serde text if they are text");
    }
  }

  [[nodiscard]] std::unique_ptr<split_reader> read(const container_request& request, workspace& space) override {
    return std::make_unique<rcfile_reader>(*file_, columns_, request, space.context().simd);
  }

 private:
  bool first_group_is_text(workspace& space) {
    bool is_text = true;
    file_->look_ahead(file_->body_offset(), space, [&](unit_walk& walk) {
      if (!walk.next()) return;
      row_group group(space.memory());
      group.read_key(walk.window(), file_->header().codec, columns_, space.scratch<piece_decoder>());
      buffer<u8> plain(space.memory());
      const text_evidence evidence = weigh_as_text(group, plain);
      for (u32 column = 0; column < columns_; ++column) {
        is_text = is_text && evidence.all_text && (evidence.has_clue || group.longest_cell(column) != 1);
      }
    });
    return is_text;
  }

  std::unique_ptr<synced_file> file_;
  u32 columns_ = 0;
};

}  // namespace

std::unique_ptr<container> make_rcfile(std::unique_ptr<synced_file> file) {
  return std::make_unique<rcfile>(std::move(file));
}

}  // namespace gpumr
