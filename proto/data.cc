#include "proto/data.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>
#include <vector>

#include "core/base/status.h"
#include "proto/digest.h"

namespace bezmap {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr double kFormatVersion = 1;
using Header = std::array<double, 3>;  // Version, rows, features.

absl::string_view BytesOf(const auto& doubles) {
  return {reinterpret_cast<const char*>(doubles.data()),
          doubles.size() * sizeof(double)};
}

template <typename Consume>
std::string WithParts(const Dataset& data, Consume consume) {
  const Header header = {kFormatVersion, static_cast<double>(data.rows()),
                         static_cast<double>(data.features())};
  const std::vector<double> folds(data.folds.begin(), data.folds.end());
  return consume(BytesOf(header), BytesOf(data.columns), BytesOf(folds));
}

bool IsCount(double value, double limit) {
  return value >= 0 && value < limit && value == std::floor(value);
}

absl::StatusOr<Header> ReadHeader(absl::string_view content) {
  Header header{};
  content.copy(reinterpret_cast<char*>(header.data()), sizeof header);
  const auto [version, rows, features] = header;
  if (version != kFormatVersion) {
    return Invalid("the data does not begin with format version 1");
  }
  if (!IsCount(rows, 2e9) || !IsCount(features, 2e9) ||
      (3 + rows * (features + 2)) * sizeof(double) !=
          static_cast<double>(content.size())) {
    return Invalid("the data has ", content.size(), " bytes, which is not ",
                   rows, " rows of ", features, " features");
  }
  return header;
}

}  // namespace

std::string EncodeData(const Dataset& data) {
  return WithParts(data, [](auto... parts) { return absl::StrCat(parts...); });
}

std::string DataVersion(const Dataset& data) {
  return WithParts(data, [](auto... parts) { return HexSha256({parts...}); });
}

absl::Status CheckEncodedData(absl::string_view content) {
  return ReadHeader(content).status();
}

absl::StatusOr<Dataset> DecodeData(absl::string_view content) {
  BEZMAP_ASSIGN_OR_RETURN(const Header header, ReadHeader(content));
  content.remove_prefix(sizeof header);
  const auto take = [&](auto& doubles) {
    content.remove_prefix(content.copy(reinterpret_cast<char*>(doubles.data()),
                                       doubles.size() * sizeof(double)));
  };
  Dataset data{
      Matrix(static_cast<Index>(header[2]) + 1, static_cast<Index>(header[1])),
      {}};
  take(data.columns);
  Vector folds(data.rows());
  take(folds);
  for (const double fold : folds) {
    if (!IsCount(fold, Dataset::kMaxFolds)) {
      return Invalid("the data has a row in fold ", fold);
    }
    data.folds.push_back(static_cast<int>(fold));
  }
  return data;
}

}  // namespace bezmap
