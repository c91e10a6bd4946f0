#include "io/unpack.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <new>
#include <string_view>
#include <utility>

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

bool IsGzip(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

absl::Status CheckFormat(std::string_view start) {
  for (const auto& [magic, remedy] : kFormats) {
    if (start.starts_with(magic)) return Invalid(remedy);
  }
  return absl::OkStatus();
}

absl::Status Gunzip(z_stream& stream, std::string_view packed, bool is_last,
                    std::string& text) {
  // zlib counts in 32 bits.
  constexpr size_t kStep = size_t{1} << 30U;
  constexpr uInt kRoom = 65536;
  std::string out(kRoom, '\0');
  int result = Z_OK;
  do {
    const auto given = static_cast<uInt>(std::min(packed.size(), kStep));
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
    stream.next_out = reinterpret_cast<Bytef*>(out.data());
    stream.avail_in = given;
    stream.avail_out = kRoom;
    result = inflate(&stream, Z_NO_FLUSH);
    packed.remove_prefix(given - stream.avail_in);
    text.append(out, 0, kRoom - stream.avail_out);
    // A file may be several members, one after another.
    if (result == Z_STREAM_END) inflateReset(&stream);
  } while (result == Z_OK || result == Z_STREAM_END);
  // Z_BUF_ERROR asks for more bytes, and total_in counts an unfinished
  // member's.
  if (result == Z_BUF_ERROR && !(is_last && stream.total_in > 0))
    return absl::OkStatus();
  return Invalid("this gzip file is damaged or cut short");
}

}  // namespace

void Unpacker::Ender::operator()(z_stream* stream) const {
  inflateEnd(stream);
  std::default_delete<z_stream>()(stream);
}

absl::Status Unpacker::Add(std::string_view bytes, bool are_last,
                           std::string& text) {
  const bool are_first = !std::exchange(started_, true);
  if (are_first && IsGzip(bytes)) {
    constexpr int kGzipOnly = 16;
    gzip_.reset(std::make_unique<z_stream>().release());
    if (inflateInit2(gzip_.get(), kGzipOnly + MAX_WBITS) != Z_OK)
      throw std::bad_alloc();
  }
  if (gzip_) {
    BEZMAP_RETURN_IF_ERROR(Gunzip(*gzip_, bytes, are_last, text));
  } else {
    text += bytes;
  }
  return are_first ? CheckFormat(text) : absl::OkStatus();
}

absl::StatusOr<std::string> Unpack(std::string bytes) {
  if (!IsGzip(bytes)) {
    BEZMAP_RETURN_IF_ERROR(CheckFormat(bytes));
    return bytes;
  }
  std::string text;
  BEZMAP_RETURN_IF_ERROR(Unpacker().Add(bytes, /*are_last=*/true, text));
  return text;
}

}  // namespace bezmap
