#include "core/map/fit/mesh_fit.h"

#include <algorithm>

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
using Factor = Eigen::SimplicialLDLT<Sparse, Eigen::Upper>;

// Sums squares of combinations into the upper triangle of normal equations.
class NormalEquations {
 public:
  explicit NormalEquations(int nodes) : columns_(nodes) {}

  // The many samples of one cell share its nodes, and so one small block.
  void AddSite(const NodeCombination& site) {
    const Index size = std::ssize(site.nodes);
    const auto [entry, added] =
        positions_.try_emplace(site.nodes, blocks_.size());
    if (added) blocks_.emplace_back(site.nodes, Matrix::Zero(size, size));
    const Eigen::Map<const Vector> factors(site.factors.data(), size);
    blocks_[entry->second].second += factors.lazyProduct(factors.transpose());
  }

  // For a combination whose nodes few others have.
  void Add(const NodeCombination& row, double weight) {
    AddEntries(row.nodes, [&](Index i, Index j) {
      return weight * row.factors[i] * row.factors[j];
    });
  }

  Sparse Assemble() && {
    for (const auto& entry : std::exchange(blocks_, {}))
      AddEntries(entry.first,
                 [&](Index i, Index j) { return entry.second(i, j); });
    const Index nodes = std::ssize(columns_);
    Sparse normal(nodes, nodes);
    Eigen::VectorXi sizes(nodes);
    for (Index j = 0; j < nodes; ++j)
      sizes[j] = static_cast<int>(columns_[j].size());
    normal.reserve(sizes);
    for (Index j = 0; j < nodes; ++j) {
      for (const auto& [i, value] : columns_[j]) normal.insert(i, j) = value;
    }
    normal.makeCompressed();
    return normal;
  }

 private:
  using Entry = std::pair<int, double>;

  void AddEntries(const NodeCombination::Nodes& members, auto value_at) {
    for (Index j = 0; j < std::ssize(members); ++j) {
      std::vector<Entry>& column = columns_[members[j]];
      for (Index i = 0; i < std::ssize(members); ++i) {
        if (members[i] > members[j]) continue;
        auto at =
            std::ranges::lower_bound(column, members[i], {}, &Entry::first);
        if (at == column.end() || at->first != members[i])
          at = column.insert(at, {members[i], 0});
        at->second += value_at(i, j);
      }
    }
  }

  // Never iterated, since its order differs from run to run.
  absl::flat_hash_map<NodeCombination::Nodes, size_t> positions_;
  std::vector<std::pair<NodeCombination::Nodes, Matrix>> blocks_;
  std::vector<std::vector<Entry>> columns_;  // With ascending rows.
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
void SolveInPlace(const Factor& factor, Eigen::Ref<Matrix> values) {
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

Sparse NormalMatrix(const Mesh& mesh,
                    const std::vector<NodeCombination>& sites) {
  const int count = static_cast<int>(mesh.nodes().size());
  NormalEquations equations(count);
  std::vector<bool> sampled(count);
  std::vector<int> nearby(count);
  for (const NodeCombination& site : sites) {
    equations.AddSite(site);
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
  return std::move(equations).Assemble();
}

// Adds one observation to the right-hand sides of the normal equations.
void AddObserved(const NodeCombination& site, const double* observed,
                 Eigen::Ref<Matrix> right) {
  for (size_t k = 0; k < site.nodes.size(); ++k)
    kernels::AddScaled(site.factors[k], observed,
                       right.row(site.nodes[k]).data(), right.cols());
}

// Calls visit(middle, end, other end) once for each edge of the leaves.
void ForEachEdge(const Mesh& mesh,
                 absl::FunctionRef<void(int, int, int)> visit) {
  std::vector<bool> done(mesh.nodes().size());
  for (const Mesh::Cell& cell : mesh.cells()) {
    if (!cell.is_leaf()) continue;
    for (int i = 0; i <= mesh.dimension(); ++i) {
      for (int j = i + 1; j <= mesh.dimension(); ++j) {
        const int node = mesh.NodeBetween(cell, i, j);
        if (done[node]) continue;
        done[node] = true;
        visit(node, cell.vertices[i], cell.vertices[j]);
      }
    }
  }
}

}  // namespace

Vector NodeCombination::Of(const Matrix& values) const {
  Vector sum = Vector::Zero(values.cols());
  for (size_t i = 0; i < nodes.size(); ++i) {
    kernels::AddScaled(factors[i], values.row(nodes[i]).data(), sum.data(),
                       sum.size());
  }
  return sum;
}

Vector NodeCombination::Of(const PackedMatrix& values) const {
  Vector sum = Vector::Zero(values.cols());
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (factors[i] != 0) sum += factors[i] * values.Row(nodes[i]);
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
  const Factor factor(NormalMatrix(mesh, sites));
  values.setZero();
  for (Index first = 0; first < std::ssize(sites); first += batch) {
    const Matrix rows =
        observed(first, std::min(batch, std::ssize(sites) - first));
    for (Index i = 0; i < rows.rows(); ++i)
      AddObserved(sites[first + i], rows.row(i).data(), values);
  }
  ParallelFor(values.cols(), kPanelColumns, [&](Index begin, Index end) {
    SolveInPlace(factor, values.middleCols(begin, end - begin));
  });
}

void FitNodeValues(const Mesh& mesh, const std::vector<NodeCombination>& sites,
                   PackedMatrix& values) {
  const Index nodes = std::ssize(mesh.nodes());
  const Factor factor(NormalMatrix(mesh, sites));
  ParallelFor(values.cols(), kPanelColumns, [&](Index begin, Index end) {
    Matrix panel = Matrix::Zero(nodes, end - begin);
    Vector observed(panel.cols());
    for (Index i = 0; i < std::ssize(sites); ++i) {
      values.Read(i, begin, observed);
      AddObserved(sites[i], observed.data(), panel);
    }
    SolveInPlace(factor, panel);
    for (Index node = 0; node < nodes; ++node)
      values.Write(node, begin, panel.row(node));
  });
  values.Truncate(nodes);
}

void ToControlPoints(const Mesh& mesh, Matrix& values) {
  ForEachEdge(mesh, [&](int node, int a, int b) {
    values.row(node) =
        2 * values.row(node) - (values.row(a) + values.row(b)) / 2;
  });
}

void ToControlPoints(const Mesh& mesh, PackedMatrix& values) {
  ForEachEdge(mesh, [&](int node, int a, int b) {
    values.Write(node, 0,
                 2 * values.Row(node) - (values.Row(a) + values.Row(b)) / 2);
  });
}

}  // namespace bezmap
