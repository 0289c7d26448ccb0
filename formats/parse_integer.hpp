#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace gpumr {

/// None unless all of `text` is a decimal number that fits.
template <class Integer>
[[nodiscard]] std::optional<Integer> parse_integer(std::string_view text) {
  Integer value = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (problem != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace gpumr
