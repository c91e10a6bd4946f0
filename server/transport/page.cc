#include "server/transport/page.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/status.h"
#include "core/bezier/faces.h"
#include "core/map/view.h"
#include "nlohmann/json.hpp"
#include "proto/answers.h"
#include "proto/digest.h"
#include "proto/fields.h"
#include "proto/session_name.h"
#include "server/transport/json.h"

namespace bezmap {
namespace {

constexpr unsigned char kScript[] = {
#embed "page.js"
};
constexpr unsigned char kStyle[] = {
#embed "page.css"
};

// A report should be small enough to mail. Its grids are thinned until it is.
constexpr size_t kMaxReportBytes = 10'000'000;
constexpr int kLeastResolution = 11;
constexpr size_t kMaxReportFaces = 10;
// These are shared out among a report's slices. More numbers in its grids would
// make it slow to open.
constexpr double kReportPoints = 101 * 101;
constexpr double kReportNumbers = 200'000;
constexpr int kReportOutputs = 64;
constexpr int kLeastOutputs = 12;

absl::string_view AsText(std::span<const unsigned char> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// `data` is JSON, as in messages.ts. `calls` lets it call its server.
std::string Page(const std::string& data, bool calls) {
  // Only this script may run.
  const std::string policy = absl::StrCat(
      "default-src 'none'; style-src 'unsafe-inline'; img-src data: blob:; "
      "base-uri 'none'; form-action 'none'; "
      "script-src 'sha256-",
      absl::Base64Escape(Sha256({AsText(kScript)})), "'",
      calls ? "; connect-src 'self'" : "");
  return absl::StrCat(
      "<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport "
      "content=\"width=device-width\">"
      "<meta http-equiv=Content-Security-Policy content=\"",
      policy,
      "\"><link rel=icon href=data:,>"
      "<title>bezmap</title><style>",
      AsText(kStyle),
      "</style><body>"
      "<script id=data type=application/json>",
      absl::StrReplaceAll(data, {{"<", "\\u003c"}}),
      "</script>"
      "<script>",
      AsText(kScript), "</script></body></html>\n");
}

// The first few faces, and the first one's slice through each selected model.
std::vector<Slice> ReportedSlices(const v1::Session& session) {
  const int objectives = session.objectives_size();
  std::vector<Face> faces = FacesOf(objectives, std::min(objectives, 3));
  faces.resize(std::min(faces.size(), kMaxReportFaces));
  std::vector<Slice> slices = {{faces[0], Vector::Zero(objectives)}};
  for (const Rule rule : kRules) {
    const v1::Answer* model = FindModel(session.status().selected(), rule);
    if (model == nullptr || model->weight().empty()) continue;
    const Vector weight = ViewOf(model->weight());
    Slice slice = Slice::Through(weight, faces[0]);
    if (slice.rest.sum() < 1 &&
        std::ranges::none_of(
            slices, [&](const Slice& held) { return held.Holds(weight); }))
      slices.push_back(std::move(slice));
  }
  for (const Face& face : std::span(faces).subspan(1))
    slices.push_back({face, Vector::Zero(objectives)});
  return slices;
}

absl::StatusOr<std::string> ViewsAsJson(Api& api, const std::string& name,
                                        const v1::Session& session,
                                        const std::vector<Slice>& slices,
                                        int resolution, int outputs) {
  std::vector<std::string> views;
  for (const Slice& slice : slices) {
    v1::GetViewRequest request;
    request.set_session(Pinned(name, session.uid()));
    request.set_resolution(resolution);
    request.set_leading(outputs);
    for (const int objective : slice.face)
      request.add_face(session.objectives(objective));
    Assign(slice.rest, request.mutable_rest());
    BEZMAP_ASSIGN_OR_RETURN(v1::View view, api.GetView(request, {}));
    view.clear_session();
    views.push_back(ToJson(view));
  }
  return absl::StrJoin(views, ",");
}

// What the page reads of a session. A report is passed on, so it gets no more.
v1::Session Outline(const v1::Session& whole, const std::string& title) {
  v1::Session outline;
  outline.set_name(title);
  *outline.mutable_objectives() = whole.objectives();
  *outline.mutable_outputs() = whole.outputs();
  *outline.mutable_status() = whole.status();
  outline.mutable_status()->clear_workers();
  v1::SessionSpec& spec = *outline.mutable_spec();
  spec.set_tolerance(whole.spec().tolerance());
  if (whole.spec().has_alpha()) spec.set_alpha(whole.spec().alpha());
  if (whole.spec().custom().has_penalties())
    spec.mutable_custom()->mutable_penalties();
  if (!whole.spec().has_builtin()) return outline;
  const v1::BuiltinProblem& problem = whole.spec().builtin();
  v1::BuiltinProblem& kept = *spec.mutable_builtin();
  kept.set_family(problem.family());
  kept.set_measure(problem.measure());
  *kept.mutable_classes() = problem.classes();
  *kept.mutable_recipe() = problem.recipe();
  v1::DataSummary& summary = *kept.mutable_summary();
  summary.set_rows(problem.summary().rows());
  *summary.mutable_scales() = problem.summary().scales();
  *summary.mutable_fold_sizes() = problem.summary().fold_sizes();
  if (problem.summary().has_null_cv_mean())
    summary.set_null_cv_mean(problem.summary().null_cv_mean());
  return outline;
}

}  // namespace

std::string LivePage(const std::string& grpc_address, bool uses_tls) {
  return Page(
      nlohmann::json({{"server", grpc_address}, {"tls", uses_tls}}).dump(),
      /*calls=*/true);
}

absl::StatusOr<std::string> MakeReport(Api& api, const std::string& session,
                                       const std::string& title) {
  BEZMAP_ASSIGN_OR_RETURN(const v1::Session whole, api.FindSession(session));
  const std::string outline = ToJson(Outline(whole, title));
  const std::vector<Slice> slices = ReportedSlices(whole);
  const auto count = static_cast<int>(slices.size());
  const int outputs = std::min(whole.outputs_size(),
                               std::max(kLeastOutputs, kReportOutputs / count));
  const int columns = outputs + 2 * whole.objectives_size();
  auto resolution = static_cast<int>(
      std::sqrt(std::min(kReportPoints, kReportNumbers / columns) / count));
  for (;; resolution = resolution * 4 / 5) {
    BEZMAP_ASSIGN_OR_RETURN(
        const std::string views,
        ViewsAsJson(api, session, whole, slices, resolution, outputs));
    std::string page = Page(absl::StrCat(R"({"report":{"session":)", outline,
                                         R"(,"views":[)", views, "]}}"),
                            /*calls=*/false);
    if (page.size() <= kMaxReportBytes || resolution <= kLeastResolution)
      return page;
  }
}

}  // namespace bezmap
