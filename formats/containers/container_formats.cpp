#include "formats/containers/container_formats.hpp"

#include "core/limits.hpp"
#include "formats/codecs/pieces.hpp"
#include "formats/containers/header.hpp"
#include "formats/containers/vint.hpp"
#include "formats/parse_integer.hpp"

namespace gpumr {
namespace {

/// Fixed, so that a file's bytes depend on its rows alone. Its blanks, line ends and NUL keep it out of any token.
constexpr sync_bytes our_sync{0xff, 0xff, 0xff, 0xff, 0xc7, 0x5e, 0x0a, 0x91, 0xe3, 0x20,
                              0x00, 0xb8, 0x6d, 0x0d, 0xf4, 0x09, 0x3b, 0xa2, 0x01, 0xd9};

struct frame_scratch {
  buffer<u8> sizes;
  buffer<u8> plain;
  buffer<u8> stored;
  buffer<u8> key;
  buffer<u32> next_cells;

  explicit frame_scratch(memory_budget& memory)
      : sizes(memory), plain(memory), stored(memory), key(memory), next_cells(memory) {}
};

bool is_null(const batch& rows, size_t row, size_t column) {
  return column >= rows.columns.size() || rows.columns[column].cells[row].is_null();
}

padded_view hive_text(const batch& rows, size_t row, size_t column) {
  static constexpr struct {
    u8 before[padding];
    u8 text[2 + padding];
  } null{.text = "\\N"};
  return is_null(rows, row, column) ? padded_view(null.text, 2) : rows.columns[column][row];
}

/// Returns the end. Like the other writers here, it needs a buffer's padding after its room.
u8* write_bytes(padded_view bytes, u8* out) {
  copy_padded(out, bytes.data(), bytes.size());
  return out + bytes.size();
}

u8* write_size(size_t size, u8* out) { return write_vint(static_cast<i64>(size), out); }

u8* write_text(padded_view text, u8* out) { return write_bytes(text, write_size(text.size(), out)); }

u8* write_bytes_writable(padded_view bytes, u8* out) {
  store_big32(out, bytes.size());
  return write_bytes(bytes, out + 4);
}

u8* write_long_writable(std::string_view text, u8* out) {
  const std::optional<i64> count = parse_integer<i64>(text);
  if (!count) fail("the count {} does not fit a LongWritable", excerpt(text));
  store(out, __builtin_bswap64(*count));
  return out + sizeof *count;
}

/// What both containers share. Each block becomes a sync and the units after it.
class container_format : public row_format {
 public:
  [[nodiscard]] gpumr::framing framing() const final { return framing::whole_rows; }

  void format(const batch& rows, formatted_rows& out, workspace& /*space*/) const final {
    for (size_t row = 0; row < rows.rows; ++row) {
      // A batch is as wide as its widest row, which must not show in the others.
      size_t width = std::max(rows.columns.size(), columns_);
      while (width > columns_ && is_null(rows, row, width - 1)) --width;
      const size_t start = out.bytes.size();
      format_row(rows, row, width, out.bytes);
      if (out.bytes.size() - start > limits::record_bytes || out.bytes.size() > UINT32_MAX) {
        fail("a row of {} is too long for a SequenceFile or RCFile", size_text(out.bytes.size() - start));
      }
      out.ends.push_back(static_cast<u32>(out.bytes.size()));
    }
  }

  block_summary frame(const formatted_rows& block, buffer<u8>& out, workspace& space) const final {
    out.append(our_sync);
    const size_t start = out.size();
    append_units(block, out, space);
    if (memmem(&out[start], out.size() - start, our_sync.data(), our_sync.size()) != nullptr) {
      fail("a row holds the sync marker of the file being written, so the file could not be split; try --compress");
    }
    return {.plain_bytes = block.bytes.size()};
  }

  [[nodiscard]] std::string head(workspace& space) const final {
    buffer<u8> bytes(space.memory());
    append_header(header_, bytes);
    return std::string(as_text(bytes));
  }

 protected:
  container_format(const row_format_request& request, unit_kind units, codec which)
      : header_{.units = units, .codec = which, .metadata = request.metadata, .sync = our_sync},
        columns_(std::max<size_t>(request.columns.size(), 1)) {}

  container_header header_;
  size_t columns_;

 private:
  virtual void format_row(const batch& rows, size_t row, size_t width, buffer<u8>& out) const = 0;
  virtual void append_units(const formatted_rows& block, buffer<u8>& out, workspace& space) const = 0;
};

/// Rows are formatted as uncompressed records.
class sequence_file_format final : public container_format {
 public:
  sequence_file_format(const row_format_request& request, codec which)
      : container_format(request, which == codec::none ? unit_kind::record : unit_kind::block, which) {
    const std::vector<result_column>& columns = request.columns;
    const bool is_word_count = columns.size() == 2 && columns[0].name == "word" && columns[1].name == "count";
    if (request.command == command::aggregate && header_.property(shard_property) != nullptr) {
      layout_ = layout::shard;
    } else if (request.command == command::wordcount || request.command == command::reduce ||
               (request.command == command::merge && is_word_count)) {
      layout_ = layout::word_count;
    }
    const std::string package = "org.apache.hadoop.io.";
    header_.key_class = package + (layout_ == layout::word_count ? "Text" : "BytesWritable");
    header_.value_class =
        package +
        (layout_ == layout::hive_table ? "Text" : (layout_ == layout::shard ? "BytesWritable" : "LongWritable"));
  }

  [[nodiscard]] size_t block_bytes() const override { return header_.codec == codec::none ? 256 * kib : 1 * mib; }

 private:
  enum class layout { hive_table, word_count, shard };

  /// A record's size and its key's.
  static constexpr size_t prefix_bytes = 8;

  void format_row(const batch& rows, size_t row, size_t width, buffer<u8>& out) const override {
    size_t joined_size = width - 1;
    for (size_t column = 0; column < width; ++column) joined_size += hive_text(rows, row, column).size();
    u8* const key = out.room_for(prefix_bytes + 2 * longest_vint + joined_size) + prefix_bytes;
    u8* value = nullptr;
    u8* end = nullptr;
    switch (layout_) {
      case layout::hive_table:
        store_big32(key, 0);
        value = key + 4;
        end = write_size(joined_size, value);
        for (size_t column = 0; column < width; ++column) {
          if (column != 0) *end++ = '\x01';
          end = write_bytes(hive_text(rows, row, column), end);
        }
        break;
      case layout::word_count:
        value = write_text(hive_text(rows, row, 0), key);
        end = write_long_writable(as_text(hive_text(rows, row, 1)), value);
        break;
      case layout::shard:
        value = write_bytes_writable(hive_text(rows, row, 0), key);
        end = write_bytes_writable(hive_text(rows, row, 1), value);
        break;
    }
    store_big32(key - prefix_bytes, end - key);
    store_big32(key - 4, value - key);
    out.set_end(end);
  }

  /// Copies the records' keys, or else their values, to `plain`, and lists their sizes.
  static void gather(const formatted_rows& block, bool keys, frame_scratch& scratch) {
    scratch.sizes.reset(block.ends.size() * (1 + sizeof(u32)));
    scratch.plain.reset(block.bytes.size());
    u8* sizes = scratch.sizes.data();
    u8* plain = scratch.plain.data();
    const padded_view records = block.bytes.view();
    size_t start = 0;
    for (const u32 end : block.ends) {
      const size_t key = std::exchange(start, end) + prefix_bytes;
      const size_t value = key + load_big32(&records[key - 4]);
      const padded_view part = keys ? records.slice(key, value - key) : records.slice(value, end - value);
      sizes = write_size(part.size(), sizes);
      plain = write_bytes(part, plain);
    }
    scratch.sizes.set_end(sizes);
    scratch.plain.set_end(plain);
  }

  void append_units(const formatted_rows& block, buffer<u8>& out, workspace& space) const override {
    if (header_.codec == codec::none) return out.append(block.bytes);
    auto& scratch = space.scratch<frame_scratch>();
    append_vint_size(out, block.ends.size());
    for (const bool keys : {true, false}) {
      gather(block, keys, scratch);
      for (const bytes_view& plain : {scratch.sizes.view(), scratch.plain.view()}) {
        scratch.stored.clear();
        append_piece(header_.codec, plain, scratch.stored, space);
        append_sized(out, scratch.stored);
      }
    }
  }

  layout layout_ = layout::hive_table;
};

/// Rows are formatted as a vint size and the bytes of each cell. The cells are ColumnarSerDe's.
class rcfile_format final : public container_format {
 public:
  rcfile_format(const row_format_request& request, codec which)
      : container_format(request, unit_kind::row_group, which) {
    header_.metadata.emplace_back(serde_property, "text");
    header_.metadata.emplace_back(column_count_property, std::to_string(columns_));
  }

 private:
  void format_row(const batch& rows, size_t row, size_t width, buffer<u8>& out) const override {
    if (width > columns_) {
      throw row_error(rows.place.first_row + row,
                      fmt::format("it has {} columns, but the RCFile was begun with {}; name them all in --schema",
                                  width, columns_));
    }
    for (size_t column = 0; column < width; ++column) {
      const padded_view text = hive_text(rows, row, column);
      out.set_end(write_text(text, out.room_for(longest_vint + text.size())));
    }
  }

  /// Moves each row's next cell to `plain`, and lists the sizes with their repeats.
  static void gather_column(const formatted_rows& block, frame_scratch& scratch) {
    scratch.sizes.clear();
    scratch.plain.clear();
    i64 last_size = -1;
    i64 repeats = 0;
    const auto end_run = [&] {
      if (repeats != 0) append_vint(scratch.sizes, ~std::exchange(repeats, 0));
    };
    for (u32& next : scratch.next_cells) {
      const i64 size = load_vint(&block.bytes[next]);
      next += vint_size(block.bytes[next]);
      scratch.plain.set_end(write_bytes(block.bytes.view().slice(next, size), scratch.plain.room_for(size)));
      next += size;
      if (size == last_size) {
        ++repeats;
      } else {
        end_run();
        append_vint(scratch.sizes, last_size = size);
      }
    }
    end_run();
  }

  void append_units(const formatted_rows& block, buffer<u8>& out, workspace& space) const override {
    auto& scratch = space.scratch<frame_scratch>();
    scratch.next_cells.clear();
    scratch.next_cells.push_back(0);
    scratch.next_cells.append({block.ends.data(), block.ends.size() - 1});
    scratch.stored.clear();
    scratch.key.clear();
    append_vint_size(scratch.key, block.ends.size());
    for (size_t column = 0; column < columns_; ++column) {
      gather_column(block, scratch);
      const size_t start = scratch.stored.size();
      append_piece(header_.codec, scratch.plain, scratch.stored, space);
      append_vint_size(scratch.key, scratch.stored.size() - start);
      append_vint_size(scratch.key, scratch.plain.size());
      append_sized(scratch.key, scratch.sizes);
    }
    scratch.plain.clear();
    append_piece(header_.codec, scratch.key, scratch.plain, space);
    append_big32(out, scratch.key.size() + scratch.stored.size());
    append_big32(out, scratch.key.size());
    append_big32(out, scratch.plain.size());
    out.append(scratch.plain);
    out.append(scratch.stored);
  }
};

}  // namespace

std::unique_ptr<row_format> make_sequence_file_format(const row_format_request& request, codec which) {
  return std::make_unique<sequence_file_format>(request, which);
}

std::unique_ptr<row_format> make_rcfile_format(const row_format_request& request, codec which) {
  if (which == codec::bzip2)
    fail<usage_error>("Hive cannot read an RCFile with --compress bzip2; choose another codec");
  return std::make_unique<rcfile_format>(request, which);
}

}  // namespace gpumr
