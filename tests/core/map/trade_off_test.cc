
#include "core/map/trade_off.h"

#include "tests/support.h"

namespace bezmap {
namespace {

// The map is x0 = w0 + 3 w1 and x1 = w1 + 2 w2, so each answer is a small
// linear programme's.
Map PlaneMap() {
  const Spec spec = ParseSpec(CustomSession(3, 2)).value();
  return {
      spec.problem,
      ChooseChart(*spec.problem),
      nullptr,
      {BernsteinBasis::Create(3, 1).value(), Matrix({{1, 0}, {3, 1}, {0, 2}})},
      {},
      {0}};
}

absl::StatusOr<Vector> Winner(const TradeOff& question) {
  const Map map = PlaneMap();
  BEZMAP_ASSIGN_OR_RETURN(TradeOffSearch search,
                          TradeOffSearch::Create(map, question));
  BEZMAP_ASSIGN_OR_RETURN(const Matrix finalists, search.Run(absl::OkStatus));
  return finalists.row(0);
}

void ExpectWinner(const TradeOff& question, const Eigen::Vector3d& weight) {
  EXPECT_LT((Winner(question).value() - weight).norm(), 1e-6);
}

TEST(TradeOffTest, FindsVerticesEdgesAndInnerPoints) {
  ExpectWinner({.maximize = "x0"}, {0, 1, 0});
  ExpectWinner({.maximize = "x0", .bounds = {{"x1", 1.5}}}, {0, 0.5, 0.5});
  ExpectWinner({.minimize = "x0", .face = {0, 1}}, {1, 0, 0});
  ExpectWinner({.nearest = {{"x0", 1.1}, {"x1", 1.3}}}, {0.2, 0.3, 0.5});
}

TEST(TradeOffTest, RefusesWhatCannotBeMet) {
  EXPECT_THAT(Winner({.minimize = "x0", .bounds = {{"x1", 2.1}}}),
              FailsWith("no weight meets the bounds"));
  EXPECT_THAT(Winner({.minimize = "x7"}), FailsWith("no column 'x7'"));
  EXPECT_THAT(Winner({}), FailsWith("give one goal"));
}

TEST(TradeOffTest, EndsAtTheFirstCheckThatFails) {
  const Map map = PlaneMap();
  int checks = 0;
  const auto check = [&] {
    return ++checks < 5 ? absl::OkStatus() : absl::CancelledError("left");
  };
  EXPECT_THAT(
      TradeOffSearch::Create(map, {.nearest = {{"x0", 1.1}, {"x1", 1.3}}})
          .value()
          .Run(check),
      FailsWith("left"));
  EXPECT_EQ(checks, 5);
}

}  // namespace
}  // namespace bezmap
