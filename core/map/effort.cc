#include "core/map/effort.h"

#include <algorithm>

namespace bezmap {
namespace {

// As shares of the map's tolerance. An audit measures what the nodes' add.
constexpr double kNodeAccuracy = 0.1;
constexpr double kAuditAccuracy = 1e-3;
constexpr double kLoosestAudit = 1e-5;
// The map's ratio of degrees of freedom is smooth, so these nodes decide it.
constexpr int kCoarseNodesPerAxis = 25;

}  // namespace

double AccuracyOf(const Task& task, double tolerance) {
  if (task.role == Role::kNode) return kNodeAccuracy * tolerance;
  // A sample without folds is never reported as a model.
  const bool steers =
      task.role == Role::kAudit || task.role == Role::kSelection;
  return steers && !task.cross_validate
             ? std::min(kLoosestAudit, kAuditAccuracy * tolerance)
             : 0;
}

bool NeedsFreedom(const Task& task) {
  if (task.role == Role::kNode)
    return task.index < kCoarseNodesPerAxis * (task.weight.size() - 1);
  return task.role != Role::kAudit || task.cross_validate;
}

}  // namespace bezmap
