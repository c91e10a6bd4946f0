#include <iostream>

#include "cli/command.h"
#include "cli/output/json.h"
#include "cli/output/map_files.h"
#include "cli/output/outputs.h"
#include "cli/output/print.h"
#include "cli/output/summary.h"
#include "cli/pairs.h"
#include "cli/requests.h"
#include "cli/session_handle.h"
#include "core/base/status.h"
#include "io/control_points.h"
#include "io/weights.h"

namespace bezmap {
namespace {

class Fit final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return files_.Flags(
        {{"--out", &outputs_.map,
          "A .bezmap file, or control points as .csv, .tsv, .json or .yml"},
         outputs_.ReportFlag(),
         {"--meshgrid", &meshgrid_,
          "Print the fit's values at the weights in this file"},
         {"--json", &json_, "Print the result as JSON"}});
  }

  absl::Status Run() override {
    if (json_ && !meshgrid_.empty())
      return Invalid("give --json or --meshgrid, not both");
    BEZMAP_RETURN_IF_ERROR(
        outputs_.Check({files_.params, files_.values, meshgrid_}));
    files_.settings.set_design(v1::FitSettings::DESIGN_NONE);
    files_.settings.set_one_simplex(IsControlPointFile(outputs_.map));
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<SessionHandle> handle,
                            SessionHandle::Open({}));
    BEZMAP_RETURN_IF_ERROR(files_.Send(*handle).status());
    BEZMAP_ASSIGN_OR_RETURN(const v1::Session session,
                            handle->api().FindSession(handle->name()));
    if (session.status().map_version() == 0)
      return NotReady(session.status().notice());
    BEZMAP_RETURN_IF_ERROR(outputs_.Save(*handle, files_.values));
    if (meshgrid_.empty()) {
      json_ ? PrintJson(session) : PrintSummary(session);
      return absl::OkStatus();
    }
    std::cerr << DescribeOutcome(session) << '\n';
    BEZMAP_ASSIGN_OR_RETURN(const Spec spec, ParseSpec(session.spec()));
    const Problem& problem = *spec.problem;
    BEZMAP_ASSIGN_OR_RETURN(const Table table,
                            Table::OpenNumbers(meshgrid_, files_.header));
    BEZMAP_ASSIGN_OR_RETURN(const Matrix weights, ReadWeights(table, problem));
    return QueryInBatches(*handle, problem, weights, /*exact=*/false,
                          [&](const v1::BatchQueryResponse& answers) {
                            PrintCsvRows(answers, problem.objectives(),
                                         problem.outputs());
                          });
  }

 private:
  PairFiles files_;
  Outputs outputs_;
  std::string meshgrid_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeFit() { return std::make_unique<Fit>(); }

}  // namespace bezmap
