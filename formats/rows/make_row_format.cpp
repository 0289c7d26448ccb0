#include "formats/containers/container_formats.hpp"
#include "formats/rows/compressed_formats.hpp"
#include "formats/rows/text_formats.hpp"

namespace gpumr {
namespace {

codec codec_for(compression choice) {
  switch (choice) {
    case compression::none: break;
    case compression::gzip: return codec::gzip;
    case compression::deflate: return codec::zlib;
    case compression::bzip2: return codec::bzip2;
    case compression::snappy: return codec::hadoop_snappy;
    case compression::lz4: return codec::hadoop_lz4;
    case compression::zstd: return codec::zstd;
  }
  return codec::none;
}

}  // namespace

std::unique_ptr<row_format> make_row_format(const row_format_request& request) {
  const codec which = codec_for(request.options.compress);
  if (request.options.format == output_format::seq) return make_sequence_file_format(request, which);
  if (request.options.format == output_format::rc) return make_rcfile_format(request, which);
  std::unique_ptr<row_format> text = make_text_format(request);
  if (which == codec::none) return text;
  return make_compressed_format(std::move(text), which);
}

}  // namespace gpumr
