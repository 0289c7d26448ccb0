#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/bytes.hpp"
#include "gpumr/job.hpp"

namespace gpumr {

/// The version of what a shard's files hold. Changing an aggregate's keys or states needs a new one.
inline constexpr u32 shard_format_version = 1;

/// What `_JOB` says: all that decides a result, and nothing of how it was computed.
struct manifest {
  struct shard_facts {
    gpumr::shard share;
    u32 version = shard_format_version;
    std::string input;  ///< A digest of the input's names and sizes, and of the stop words.
    bool had_rows = true;
    /// The error for a column that none of these rows had, which is one only if no shard's rows had it.
    std::optional<std::string> missing_column;
  };

  gpumr::job job;  ///< Without inputs, output path and execution options.
  std::optional<shard_facts> shard;

  /// One line.
  [[nodiscard]] std::string to_json() const;
  /// `name` is what an error calls the text.
  [[nodiscard]] static manifest from_json(std::string_view text, std::string_view name);

  /// `with`, where it was chosen or differs from the default, in place of this job's output options.
  [[nodiscard]] output_options output_overridden(const output_options& with) const;
};

}  // namespace gpumr
