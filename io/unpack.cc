#include "io/unpack.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "absl/cleanup/cleanup.h"
#include "core/base/status.h"

namespace bezmap {
namespace {

using namespace std::string_view_literals;

struct Format {
  std::string_view magic;
  const char* remedy;
};

constexpr std::array<Format, 7> kFormats = {{
    {"PAR1\x15"sv,
     "this is a Parquet file; save it as CSV, or read it with "
     "pandas.read_parquet and tune the frame in Python"},
    {"ARROW1\0"sv,
     "this is an Arrow file; save it as CSV, or read it with "
     "pandas.read_feather and tune the frame in Python"},
    {"PK\x03\x04"sv,
     "this is an Excel workbook or another zip archive; save the sheet as CSV "
     "UTF-8, or read it with pandas.read_excel and tune the frame in Python"},
    {"\xD0\xCF\x11\xE0"sv,
     "this is an Excel workbook; save the sheet as CSV UTF-8, or read it with "
     "pandas.read_excel and tune the frame in Python"},
    {"\x28\xB5\x2F\xFD"sv,
     "this is compressed by zstd; pipe it in with `zstdcat FILE |` and the "
     "name -"},
    {"\xFD\x37zXZ"sv,
     "this is compressed by xz; pipe it in with `xzcat FILE |` and the name -"},
    {"BZh91AY"sv,
     "this is compressed by bzip2; pipe it in with `bzcat FILE |` and the name "
     "-"},
}};

absl::StatusOr<std::string> Gunzip(std::string_view packed) {
  // zlib counts in 32 bits.
  constexpr size_t kStep = size_t{1} << 30U;
  constexpr int kGzipOnly = 16;
  z_stream stream{};
  if (inflateInit2(&stream, kGzipOnly + MAX_WBITS) != Z_OK)
    throw std::bad_alloc();
  const absl::Cleanup end = [&] { inflateEnd(&stream); };
  std::string text(4 * packed.size(), '\0');
  for (size_t filled = 0;;) {
    if (filled == text.size()) text.resize(2 * filled);
    const auto given = static_cast<uInt>(std::min(packed.size(), kStep));
    const auto room = static_cast<uInt>(std::min(text.size() - filled, kStep));
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
    stream.next_out = reinterpret_cast<Bytef*>(&text[filled]);
    stream.avail_in = given;
    stream.avail_out = room;
    const int result = inflate(&stream, Z_NO_FLUSH);
    packed.remove_prefix(given - stream.avail_in);
    filled += room - stream.avail_out;
    if (result == Z_OK) continue;
    if (result != Z_STREAM_END)
      return Invalid("this gzip file is damaged or cut short");
    if (packed.empty()) {
      text.resize(filled);
      return text;
    }
    // A file may be several members, one after another.
    inflateReset(&stream);
  }
}

}  // namespace

absl::StatusOr<std::string> Unpack(std::string bytes) {
  if (bytes.starts_with("\x1F\x8B")) {
    BEZMAP_ASSIGN_OR_RETURN(bytes, Gunzip(bytes));
  }
  for (const auto& [magic, remedy] : kFormats) {
    if (bytes.starts_with(magic)) return Invalid(remedy);
  }
  return bytes;
}

}  // namespace bezmap
