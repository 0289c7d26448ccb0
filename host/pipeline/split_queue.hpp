#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <set>

#include "formats/table/table.hpp"
#include "host/fs/inputs.hpp"
#include "host/pipeline/progress_meter.hpp"
#include "host/pipeline/team.hpp"

namespace gpumr {

/// The index of a split's file among the job's.
[[nodiscard]] size_t file_of(u64 split_number);

struct queue_options {
  /// Whether splits must be handed out in input order. Otherwise a thread that finds a file busy opens the next.
  bool ordered = false;
  std::optional<gpumr::shard> shard;
};

/// The one queue from which all threads, and so both back ends, take their input.
///
/// An error does not end the reading at once: splits before it are still read, so that the error that is reported is
/// the earliest in the input, and the same on every run.
class split_queue final : public executor {
 public:
  struct task {
    std::shared_ptr<split_reader> reader;
    gpumr::split split;
    u64 sequence = 0;  ///< How many splits were handed out before it.
  };

  split_queue(const std::vector<input_file>& files, table& rows, const queue_options& options, progress_meter& meter,
              team& threads);
  ~split_queue() override;

  /// How many threads the input can keep busy.
  [[nodiscard]] size_t useful_threads(size_t batch_bytes) const;

  /// Waits for a split; none when there is no more to do. `batch_bytes` says how large it should be.
  [[nodiscard]] std::optional<task> next(workspace& space, function_ref<size_t(split_access)> batch_bytes);

  /// Runs `read` on a split from `next`, and notes its error or its number of rows.
  void run(task& task, workspace& space, function_ref<void()> read);

  /// With no thread at work: has splits that were given up on handed out again.
  void repeat(const std::vector<split>& splits);

  /// Notes the exception being handled as that of a split.
  void fail(u64 split_number);
  /// Keeps a failure from stopping the team, as long as an earlier one may yet come to light.
  void expect_late_failures() { late_failures_ = true; }
  [[nodiscard]] bool failed() const { return failed_split_ != ~u64{0}; }
  void throw_if_failed() const;

  void offer(std::function<void(workspace&)> work) override;

 private:
  struct file_state {
    byte_range share{0, ~u64{0}};
    std::shared_ptr<split_reader> reader;
    bool busy = false;
    u64 splits = 0;
    std::vector<u32> rows;  ///< In each split.
  };

  [[nodiscard]] std::shared_ptr<split_reader> open(size_t file, workspace& space);
  [[nodiscard]] std::optional<size_t> claim();
  [[nodiscard]] std::optional<task> cut(size_t file, std::unique_lock<std::mutex>& lock, workspace& space,
                                        function_ref<size_t(split_access)> batch_bytes);
  [[nodiscard]] std::optional<task> next_repeat(workspace& space);
  void note_failure(u64 split_number);
  void end_split(u64 split_number);

  const std::vector<input_file>* files_;
  table* table_;
  queue_options options_;
  progress_meter* meter_;
  team* threads_;
  size_t max_open_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<file_state> states_;
  std::vector<size_t> open_;  ///< Files that may have more splits, ascending.
  size_t next_file_ = 0;
  u64 sequence_ = 0;
  std::multiset<u64> active_;  ///< Splits being cut or read.
  std::deque<std::function<void(workspace&)>> offers_;

  bool repeating_ = false;
  std::mutex repeat_mutex_;
  std::deque<split> repeats_;
  std::pair<size_t, std::shared_ptr<split_reader>> repeat_reader_;

  std::atomic<u64> failed_split_{~u64{0}};
  std::exception_ptr failure_;
  std::atomic<bool> late_failures_{false};
};

}  // namespace gpumr
