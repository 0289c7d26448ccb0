#include "core/message.hpp"
#include "formats/containers/container_formats.hpp"
#include "host/fs/file_system.hpp"
#include "host/jobs/groupings.hpp"
#include "host/jobs/merge_inputs.hpp"
#include "host/jobs/run_job.hpp"
#include "host/output/write_result.hpp"
#include "host/pipeline/count_input.hpp"

namespace gpumr {
namespace {

/// Tells shards of different inputs apart. Tasks may reach one input by different paths, so only last names count.
std::string digest(const std::vector<input_file>& files, u64 start) {
  u64 state = start;
  for (const input_file& file : files) {
    const std::string facts = fmt::format("{}/{}/", base_name(file.name), file.size.value_or(0));
    for (const u8 byte : bytes_of(facts)) state = (state ^ byte) * 0x100000001b3;  // FNV-1a.
  }
  return fmt::format("{:016x}", state);
}

/// Jobs that only add up counts are bound by reading them, and have no kernels.
void check_gpu_for_cpu_job(session& session) {
  device_list devices;
  find_gpus(devices);
  if (devices.gpus.empty()) fail("--backend gpu needs a GPU: {}", devices.why_no_gpu);
  session.warnings.emplace_back("merge and reduce run on the CPU, whatever --backend says");
}

class grouping_job {
 public:
  grouping_job(const job& job, const row_filter& filter, job_files& files, session& session)
      : files_(&files), session_(&session), record_{.job = job} {
    if (job.command == command::merge) {
      plan_merge(job);
    } else {
      share_ = job.execution.shard;
      work_ = job.command == command::aggregate ? make_aggregate(job)
              : job.command == command::reduce
                  ? make_count_sum(job)
                  : make_word_count(job, filter, session.settings.hasher, session.threads.space());
    }
  }

  void run() {
    // The final options are checked even by a shard, which only records them for the merge.
    const output_options& final_options = record_.job.output;
    placement final_placement(final_options, only_part_);
    if (final_placement.file_names().size() > 1 && final_options.path.value_or("-") == "-") {
      fail<usage_error>("--reducers and --route write several files, so OUT must be a directory");
    }
    const command kind = record_.job.command;
    std::unique_ptr<row_format> format = files_->format({kind, final_options, work_->finisher().columns()});
    table rows(work_->request());
    if (final_options.top && final_options.chosen.sort && final_options.sort == row_order::key)
      session_->warnings.emplace_back("--top puts its rows in order of count, so --sort key was not applied");
    if (std::optional<std::string> note = work_->warning()) session_->warnings.push_back(std::move(*note));

    destination& out = files_->output();
    std::unique_ptr<run_store> counted = count(rows);

    result_plan plan{.finisher = &work_->finisher(),
                     .options = &final_options,
                     .placement = &final_placement,
                     .is_word_count = kind != command::aggregate};
    std::unique_ptr<finisher> partial;
    output_options shard_options;
    if (share_) {
      shard_options = {.reducers = final_options.reducers, .format = output_format::seq};
      final_placement = placement(shard_options, std::nullopt);
      plan.options = &shard_options;
      if (kind == command::aggregate) partial = make_partial_finisher(record_.job, work_->finisher());
      plan.partial = partial.get();
      const std::vector<result_column>& columns = partial ? partial->columns() : plan.finisher->columns();
      format = make_row_format({kind,
                                shard_options,
                                {columns.end() - 2, columns.end()},
                                {{std::string(shard_property), record_.to_json()}}});
    }

    part_writer writer(std::move(format), out, final_placement.file_names(),
                       final_options.reducers + final_options.routes.size(), session_->threads.space());
    write_result(std::move(counted), plan, writer, *session_);
    files_->commit(writer, record_.to_json());
  }

 private:
  /// A merge of shards is the rest of their job, and records itself as that job.
  void plan_merge(const job& merge) {
    if (const std::optional<manifest> sharded =
            check_merge_inputs(merge, files_->inputs(), session_->threads.space())) {
      record_.job = sharded->job;
      record_.job.output = sharded->output_overridden(merge.output);
      if (merge.output.path.value_or("-") == "-" && !merge.execution.shard)
        record_.job.output.reducers = merge.output.reducers;
      if (merge.execution.shard) only_part_ = merge.execution.shard->index;
      const output_options& output = record_.job.output;
      if (only_part_ && (output.top || !output.routes.empty() || output.reducers != sharded->job.output.reducers)) {
        fail<usage_error>("--top, --route and other --reducers need every key, so merge these shards without --shard");
      }
    }
    work_ = record_.job.command == command::aggregate ? make_partial_merge(record_.job) : make_count_sum(merge);
  }

  std::unique_ptr<run_store> count(table& rows) {
    const settings& settings = session_->settings;
    if (settings.backend == backend_choice::gpu && !work_->gpu_work()) check_gpu_for_cpu_job(*session_);
    auto store = std::make_unique<run_store>(
        store_options{work_->finisher().layout(), settings.hasher, settings.store_bytes, settings.temp_dir},
        session_->context);
    count_input(*work_, rows, files_->inputs().files, share_, *store, *session_);
    session_->meter.end_reading();
    session_->meter.end_stage("read and count");

    if (share_) {
      record_.shard = {.share = *share_,
                       .input = digest(files_->inputs().files, work_->fingerprint()),
                       .had_rows = session_->threads.total_counts()[tally::input_rows] != 0};
    }
    try {
      rows.check_columns_were_seen();
    } catch (const error& missing) {
      if (!share_) throw;
      record_.shard->missing_column = missing.what();
    }
    return store;
  }

  job_files* files_;
  session* session_;
  manifest record_;
  std::unique_ptr<grouping> work_;
  std::optional<shard> share_;    ///< Of the input, for a job that writes a shard.
  std::optional<u32> only_part_;  ///< For a merge of one part.
};

}  // namespace

void run_grouping_job(const job& job, const row_filter& filter, job_files& files, session& session) {
  grouping_job(job, filter, files, session).run();
}

}  // namespace gpumr
