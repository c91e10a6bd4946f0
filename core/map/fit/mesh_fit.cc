#include "core/map/fit/mesh_fit.h"

#include "Eigen/SparseCholesky"
#include "absl/container/flat_hash_map.h"
#include "core/base/kernels.h"
#include "core/base/parallel.h"

namespace bezmap {
namespace {

// Empirical: firm enough that one sample near a node's edge of influence does
// not swing it, weak enough that a few samples decide it.
constexpr double kLeaning = 0.05;
// With samples all around a node, leaning only keeps the system regular.
constexpr double kTraceOfLeaning = 1e-9;

// Outputs that are solved together, to stay in the cache.
constexpr Index kPanelColumns = 256;

using Sparse = Eigen::SparseMatrix<double>;

// Sums squares of combinations into normal equations. The many samples of one
// cell share its nodes, and so one small block.
class NormalEquations {
 public:
  void Add(const NodeCombination& row, double weight) {
    const Index size = std::ssize(row.nodes);
    const auto [entry, added] =
        positions_.try_emplace(row.nodes, blocks_.size());
    if (added) blocks_.emplace_back(row.nodes, Matrix::Zero(size, size));
    const Eigen::Map<const Vector> factors(row.factors.data(), size);
    blocks_[entry->second].second +=
        weight * factors.lazyProduct(factors.transpose());
  }

  Sparse Assemble(int nodes) const {
    std::vector<Eigen::Triplet<double>> entries;
    for (const auto& [members, block] : blocks_) {
      for (Index i = 0; i < block.rows(); ++i) {
        for (Index j = 0; j < block.cols(); ++j)
          entries.emplace_back(members[i], members[j], block(i, j));
      }
    }
    Sparse normal(nodes, nodes);
    normal.setFromTriplets(entries.begin(), entries.end());
    return normal;
  }

 private:
  // Never iterated, since its order differs from run to run.
  absl::flat_hash_map<std::vector<int>, size_t> positions_;
  std::vector<std::pair<std::vector<int>, Matrix>> blocks_;
};

NodeCombination ValueInCell(const Mesh& mesh, int cell,
                            const VectorView& barycentric) {
  const VectorView& t = barycentric;
  NodeCombination value;
  value.nodes.reserve(mesh.nodes_per_cell());
  value.factors.reserve(mesh.nodes_per_cell());
  for (int i = 0; i <= mesh.dimension(); ++i) {
    for (int j = i; j <= mesh.dimension(); ++j) {
      value.nodes.push_back(mesh.NodeBetween(mesh.cells()[cell], i, j));
      value.factors.push_back(i == j ? t[i] * (2 * t[i] - 1) : 4 * t[i] * t[j]);
    }
  }
  return value;
}

void AddLeaning(const Mesh& mesh, int node, double weight,
                NormalEquations& equations) {
  NodeCombination surplus = CoarserValue(mesh, node);
  if (surplus.nodes.empty()) {
    // A corner has nothing coarser, and leans on the first other corner.
    surplus = {{node == 0 ? 1 : 0}, {1}};
  }
  surplus.nodes.push_back(node);
  surplus.factors.push_back(-1);
  equations.Add(surplus, weight);
}

// Eigen solves a column at a time; whole rows suit thousands of outputs.
void SolveInPlace(const Eigen::SimplicialLDLT<Sparse>& factor,
                  Eigen::Ref<Matrix> values) {
  const Sparse& lower = factor.matrixL().nestedExpression();
  const Vector diagonal = factor.vectorD();
  const auto row = [&](Index k) {
    return values.row(factor.permutationPinv().indices()[k]);
  };
  for (Index k = 0; k < lower.cols(); ++k) {
    for (Sparse::InnerIterator entry(lower, k); entry; ++entry) {
      kernels::AddScaled(-entry.value(), row(k).data(), row(entry.row()).data(),
                         values.cols());
    }
  }
  for (Index k = lower.cols() - 1; k >= 0; --k) {
    row(k) *= 1 / diagonal[k];
    for (Sparse::InnerIterator entry(lower, k); entry; ++entry) {
      kernels::AddScaled(-entry.value(), row(entry.row()).data(), row(k).data(),
                         values.cols());
    }
  }
}

}  // namespace

Vector NodeCombination::Of(const Matrix& values, Index width) const {
  Vector sum = Vector::Zero(width);
  for (size_t i = 0; i < nodes.size(); ++i) {
    kernels::AddScaled(factors[i], values.row(nodes[i]).data(), sum.data(),
                       width);
  }
  return sum;
}

std::pair<int, NodeCombination> ValueAt(const Mesh& mesh,
                                        const VectorView& point) {
  Mesh::Coordinates barycentric(mesh.dimension() + 1);
  const int cell = mesh.Locate(point, barycentric);
  return {cell, ValueInCell(mesh, cell, barycentric)};
}

NodeCombination CoarserValue(const Mesh& mesh, int node) {
  const Mesh::Node& entry = mesh.nodes()[node];
  if (entry.parent >= 0) {
    return ValueInCell(mesh, entry.parent, entry.in_parent);
  }
  if (entry.ends[0] < 0) return {};
  return {{entry.ends[0], entry.ends[1]}, {0.5, 0.5}};
}

void FitNodeValues(const Mesh& mesh, const std::vector<NodeCombination>& sites,
                   const MatrixView& observed, Eigen::Ref<Matrix> values) {
  FitNodeValues(
      mesh, sites, kPanelColumns,
      [&](Index begin, Index count) -> Matrix {
        return observed.middleRows(begin, count);
      },
      values);
}

void FitNodeValues(const Mesh& mesh, const std::vector<NodeCombination>& sites,
                   Index batch,
                   absl::FunctionRef<Matrix(Index, Index)> observed,
                   Eigen::Ref<Matrix> values) {
  const int count = static_cast<int>(mesh.nodes().size());
  NormalEquations equations;
  std::vector<bool> sampled(count);
  std::vector<int> nearby(count);
  for (const NodeCombination& site : sites) {
    equations.Add(site, 1);
    if (site.nodes.size() == 1) sampled[site.nodes[0]] = true;
    for (size_t k = 0; k < site.nodes.size(); ++k) {
      if (site.factors[k] != 0) ++nearby[site.nodes[k]];
    }
  }
  for (int node = 0; node < count; ++node) {
    if (sampled[node]) continue;
    AddLeaning(
        mesh, node,
        nearby[node] > mesh.nodes_per_cell() ? kTraceOfLeaning : kLeaning,
        equations);
  }
  const Eigen::SimplicialLDLT<Sparse> factor(equations.Assemble(count));
  values.setZero();
  for (Index first = 0; first < std::ssize(sites); first += batch) {
    const Matrix rows =
        observed(first, std::min(batch, std::ssize(sites) - first));
    for (Index i = 0; i < rows.rows(); ++i) {
      const NodeCombination& site = sites[first + i];
      for (size_t k = 0; k < site.nodes.size(); ++k)
        kernels::AddScaled(site.factors[k], rows.row(i).data(),
                           values.row(site.nodes[k]).data(), rows.cols());
    }
  }
  ParallelFor(values.cols(), kPanelColumns, [&](Index begin, Index end) {
    SolveInPlace(factor, values.middleCols(begin, end - begin));
  });
}

void ToControlPoints(const Mesh& mesh, Matrix& values) {
  std::vector<bool> done(mesh.nodes().size());
  for (const Mesh::Cell& cell : mesh.cells()) {
    if (!cell.is_leaf()) continue;
    for (int i = 0; i <= mesh.dimension(); ++i) {
      for (int j = i + 1; j <= mesh.dimension(); ++j) {
        const int node = mesh.NodeBetween(cell, i, j);
        if (done[node]) continue;
        done[node] = true;
        values.row(node) =
            2 * values.row(node) -
            (values.row(cell.vertices[i]) + values.row(cell.vertices[j])) / 2;
      }
    }
  }
}

}  // namespace bezmap
