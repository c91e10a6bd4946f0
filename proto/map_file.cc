#include "proto/map_file.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "absl/strings/strip.h"
#include "core/base/status.h"
#include "core/map/rounding.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"
#include "proto/digest.h"
#include "proto/fields.h"
#include "proto/models.h"
#include "proto/released.h"

namespace bezmap {
namespace {

using google::protobuf::internal::WireFormatLite;

// The line end shows up a transfer in text mode.
constexpr absl::string_view kMagic = "BEZMAP\r\n";
constexpr uint32_t kFormatVersion = 2;
constexpr size_t kDigestBytes = 32;

// Whether the problem has what the map's answers rest on.
bool FitsModels(const v1::Map& map, const Problem& problem) {
  const bool has_expansions =
      problem.loss_model() != nullptr && !problem.stand_in;
  return (!map.exact() || problem.stand_in) &&
         (!map.has_gradient() || (has_expansions && !map.thresholded())) &&
         (map.least_objectives().empty() ||
          map.least_objectives_size() == problem.objectives()) &&
         std::ranges::all_of(map.solved_vertices(), [&](int m) {
           return m >= 0 && m < problem.objectives();
         });
}

std::string WriteEntryCodes(const Map& map) {
  // Measured first, since a string that grows is copied.
  size_t size = 0;
  EncodeEntries(map, [&](std::span<const int32_t> codes) {
    for (const int32_t code : codes) size += WireFormatLite::SInt32Size(code);
  });
  std::string bytes(size, '\0');
  auto* next = reinterpret_cast<uint8_t*>(bytes.data());
  EncodeEntries(map, [&](std::span<const int32_t> codes) {
    for (const int32_t code : codes)
      next = WireFormatLite::WriteSInt32NoTagToArray(code, next);
  });
  return bytes;
}

std::optional<PackedMatrix> ReadEntryCodes(const v1::Map& message,
                                           const Mesh& mesh, Index outputs) {
  const std::string& bytes = message.entry_codes();
  google::protobuf::io::CodedInputStream stream(
      reinterpret_cast<const uint8_t*>(bytes.data()),
      static_cast<int>(bytes.size()));
  std::optional<PackedMatrix> packed = DecodeEntries(
      mesh, message.kept_bits(), outputs, [&](std::span<int32_t> codes) {
        for (int32_t& code : codes) {
          uint32_t zigzag = 0;
          if (!stream.ReadVarint32(&zigzag)) return false;
          code = WireFormatLite::ZigZagDecode32(zigzag);
        }
        return true;
      });
  if (stream.CurrentPosition() != std::ssize(bytes)) return std::nullopt;
  return packed;
}

}  // namespace

v1::Chart ToProto(const Chart& chart) {
  v1::Chart message;
  for (const auto& [low, high, end] : chart.axes()) {
    v1::Chart::Axis& axis = *message.add_axes();
    axis.set_low(low);
    axis.set_high(high);
    axis.set_end(end);
  }
  return message;
}

absl::StatusOr<Chart> FromProto(const v1::Chart& message,
                                const Problem& problem) {
  std::vector<Chart::Axis> axes;
  for (const v1::Chart::Axis& stored : message.axes()) {
    const Chart::Axis axis{stored.low(), stored.high(), stored.end()};
    if (axis.low > 0 && axis.high > 0 && axis.end > 0 &&
        std::isnormal(axis.Stretch(axis.end)))
      axes.push_back(axis);
  }
  if (std::ssize(axes) != message.axes_size() ||
      axes.size() != problem.penalties.terms.size())
    return Invalid("the chart does not fit the problem");
  return Chart(static_cast<int>(problem.objectives()) - 1, std::move(axes));
}

v1::Map ToProto(const Map& map) {
  v1::Map message;
  *message.mutable_chart() = ToProto(map.chart);
  if (map.mesh)
    Assign(map.mesh->cuts(), message.mutable_mesh()->mutable_cuts());
  message.set_degree(map.net.basis.degree());
  Assign(map.net.control_points, message.mutable_control_points());
  message.set_kept_bits(map.kept_bits);
  if (map.kept_bits > 0) message.set_entry_codes(WriteEntryCodes(map));
  message.set_thresholded(map.channels.thresholded);
  message.set_has_intercept(map.channels.intercept);
  message.set_has_objectives(map.channels.objectives);
  message.set_has_freedom(map.channels.freedom);
  message.set_has_validation(map.channels.validation);
  message.set_log_validation(map.channels.log_validation);
  message.set_saturating_rows(map.channels.saturating_rows);
  Assign(map.cell_errors, message.mutable_cell_errors());
  Assign(map.unvalidated_cells, message.mutable_unvalidated_cells());
  message.set_least_aicc(map.least_aicc);
  message.set_has_gradient(map.channels.gradient);
  message.set_has_error(map.channels.error);
  message.set_exact(map.exact);
  Assign(map.solved_vertices, message.mutable_solved_vertices());
  Assign(map.least_objectives, message.mutable_least_objectives());
  if (map.objective_model)
    *message.mutable_objective_model() = ToProto(*map.objective_model);
  if (map.coverage.sites.size() > 0) {
    Assign(map.coverage.sites, message.mutable_coverage()->mutable_sites());
    Assign(map.coverage.scales, message.mutable_coverage()->mutable_scales());
    message.mutable_coverage()->set_reach(map.coverage.reach);
  }
  return message;
}

absl::StatusOr<std::shared_ptr<const Map>> FromProto(
    v1::Map message, std::shared_ptr<const Problem> problem) {
  UpgradeMap(*problem, message);
  BEZMAP_ASSIGN_OR_RETURN(Chart chart, FromProto(message.chart(), *problem));
  const Channels channels{message.thresholded(),     message.has_intercept(),
                          message.has_objectives(),  message.has_freedom(),
                          message.has_validation(),  message.log_validation(),
                          message.saturating_rows(), message.has_gradient(),
                          message.has_error()};
  BEZMAP_ASSIGN_OR_RETURN(
      BernsteinBasis basis,
      BernsteinBasis::Create(chart.dimension() + 1, message.degree()));
  std::shared_ptr<const Mesh> mesh;
  if (message.has_mesh()) {
    BEZMAP_ASSIGN_OR_RETURN(Mesh cut,
                            Mesh::FromCuts(chart.dimension(), chart.is_box(),
                                           ListOf(message.mesh().cuts())));
    mesh = std::make_shared<Mesh>(std::move(cut));
  }
  const Index rows = mesh ? std::ssize(mesh->nodes()) : basis.size();
  const Index width = ChannelLayout(*problem, channels).width;
  const Index coded = message.kept_bits() != 0 ? problem->outputs() : 0;
  const v1::Map::Coverage& coverage = message.coverage();
  const Index site_width =
      coverage.scales().empty() ? problem->objectives() : problem->outputs();
  if ((mesh && message.degree() != 2) ||
      coverage.sites_size() % site_width != 0 ||
      coverage.scales_size() % problem->outputs() != 0 ||
      coverage.scales_size() > site_width ||
      (problem->data && !(channels.intercept && channels.objectives)) ||
      message.control_points_size() != rows * (width - coded) ||
      std::ssize(message.entry_codes()) < rows * coded ||
      (coded == 0 && !message.entry_codes().empty()) ||
      message.kept_bits() < 0 ||
      message.kept_bits() > (mesh ? kMostKeptBits : 0) ||
      message.cell_errors_size() != (mesh ? std::ssize(mesh->cells()) : 1) ||
      !std::ranges::is_sorted(message.unvalidated_cells()) ||

      !FitsModels(message, *problem)) {
    return Invalid("the map's parts do not fit together");
  }
  Matrix points = Eigen::Map<const Matrix>(message.control_points().data(),
                                           rows, width - coded);
  std::optional<PackedMatrix> packed =
      coded > 0 ? ReadEntryCodes(message, *mesh, coded) : PackedMatrix();
  if (!packed || !points.allFinite())
    return Invalid("the map's parts do not fit together");
  std::shared_ptr<const ObjectiveModel> model;
  if (message.has_objective_model()) {
    BEZMAP_ASSIGN_OR_RETURN(model,
                            FromProto(message.objective_model(), *problem));
  }
  return std::make_shared<Map>(Map{
      std::move(problem),
      std::move(chart),
      std::move(mesh),
      {std::move(basis), std::move(points)},
      channels,
      ListOf(message.cell_errors()),
      {Eigen::Map<const Matrix>(coverage.sites().data(),
                                coverage.sites_size() / site_width, site_width),
       ViewOf(coverage.scales()), coverage.reach()},
      ListOf(message.unvalidated_cells()),
      message.has_least_aicc() ? message.least_aicc() : -kInfinity,
      ListOf(message.solved_vertices()),
      ViewOf(message.least_objectives()),
      std::move(model),
      message.exact(),
      message.kept_bits(),
      *std::move(packed)});
}

std::string EncodeMapFile(const v1::MapFile& file) {
  std::string content(kMagic);
  content.reserve(file.ByteSizeLong() + 2 * kDigestBytes);
  content.append(reinterpret_cast<const char*>(&kFormatVersion),
                 sizeof kFormatVersion);
  // It fails only past 2 GiB, which the limits on a map rule out.
  static_cast<void>(file.AppendToString(&content));
  content += Sha256({content});
  return content;
}

absl::StatusOr<v1::MapFile> DecodeMapFile(absl::string_view content) {
  absl::string_view body = content;
  if (!absl::ConsumePrefix(&body, kMagic)) {
    return Invalid("this is not a bezmap map file");
  }
  uint32_t version = 0;
  body.remove_prefix(
      body.copy(reinterpret_cast<char*>(&version), sizeof version));
  if (version > kFormatVersion) {
    return Invalid("the map has format version ", version,
                   " and this bezmap reads up to ", kFormatVersion,
                   "; upgrade bezmap");
  }
  v1::MapFile file;
  if (body.size() < kDigestBytes ||
      !absl::ConsumeSuffix(
          &body, Sha256({content.substr(0, content.size() - kDigestBytes)})) ||
      !file.ParseFromArray(body.data(), static_cast<int>(body.size()))) {
    return Invalid("the map file is damaged or cut short");
  }
  return file;
}

}  // namespace bezmap
