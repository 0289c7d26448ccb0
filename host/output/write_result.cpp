#include "host/output/write_result.hpp"

#include "host/output/ranking.hpp"

namespace gpumr {
namespace {

class result_writer {
 public:
  result_writer(std::unique_ptr<run_store> counted, const result_plan& plan, session& session)
      : store_(std::move(counted)),
        plan_(&plan),
        finisher_(plan.partial != nullptr ? plan.partial : plan.finisher),
        session_(&session),
        threads_(&session.threads) {}

  void write(part_writer& writer) {
    if (finisher_->needs_fold()) fold();
    std::optional<ranking> by_count;
    if (plan_->options->sort == row_order::count || plan_->options->top) {
      rank(by_count.emplace(*plan_->finisher, plan_->is_word_count));
      finisher_ = &*by_count;
    }
    write_rows(writer);
  }

 private:
  /// Starts the merge of all that the store holds.
  merger merge(bool whole_groups) {
    run_set runs = store_->release();
    threads_->space().counts += store_->counts();
    nothing_counted_ = runs.runs.empty() && runs.spills.empty();
    return {std::move(runs), *threads_,
            [&](bytes_view key) { return whole_groups ? finisher_->group_size(key) : key.size(); }};
  }

  /// The same for a pass whose result goes to a new store, which must fit beside the old.
  merger merge_into(const state_layout& layout, bool whole_groups) {
    const settings& settings = session_->settings;
    store_->set_capacity(settings.store_bytes / 2);
    merger merged = merge(whole_groups);
    store_ = std::make_unique<run_store>(
        store_options{layout, settings.hasher, settings.store_bytes / 2, settings.temp_dir}, session_->context);
    return merged;
  }

  auto make_rows() {
    return threads_->make_each(
        [&](workspace& space) { return result_rows(space.memory(), finisher_->columns().size()); });
  }

  void finish(records_view records, result_rows& rows, workspace& space) const {
    rows.clear();
    const u64 min_count = plan_->options->min_count;
    nothing_counted_ ? finisher_->finish_empty(min_count, rows) : finisher_->finish(records, min_count, rows, space);
  }

  void fold() {
    const size_t words = finisher_->layout().size();
    merger merged = merge_into(finisher_->layout(), false);
    auto writers = threads_->make_each([&](workspace& space) { return run_writer(space.memory(), words, *store_); });
    auto folded = threads_->make_each([&](workspace& space) { return run(space.memory(), words); });
    threads_->for_each(merged.ranges().size(), [&](size_t range, workspace& space) {
      run& few = folded[threads_->index_of(space)];
      few.words.clear();
      few.long_keys = key_arena(space.memory());
      finisher_->fold(merged.reduce(range, record_order::any, space), merged.ranges().shared_prefix(range),
                      session_->settings.hasher, few);
      writers[threads_->index_of(space)].add(few.records());
    });
    merged.release(*threads_);
    for (run_writer& writer : writers) writer.flush();
    session_->meter.end_stage("fold");
  }

  void rank(const ranking& order) {
    merger merged = merge_into(order.layout(), true);
    auto rows = make_rows();
    auto collectors = threads_->make_each([&](workspace& space) {
      return rank_collector(order, plan_->options->top, session_->settings.hasher, space.memory(), *store_);
    });
    const record_order needed = order.needs_key_order() ? record_order::ascending : record_order::any;
    threads_->for_each(merged.ranges().size(), [&](size_t range, workspace& space) {
      const size_t thread = threads_->index_of(space);
      finish(merged.reduce(range, needed, space), rows[thread], space);
      collectors[thread].add(rows[thread], range);
    });
    merged.release(*threads_);
    for (rank_collector& collector : collectors) collector.flush();
    session_->meter.end_stage("rank");
  }

  /// How many of a range's records are among the first `--top`.
  size_t within_top(size_t range, size_t size) {
    quota_.wait_until_within(range, 0, session_->context);
    const size_t taken = std::min<u64>(size, *plan_->options->top - top_rows_);
    top_rows_ += taken;
    quota_.put(range, {}, [](std::monostate) {});
    return taken;
  }

  void write_rows(part_writer& writer) {
    merger merged = merge(true);
    session_->meter.end_stage("partition");
    const auto key_columns = static_cast<size_t>(std::ranges::count_if(finisher_->columns(), &result_column::is_key));
    auto rows = make_rows();
    std::vector<std::optional<placement>> placements(threads_->size());
    threads_->for_each(merged.ranges().size(), [&](size_t range, workspace& space) {
      const size_t thread = threads_->index_of(space);
      part_writer::piece piece = writer.start(range, space);
      records_view records = merged.reduce(range, record_order::ascending, space);
      if (plan_->options->top) records.size = within_top(range, records.size);
      finish(records, rows[thread], space);

      if (!placements[thread]) placements[thread] = *plan_->placement;
      const std::vector<column_view> columns = rows[thread].views();
      placements[thread]->divide(
          batch::of_columns(columns, rows[thread].size()), key_columns, space, [&](u32 file, const batch& share) {
            writer.add(
                piece, file,
                batch::of_columns(share.columns.subspan(plan_->partial != nullptr ? key_columns : 0), share.rows),
                space);
          });
      session_->meter.add_written(rows[thread].size());
      writer.write(range, std::move(piece), space);
    });
    merged.release(*threads_);
    session_->meter.end_stage("merge and write");
  }

  std::unique_ptr<run_store> store_;
  const result_plan* plan_;
  const finisher* finisher_;
  session* session_;
  team* threads_;
  bool nothing_counted_ = false;
  in_order<std::monostate> quota_;
  u64 top_rows_ = 0;
};

}  // namespace

void write_result(std::unique_ptr<run_store> counted, const result_plan& plan, part_writer& writer, session& session) {
  result_writer(std::move(counted), plan, session).write(writer);
}

}  // namespace gpumr
