#include "host/pipeline/count_input.hpp"

#include "host/pipeline/gpu_share.hpp"

namespace gpumr {

void count_input(const grouping& job, table& rows, const std::vector<input_file>& files, std::optional<shard> share,
                 run_store& store, session& session) {
  const settings& settings = session.settings;
  team& threads = session.threads;
  split_queue queue(files, rows, {.shard = share}, session.meter, threads);
  gpu_share gpu(job, settings, queue, store, session.meter, threads);
  const std::unique_ptr<run_sink> run_stage = job.make_run_stage(store);
  const key_table_options table{job.finisher().layout().size(), settings.hasher, settings.table_bytes};

  const auto read_splits = [&](workspace& space) {
    const size_t thread = threads.index_of(space);
    const std::unique_ptr<backend> cpu = job.make_cpu_backend(table, space, run_stage ? *run_stage : store);
    sink_chain chain(*cpu, space.counts, tally::cpu_bytes);
    job.add_stages(chain, backend_choice::cpu, space);

    std::optional<size_t> gpu_bytes;
    const auto choose_backend = [&](split_access access) {
      gpu_bytes = gpu.wants_split(thread, access);
      return gpu_bytes.value_or(settings.cpu_batch_bytes());
    };
    while (std::optional<split_queue::task> task = queue.next(space, choose_backend)) {
      if (gpu_bytes) {
        gpu.read(thread, *task, *gpu_bytes, space);
      } else {
        queue.run(*task, space, [&] { task->reader->read(task->split, settings.cpu_batch_bytes(), space, chain); });
      }
    }
    space.free_scratch();
    if (!queue.failed()) cpu->flush();
  };

  try {
    threads.on_each(std::min(gpu.threads(), queue.useful_threads(settings.cpu_batch_bytes())), read_splits);
    if (const std::optional<std::string> failure = gpu.finish()) {
      session.warnings.push_back("the GPU failed, so the CPU did all the work: " + *failure);
      threads.on_each(threads.size(), read_splits);
    }
  } catch (const cancelled&) {
    if (!queue.failed()) throw;  // Otherwise a split's failure is what stopped the team.
  }
  queue.throw_if_failed();
  job.check_all_read(files);
}

}  // namespace gpumr
