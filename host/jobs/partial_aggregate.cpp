// An aggregate's shard holds the engine's own records: the key, and as the value the state's words, little-endian,
// followed by a CRC-32 of the query, the key and the words.
#include <libdeflate.h>

#include <array>

#include "core/message.hpp"
#include "host/jobs/groupings.hpp"
#include "host/jobs/shard_check.hpp"

namespace gpumr {
namespace {

/// It covers the query because a record means nothing under another.
class record_checksum {
 public:
  explicit record_checksum(const job& job) {
    for (const auto* list : {&job.aggregate.by, &job.aggregate.agg, &job.input.schema}) {
      for (const std::string& item : *list) start_ = libdeflate_crc32(start_, item.c_str(), item.size() + 1);
    }
  }

  u32 operator()(bytes_view key, bytes_view state) const {
    return libdeflate_crc32(libdeflate_crc32(start_, key.data(), key.size()), state.data(), state.size());
  }

 private:
  u32 start_ = 0;
};

class partial_finisher final : public finisher {
 public:
  partial_finisher(const job& job, const job_finisher& whole) : whole_(&whole), checksum_(job) {
    std::ranges::copy_if(whole.columns(), std::back_inserter(columns_), &result_column::is_key);
    columns_.push_back({.name = "key"});
    columns_.push_back({.name = "state"});
  }

  [[nodiscard]] const state_layout& layout() const override { return whole_->layout(); }
  [[nodiscard]] const std::vector<result_column>& columns() const override { return columns_; }

  void finish(records_view records, u64 /*min_count*/, result_rows& out, workspace& /*space*/) const override {
    column& keys = out.columns.end()[-2];
    column& states = out.columns.back();
    for (size_t i = 0; i < records.size; ++i) {
      const bytes_view key = records.key(i).bytes();
      const bytes_view state(reinterpret_cast<const u8*>(records.state(i)), layout().size() * sizeof(u64));
      whole_->append_key_cells(key.first(whole_->group_size(key)), out);
      keys.push(key);
      u8* const end = std::copy(state.begin(), state.end(), states.bytes.room_for(state.size() + sizeof(u32)));
      store(end, checksum_(key, state));
      states.push_written(end + sizeof(u32));
    }
  }

 private:
  const job_finisher* whole_;
  record_checksum checksum_;
  std::vector<result_column> columns_;
};

class partial_adder final : public backend {
 public:
  partial_adder(const compiled_query& query, record_checksum checksum, edge_groups& edges,
                const key_table_options& table, workspace& space, run_sink& sink)
      : layout_(&query.plan.layout),
        checksum_(checksum),
        checker_(query, table.hasher, space.memory(), edges),
        words_(layout_->size()),
        table_(table, space.context(), sink) {}

  void take(const batch& batch) override {
    const auto has_nulls = [&](column_view column) {
      return std::any_of(column.cells, column.cells + batch.rows, std::mem_fn(&cell::is_null));
    };
    if (batch.columns.size() != 2 || std::ranges::any_of(batch.columns, has_nulls)) {
      throw row_error(batch.place.first_row, "this is not the SequenceFile of a shard");
    }
    const size_t state_bytes = words_.size() * sizeof(u64);
    const column_view keys = batch.columns[0];
    std::array<u64*, key_table::chunk_keys> states;
    for (size_t first = 0; first < batch.rows; first += states.size()) {
      const size_t count = std::min(states.size(), batch.rows - first);
      table_.find_states({keys.bytes, keys.cells + first}, count, states.data());
      for (size_t row = first; row < first + count; ++row) {
        const bytes_view value = batch.columns[1][row];
        if (value.size() != state_bytes + sizeof(u32) ||
            load<u32>(&value[state_bytes]) != checksum_(keys[row], value.first(state_bytes))) {
          throw row_error(batch.place.first_row + row,
                          "the record's checksum is wrong: it is damaged, or not of the job in _JOB");
        }
        std::memcpy(words_.data(), value.data(), state_bytes);
        checker_.take(batch.place.split, batch.place.first_row + row, keys[row], words_.data());
        merge_state(layout_->data(), words_.size(), states[row - first], words_.data());
      }
    }
  }

  void flush() override {
    checker_.flush();
    table_.flush();
  }

 private:
  const state_layout* layout_;
  record_checksum checksum_;
  shard_checker checker_;
  std::vector<u64> words_;
  key_table table_;
};

class partial_merge final : public grouping {
 public:
  explicit partial_merge(const job& sharded) : query_(sharded.aggregate, sharded.input), checksum_(sharded) {}

  [[nodiscard]] table_request request() const override {
    return {.command = command::merge, .options = {.format = input_format::seq}, .with_defaults = true};
  }
  [[nodiscard]] const job_finisher& finisher() const override { return finisher_; }
  [[nodiscard]] std::unique_ptr<backend> make_cpu_backend(const key_table_options& table, workspace& space,
                                                          run_sink& sink) const override {
    return std::make_unique<partial_adder>(query_, checksum_, edges_, table, space, sink);
  }
  void check_all_read(const std::vector<input_file>& files) const override { edges_.check(files); }

 private:
  compiled_query query_;
  aggregate_finisher finisher_{query_};
  record_checksum checksum_;
  mutable edge_groups edges_;
};

}  // namespace

std::unique_ptr<grouping> make_partial_merge(const job& sharded) { return std::make_unique<partial_merge>(sharded); }

std::unique_ptr<finisher> make_partial_finisher(const job& job, const job_finisher& whole) {
  return std::make_unique<partial_finisher>(job, whole);
}

}  // namespace gpumr
