#include "host/fs/inputs.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "core/message.hpp"
#include "gpumr/gpumr.hpp"
#include "host/fs/descriptor.hpp"
#include "host/fs/file_system.hpp"
#include "host/fs/glob.hpp"
#include "host/fs/local.hpp"

namespace gpumr {
namespace {

using partition_list = std::vector<partition_value>;
using partition_test = function_ref<bool(const partition_list&)>;

std::vector<std::string> components_of(std::string_view path) {
  std::vector<std::string> components;
  for (size_t start = 0, end = 0; start < path.size(); start = end + 1) {
    end = std::min(path.find('/', start), path.size());
    if (end > start) components.emplace_back(path.substr(start, end - start));
  }
  return components;
}

std::string decode_percents(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    u8 byte = 0;
    const char* digits = text.data() + at + 1;
    const bool escape =
        text[at] == '%' && at + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += escape ? static_cast<char>(byte) : text[at];
    if (escape) at += 2;
  }
  return decoded;
}

/// Adds the column that a directory of this name stands for, if it does. The innermost of one name counts.
bool add_partition(partition_list& partitions, std::string_view directory) {
  const size_t equals = directory.find('=');
  if (equals == 0 || equals == std::string_view::npos) return false;
  partition_value column{.name = decode_percents(directory.substr(0, equals))};
  const std::string_view value = directory.substr(equals + 1);
  if (value != "__HIVE_DEFAULT_PARTITION__") column.value = decode_percents(value);
  std::erase_if(partitions, [&](const partition_value& outer) { return outer.name == column.name; });
  partitions.push_back(std::move(column));
  return true;
}

partition_list partitions_in(std::string_view directory) {
  std::vector<std::string> entered;
  for (std::string& name : components_of(directory)) {
    if (name == ".." && !entered.empty()) {
      entered.pop_back();
    } else if (name != ".") {
      entered.push_back(std::move(name));
    }
  }
  partition_list partitions;
  for (const std::string& name : entered) add_partition(partitions, name);
  return partitions;
}

bool is_hidden(std::string_view name) { return name.starts_with('_') || name.starts_with('.'); }

/// Adds the files of one file system to a listing.
class lister {
 public:
  lister(std::shared_ptr<file_system> files, listing_options options, partition_test wanted, workspace& space,
         input_listing& listing)
      : files_(std::move(files)), options_(options), wanted_(wanted), space_(space), listing_(listing) {}

  void add(const std::string& path) {
    // A name that the shell has already expanded may hold any character.
    constexpr size_t longest_name = 255;
    const bool could_exist = !is_glob(path) || std::ranges::all_of(components_of(path), [](const std::string& name) {
      return name.size() <= longest_name;
    });
    const file_status status = could_exist ? files_->status(path) : file_status{};
    if (status.kind != entry_kind::missing || status.link || !is_glob(path)) return add_named(path, status);

    matches found;
    for (const std::string& pattern : expand_braces(path)) {
      match(pattern.starts_with('/') ? "/" : "", components_of(pattern), found);
    }
    if (found.empty()) fail("no file matches {}", shown(path));
    for (const auto& [order, entry] : found) add_named(entry.name, entry.status);
  }

 private:
  /// Whole paths, by their components.
  using matches = std::map<std::vector<std::string>, directory_entry>;

  [[nodiscard]] std::string shown(const std::string& path) const { return printable(files_->name_of(path)); }

  /// Whether to pass over an entry that was found rather than named.
  bool skips(const std::string& directory, const std::string& name) {
    if (is_unfinished(name) || (options_.read_job_notes && is_job_marker(name))) return true;
    if (options_.hidden || !is_hidden(name)) return false;
    if (!is_job_marker(name) && skipped_.insert(join_path(directory, name)).second)
      ++space_.counts[tally::hidden_files];
    return true;
  }

  void match(const std::string& path, std::span<const std::string> patterns, matches& found,
             std::optional<file_status> known = std::nullopt) {
    space_.context().throw_if_stopped();
    if (!patterns.empty() && !is_glob(patterns[0]))
      return match(join_path(path, patterns[0]), patterns.subspan(1), found);

    const std::string place = path.empty() && !patterns.empty() ? "." : path;
    const file_status status = known ? *known : files_->status(place);
    if (patterns.empty()) {
      if (status.kind != entry_kind::missing || status.link) found.insert({components_of(path), {path, status}});
    } else if (status.kind == entry_kind::directory) {
      for (const auto& [name, entry] : files_->list(place)) {
        if (!glob_matches(patterns[0], name) || (patterns.size() > 1 && entry.kind != entry_kind::directory)) continue;
        if (is_hidden(patterns[0]) ? is_unfinished(name) : skips(path, name)) continue;
        match(join_path(path, name), patterns.subspan(1), found, entry);
      }
    }
  }

  void add_named(const std::string& path, const file_status& status) {
    check_readable(path, status);
    const bool is_directory = status.kind == entry_kind::directory;
    const size_t name_start = is_directory ? path.size() : path.rfind('/') + 1;
    const std::string directory = path.substr(0, name_start);
    const partition_list partitions = partitions_in(directory);
    if (!partitions.empty() && prunes(partitions)) return is_directory ? check_pruned(path, partitions) : void();
    if (is_directory) return add_directory(path, files_->resolve(path), partitions);
    if (status.kind == entry_kind::pipe) return add_file(path, "", status, partitions);

    // The files of one directory reach it once, unless one of them comes again.
    const auto [place, is_new] = named_files_.try_emplace(directory);
    auto& [resolved, names] = place->second;
    if (is_new) resolved = files_->resolve(directory.empty() ? "." : directory);
    const std::string name = path.substr(name_start);
    if (is_new || names.contains(name)) {
      names.clear();
      add_job_note(directory);
    }
    names.insert(name);
    add_file(path, status.link ? files_->resolve(path) : join_path(resolved, name), status, partitions);
  }

  void add_directory(const std::string& path, const std::string& resolved, const partition_list& partitions) {
    if (!open_directories_.insert(resolved).second) fail("{} is in a loop of links", shown(path));
    const std::vector<directory_entry> entries = sorted_entries(path);
    if (std::ranges::binary_search(entries, job_note_name, {}, &directory_entry::name)) add_job_note(path);

    for (const auto& [name, status] : entries) {
      if (skips(path, name)) continue;
      const bool is_directory = status.kind == entry_kind::directory;
      partition_list inner = partitions;
      const std::string child = join_path(path, name);
      if (is_directory && enter(child, inner) && prunes(inner)) {
        check_pruned(child, inner);
        continue;
      }
      check_readable(child, status);
      if (status.kind == entry_kind::pipe) {
        fail("{} is a pipe, socket or device, which is read only when it is named as an input", shown(child));
      }
      const std::string target = status.link ? files_->resolve(child) : join_path(resolved, name);
      is_directory ? add_directory(child, target, inner) : add_file(child, target, status, std::move(inner));
    }
    open_directories_.erase(resolved);
  }

  /// Adds the column that a directory stands for, if it does.
  bool enter(const std::string& path, partition_list& partitions) const {
    const size_t outer = partitions.size();
    if (!add_partition(partitions, base_name(path))) return false;
    if (partitions.size() == outer && options_.uses_partitions) {
      fail("{} repeats a partition column of a directory above it; name it as an input itself", shown(path));
    }
    return true;
  }

  /// A column that is repeated in a pruned directory could have held rows that were wanted. To list every such
  /// directory would undo the pruning, so only the first ones are: a table's layout is the same throughout.
  void check_pruned(const std::string& path, const partition_list& partitions) {
    constexpr size_t most_entries = 4096;
    constexpr size_t entries_per_listing = 64;
    if (pruned_entries_ >= most_entries) return;
    pruned_entries_ += entries_per_listing;
    std::vector<directory_entry> entries;
    try {
      entries = sorted_entries(path);
    } catch (const error&) {
      return space_.context().throw_if_stopped();  // The job has no need to read it.
    }
    for (const auto& [name, status] : entries) {
      if (status.kind != entry_kind::directory || is_unfinished(name) || (is_hidden(name) && !options_.hidden))
        continue;
      partition_list inner = partitions;
      enter(join_path(path, name), inner);
      if (!status.link) check_pruned(join_path(path, name), inner);
    }
    pruned_entries_ += entries.size();
  }

  std::vector<directory_entry> sorted_entries(const std::string& directory) {
    std::vector<directory_entry> entries = files_->list(directory);
    std::ranges::sort(entries, {}, &directory_entry::name);
    return entries;
  }

  void add_file(const std::string& path, const std::string& resolved, const file_status& status,
                partition_list partitions) {
    listing_.files.push_back({.name = files_->name_of(path),
                              .identity = files_->name_of(resolved),
                              .size = status.kind == entry_kind::file ? std::optional(status.size) : std::nullopt,
                              .partitions = std::move(partitions),
                              .open = [files = files_, path, status] { return files->open(path, status); }});
  }

  void add_job_note(std::string directory) {
    if (!options_.read_job_notes) return;
    std::optional<std::string> text = read_job_note(*files_, directory);
    while (directory.size() > 1 && directory.ends_with('/')) directory.pop_back();
    if (text) listing_.job_notes.push_back({files_->name_of(directory.empty() ? "." : directory), std::move(*text)});
  }

  void check_readable(const std::string& path, const file_status& status) const {
    if (!status.readable) fail_to("read", files_->name_of(path), EACCES);
    if (status.kind != entry_kind::missing) return;
    if (status.link) fail("cannot read {}: it is a link to nothing, or in a loop of links", shown(path));
    fail_to("read", files_->name_of(path), ENOENT);
  }

  bool prunes(const partition_list& partitions) {
    if (wanted_(partitions)) return false;
    ++space_.counts[tally::pruned_partitions];
    return true;
  }

  struct named_files {
    std::string resolved_directory;
    std::set<std::string> names;
  };

  std::shared_ptr<file_system> files_;
  listing_options options_;
  partition_test wanted_;
  workspace& space_;
  input_listing& listing_;
  std::map<std::string, named_files> named_files_;  ///< By directory.
  std::set<std::string> open_directories_;
  std::set<std::string> skipped_;
  size_t pruned_entries_ = 0;  ///< The work of `check_pruned` so far.
};

}  // namespace

input_listing list_inputs(const std::vector<input>& inputs, listing_options options, partition_test wanted,
                          workspace& space) {
  input_listing listing;
  std::map<std::string, lister> listers;
  std::vector<std::shared_ptr<file_system>> systems;
  for (const input& given : inputs) {
    if (const auto* memory = std::get_if<memory_input>(&given)) {
      listing.files.push_back({.name = memory->name, .size = memory->bytes.size(), .open = [copy = *memory] {
                                 return make_memory_source(copy.name, bytes_of(copy.bytes));
                               }});
      continue;
    }
    const auto& text = std::get<std::string>(given);
    if (text.empty()) fail<usage_error>("an input is empty; name a file or directory, or - for standard input");
    if (text == "-" || text == "/dev/stdin") {
      listing.files.push_back(standard_input(space.context()));
      continue;
    }
    const location where(text);
    const std::string origin = where.scheme + "://" + where.authority;
    if (!listers.contains(origin)) {
      systems.push_back(open_file_system(where, space.context()));
      listers.try_emplace(origin, systems.back(), options, wanted, space, listing);
    }
    listers.at(origin).add(where.path);
  }
  listing.retried_requests = [systems] {
    u64 total = 0;
    for (const auto& files : systems) total += files->retried_requests();
    return total;
  };
  return listing;
}

}  // namespace gpumr
