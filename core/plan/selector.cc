#include "core/plan/selector.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/status.h"
#include "core/plan/search/search.h"

namespace bezmap {
namespace {

// Rough solves move cv_mean by far less than the gains that the search goes
// for.
constexpr double kRoughAccuracy = 1e-4;
// A term with under this share of the strength counts as all but absent.
constexpr double kMinorShare = 0.02;

// A worker in another language may have passed the weight through floats.
bool IsSameWeight(const VectorView& a, const VectorView& b) {
  return ((a - b).array().abs() <= 1e-6 * a.array()).all();
}

const Sample* FindAnswer(const Task& task, const Samples& samples) {
  const auto found = std::ranges::find_if(samples, [&](const auto& sample) {
    const Task& own = sample->task;
    return own.role == Role::kSelection &&
           own.cross_validate == task.cross_validate &&
           own.accuracy == task.accuracy &&
           IsSameWeight(task.weight, own.weight);
  });
  return found == samples.end() ? nullptr : found->get();
}

// Coordinates in which near weights have near solutions.
Vector LogRatios(const Vector& weight, const Vector& units) {
  const Vector ratios = weight.tail(units.size()).cwiseQuotient(units) /
                        std::max(weight[0], kLeastLossWeight);
  return (ratios.array() + kMinorShare * ratios.sum() + kLeastLossWeight).log();
}

bool HasAlpha(const Vector& weight, double alpha) {
  return IsSameWeight(Eigen::Vector2d(alpha, 1 - alpha),
                      weight.tail(2) / weight.tail(2).sum());
}

// The index of each rule's choice among `figures`.
template <typename Answerer>
Selection ChooseEach(const Problem& problem, std::optional<double> alpha,
                     const std::vector<Answer>& figures, Answerer answer) {
  const bool one_path = alpha || problem.penalties.terms.size() == 1;
  Selection selection;
  for (const Rule rule : kRules) {
    const Answer* chosen = Choose(rule, figures, one_path);
    if (chosen != nullptr) selection[rule] = answer(chosen - figures.data());
  }
  return selection;
}

Selection SelectWithin(double accuracy, const Problem& problem,
                       std::optional<double> alpha, const Samples& samples) {
  Samples eligible;
  std::vector<Answer> figures;
  for (const auto& sample : samples) {
    const Task& task = sample->task;
    const bool for_map = task.role == Role::kNode || task.role == Role::kAudit;
    if (sample->fold_losses.size() == 0 || task.accuracy > accuracy ||
        (problem.has_loss() &&
         (for_map || task.weight[0] < kLeastLossWeight)) ||
        (alpha && !HasAlpha(task.weight, *alpha))) {
      continue;
    }
    eligible.push_back(sample);
    figures.push_back(FiguresOf(problem, *sample));
  }
  return ChooseEach(problem, alpha, figures, [&](Index i) {
    Answer answer = AnswerOf(problem, *eligible[i]);
    if (const double error = eligible[i]->task.accuracy; error > 0) {
      answer.exact = false;
      answer.error = error;
    }
    return answer;
  });
}

}  // namespace

PendingSearch ContinueSelection(const Problem& problem,
                                std::optional<double> alpha,
                                const Search* resumed, const Samples& samples,
                                const Matrix& unsolved) {
  const auto search = resumed != nullptr
                          ? std::make_shared<Search>(problem, *resumed)
                          : std::make_shared<Search>(problem, alpha);
  while (true) {
    std::vector<Task> tasks;
    std::vector<Answer> figures;
    for (auto& [weight, effort] : search->Ask()) {
      Task task{.weight = std::move(weight),
                .role = Role::kSelection,
                .cross_validate = effort != Effort::kFit,
                .accuracy = problem.data && effort != Effort::kExact
                                ? kRoughAccuracy
                                : 0};
      const Sample* sample = FindAnswer(task, samples);
      figures.push_back(sample != nullptr ? FiguresOf(problem, *sample)
                                          : Answer());
      const auto is_own = [&](const auto& row) {
        return IsSameWeight(task.weight, row);
      };
      if (sample == nullptr && std::none_of(unsolved.rowwise().begin(),
                                            unsolved.rowwise().end(), is_own))
        tasks.push_back(std::move(task));
    }
    if (figures.empty()) return {};
    if (!tasks.empty()) return {std::move(tasks), search};
    search->Tell(std::move(figures));
  }
}

Matrix UnansweredWeights(const std::vector<Task>& tasks,
                         const Samples& samples) {
  Matrix weights;
  for (const Task& task : tasks) {
    if (task.role != Role::kSelection || FindAnswer(task, samples) != nullptr)
      continue;
    weights.conservativeResize(weights.rows() + 1, task.weight.size());
    weights.bottomRows(1) = task.weight.transpose();
  }
  return weights;
}

Matrix NearestSolutions(const Problem& problem, const std::vector<Task>& tasks,
                        const Samples& samples) {
  if (samples.empty()) return {};
  const Vector units = UnitRatios(problem);
  Matrix sites(samples.size(), units.size());
  for (Index i = 0; i < sites.rows(); ++i)
    sites.row(i) = LogRatios(samples[i]->task.weight, units);
  Matrix solutions(tasks.size(), problem.outputs());
  for (Index row = 0; const Task& task : tasks) {
    const Vector site = LogRatios(task.weight, units);
    // The last term breaks ties, toward the sparser solution.
    const Vector distances =
        (sites.rowwise() - site.transpose()).rowwise().squaredNorm() -
        1e-6 * sites.rowwise().sum();
    solutions.row(row++) =
        samples[std::ranges::min_element(distances) - distances.begin()]
            ->ReadSolution();
  }
  return solutions;
}

Selection SelectAmong(const Problem& problem, std::optional<double> alpha,
                      const Samples& samples) {
  return SelectWithin(0, problem, alpha, samples);
}

Selection SelectSoFar(const Problem& problem, std::optional<double> alpha,
                      const Samples& samples) {
  return SelectWithin(kRoughAccuracy, problem, alpha, samples);
}

absl::StatusOr<Selection> SettleSelection(
    const Problem& problem, std::optional<double> alpha,
    absl::FunctionRef<absl::StatusOr<Samples>(const std::vector<Task>&)>
        solve) {
  Samples solved;
  for (PendingSearch pending;;) {
    pending =
        ContinueSelection(problem, alpha, pending.search.get(), solved, {});
    if (pending.tasks.empty()) return SelectAmong(problem, alpha, solved);
    BEZMAP_ASSIGN_OR_RETURN(const Samples more, solve(pending.tasks));
    solved.append_range(more);
  }
}

Selection ProposeSelection(const Map& map, std::optional<double> alpha) {
  if (!map.problem->has_loss() || !map.channels.validation) return {};
  Search search(*map.problem, alpha);
  std::vector<Answer> seen;
  while (true) {
    std::vector<Answer> figures;
    for (const Search::Probe& probe : search.Ask()) {
      figures.push_back(AnswerAt(map, probe.weight));
      figures.back().solution.resize(0);
    }
    if (figures.empty()) break;
    seen.append_range(figures);
    search.Tell(std::move(figures));
  }
  return ChooseEach(*map.problem, alpha, seen,
                    [&](Index i) { return AnswerAt(map, seen[i].weight); });
}

}  // namespace bezmap
