#include "embedded/tuning.h"

#include <span>

#include "client/training_data.h"
#include "core/base/status.h"
#include "io/data_file.h"
#include "io/number.h"
#include "proto/coding.h"
#include "proto/fields.h"
#include "proto/prediction.h"

namespace bezmap {
namespace {

std::span<const double> SpanOf(const v1::Doubles& doubles) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the caller lends its arrays.
  return {reinterpret_cast<const double*>(doubles.address()),
          static_cast<size_t>(doubles.size())};
}

FeatureValues ValuesOf(const v1::TuneRequest::Values& message) {
  FeatureValues values{.each = ViewOf(message.each())};
  for (const auto& [name, value] : message.named())
    values.named.push_back({"", name, FullPrecision(value)});
  return values;
}

TuningOptions OptionsOf(const v1::TuneRequest& request) {
  TuningOptions options{
      .columns = {.excluded = ListOf(request.excluded()),
                  .categorical = ListOf(request.categorical()),
                  .all_levels = request.all_levels(),
                  .keep_ids = request.keep_ids()},
      .penalties = {.penalty = request.penalty(),
                    .per_group = request.per_group(),
                    .factors = ValuesOf(request.factors()),
                    .lower = ValuesOf(request.lower()),
                    .upper = ValuesOf(request.upper()),
                    .unpenalized = ListOf(request.unpenalized())},
      .upload = request.remote() && !request.no_upload(),
      .with_loss_model = !request.no_upload(),
      .spec = request.session().spec()};
  for (int i = 0; i < request.groups_size(); ++i)
    options.penalties.groups.push_back(
        {"--groups", i < request.grouped_size() ? request.grouped(i) : "",
         request.groups(i)});
  return options;
}

// Splits are given for all rows, of which some may have been dropped.
void SetSplits(std::span<const double> splits, Index count, FileRows& rows) {
  if (splits.empty()) return;
  std::vector<int64_t> kept = rows.lines;
  for (int64_t& line : kept) --line;
  rows.data.splits = Eigen::Map<const Matrix>(
      splits.data(), std::ssize(splits) / count, count)(Eigen::all, kept);
}

}  // namespace

absl::StatusOr<TuningRequest> PrepareTuning(const v1::TuneRequest& request) {
  TuningOptions options = OptionsOf(request);
  std::vector<FrameColumn> columns;
  for (const v1::TuneRequest::Column& column : request.columns())
    columns.push_back(
        {column.name(), SpanOf(column.values()), ListOf(column.texts())});
  const Index count = columns.empty() ? 0 : std::ssize(columns[0].values);
  BEZMAP_ASSIGN_OR_RETURN(const Frame frame, Frame::Create(std::move(columns)));
  BEZMAP_ASSIGN_OR_RETURN(Schema schema,
                          StartSchema(options.spec.builtin(), options.columns));
  BEZMAP_ASSIGN_OR_RETURN(
      FileRows rows,
      ReadFrame(frame, FromProto(request.sparse()), request.sparse().rows(),
                schema, Purpose::kNewProblem, options.columns));
  SetSchema(schema, *options.spec.mutable_builtin());
  SetSplits(SpanOf(request.splits()), count, rows);
  BEZMAP_ASSIGN_OR_RETURN(Dataset data,
                          FinishData(std::move(rows), options.spec));
  return PrepareTuning(request.session().name(), options, std::move(data));
}

}  // namespace bezmap
