#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "formats/codecs/bad_data.hpp"
#include "formats/codecs/pieces.hpp"
#include "formats/codecs/stream_decoder.hpp"
#include "support/container_rows.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"

namespace gpumr::test {
namespace {

using namespace std::string_literals;

constexpr codec hadoop_codecs[] = {codec::gzip, codec::zlib,          codec::bzip2,
                                   codec::zstd, codec::hadoop_snappy, codec::hadoop_lz4};

/// Runs each offer at once, on a thread of its own.
class eager_helpers final : public executor {
 public:
  void offer(std::function<void(workspace&)> work) override {
    threads_.emplace_back([work = std::move(work)] {
      environment around;
      work(around.space);
    });
  }
  [[nodiscard]] size_t offers() const { return threads_.size(); }

 private:
  std::vector<std::jthread> threads_;
};

class codecs : public testing::Test, public environment {
 protected:
  std::string decoded(const std::string& name, std::string_view file, const input_options& options = {}) {
    return read_decoded(open_input(name, file, false, space, options));
  }
  std::string refusal(const std::string& name, std::string_view file, const input_options& options = {}) {
    return message_of([&] { decoded(name, file, options); });
  }
  std::string compressed(codec which, std::string_view text) {
    buffer<u8> out(memory);
    append_piece(which, bytes_of(text), out, space);
    return std::string(as_text(out));
  }
  static std::string name_for(codec which) { return "file" + std::string(names_of(which).extension); }

  /// No byte follows itself, so that bzip2 sees just these.
  static std::string random_text(size_t size, std::string_view alphabet = "abcdefgh \n") {
    std::minstd_rand random(size);
    std::string text(size, ' ');
    size_t letter = 0;
    for (char& each : text) each = alphabet[(letter += 1 + random() % (alphabet.size() - 1)) % alphabet.size()];
    return text;
  }

  const std::string lines = read_file(fixture("hadoop/lines.txt"));
};

constexpr const char* fixture_endings[] = {"deflate", "gz", "bz2", "zst", "xz", "snappy", "lz4", "sz", "frame.lz4"};

TEST_F(codecs, files_of_hadoop_and_of_each_program_are_read_alone_and_joined) {
  for (const std::string ending : fixture_endings) {
    const std::string file = read_file(fixture("hadoop/lines.txt." + ending));
    for (const bool piped : {false, true}) {
      EXPECT_EQ(read_decoded(open_input("a." + ending, file, piped, space), 7), lines) << ending;
      const auto thrice = [](const std::string& once) { return std::string(once).append(once).append(once); };
      EXPECT_EQ(read_decoded(open_input("a." + ending, thrice(file), piped, space)), thrice(lines)) << ending;
    }
  }
}

TEST_F(codecs, a_cut_is_noticed_anywhere_but_between_chunks) {
  for (const std::string ending : fixture_endings) {
    const std::string file = read_file(fixture("hadoop/lines.txt." + ending));
    // Hadoop ends a long block with an empty one, and Snappy's framing starts with a chunk of no data.
    const size_t between =
        ending == "sz" ? 10 : (ending == "snappy" || ending == "lz4" ? file.size() - 4 : file.size());
    for (size_t size = 0; size < file.size(); ++size) {
      if (size == between) continue;
      EXPECT_TRUE(refusal("a." + ending, file.substr(0, size)).starts_with("a." + ending + ": at byte "))
          << ending << size;
    }
  }
}

TEST_F(codecs, a_flipped_bit_gives_the_right_text_or_an_error_where_there_is_a_checksum) {
  for (const std::string ending : fixture_endings) {
    const std::string file = read_file(fixture("hadoop/lines.txt." + ending));
    const bool has_checksum = ending != "snappy" && ending != "lz4" && ending != "zst";
    for (size_t at = 0; at < file.size(); ++at) {
      std::string damaged = file;
      damaged[at] = static_cast<char>(damaged[at] ^ 1 << at % 7);
      const auto text = unless_refused([&] { return decoded("a." + ending, damaged); });
      EXPECT_TRUE(!text || text == lines || !has_checksum) << ending << at;
    }
  }
}

TEST_F(codecs, pieces_round_trip_and_keep_to_their_limit) {
  for (const codec which : hadoop_codecs) {
    for (const std::string& text : {""s, "a"s, random_text(300'000), std::string(2 * mib, 'z')}) {
      const std::string stored = compressed(which, text);
      EXPECT_EQ(decoded(name_for(which), stored), text);
      buffer<u8> plain(memory);
      plain.push_back('>');
      space.scratch<piece_decoder>().append(which, bytes_of(stored), text.size(), plain);
      EXPECT_EQ(as_text(plain), ">" + text);
      if (text.empty()) continue;
      EXPECT_THROW(space.scratch<piece_decoder>().append(which, bytes_of(stored), text.size() - 1, plain), bad_data);
    }
  }
}

TEST_F(codecs, idle_threads_decode_ahead) {
  const std::string text = random_text(2 * mib);
  for (const codec which : {codec::bzip2, codec::hadoop_snappy}) {
    const std::string file = compressed(which, text);
    const std::string serial_error = refusal(name_for(which), file.substr(0, file.size() - 9));
    eager_helpers helpers;
    context.helpers = &helpers;
    context.threads = 4;
    EXPECT_EQ(decoded(name_for(which), file), text);
    EXPECT_GT(helpers.offers(), 2);
    EXPECT_EQ(refusal(name_for(which), file.substr(0, file.size() - 9)), serial_error);
    context.helpers = nullptr;
  }
}

TEST_F(codecs, xz_blocks_are_decoded_side_by_side) {
  // Four blocks that suit a packet, and then a short one.
  const std::string file = read_file(fixture("hadoop/letters.xz"));
  std::string text;
  for (int line = 0; line < 26 * 450; ++line) (text += std::string(99, static_cast<char>('a' + line % 26))) += '\n';
  eager_helpers helpers;
  context.helpers = &helpers;
  context.threads = 3;
  const std::string unsized = read_file(fixture("hadoop/lines.txt.xz"));
  EXPECT_EQ(read_decoded(open_input("a.xz", file + "\0\0\0\0"s + unsized + file, true, space)), text + lines + text);
  EXPECT_GT(helpers.offers(), 4);
  for (size_t at = 0; at < file.size(); at += 23) {
    EXPECT_TRUE(refusal("a.xz", file.substr(0, at)).starts_with("a.xz: at byte ")) << at;
    std::string damaged = file;
    damaged[at] = static_cast<char>(damaged[at] ^ 4);
    EXPECT_TRUE(unless_refused([&] { return decoded("a.xz", damaged); }).value_or(text) == text) << at;
  }
  context.helpers = nullptr;
}

TEST_F(codecs, a_bzip2_block_may_hold_the_magic_number) {
  // A block lists the bytes that it uses as a bitmap, which these make read as the number.
  std::string alphabet;
  for (int bit = 0; bit < 48; ++bit) {
    if ((0x314159265359 >> (47 - bit) & 1) != 0) alphabet += static_cast<char>(64 + bit);
  }
  const std::string text = random_text(500'000, alphabet);
  EXPECT_EQ(decoded("a", compressed(codec::bzip2, text)), text);
}

TEST_F(codecs, a_small_file_that_yields_much_streams_in_little_memory) {
  const std::string text(12 * mib, ' ');
  for (const codec which : hadoop_codecs) {
    const std::string file = compressed(which, text);
    memory_budget little(8 * mib);
    const job_context tight{.memory = little};
    workspace tight_space(tight);
    EXPECT_EQ(read_decoded(open_input(name_for(which), file, false, tight_space)).size(), text.size());
  }
}

TEST_F(codecs, zlib_stands_in_for_isal) {
  for (const codec which : {codec::gzip, codec::zlib}) {
    const std::string file = compressed(which, lines);
    const auto inflate = [&](std::string_view stored) {
      const std::unique_ptr<stream_decoder> decoder = make_zlib_inflater(which, memory);
      std::vector<u8> plain(lines.size() + 1);
      bytes_view in = bytes_of(stored);
      std::span<u8> out = plain;
      for (decoder->start(); !decoder->decode(in, out);) {
      }
      return std::string(plain.data(), out.data());
    };
    EXPECT_EQ(inflate(file), lines);
    EXPECT_THROW(inflate(file.substr(0, file.size() - 1)), bad_data);
    EXPECT_THROW(inflate(file.substr(0, file.size() - 1) + "?"), bad_data);
  }
}

TEST_F(codecs, first_bytes_outrank_the_name) {
  const decoded_input input = open_input("Sales.CSV.Snappy", compressed(codec::gzip, "a,b"), false, space);
  EXPECT_EQ(input.codec, "gzip");
  EXPECT_EQ(input.plain_name, "Sales.CSV");
  EXPECT_EQ(open_input("a.gz", read_file(fixture("hadoop/none.seq")), false, space).kind, file_kind::sequence_file);
  EXPECT_EQ(decoded("a", compressed(codec::gzip, "a") + "\0\0\0"s), "a");
  EXPECT_NE(refusal("a", compressed(codec::gzip, "a") + "and more bytes").find("header"), std::string::npos);
  EXPECT_NE(refusal("a", compressed(codec::gzip, compressed(codec::zstd, "a"))).find("twice"), std::string::npos);
}

TEST_F(codecs, text_that_starts_like_a_format_is_text) {
  for (const char* start : {"SEQ 6", "SEQ\001", "RCF", "RCF\001", "ORC\n", "ORCHID\001", "PAR1", "PARENT", "Obj\001",
                            "PK", "PK\003\004", "BZh9", "BZh91AY&SY", "x^", "("}) {
    for (const std::string& rest : {" and so on\n"s, " and a bell\a, é\004 and ORC\n"s}) {
      const std::string text = start + rest;
      for (const std::string& file : {text, compressed(codec::gzip, text)}) {
        const decoded_input input = open_input("a", file, false, space);
        EXPECT_EQ(input.kind, file_kind::text) << text;
        EXPECT_EQ(read_decoded(input), text);
      }
    }
  }
}

TEST_F(codecs, foreign_formats_are_refused_by_name) {
  const std::string orc_end = "\x30\x06\x82\xf4\x03\x03ORC\x18";
  EXPECT_TRUE(refusal("a", "ORC" + random_text(100'000) + orc_end).starts_with("a: ORC"));
  EXPECT_TRUE(refusal("a", "PAR1" + random_text(100'000) + "\x27\2\0\0PAR1"s).starts_with("a: Parquet"));
  const std::pair<std::string, std::string> files[] = {{"Parquet", "PAR1\x15\x04"},
                                                       {"Parquet", "PARE\x32\0\0\0"s},
                                                       {"ORC", "ORC\n\x06\x12"},
                                                       {"ORC", "ORC\x11\0\0\n\x06\x12"s},
                                                       {"ORC", "ORC\x08\x03\x10\x03" + orc_end},
                                                       {"Avro", "Obj\x01\x02\026avro.schema"},
                                                       {"Avro", "Obj\x01\x06\x0cschema\x90\x10{"},
                                                       {"zip", "PK\x03\x04\x14\0"s},
                                                       {"LZO", "\x89LZO\0\r\n\x1a\n"s}};
  for (const auto& [format, file] : files) {
    EXPECT_TRUE(refusal("a", file, {.format = input_format::text}).starts_with("a: " + format));
    EXPECT_TRUE(refusal("a", compressed(codec::gzip, file)).starts_with("a: " + format));
  }
  EXPECT_TRUE(refusal("a.lzo_deflate", "\0\0\0\0"s).starts_with("a.lzo_deflate: LZO"));
  EXPECT_TRUE(refusal("a", "text", {.format = input_format::rc}).starts_with("a: this is not an RCFile"));
}

TEST_F(codecs, text_is_transcoded) {
  EXPECT_EQ(decoded("a", "\xef\xbb\xbf\xef\xbb\xbf"), "\xef\xbb\xbf");
  EXPECT_EQ(decoded("a", "\xfe\xff\0a\x4e\x2d"s), "a中");
  EXPECT_EQ(decoded("a", "caf\xe9", {.encoding = "latin1"}), "café");
  EXPECT_EQ(decoded("a", "caf\xe9", {.encoding = "utf-8"}), "caf\xe9");
  EXPECT_EQ(read_decoded(raw_input(make_memory_source("a", bytes_of("\xd6\xd0")), {.encoding = "GBK"}, space)), "中");

  std::string utf16 = "\xff\xfe";
  std::string utf8;
  for (int i = 0; i < 30'000; ++i) {
    utf16 += "a\0\x3d\xd8\0\xde"s;
    utf8 += "a😀";
  }
  EXPECT_EQ(decoded("a", compressed(codec::gzip, utf16)), utf8);
  EXPECT_TRUE(refusal("a", utf16 + "\x3d\xd8").starts_with("a: at byte 180002: "));
  EXPECT_THROW(check_encoding("no-such-set"), usage_error);
  EXPECT_THROW(check_encoding(""), usage_error);
}

}  // namespace
}  // namespace gpumr::test
