#pragma once

#include <optional>
#include <string_view>

#include "core/code_points.hpp"

/// The sets of characters that have names in Java's regular expressions.
namespace gpumr::java_classes {

/// What `.` does not match.
[[nodiscard]] code_points line_terminators();

/// `\d`, `\s`, `\w`, `\v` or `\h`, by its letter.
[[nodiscard]] std::optional<code_points> of_letter(u32 letter);

/// `\p{name}`, unless RE2 lacks it. A Unicode property takes milliseconds to find.
[[nodiscard]] std::optional<code_points> of_property(std::string_view name, bool ignore_case);

}  // namespace gpumr::java_classes
