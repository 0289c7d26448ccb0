#include <cstdlib>

#include "formats/codecs/pieces.hpp"
#include "support/container_rows.hpp"

using namespace gpumr;

/// Reads the bytes in each framing, as a file and as a container's piece, which must agree where both succeed.
extern "C" int LLVMFuzzerTestOneInput(const u8* data, size_t size) {
  constexpr size_t most = 256 * kib;
  memory_budget memory(32 * mib);
  const job_context context{.memory = memory};
  workspace space(context);
  const std::string_view file = as_text({data, size});
  const codec by_magic = file.starts_with("BZh") ? codec::bzip2 : codec::zlib;
  for (const codec which : {codec::hadoop_snappy, codec::hadoop_lz4, by_magic}) {
    const auto as_file = test::unless_refused([&] {
      const std::string name = "file" + std::string(names_of(which).extension);
      decoded_input input = test::open_input(name, file, size % 2 == 0, space, {.encoding = "UTF-8"});
      input.text_start = 0;
      return std::pair(input.codec, test::read_decoded(input, 4 * kib, most));
    });
    const auto as_piece = test::unless_refused([&] {
      buffer<u8> plain(memory);
      space.scratch<piece_decoder>().append(which, {data, size}, most, plain);
      return std::pair(names_of(which).name, std::string(as_text(plain)));
    });
    if (as_file && as_piece && as_file != as_piece) std::abort();
  }
  if (file.starts_with("\xfd"
                       "7zXZ")) {
    test::unless_refused(
        [&] { return test::read_decoded(test::open_input("file", file, size % 2 == 0, space), 4 * kib, most); });
  }
  return 0;
}
