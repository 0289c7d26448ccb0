#include <gtest/gtest.h>
#include <zlib.h>

#include "formats/containers/container_formats.hpp"
#include "host/jobs/job_support.hpp"
#include "support/container_rows.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"

namespace gpumr::test {
namespace {

using namespace std::string_literals;

struct record {
  std::string key;
  std::string state;
};

/// A shard with every kind of key, state and extra record, which can be written again with right checksums.
class damaged_shard : public testing::Test, public environment {
 protected:
  damaged_shard() {
    execute_with(sharded_, {}, on_cpu());
    for (const row& cells : read_container(read_file(file), {.raw_bytes = true}, {}, space)) {
      records.push_back({cells[0].value(), cells[1]->substr(0, cells[1]->size() - sizeof(u32))});
    }
  }

  /// The error of merging `changed`, or else the result.
  std::string merge(const std::vector<record>& changed) {
    result_rows rows(memory, 2);
    for (const auto& [key, state] : changed) {
      const std::string covered =
          sharded_.aggregate.by[0] + '\0' + sharded_.aggregate.agg[0] + '\0' + sharded_.input.schema[0] + '\0' + key;
      const std::string all = covered + state;
      const auto sum = static_cast<u32>(crc32_z(0, bytes_of(all).data(), all.size()));
      rows.columns[0].push(bytes_of(key));
      rows.columns[1].push(bytes_of(state + std::string(reinterpret_cast<const char*>(&sum), sizeof sum)));
    }
    const auto format = make_row_format({command::aggregate,
                                         {.format = output_format::seq},
                                         {{"key"}, {"state"}},
                                         {{std::string(shard_property), "{}"}}});
    formatted_rows formatted(memory);
    format->format(batch::of_columns(rows.views(), rows.size()), formatted, space);
    buffer<u8> block(memory);
    format->frame(formatted, block, space);
    write_file(file, format->head(space).append(as_text(block)));

    std::string result;
    const auto keep = [&](row_view cells) {
      for (const auto& cell : cells) result.append(cell.value_or("NULL")).push_back('|');
    };
    try {
      execute_with({.command = command::merge, .inputs = {folder_ / "shard"}}, {.on_row = keep}, on_cpu(1));
    } catch (const error& refusal) {
      return refusal.what();
    }
    return result;
  }

  [[nodiscard]] bool is_refusal(const std::string& outcome) const {
    return outcome.starts_with(file + ": ") && outcome.ends_with("the shard is damaged");
  }

 private:
  scratch_folder folder_;
  job sharded_{.command = command::aggregate,
               .inputs = {memory_input{"a\1,7,-1.5,1e40,a long text\n"
                                       "a\1,7,-1.5,-1.00000000000000000001,x\n"
                                       ",-300,NaN,Infinity,y\n"
                                       "z,\\N,2,1e-30,another text\n"}},
               .input = {.sep = ",", .schema = {"t:string,i:int,d:double,x:double,s:string"}},
               .aggregate = {.by = {"t,i,d"}, .agg = {"count,avg(x),sum(x),min(x),max(x),min(s),max(s),distinct(s)"}},
               .output = {.path = folder_ / "shard", .sort = row_order::count},
               .execution = {.shard = shard{}}};

 protected:
  std::string file = folder_ / "shard/part-r-00000";
  std::vector<record> records;
};

TEST_F(damaged_shard, a_malformed_key_is_refused) {
  const std::string state = records[0].state;
  const std::string sound =
      merge({{"a\0\x81\x87\0"s, state}, {"a\0\x81\x87\0\0\1\x86\xa0\x80\x80\x80\x80\x81"s, state}});
  ASSERT_TRUE(sound.starts_with("a|7|NULL|1|Infinity|")) << sound;
  for (const std::string& key : {
           ""s,                                   // Too few parts.
           "a\1\0\0"s,                            // Half an escape.
           "a\0\xff\0"s,                          // An integer longer than its part.
           "a\0\0\x7f"s,                          // A number without its text.
           "a\0\0\x81\x81x"s,                     // Text that is no number.
           "a\0\0\0"s,                            // No tag.
           "a\0\0\0\xc8x"s,                       // The tag of no result.
           "a\0\0\0\0x"s,                         // That of a count.
           "a\0\0\0\1\x85\xff\xff\xff\xff\xff"s,  // A limb that no memory holds.
       }) {
    EXPECT_EQ(merge({{key, state}}), file + ": row 1: the record's key is malformed, so the shard is damaged");
  }
}

TEST_F(damaged_shard, a_group_needs_its_own_record_and_those_of_its_extremes) {
  size_t refused = 0;
  for (size_t lost = 0; lost < records.size(); ++lost) {
    std::vector<record> rest = records;
    rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(lost));
    refused += is_refusal(merge(rest)) ? 1 : 0;
  }
  EXPECT_EQ(refused, 3 + 7);  // Three groups, and seven extremes too long for an ordinal.
}

TEST_F(damaged_shard, any_changed_byte_gives_a_result_or_names_the_file) {
  const std::string sound = merge(records);
  ASSERT_TRUE(sound.starts_with("a\1|7|-1.5|2|4999999999999999999999999999999999999999.5|")) << sound;
  std::mt19937 random(1);
  for (int round = 0; round < 400; ++round) {
    std::vector<record> changed = records;
    record& victim = changed[random() % changed.size()];
    std::string& bytes = round % 2 == 0 ? victim.key : victim.state;
    bytes[random() % bytes.size()] = "\0\1\x7f\x80\xff\x11"[random() % 6];
    if (round % 10 == 0) bytes.resize(random() % bytes.size());
    const std::string outcome = merge(changed);
    EXPECT_TRUE(is_refusal(outcome) || outcome.ends_with('|')) << outcome;
  }
}

}  // namespace
}  // namespace gpumr::test
