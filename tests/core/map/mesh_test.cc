#include "core/map/mesh.h"

#include <map>

#include "core/map/chart.h"
#include "core/map/fit/mesh_fit.h"
#include "core/map/fit/refinement.h"
#include "tests/support.h"

namespace bezmap {
namespace {

Vector BoxPoint(int dimension, Random& random) {
  return Vector::NullaryExpr(dimension, [&] { return random.Uniform(); });
}

Mesh RandomMesh(int dimension, Random& random) {
  Mesh mesh(dimension, /*box=*/true);
  Vector barycentric(dimension + 1);
  for (int i = 0; i < 40; ++i) {
    mesh.Refine(mesh.Locate(BoxPoint(dimension, random).array().cube().matrix(),
                            barycentric));
  }
  return mesh;
}

class MeshTest : public testing::TestWithParam<int> {
 protected:
  int dimension_ = GetParam();
  Random random_{static_cast<uint64_t>(GetParam())};
  Mesh mesh_ = RandomMesh(dimension_, random_);
  Vector barycentric_{dimension_ + 1};
};

TEST_P(MeshTest, LocatesPointsInTheirLeaves) {
  for (int i = 0; i < 300; ++i) {
    const Vector point = BoxPoint(dimension_, random_).array().square();
    const Mesh::Cell& cell = mesh_.cells()[mesh_.Locate(point, barycentric_)];
    Vector rebuilt = Vector::Zero(dimension_);
    for (int v = 0; v <= dimension_; ++v) {
      rebuilt += barycentric_[v] * mesh_.nodes()[cell.vertices[v]].point;
    }
    ASSERT_TRUE(cell.is_leaf());
    ASSERT_GE(barycentric_.minCoeff(), 0);
    ASSERT_LT((rebuilt - point).norm(), 1e-14);
  }
}

TEST_P(MeshTest, EveryInnerFacetIsSharedByTwoLeaves) {
  std::map<std::vector<int>, int> facets;
  for (const Mesh::Cell& cell : mesh_.cells()) {
    for (int skip = 0; cell.is_leaf() && skip <= dimension_; ++skip) {
      std::vector<int> facet(cell.vertices.begin(),
                             cell.vertices.begin() + dimension_ + 1);
      facet.erase(facet.begin() + skip);
      std::ranges::sort(facet);
      ++facets[facet];
    }
  }
  for (const auto& [facet, leaves] : facets) {
    Vector sum = Vector::Zero(dimension_);
    for (const int node : facet) sum += mesh_.nodes()[node].point;
    const bool outer = sum.minCoeff() == 0 || sum.maxCoeff() == dimension_;
    EXPECT_EQ(leaves, outer ? 1 : 2);
  }
}

TEST_P(MeshTest, IsRebuiltFromItsCuts) {
  const Mesh copy = Mesh::FromCuts(dimension_, true, mesh_.cuts()).value();
  ASSERT_EQ(copy.nodes().size(), mesh_.nodes().size());
  for (size_t i = 0; i < copy.nodes().size(); ++i) {
    EXPECT_EQ(copy.nodes()[i].point, mesh_.nodes()[i].point);
  }
  EXPECT_THAT(Mesh::FromCuts(dimension_, true, std::vector{0, 0}),
              FailsWith("no leaf 0"));
}

TEST_P(MeshTest, APackedFitIsThePlainOneButForRounding) {
  const Index nodes = std::ssize(mesh_.nodes());
  std::vector<NodeCombination> sites;
  sites.reserve(nodes + 20);
  for (int i = 0; i < 20; ++i)
    sites.push_back(ValueAt(mesh_, BoxPoint(dimension_, random_)).second);
  for (int node = 0; node < nodes; ++node) sites.push_back({{node}, {1}});
  // Beyond the range of floats, and wider than a panel.
  const Matrix observed = 1e60 * NormalMatrix(std::ssize(sites), 300, random_);
  Matrix plain(nodes, observed.cols());
  FitNodeValues(mesh_, sites, observed, plain);
  ToControlPoints(mesh_, plain);
  for (const int bits : {12, 20}) {
    PackedMatrix packed(observed.rows(), observed.cols(), bits);
    for (Index i = 0; i < observed.rows(); ++i)
      packed.Write(i, 0, observed.row(i));
    FitNodeValues(mesh_, sites, packed);
    ToControlPoints(mesh_, packed);
    ASSERT_EQ(packed.rows(), nodes);
    // Each of three roundings is by at most half a step.
    for (Index node = 0; node < nodes; ++node)
      ASSERT_TRUE(packed.Row(node).isApprox(plain.row(node).transpose(),
                                            std::ldexp(1.5, -bits)));
  }
}

// Only the coarsest nodes and a few stray points are sampled.
TEST_P(MeshTest, FitLeansOnTheCoarserQuadraticWhereSamplesAreMissing) {
  const auto quadratic = [](const Vector& u) {
    return 1 + u.sum() * (u[0] - 2);
  };
  std::vector<NodeCombination> sites;
  std::vector<double> observed;
  for (int node = 0; mesh_.nodes()[node].parent < 0; ++node) {
    sites.push_back({{node}, {1}});
    observed.push_back(quadratic(mesh_.nodes()[node].point));
  }
  for (int i = 0; i < 5; ++i) {
    const Vector point = BoxPoint(dimension_, random_);
    sites.push_back(ValueAt(mesh_, point).second);
    observed.push_back(quadratic(point));
  }
  Matrix values(mesh_.nodes().size(), 1);
  FitNodeValues(mesh_, sites,
                Eigen::Map<Matrix>(observed.data(), std::ssize(observed), 1),
                values);
  for (Index node = 0; node < values.rows(); ++node) {
    ASSERT_NEAR(values(node), quadratic(mesh_.nodes()[node].point), 1e-9);
  }
}

TEST_P(MeshTest, RefinementKeepsToItsBudget) {
  const std::vector<double> priorities(mesh_.cells().size(), 1);
  const Index before = std::ssize(mesh_.nodes());
  const auto added = [&](Index extra) {
    return std::ssize(
               RefineMesh(mesh_, priorities, 1, before + extra).nodes()) -
           before;
  };
  const Index wanted = added(before);
  ASSERT_GT(wanted, 2);
  EXPECT_EQ(added(0), 0);
  for (const Index extra : {wanted * 3 / 4, wanted - 1}) {
    EXPECT_LE(added(extra), extra);
    EXPECT_GT(added(extra), 0);
  }
}

INSTANTIATE_TEST_SUITE_P(Dimensions, MeshTest, testing::Range(1, 5));

TEST(ChartTest, InvertsItself) {
  const Dataset data = PlantedData(30, 6, 1);
  Random random(1);
  for (const Spec& spec :
       {MakeBuiltin(data).spec, MakeBuiltin(data, "group-lasso", 3, true).spec,
        ParseSpec(CustomSession(4, 1)).value()}) {
    const Chart chart = ChooseChart(*spec.problem);
    for (int i = 0; i < 100; ++i) {
      Vector point = BoxPoint(chart.dimension(), random);
      if (!chart.is_box()) std::ranges::sort(point, std::greater());
      const Vector weight = chart.WeightOf(point);
      ASSERT_THAT(CheckWeight(*spec.problem, weight), IsOk());
      ASSERT_LT((chart.PointOf(weight) - point).norm(), 1e-12);
    }
  }
}

}  // namespace

}  // namespace bezmap
