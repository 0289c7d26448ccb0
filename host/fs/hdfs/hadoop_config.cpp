#include "host/fs/hdfs/hadoop_config.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "core/limits.hpp"
#include "core/message.hpp"
#include "host/fs/descriptor.hpp"
#include "host/fs/file_system.hpp"

namespace gpumr::hdfs {
namespace {

constexpr size_t none = std::string_view::npos;

std::string trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(blanks) + 1));
}

/// Takes `text` up to and including `end`, and returns what came before `end`.
std::string_view take_through(std::string_view& text, std::string_view end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + end.size(), text.size()));
  return taken;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

}  // namespace

hadoop_config hadoop_config::from_environment() {
  hadoop_config config;
  if (const char* directory = std::getenv("HADOOP_CONF_DIR"); directory != nullptr && *directory != '\0') {
    for (const char* name : {"core-site.xml", "hdfs-site.xml"}) config.add(read_small_file(join_path(directory, name)));
  }
  return config;
}

// Entities are left as they are: no address, name or number that is read here can hold one.
void hadoop_config::add(std::string_view xml) {
  std::string name;
  std::string value;
  std::string text;
  while (!xml.empty()) {
    text += take_through(xml, "<");
    if (take_prefix(xml, "!--")) {
      take_through(xml, "-->");
    } else if (take_prefix(xml, "![CDATA[")) {
      text += take_through(xml, "]]>");
    } else {
      const std::string tag = trimmed(take_through(xml, ">"));
      if (tag == "/name") name = trimmed(text);
      if (tag == "/value") value = trimmed(text);
      if (tag == "/property") values_[std::exchange(name, {})] = std::exchange(value, {});
      text.clear();
    }
  }
}

std::string hadoop_config::get(const std::string& name) const {
  const auto look_up = [&](const std::string& key) -> const char* {
    if (key.starts_with("env.")) return std::getenv(key.substr(4).c_str());
    const auto found = values_.find(key);
    return found != values_.end() ? found->second.c_str() : nullptr;
  };
  std::string value = look_up(name) != nullptr ? look_up(name) : "";
  for (size_t depth = 0; depth < limits::nesting; ++depth) {
    const size_t start = value.find("${");
    const size_t end = value.find('}', start);
    const char* inner = end != none ? look_up(value.substr(start + 2, end - start - 2)) : nullptr;
    if (inner == nullptr) break;
    value.replace(start, end + 1 - start, inner);
  }
  return value;
}

std::optional<u64> hadoop_config::number(const std::string& name) const {
  const std::string text = get(name);
  if (text.empty()) return std::nullopt;
  static const std::map<std::string_view, u64> units{{"", 1}, {"ms", 1}, {"s", 1000}, {"m", 60'000}, {"h", 3'600'000}};
  u32 value = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (problem != std::errc() || !units.contains(end)) fail("{} in HADOOP_CONF_DIR cannot be {}", name, excerpt(text));
  return value * units.at(end);
}

std::vector<std::string> hadoop_config::list(const std::string& name) const {
  const std::string text = get(name);
  std::vector<std::string> items;
  for (std::string_view rest = text; !rest.empty();) items.push_back(trimmed(take_through(rest, ",")));
  return items;
}

std::vector<std::string> hadoop_config::names(const std::string& prefix) const {
  std::vector<std::string> found;
  for (const auto& [name, value] : values_) {
    if (name.starts_with(prefix)) found.push_back(name);
  }
  return found;
}

}  // namespace gpumr::hdfs
