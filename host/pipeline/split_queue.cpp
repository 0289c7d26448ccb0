#include "host/pipeline/split_queue.hpp"

#include <sys/resource.h>

#include <numeric>

#include "core/message.hpp"
#include "host/pipeline/bad_value_error.hpp"
#include "host/pipeline/byte_error.hpp"
#include "host/pipeline/metered_source.hpp"
#include "host/pipeline/shard_plan.hpp"

namespace gpumr {
namespace {

/// A split's number is its file's index and then its own, so that numbers are in input order.
constexpr int split_bits = 36;

u64 number_of(size_t file, u64 split) { return u64{file} << split_bits | split; }
size_t index_in_file(u64 number) { return number & ((u64{1} << split_bits) - 1); }

/// Leaves most descriptors for files whose last splits are still being read, for spills and for output.
size_t max_open_files() {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? std::max<size_t>(1, limit.rlim_cur / 4) : 16;
}

}  // namespace

size_t file_of(u64 split_number) { return split_number >> split_bits; }

split_queue::split_queue(const std::vector<input_file>& files, table& rows, const queue_options& options,
                         progress_meter& meter, team& threads)
    : files_(&files),
      table_(&rows),
      options_(options),
      meter_(&meter),
      threads_(&threads),
      max_open_(options.ordered ? 1 : max_open_files()),
      states_(files.size()) {
  if (options.shard) {
    for (size_t i = 0; const byte_range share : plan_shard(files, *options.shard)) states_[i++].share = share;
  }
  std::optional<u64> total = 0;
  for (size_t i = 0; i < files.size() && total; ++i) {
    const byte_range share = states_[i].share;
    total = files[i].size ? std::optional(*total + std::min(share.end, *files[i].size) - share.begin) : std::nullopt;
  }
  meter.set_total(total);
  threads.set_helpers(this);
}

split_queue::~split_queue() { threads_->set_helpers(nullptr); }

size_t split_queue::useful_threads(size_t batch_bytes) const {
  // Even this little can be much more once it is decompressed.
  const u64 bytes_per_thread = std::min(16 * kib, batch_bytes);
  return std::clamp<u64>(meter_->total().value_or(~u64{0}) / bytes_per_thread, 1, threads_->size());
}

/// Null if the file is another shard's.
std::shared_ptr<split_reader> split_queue::open(size_t file, workspace& space) {
  const input_file& input = (*files_)[file];
  const byte_range share = states_[file].share;
  if (share.end == 0) return nullptr;
  std::shared_ptr reader =
      table_->open(make_metered_source(input.open(), *meter_), input.partitions, space, input.origin);
  if (!options_.shard) return reader;
  if (reader->access() != split_access::anywhere) return share.begin == 0 ? reader : nullptr;
  reader->restrict_to({share.begin, std::min(share.end, *input.size)});
  return reader;
}

std::optional<size_t> split_queue::claim() {
  std::erase_if(open_, [&](size_t file) {
    file_state& state = states_[file];
    if (state.busy || number_of(file, state.splits) < failed_split_) return false;
    state.reader = nullptr;
    return true;
  });
  const auto idle = std::ranges::find_if(open_, [&](size_t file) { return !states_[file].busy; });
  if (idle != open_.end()) return *idle;
  if (number_of(next_file_, 0) >= failed_split_) next_file_ = files_->size();
  if (next_file_ == files_->size() || open_.size() == max_open_) return std::nullopt;
  // The same pipe may be named twice, so pipes take turns.
  const auto is_pipe = [&](size_t file) { return !(*files_)[file].size; };
  if (is_pipe(next_file_) && std::ranges::any_of(open_, is_pipe)) return std::nullopt;
  return open_.emplace_back(next_file_++);
}

std::optional<split_queue::task> split_queue::next(workspace& space, function_ref<size_t(split_access)> batch_bytes) {
  if (std::optional<task> repeated = next_repeat(space)) return repeated;
  const std::stop_token& stop = space.context().stop;
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    if (const std::optional<size_t> file = claim()) {
      if (std::optional<task> made = cut(*file, lock, space, batch_bytes)) return made;
    } else if (open_.empty()) {
      break;
    } else if (!offers_.empty()) {
      const auto work = std::move(offers_.front());
      offers_.pop_front();
      lock.unlock();
      work(space);
      lock.lock();
    } else {
      changed_.wait(lock, stop, [woken = false]() mutable { return std::exchange(woken, true); });
    }
  }
  changed_.notify_all();
  return std::nullopt;
}

std::optional<split_queue::task> split_queue::cut(size_t file, std::unique_lock<std::mutex>& lock, workspace& space,
                                                  function_ref<size_t(split_access)> batch_bytes) {
  file_state& state = states_[file];
  const u64 number = number_of(file, state.splits);
  state.busy = true;
  active_.insert(number);
  std::optional<split> made;
  try {
    // Cutting a range is a few instructions, less than letting the lock go and take it again would cost.
    if (!state.reader || state.reader->access() != split_access::anywhere) lock.unlock();
    if (!state.reader) state.reader = open(file, space);
    if (state.reader) made = state.reader->next(batch_bytes(state.reader->access()), space);
    if (!lock) lock.lock();
  } catch (...) {
    if (!lock) lock.lock();
    note_failure(number);
  }
  state.busy = false;
  changed_.notify_one();
  if (made) {
    made->number = number;
    ++state.splits;
    return task{state.reader, *made, sequence_++};
  }
  std::erase(open_, file);
  end_split(number);
  std::shared_ptr<split_reader> finished = std::move(state.reader);
  lock.unlock();
  finished = nullptr;
  lock.lock();
  return std::nullopt;
}

void split_queue::run(task& task, workspace& space, function_ref<void()> read) {
  const u64 rows_before = space.counts[tally::input_rows];
  try {
    read();
  } catch (...) {
    fail(task.split.number);
  }
  task.reader = nullptr;

  const std::scoped_lock lock(mutex_);
  if (const u64 rows = space.counts[tally::input_rows] - rows_before; rows != 0) {
    std::vector<u32>& counted = states_[file_of(task.split.number)].rows;
    counted.resize(std::max(counted.size(), index_in_file(task.split.number) + 1));
    counted[index_in_file(task.split.number)] = static_cast<u32>(rows);
  }
  end_split(task.split.number);
}

void split_queue::end_split(u64 split_number) {
  active_.erase(active_.find(split_number));
  if (!failure_ || late_failures_) return;
  // Later splits may be waiting for a pipe, or for their turn to write.
  const bool earlier_left = (!active_.empty() && *active_.begin() < failed_split_) ||
                            (!open_.empty() && open_.front() < file_of(failed_split_));
  if (!earlier_left) threads_->stop();
}

void split_queue::repeat(const std::vector<split>& splits) {
  repeats_.assign(splits.begin(), splits.end());
  std::ranges::sort(repeats_, {}, &split::number);
  repeating_ = !repeats_.empty();
}

std::optional<split_queue::task> split_queue::next_repeat(workspace& space) {
  if (!repeating_) return std::nullopt;
  const std::scoped_lock repeat_lock(repeat_mutex_);
  if (repeats_.empty() || repeats_.front().number > failed_split_) return std::nullopt;
  const split again = repeats_.front();
  repeats_.pop_front();
  auto& [file, reader] = repeat_reader_;
  if (!reader || file != file_of(again.number)) {
    file = file_of(again.number);
    reader = open(file, space);
  }
  const std::scoped_lock lock(mutex_);
  active_.insert(again.number);
  return task{reader, again};
}

void split_queue::fail(u64 split_number) {
  const std::scoped_lock lock(mutex_);
  note_failure(split_number);
}

void split_queue::note_failure(u64 split_number) {
  try {
    throw;
  } catch (const cancelled&) {
    if (threads_->context().stop.stop_requested()) return;  // Whatever stopped the team is the cause.
  } catch (...) {                                           // NOLINT(bugprone-empty-catch)
  }
  if (split_number >= failed_split_) return;
  failed_split_ = split_number;
  failure_ = std::current_exception();
  changed_.notify_all();
}

void split_queue::throw_if_failed() const {
  if (!failure_) return threads_->context().throw_if_stopped();
  const std::string& name = (*files_)[file_of(failed_split_)].name;
  const file_state& state = states_[file_of(failed_split_)];
  try {
    std::rethrow_exception(failure_);
  } catch (const row_error& fault) {
    const std::span earlier(state.rows.data(), std::min(state.rows.size(), index_in_file(failed_split_)));
    const u64 row = std::accumulate(earlier.begin(), earlier.end(), fault.row() + 1);
    const bool may_be_header = row == 1 && dynamic_cast<const bad_value_error*>(&fault) && table_->may_lack_header();
    const char* const advice = may_be_header ? "; give --header if this row names the columns" : "";
    if (state.share.begin == 0) gpumr::fail("{}: row {}: {}{}", name, row, fault.what(), advice);
    gpumr::fail("{}: row {} after byte {}: {}", name, row, state.share.begin, fault.what());
  } catch (const byte_error& fault) {
    gpumr::fail("{}: {}", name, fault.what());
  }
}

void split_queue::offer(std::function<void(workspace&)> work) {
  const std::scoped_lock lock(mutex_);
  // The oldest offers are the likeliest to have been done by whoever made them.
  if (offers_.size() >= 4 * threads_->size()) offers_.pop_front();
  offers_.push_back(std::move(work));
  changed_.notify_one();
}

}  // namespace gpumr
