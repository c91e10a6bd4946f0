#include "proto/records.h"

#include "core/base/status.h"
#include "proto/enums.h"
#include "proto/fields.h"
#include "proto/map_file.h"
#include "proto/released.h"
#include "proto/samples.h"

namespace bezmap {

v1::TaskRecord ToRecord(const Task& task) {
  v1::TaskRecord record;
  Assign(task.weight, record.mutable_weight());
  record.set_role(kRoles.ToProto(task.role));
  record.set_cross_validate(task.cross_validate);
  record.set_round(task.round);
  record.set_index(task.index);
  record.set_share(task.share);
  record.set_skip_freedom(!task.needs_freedom);
  record.set_accuracy(task.accuracy);
  return record;
}

Task FromRecord(const v1::TaskRecord& record) {
  return {ViewOf(record.weight()),
          kRoles.FromProto(record.role()).value_or(Role::kUnrequested),
          record.cross_validate(),
          record.round(),
          record.index(),
          record.share(),
          !record.skip_freedom(),
          record.accuracy()};
}

v1::PlanRecord ToRecord(const Plan& plan) {
  v1::PlanRecord record;
  record.set_round(plan.round);
  record.set_phase(kPhases.ToProto(plan.phase));
  record.set_stop_reason(kStopReasons.ToProto(plan.stop_reason));
  for (const Task& task : plan.tasks) *record.add_tasks() = ToRecord(task);
  Assign(plan.cuts, record.mutable_cuts());
  record.set_spent(plan.spent);
  record.set_error(plan.error);
  record.set_validation_error(plan.validation_error);
  Assign(plan.calibration, record.mutable_calibration());
  for (const Plan::Milestone& milestone : plan.history) {
    v1::PlanRecord::Milestone* entry = record.add_history();
    entry->set_samples(milestone.samples);
    entry->set_error(milestone.error);
  }
  *record.mutable_chart() = ToProto(plan.chart);
  record.set_selected(plan.selected);
  record.set_modelled(plan.modelled);
  Assign(plan.unsolved_weights, record.mutable_unsolved_weights());
  Assign(plan.warm_starts, record.mutable_warm_starts());
  record.set_reopened(plan.reopened);
  return record;
}

absl::StatusOr<Plan> FromRecord(const v1::PlanRecord& record,
                                const Problem& problem) {
  BEZMAP_ASSIGN_OR_RETURN(
      Chart chart,
      FromProto(record.has_chart() ? record.chart() : ReleasedChart(problem),
                problem));
  BEZMAP_ASSIGN_OR_RETURN(const Phase phase, kPhases.FromProto(record.phase()));
  BEZMAP_ASSIGN_OR_RETURN(const StopReason reason,
                          kStopReasons.FromProto(record.stop_reason()));
  Plan plan{.round = record.round(),
            .phase = phase,
            .stop_reason = reason,
            .warm_starts = RowsOf(record.warm_starts(), problem.outputs()),
            .chart = std::move(chart),
            .modelled = record.modelled() && problem.loss_model() != nullptr,
            .cuts = ListOf(record.cuts()),
            .spent = record.spent(),
            .error = record.error(),
            .validation_error = record.validation_error(),
            .calibration = ListOf(record.calibration()),
            .selected = record.selected(),
            .unsolved_weights =
                RowsOf(record.unsolved_weights(), problem.objectives()),
            .reopened = record.reopened()};
  for (const auto& task : record.tasks())
    plan.tasks.push_back(FromRecord(task));
  for (const auto& milestone : record.history()) {
    plan.history.push_back({milestone.samples(), milestone.error()});
  }
  if (!record.has_chart()) UpgradePlan(problem, plan);
  return plan;
}

v1::SampleRecord ToRecord(const Sample& sample, const std::string& id) {
  v1::SampleRecord record;
  *record.mutable_sample() = ToProto(sample, id);
  *record.mutable_task() = ToRecord(sample.task);
  record.mutable_task()->clear_weight();
  return record;
}

Sample FromRecord(const v1::SampleRecord& record) {
  return FromProto(record.sample(), FromRecord(record.task()));
}

}  // namespace bezmap
