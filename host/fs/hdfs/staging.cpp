// HDFS has no locks and cannot exchange two directories. So each job stages in a directory of its own within the work
// directory beside the target:
//   new-ID   the result
//   old-ID   the result that it replaces, from the first of two renames until the job ends
// A job that has published removes what was there before it did: each of those jobs is dead or has lost the race.

#include <random>

#include "core/message.hpp"
#include "gpumr/gpumr.hpp"
#include "host/fs/hdfs/upload.hpp"
#include "host/fs/hdfs/webhdfs.hpp"

namespace gpumr::hdfs {
namespace {

class remote_staging final : public staging {
 public:
  remote_staging(client& server, std::string target, const std::optional<std::string>& temp_dir)
      : server_(server), uploads_(server, temp_dir), target_(std::move(target)) {
    std::random_device random;
    id_ = fmt::format("{:08x}{:08x}", random(), random());
    for (std::string above = parent_of(target_); above != "/" && !server_.exists(above); above = parent_of(above)) {
      made_parents_.push_back(above);
    }
    if (server_.exists(work_) && !server_.exists(target_)) {
      for (const directory_entry& left : server_.list(work_)) {
        if (left.name.starts_with("old-")) undo_half_replacement(left.name.substr(4));
      }
    }
    const file_status replaced = server_.status(target_);
    replaced_id_ = replaced.id;
    // A private result stays private. The work directory is made first, or it would get that mode too.
    if (replaced.mode) server_.make_directories(work_, target_);
    server_.make_directories(new_path(id_), target_, replaced.mode);
  }
  remote_staging(const remote_staging&) = delete;
  remote_staging& operator=(const remote_staging&) = delete;

  ~remote_staging() override {
    try {
      const std::unique_ptr<client> server = server_.for_cleanup();
      if (moved_old_) {
        if (!server->exists(target_) && server->exists(old_path(id_))) server->rename(old_path(id_), target_);
        if (server->exists(target_)) server->remove(old_path(id_), true);
      }
      server->remove(new_path(id_), true);
      for (const directory_entry& left : superseded_) server->remove(join_path(work_, left.name), true);
      server->remove(work_, false);
      for (const std::string& made : made_parents_) server->remove(made, false);
    } catch (const std::exception&) {
      return;  // Another job is using the directory, or the next one will clear it.
    }
  }

  [[nodiscard]] std::unique_ptr<byte_sink> create(const std::string& name) override {
    return make_upload(uploads_, new_path(id_), name);
  }

  void publish(bool replace) override {
    const u64 staged = check_uploads();
    std::vector<directory_entry> others = server_.list(work_);
    if (replace) {
      moved_old_ = true;
      server_.rename(target_, old_path(id_));
      if (server_.status(old_path(id_)).id != replaced_id_) fail("another job wrote {} while this one ran", name());
    }
    server_.rename(new_path(id_), target_);
    if (server_.for_cleanup()->status(target_).id != staged) fail("another job wrote {} while this one ran", name());
    superseded_ = std::move(others);
    made_parents_.clear();
  }

 private:
  [[nodiscard]] std::string name() const { return printable(server_.origin() + target_); }
  [[nodiscard]] std::string new_path(const std::string& id) const { return work_ + "/new-" + id; }
  [[nodiscard]] std::string old_path(const std::string& id) const { return work_ + "/old-" + id; }

  /// Puts back the result that a job had moved aside when it was killed.
  void undo_half_replacement(const std::string& id) const {
    if (!server_.exists(target_) && server_.exists(old_path(id)) && server_.exists(new_path(id))) {
      server_.rename(old_path(id), target_);
    }
  }

  /// A broken upload leaves a short file, and a later one remakes a directory that a rival removed. Returns the id of
  /// the directory.
  [[nodiscard]] u64 check_uploads() const {
    std::map<std::string, u64> found;
    for (const auto& [file, status] : server_.list(new_path(id_))) found[file] = status.size;
    if (found != uploads_.sizes()) fail("cannot write {}: HDFS does not hold all that was sent to it", name());
    return server_.status(new_path(id_)).id;
  }

  client& server_;
  upload_group uploads_;
  std::string target_;
  std::string work_ = work_directory_of(target_);
  std::string id_;
  std::vector<std::string> made_parents_;  ///< Innermost first.
  u64 replaced_id_ = 0;
  bool moved_old_ = false;
  std::vector<directory_entry> superseded_;
};

}  // namespace

std::unique_ptr<staging> make_staging(client& server, std::string target, const std::optional<std::string>& temp_dir) {
  return std::make_unique<remote_staging>(server, std::move(target), temp_dir);
}

}  // namespace gpumr::hdfs
