#include "host/jobs/manifest.hpp"

#include <nlohmann/json.hpp>

#include "core/limits.hpp"
#include "core/message.hpp"
#include "core/utf8.hpp"

namespace gpumr {
namespace {

using json = nlohmann::json;
using name_list = std::vector<std::string_view>;

name_list names_of(command /*kind*/) { return {"wordcount", "aggregate", "merge", "map", "reduce", "cat", "convert"}; }
name_list names_of(input_format /*kind*/) { return {"auto", "text", "kv", "csv", "seq", "rc"}; }
name_list names_of(rc_serde /*kind*/) { return {"text", "binary"}; }
name_list names_of(bad_value_rule /*kind*/) { return {"fail", "null"}; }
name_list names_of(empty_rule /*kind*/) { return {"drop", "java", "hive"}; }
name_list names_of(row_order /*kind*/) { return {"key", "count"}; }
name_list names_of(output_format /*kind*/) { return {"text", "csv", "excel", "jsonl", "seq", "rc"}; }
name_list names_of(compression /*kind*/) { return {"none", "gzip", "deflate", "bzip2", "snappy", "lz4", "zstd"}; }

template <class T>
constexpr bool is_optional = false;
template <class T>
constexpr bool is_optional<std::optional<T>> = true;

template <class T>
json write(const T& value) {
  if constexpr (is_optional<T>) {
    return value ? write(*value) : json();
  } else if constexpr (std::is_enum_v<T>) {
    return names_of(value)[static_cast<size_t>(value)];
  } else if constexpr (std::is_same_v<T, char>) {
    return write(std::string(1, value));
  } else if constexpr (std::is_same_v<T, std::string>) {
    // JSON's strings are Unicode, so other bytes go as numbers.
    return valid_utf8_prefix(bytes_of(value)) == value.size() ? json(value)
                                                              : json(std::vector<u8>(value.begin(), value.end()));
  } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
    json list = json::array();
    for (const std::string& each : value) list.push_back(write(each));
    return list;
  } else if constexpr (std::is_same_v<T, std::vector<route>>) {
    json list = json::array();
    for (const route& each : value) list.push_back(each.name + '=' + each.pattern);
    return list;
  } else {
    return value;
  }
}

template <class T>
void read(const json& from, T& value) {
  if constexpr (is_optional<T>) {
    read(from, value.emplace());
  } else if constexpr (std::is_enum_v<T>) {
    const name_list names = names_of(value);
    const auto found = std::ranges::find(names, from.get<std::string>());
    if (found == names.end()) fail("{} is not known to this version of gpumr", excerpt(from.get<std::string>()));
    value = static_cast<T>(found - names.begin());
  } else if constexpr (std::is_same_v<T, char>) {
    std::string text;
    read(from, text);
    value = text[0];
  } else if constexpr (std::is_same_v<T, std::string>) {
    if (from.is_string()) return void(from.get_to(value));
    for (const json& byte : from) value.push_back(static_cast<char>(byte.get<u8>()));
  } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
    for (const json& each : from) read(each, value.emplace_back());
  } else if constexpr (std::is_same_v<T, std::vector<route>>) {
    for (const std::string& each : from.get<std::vector<std::string>>()) {
      value.push_back({each.substr(0, each.find('=')), each.substr(each.find('=') + 1)});
    }
  } else {
    from.get_to(value);
  }
}

/// Calls `visit` with the name of each option that decides a result, its field in `of`, and its default.
template <class Job, class Visit>
void for_each_option(Job& of, const Visit& visit) {
  const job usual;
  const auto field = [&](const char* name, auto group, auto member) {
    visit(name, of.*group.*member, usual.*group.*member);
  };
  field("format", &job::input, &input_options::format);
  field("sep", &job::input, &input_options::sep);
  field("header", &job::input, &input_options::header);
  field("skip-lines", &job::input, &input_options::skip_lines);
  field("escape", &job::input, &input_options::escape);
  field("null", &job::input, &input_options::null);
  field("pattern", &job::input, &input_options::pattern);
  field("trim", &job::input, &input_options::trim);
  field("schema", &job::input, &input_options::schema);
  field("serde", &job::input, &input_options::serde);
  field("encoding", &job::input, &input_options::encoding);
  field("hidden", &job::input, &input_options::hidden);
  field("columns", &job::input, &input_options::columns);
  field("where", &job::input, &input_options::where);
  field("decimal-comma", &job::input, &input_options::decimal_comma);
  field("thousands", &job::input, &input_options::thousands);
  field("bad-values", &job::input, &input_options::bad_values);
  field("split", &job::tokens, &token_options::split);
  field("empty", &job::tokens, &token_options::empty);
  field("no-split", &job::tokens, &token_options::no_split);
  field("words", &job::tokens, &token_options::words);
  field("chars", &job::tokens, &token_options::chars);
  field("lower", &job::tokens, &token_options::lower);
  field("stopwords", &job::tokens, &token_options::stopwords);
  field("keep", &job::tokens, &token_options::keep);
  field("ngrams", &job::tokens, &token_options::ngrams);
  field("by", &job::aggregate, &aggregate_options::by);
  field("agg", &job::aggregate, &aggregate_options::agg);
  field("reducers", &job::output, &output_options::reducers);
  field("route", &job::output, &output_options::routes);
  field("sort", &job::output, &output_options::sort);
  field("top", &job::output, &output_options::top);
  field("min-count", &job::output, &output_options::min_count);
  field("output-format", &job::output, &output_options::format);
  field("output-sep", &job::output, &output_options::sep);
  field("compress", &job::output, &output_options::compress);
}

/// The options that differ from their defaults.
json options_of(const job& job) {
  json options = json::object();
  for_each_option(job, [&](const char* name, const auto& value, const auto& usual) {
    if (write(value) != write(usual)) options[name] = write(value);
  });
  return options;
}

}  // namespace

std::string manifest::to_json() const {
  json all{{"command", write(job.command)}, {"options", options_of(job)}};
  if (shard) {
    json& facts = all["shard"];
    facts = {{"version", shard->version},
             {"index", shard->share.index},
             {"count", shard->share.count},
             {"input", shard->input}};
    if (!shard->had_rows) facts["had-rows"] = false;
    if (shard->missing_column) facts["missing-column"] = *shard->missing_column;
  }
  return all.dump(-1, ' ', false, json::error_handler_t::replace);
}

manifest manifest::from_json(std::string_view text, std::string_view name) {
  try {
    const json all = json::parse(text, [](int depth, json::parse_event_t /*event*/, json& /*parsed*/) {
      if (static_cast<size_t>(depth) > limits::nesting) fail("it nests too deep");
      return true;
    });
    manifest made;
    read(all.at("command"), made.job.command);
    const json& options = all.at("options");
    for_each_option(made.job, [&](const char* option, auto& value, const auto& /*usual*/) {
      if (options.contains(option)) read(options.at(option), value);
    });
    if (!all.contains("shard")) return made;

    const json& facts = all.at("shard");
    shard_facts& share = made.shard.emplace(shard_facts{});
    read(facts.at("version"), share.version);
    if (share.version != shard_format_version)
      fail("its format is version {}, which needs a later gpumr", share.version);
    read(facts.at("index"), share.share.index);
    read(facts.at("count"), share.share.count);
    read(facts.at("input"), share.input);
    share.had_rows = facts.value("had-rows", true);
    if (facts.contains("missing-column")) read(facts.at("missing-column"), share.missing_column);
    if (made.job.command != command::wordcount && made.job.command != command::aggregate)
      fail("only wordcount and aggregate write shards");
    if (share.share.index >= share.share.count) fail("its shard is past the last");
    return made;
  } catch (const std::exception& fault) {
    fail("{}: cannot read the job that it records: {}", name, fault.what());
  }
}

output_options manifest::output_overridden(const output_options& with) const {
  const output_options usual;
  output_options merged = with;
  const auto inherit = [&](auto field, bool chosen = false) {
    if (!chosen && write(with.*field) == write(usual.*field)) merged.*field = job.output.*field;
  };
  inherit(&output_options::reducers, with.chosen.reducers);
  inherit(&output_options::routes);
  inherit(&output_options::sort, with.chosen.sort);
  inherit(&output_options::top);
  inherit(&output_options::min_count, with.chosen.min_count);
  inherit(&output_options::format, with.chosen.format);
  inherit(&output_options::sep);
  inherit(&output_options::compress, with.chosen.compress);
  return merged;
}

}  // namespace gpumr
