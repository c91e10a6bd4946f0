#ifndef BEZMAP_CORE_PENALTY_CURVATURE_H_
#define BEZMAP_CORE_PENALTY_CURVATURE_H_

#include <vector>

#include "core/base/matrix.h"

namespace bezmap {

// The directions in which a regularizer is smooth at some point, and its
// Hessian D in those directions. Each direction is one feature of the support
// or, with `starts`, a block of fused features that move together.
//
//   D = tridiagonal(links, diagonal, links) - sum of u u' over the rank-one
//   terms.
struct Curvature {
  struct RankOneTerm {
    std::vector<int> positions;  // Among the directions.
    Vector direction;            // u, at those positions.
    double slack;  // 1 - u' inverse(diag) u, computed without cancellation.
  };

  std::vector<int> support;
  // Block b is the support from starts[b] to starts[b + 1], and its direction
  // is that part of `basis`, a unit vector. Empty if nothing is fused.
  std::vector<int> starts;
  Vector basis;

  Vector diagonal;
  // Entries off the diagonal. Links ascend, and join the directions in chains.
  struct Link {
    int from;
    int to;
    double value;
  };
  std::vector<Link> links;
  std::vector<RankOneTerm> rank_one_terms;

  Index size() const { return diagonal.size(); }
  bool is_chained() const { return !starts.empty() || !links.empty(); }

  // From an entry for each feature of the support to one for each direction.
  Vector Reduce(const VectorView& on_support) const;
  // A combination of the directions, as a vector of `features` entries.
  Vector Expand(const Vector& reduced, Index features) const;
  // D * reduced.
  Vector Times(const Vector& reduced) const;

  // The next two are for a D without links. By Sherman and Morrison, each
  // rank-one term adds w w' to its inverse, and this is w.
  Vector InverseOf(const RankOneTerm& term) const {
    return term.direction.cwiseQuotient(diagonal(term.positions)) /
           std::sqrt(term.slack);
  }
  // inverse(D) * reduced.
  Vector Divide(const Vector& reduced) const;
};

// The tridiagonal matrix of a diagonal and a curvature's links, as L
// diag(pivots) L'.
class ChainSolver {
 public:
  // `links` must outlive it.
  ChainSolver(Vector diagonal, const std::vector<Curvature::Link>& links);

  const Vector& pivots() const { return pivots_; }
  // Multiplies the rows of a vector or a matrix by inverse(L).
  void Eliminate(auto& rows) const {
    for (const auto& [from, to, value] : links_)
      rows.row(to) -= value / pivots_[from] * rows.row(from);
  }
  Vector Solve(Vector right) const;

 private:
  Vector pivots_;
  const std::vector<Curvature::Link>& links_;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_PENALTY_CURVATURE_H_
