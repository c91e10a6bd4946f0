#include "core/loss/sparse_hessian.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/base/arrow_system.h"

namespace bezmap {
namespace {

// For each target, an image has G v for every variable, and then m' v.
class SparseHessian final : public Hessian {
 public:
  SparseHessian(const SparseProducts& products, int split,
                const std::vector<bool>& disjoint, int targets,
                const std::vector<int>& coefficients)
      : products_(products),
        split_(products.splits[split]),
        disjoint_(disjoint),
        targets_(targets),
        variables_(split_.means.size()) {
    diagonal_.resize(std::ssize(coefficients));
    for (Index j = 0; const int c : coefficients) {
      const int feature = c / targets;
      chosen_.push_back({feature, c % targets * (variables_ + 1)});
      diagonal_[j++] = std::max(
          SquareOf(feature) - split_.means[feature] * split_.means[feature],
          0.0);
    }
  }

  Form form() const override { return Form::kSparseMatrix; }
  Vector ImageOfZero() const override {
    return Vector::Zero(targets_ * (variables_ + 1));
  }

  void Move(int j, double step, Vector& image) const override {
    double* const own = &image[chosen_[j].first];
    ForEachPartner(chosen_[j].feature, [&](int other, double value) {
      own[other] += step * value;
    });
    own[variables_] += step * split_.means[chosen_[j].feature];
  }

  double ProductEntry(int j, const Vector& image) const override {
    const auto [feature, first] = chosen_[j];
    return image[first + feature] -
           split_.means[feature] * image[first + variables_];
  }

  Matrix Block(const std::vector<int>& entries) const override {
    Matrix block(entries.size(), entries.size());
    Vector image = ImageOfZero();
    for (Index i = 0; const int j : entries) {
      Move(j, 1, image);
      for (Index k = 0; k < block.cols(); ++k)
        block(i, k) = ProductEntry(entries[k], image);
      double* const own = &image[chosen_[j].first];
      ForEachPartner(chosen_[j].feature,
                     [&](int other, double /*value*/) { own[other] = 0; });
      own[variables_] = 0;
      ++i;
    }
    return block;
  }

  Index CountEntries() const override {
    Index entries = 0;
    for (const Coefficient& own : chosen_)
      entries +=
          products_.starts[own.feature + 1] - products_.starts[own.feature];
    return entries;
  }

  Index SizeAfterElimination(const Curvature& curvature) const override {
    return targets_ + std::ranges::count_if(curvature.support, [&](int j) {
             return !disjoint_[chosen_[j].feature];
           });
  }

  std::optional<Vector> SolveByElimination(const Curvature& curvature,
                                           const Vector& right) const override {
    Vector extended = Vector::Zero(right.size() + targets_);
    extended.head(right.size()) = right;
    const std::optional<Vector> solution =
        SystemWith(curvature).Solve(std::move(extended));
    if (!solution) return std::nullopt;
    return curvature.Expand(solution->head(right.size()), size());
  }

  double TraceByElimination(const Curvature& curvature) const override {
    const std::optional<Vector> inverse =
        SystemWith(curvature).DiagonalOfInverse();
    if (!inverse) return kUndefined;
    return std::max(static_cast<double>(curvature.size()) -
                        curvature.diagonal.dot(inverse->head(curvature.size())),
                    0.0);
  }

 private:
  struct Coefficient {
    int feature;
    Index first;  // Where its target's part of an image begins.
  };

  void ForEachPartner(int feature, auto visit) const {
    for (int at = products_.starts[feature],
             end = products_.starts[feature + 1];
         at < end; ++at)
      visit(products_.partners[at], split_.values[at]);
  }

  double SquareOf(int feature) const {
    const auto begin = products_.partners.begin();
    const auto own = std::ranges::equal_range(
        begin + products_.starts[feature],
        begin + products_.starts[feature + 1], feature);
    return own.empty() ? 0 : split_.values[own.begin() - begin];
  }

  // H + D is the Schur complement of the intercepts in a sparse system,
  //
  //   [ G + D  m ]
  //   [ m'     1 ].
  //
  // Its equations are those of the support, and then one for each target.
  ArrowSystem SystemWith(const Curvature& curvature) const {
    const auto count = static_cast<int>(curvature.size());
    const auto chosen = [&](int i) { return chosen_[curvature.support[i]]; };
    std::vector<int> in_corner;
    // Laid out as an image, in which an intercept takes the place of m' v.
    std::vector<int> places(targets_ * (variables_ + 1), -1);
    const auto add_to_corner = [&](int equation, Index in_image) {
      places[in_image] = static_cast<int>(in_corner.size());
      in_corner.push_back(equation);
    };
    for (int k = 0; k < targets_; ++k)
      add_to_corner(count + k, k * (variables_ + 1) + variables_);
    for (int i = 0; i < count; ++i) {
      if (!disjoint_[chosen(i).feature])
        add_to_corner(i, chosen(i).first + chosen(i).feature);
    }

    std::vector<ArrowSystem::Entry> row;
    const auto read_row = [&](const Coefficient& own) {
      row = {{places[own.first + variables_], split_.means[own.feature]}};
      ForEachPartner(own.feature, [&](int other, double value) {
        if (const int place = places[own.first + other]; place >= 0)
          row.push_back({place, value});
      });
    };
    const Index side = std::ssize(in_corner);
    Matrix corner = Matrix::Identity(side, side);
    for (Index place = targets_; place < side; ++place) {
      read_row(chosen(in_corner[place]));
      corner(place, place) = curvature.diagonal[in_corner[place]];
      for (const auto& entry : row) corner(place, entry.place) += entry.value;
      corner(row[0].place, place) = row[0].value;
    }
    ArrowSystem system(std::move(corner), std::move(in_corner));
    for (int i = 0; i < count; ++i) {
      if (!disjoint_[chosen(i).feature]) continue;
      read_row(chosen(i));
      system.Add(i, SquareOf(chosen(i).feature) + curvature.diagonal[i], row);
    }
    return system;
  }

  const SparseProducts& products_;
  const SparseProducts::Split& split_;
  const std::vector<bool>& disjoint_;
  int targets_;
  Index variables_;
  std::vector<Coefficient> chosen_;
};

}  // namespace

std::unique_ptr<Hessian> MakeSparseHessian(
    const SparseProducts& products, int split,
    const std::vector<bool>& disjoint, int targets,
    const std::vector<int>& coefficients) {
  return std::make_unique<SparseHessian>(products, split, disjoint, targets,
                                         coefficients);
}

}  // namespace bezmap
