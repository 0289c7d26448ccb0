#include "host/jobs/merge_inputs.hpp"

#include <map>

#include "core/message.hpp"
#include "formats/containers/container_formats.hpp"
#include "formats/table/table.hpp"
#include "host/fs/file_system.hpp"
#include "host/output/placement.hpp"

namespace gpumr {
namespace {

/// With no slash at the end, and none at all for the current directory.
std::string_view directory_key(std::string_view directory) {
  while (directory.ends_with('/')) directory.remove_suffix(1);
  return directory == "." ? "" : directory;
}

void check_adds_up(const job& earlier, std::string_view name) {
  const output_options& output = earlier.output;
  const char* const reason = earlier.command == command::aggregate
                                 ? "is an aggregate's result, and only its shards (--shard) can be merged"
                             : output.top           ? "was cut short by --top, so its counts do not add up"
                             : output.min_count > 1 ? "was cut short by --min-count, so its counts do not add up"
                             : output.format == output_format::csv || output.format == output_format::excel ||
                                     output.format == output_format::jsonl
                                 ? "is csv or jsonl, and merge reads only text, seq and rc results"
                                 : nullptr;
  if (reason != nullptr) fail("{} {}", name, reason);
}

/// A part that someone has compressed since has another name.
file_origin origin_of(const input_file& file, const job& writer) {
  if (writer.output.format != output_format::text) return file_origin::unknown;
  const std::string_view name = base_name(file.name);
  const bool as_written = name.find('.') == name.npos ||
                          std::ranges::find(writer.output.routes, name, &route::name) != writer.output.routes.end();
  const bool plain = as_written && writer.output.compress == compression::none;
  return plain ? file_origin::plain_text_result : file_origin::other_result;
}

/// A file that was moved away from its `_JOB` still has the job in its header, if it is a shard's.
std::optional<manifest> manifest_in_header(const input_file& file, workspace& space) {
  if (!file.size) return std::nullopt;
  for (const auto& [name, value] : describe_file(file.open(), {}, space).metadata) {
    if (name == shard_property) return manifest::from_json(value, file.name);
  }
  return std::nullopt;
}

/// The files of all the shards of one job.
class shard_set {
 public:
  shard_set(manifest first, std::string name) : job_(std::move(first)), first_name_(std::move(name)) {}

  /// Returns the file's part.
  u32 add(const manifest& recorded, const std::string& name) {
    const manifest::shard_facts& facts = *recorded.shard;
    if (manifest{recorded.job}.to_json() != manifest{job_.job}.to_json() ||
        facts.share.count != job_.shard->share.count) {
      fail("{} and {} are shards of different jobs", first_name_, name);
    }
    if (facts.input != job_.shard->input) fail("{} and {} are shards of different inputs", first_name_, name);
    const u32 part = part_of(name);
    if (const auto [earlier, added] = files_.try_emplace({facts.share.index, part}, name); !added) {
      fail("shard {}/{} is there twice: {} and {}", facts.share.index, facts.share.count, earlier->second, name);
    }
    if (facts.missing_column) missing_column_ = facts.missing_column;
    all_columns_seen_ = all_columns_seen_ || (facts.had_rows && !facts.missing_column);
    return part;
  }

  [[nodiscard]] const manifest& whole(std::optional<shard> only) const {
    const u32 count = job_.shard->share.count;
    if (only && only->count != parts()) {
      fail<usage_error>("these shards have {0} parts (--reducers), so merge takes --shard J/{0}", parts());
    }
    for (u32 index = 0; index < count; ++index) {
      for (u32 part = only ? only->index : 0; part < (only ? only->index + 1 : parts()); ++part) {
        if (!files_.contains({index, part}))
          fail("shard {}/{} is missing, or its {} is", index, count, part_name(part));
      }
    }
    if (missing_column_ && !all_columns_seen_) throw error(*missing_column_);
    return job_;
  }

 private:
  [[nodiscard]] u32 parts() const { return job_.job.output.reducers; }

  [[nodiscard]] u32 part_of(const std::string& name) const {
    if (parts() == 1) return 0;
    const std::string base(base_name(name));
    const auto part = static_cast<u32>(std::strtoul(base.c_str() + base.rfind('-') + 1, nullptr, 10));
    if (part >= parts() || !base.ends_with(part_name(part)))
      fail("{}: a shard's file must keep its name, such as part-r-00000", name);
    return part;
  }

  manifest job_;
  std::string first_name_;
  std::map<std::pair<u32, u32>, std::string> files_;
  std::optional<std::string> missing_column_;
  bool all_columns_seen_ = false;
};

}  // namespace

std::optional<manifest> check_merge_inputs(const job& merge, input_listing& listing, workspace& space) {
  std::map<std::string_view, manifest> notes;
  for (const job_note& note : listing.job_notes) {
    notes.try_emplace(directory_key(note.directory), manifest::from_json(note.text, note.directory + "/_JOB"));
  }

  const std::optional<shard> only = merge.execution.shard;
  std::optional<shard_set> shards;
  std::optional<std::string> other;
  std::vector<input_file> kept;
  for (input_file& file : listing.files) {
    const std::string_view directory =
        std::string_view(file.name).substr(0, file.name.size() - base_name(file.name).size());
    const auto note = notes.find(directory_key(directory));
    const std::optional<manifest> recorded = note != notes.end() ? note->second : manifest_in_header(file, space);
    if (recorded && recorded->shard) {
      if (!shards) shards.emplace(*recorded, file.name);
      const u32 part = shards->add(*recorded, file.name);
      if (only && part != only->index) continue;
    } else {
      if (recorded) {
        check_adds_up(recorded->job, file.name);
        file.origin = origin_of(file, recorded->job);
      }
      other = file.name;
    }
    kept.push_back(std::move(file));
  }
  listing.files = std::move(kept);

  if (shards && other) fail("{} is not a shard, and other inputs are: merge the shards first", *other);
  if (only && !shards) fail<usage_error>("merge --shard takes the outputs of jobs that were run with --shard");
  return shards ? std::optional(shards->whole(only)) : std::nullopt;
}

}  // namespace gpumr
