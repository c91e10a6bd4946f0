#include "cli/command.h"
#include "cli/flag_values.h"
#include "cli/output/map_files.h"
#include "cli/output/outputs.h"
#include "cli/requests.h"
#include "cli/session_handle.h"
#include "core/base/status.h"
#include "io/exports/exports.h"
#include "io/files.h"
#include "proto/prediction.h"

namespace bezmap {
namespace {

class Export final : public Command {
 public:
  std::vector<Flag> Flags() override {
    return remote_.Optional(model_.Flags(
        {{"map", &map_, "A map file, unless --session is given"},
         {"--out", &outputs_.map,
          "A .bezmap file, a model as .sql or .onnx, or control points as "
          ".csv, .tsv, .json or .yml"},
         outputs_.ReportFlag(),
         {"--face", &how_.face, "Keep only these objectives, as a,b"},
         {"--degree", &how_.degree,
          "Write the nearest single simplex of this degree"},
         {"--table", &table_,
          "The table that the SQL selects from (default data)"},
         {"--keep", &kept_, "Columns for it to hand on, as a,b"}}));
  }

  absl::Status Run() override {
    const std::string extension = ExtensionOf(outputs_.map);
    if (extension == ".sql" || extension == ".onnx")
      return ExportModel(extension == ".sql");
    if (model_.given() || !table_.empty() || !kept_.empty())
      return Invalid(
          "one model is saved as .sql or .onnx; `select --csv` prints its "
          "coefficients");
    if (outputs_.map.empty() &&
        (outputs_.report.empty() || !how_.face.empty() || how_.degree)) {
      return Invalid("give --out, or only --report");
    }
    BEZMAP_RETURN_IF_ERROR(outputs_.Check({map_}));
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<SessionHandle> handle,
                            SessionHandle::OpenMap(map_, remote_));
    return outputs_.Save(*handle, map_, how_);
  }

 private:
  absl::Status ExportModel(bool as_sql) const {
    if (!outputs_.report.empty() || !how_.face.empty() || how_.degree)
      return Invalid(
          "--report, --face and --degree are for a map, and not for one model");
    if (!as_sql && !(table_.empty() && kept_.empty()))
      return Invalid("--table and --keep are for SQL");
    BEZMAP_RETURN_IF_ERROR(CheckOutput(outputs_.map, {map_}));
    BEZMAP_ASSIGN_OR_RETURN(const std::unique_ptr<SessionHandle> handle,
                            SessionHandle::OpenMap(map_, remote_));
    BEZMAP_RETURN_IF_ERROR(SchemaOf(handle->spec()).status());
    BEZMAP_ASSIGN_OR_RETURN(const v1::Answer answer, model_.Find(*handle));
    BEZMAP_ASSIGN_OR_RETURN(const Model model, ModelOf(handle->spec(), answer));
    return WriteFile(outputs_.map,
                     as_sql
                         ? ToSql(model, table_.empty() ? kDefaultTable : table_,
                                 SplitList(kept_))
                         : ToOnnx(model));
  }

  ModelFlags model_;
  std::string table_;
  std::string kept_;
  RemoteFlags remote_;
  std::string map_;
  Outputs outputs_;
  Flattening how_;
};

}  // namespace

std::unique_ptr<Command> MakeExport() { return std::make_unique<Export>(); }

}  // namespace bezmap
