#ifndef BEZMAP_PROTO_ENUMS_H_
#define BEZMAP_PROTO_ENUMS_H_

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "absl/strings/ascii.h"
#include "bezmap/v1/service.pb.h"
#include "core/base/status.h"
#include "core/bezier/design.h"
#include "core/loss/measure.h"
#include "core/map/fit/options.h"
#include "core/penalty/penalty.h"
#include "core/plan/plan.h"
#include "core/problem/selection.h"

namespace bezmap {

// The values of a core enum and of its proto's, side by side, so that neither
// one's order means anything to the other.
template <typename Core, typename Proto>
struct EnumTable {
  std::initializer_list<std::pair<Core, Proto>> pairs;

  Proto ToProto(Core value) const {
    return std::ranges::find(pairs, value, &std::pair<Core, Proto>::first)
        ->second;
  }

  absl::StatusOr<Core> FromProto(Proto value) const {
    const auto* found =
        std::ranges::find(pairs, value, &std::pair<Core, Proto>::second);
    if (found != pairs.end()) return found->first;
    const auto* type = google::protobuf::GetEnumDescriptor<Proto>();
    std::string names;
    for (const auto& pair : pairs)
      absl::StrAppend(
          &names, names.empty() ? "" : ", ",
          std::string(type->FindValueByNumber(pair.second)->name()));
    return Invalid("the ", absl::AsciiStrToLower(std::string(type->name())),
                   " must be one of ", names);
  }
};

inline const EnumTable<PenaltyTerm::Kind, v1::PenaltyTerm::Kind> kTermKinds = {
    {{PenaltyTerm::Kind::kL1, v1::PenaltyTerm::KIND_L1},
     {PenaltyTerm::Kind::kL2, v1::PenaltyTerm::KIND_L2},
     {PenaltyTerm::Kind::kGroups, v1::PenaltyTerm::KIND_GROUPS},
     {PenaltyTerm::Kind::kOneGroup, v1::PenaltyTerm::KIND_ONE_GROUP},
     {PenaltyTerm::Kind::kOneGroupRidge, v1::PenaltyTerm::KIND_ONE_GROUP_RIDGE},
     {PenaltyTerm::Kind::kFused, v1::PenaltyTerm::KIND_FUSED},
     {PenaltyTerm::Kind::kSmooth, v1::PenaltyTerm::KIND_SMOOTH}}};

inline const EnumTable<Measure, v1::BuiltinProblem::Measure> kMeasures = {
    {{Measure::kDeviance, v1::BuiltinProblem::MEASURE_UNSPECIFIED},
     {Measure::kSquaredError, v1::BuiltinProblem::MEASURE_SQUARED_ERROR},
     {Measure::kAbsoluteError, v1::BuiltinProblem::MEASURE_ABSOLUTE_ERROR},
     {Measure::kMisclassification,
      v1::BuiltinProblem::MEASURE_MISCLASSIFICATION},
     {Measure::kAuc, v1::BuiltinProblem::MEASURE_AUC},
     {Measure::kConcordance, v1::BuiltinProblem::MEASURE_C_INDEX}}};

inline const EnumTable<Role, v1::Role> kRoles = {
    {{Role::kUnrequested, v1::ROLE_UNREQUESTED},
     {Role::kNode, v1::ROLE_NODE},
     {Role::kAudit, v1::ROLE_AUDIT},
     {Role::kSelection, v1::ROLE_SELECTION},
     {Role::kDesign, v1::ROLE_DESIGN}}};

inline const EnumTable<Phase, v1::Phase> kPhases = {
    {{Phase::kRefining, v1::PHASE_REFINING},
     {Phase::kAuditing, v1::PHASE_AUDITING},
     {Phase::kSelecting, v1::PHASE_SELECTING},
     {Phase::kFinished, v1::PHASE_FINISHED}}};

inline const EnumTable<StopReason, v1::StopReason> kStopReasons = {
    {{StopReason::kNone, v1::STOP_REASON_UNSPECIFIED},
     {StopReason::kConverged, v1::STOP_REASON_CONVERGED},
     {StopReason::kBudget, v1::STOP_REASON_BUDGET},
     {StopReason::kNoProgress, v1::STOP_REASON_NO_PROGRESS},
     {StopReason::kFailedSolves, v1::STOP_REASON_FAILED_SOLVES},
     {StopReason::kSizeLimit, v1::STOP_REASON_SIZE_LIMIT},
     {StopReason::kInterrupted, v1::STOP_REASON_INTERRUPTED},
     {StopReason::kFixedDesign, v1::STOP_REASON_FIXED_DESIGN}}};

inline const EnumTable<Rule, v1::SelectModelRequest::Rule> kSelectionRules = {
    {{Rule::kMin, v1::SelectModelRequest::RULE_MIN},
     {Rule::kOneSe, v1::SelectModelRequest::RULE_ONE_SE},
     {Rule::kAicc, v1::SelectModelRequest::RULE_AICC}}};

inline const EnumTable<FitMethod, v1::FitSettings::Method> kFitMethods = {
    {{FitMethod::kAllAtOnce, v1::FitSettings::METHOD_ALL_AT_ONCE},
     {FitMethod::kInductiveSkeleton,
      v1::FitSettings::METHOD_INDUCTIVE_SKELETON}}};

inline const EnumTable<Scaling, v1::FitSettings::Normalization> kScalings = {
    {{Scaling::kDefault, v1::FitSettings::NORMALIZATION_UNSPECIFIED},
     {Scaling::kNone, v1::FitSettings::NORMALIZATION_NONE},
     {Scaling::kRange, v1::FitSettings::NORMALIZATION_MAX},
     {Scaling::kDeviation, v1::FitSettings::NORMALIZATION_STD},
     {Scaling::kQuantiles, v1::FitSettings::NORMALIZATION_QUANTILE}}};

inline const EnumTable<DesignKind, v1::FitSettings::Design> kDesigns = {
    {{DesignKind::kUniform, v1::FitSettings::DESIGN_UNIFORM},
     {DesignKind::kSobol, v1::FitSettings::DESIGN_SOBOL},
     {DesignKind::kLattice, v1::FitSettings::DESIGN_LATTICE},
     {DesignKind::kElasticNetGrid, v1::FitSettings::DESIGN_ELASTIC_NET_GRID},
     {DesignKind::kSkeleton, v1::FitSettings::DESIGN_SKELETON}}};

}  // namespace bezmap

#endif  // BEZMAP_PROTO_ENUMS_H_
