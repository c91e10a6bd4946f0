#include "proto/data.h"

#include <array>
#include <bit>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "core/base/status.h"
#include "core/data/folds.h"
#include "proto/digest.h"

namespace bezmap {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr double kMaxUploadBytes = 0x1p33;

// Layout 1 has only the first three, and layout 2 the first six.
struct Header {
  double layout;
  double rows;
  double features;
  double sparse_entries = -1;
  double has_weights = 0;
  double has_offsets = 0;
  double splits = 0;
  double targets = 1;

  bool is_sparse() const { return sparse_entries >= 0; }
  size_t bytes() const {
    return layout < 3 ? 3 * static_cast<size_t>(layout) * sizeof(double)
                      : sizeof(Header);
  }
};

absl::string_view BytesOf(const auto& doubles) {
  return {reinterpret_cast<const char*>(doubles.data()),
          doubles.size() * sizeof(double)};
}

template <typename Consume>
std::string WithParts(const Dataset& data, Consume consume) {
  const bool sparse = data.sparse.count() > 0;
  double layout =
      sparse || data.weights.size() + data.offsets.size() > 0 ? 2 : 1;
  if (data.splits.rows() > 0 || data.targets.rows() > 1) layout = 3;
  const Header header = {
      layout,
      static_cast<double>(data.rows()),
      static_cast<double>(data.features()),
      sparse ? static_cast<double>(data.sparse.values.size()) : -1,
      data.weights.size() > 0 ? 1.0 : 0.0,
      data.offsets.size() > 0 ? 1.0 : 0.0,
      static_cast<double>(data.splits.rows()),
      static_cast<double>(data.targets.rows())};
  const auto doubles = [](std::span<const int> list) {
    return std::vector<double>(list.begin(), list.end());
  };
  return consume(
      absl::string_view(reinterpret_cast<const char*>(&header), header.bytes()),
      BytesOf(doubles(std::span(data.sparse.starts).subspan(1))),
      BytesOf(doubles(data.sparse.rows)), BytesOf(data.sparse.values),
      BytesOf(data.dense), BytesOf(data.targets), BytesOf(doubles(data.folds)),
      BytesOf(data.weights), BytesOf(data.offsets), BytesOf(data.splits));
}

bool IsCount(double value, double limit = 2e9) {
  return value >= 0 && value < limit && value == std::floor(value);
}

// Of data that begins with `start`, and has `size` bytes so far. Empty if the
// header is still to come.
absl::StatusOr<std::optional<Header>> ReadHeader(absl::string_view start,
                                                 size_t size, bool whole) {
  Header header{};
  if (!whole && size < sizeof(double)) return std::nullopt;
  start.copy(reinterpret_cast<char*>(&header.layout), sizeof(double));
  if (header.layout != 1 && header.layout != 2 && header.layout != 3) {
    return Invalid("the data does not begin with format version 1, 2 or 3");
  }
  if (!whole && size < header.bytes()) return std::nullopt;
  start.copy(reinterpret_cast<char*>(&header), header.bytes());
  const auto [layout, rows, features, entries, weights, offsets, splits,
              targets] = header;
  const double numbers =
      (header.is_sparse() ? features + 2 * entries : rows * features) +
      rows * (1 + targets + weights + offsets + splits);
  const double missing = static_cast<double>(header.bytes()) +
                         numbers * sizeof(double) - static_cast<double>(size);
  if (!whole && numbers * sizeof(double) > kMaxUploadBytes) {
    return Invalid("the data is larger than 8 GiB; leave it with the workers");
  }
  if (!IsCount(rows) || !IsCount(features) || !IsCount(entries + 1) ||
      !IsCount(weights, 2) || !IsCount(offsets, 2) ||
      !IsCount(splits, kMaxFolds + 1) || !IsCount(targets - 1) || rows == 0 ||
      missing < 0 || (whole && missing > 0)) {
    return Invalid("the data has ", size, " bytes, which is not ", rows,
                   " rows of ", features, " features");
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

absl::Status UploadCheck::Add(absl::string_view piece) {
  absl::StrAppend(&start_, piece.substr(0, sizeof(Header) - start_.size()));
  size_ += piece.size();
  return ReadHeader(start_, size_, /*whole=*/piece.empty()).status();
}

absl::StatusOr<Dataset> DecodeData(absl::string_view content) {
  BEZMAP_ASSIGN_OR_RETURN(const auto read,
                          ReadHeader(content, content.size(), /*whole=*/true));
  const Header header = read.value_or(Header());
  content.remove_prefix(header.bytes());
  const auto take = [&](auto& doubles) {
    content.remove_prefix(content.copy(reinterpret_cast<char*>(doubles.data()),
                                       doubles.size() * sizeof(double)));
  };
  const auto take_counts = [&](double count, double limit, const char* name,
                               std::vector<int>& list) -> absl::Status {
    Vector values(static_cast<Index>(count));
    take(values);
    for (const double value : values) {
      if (!IsCount(value, limit))
        return Invalid("the data has ", value, " as a ", name);
      list.push_back(static_cast<int>(value));
    }
    return absl::OkStatus();
  };
  Dataset data;
  if (header.is_sparse()) {
    BEZMAP_RETURN_IF_ERROR(take_counts(header.features,
                                       header.sparse_entries + 1,
                                       "column's end", data.sparse.starts));
    BEZMAP_RETURN_IF_ERROR(take_counts(header.sparse_entries, header.rows,
                                       "row", data.sparse.rows));
    data.sparse.values.resize(data.sparse.rows.size());
    take(data.sparse.values);
  }
  const auto rows = static_cast<Index>(header.rows);
  data.dense.resize(
      header.is_sparse() ? 0 : static_cast<Index>(header.features), rows);
  take(data.dense);
  data.targets.resize(static_cast<Index>(header.targets), rows);
  take(data.targets);
  BEZMAP_RETURN_IF_ERROR(
      take_counts(header.rows, kMaxFolds, "fold", data.folds));
  data.weights.resize(header.has_weights > 0 ? rows : 0);
  take(data.weights);
  data.offsets.resize(header.has_offsets > 0 ? rows : 0);
  take(data.offsets);
  data.splits.resize(static_cast<Index>(header.splits),
                     header.splits > 0 ? rows : 0);
  take(data.splits);
  return data;
}

}  // namespace bezmap
