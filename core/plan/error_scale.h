#ifndef BEZMAP_CORE_PLAN_ERROR_SCALE_H_
#define BEZMAP_CORE_PLAN_ERROR_SCALE_H_

#include <optional>

#include "core/map/fit/fit.h"
#include "core/problem/draws.h"

namespace bezmap {

// A cv_mean that is read off a finished map may be this many standard errors
// off.
inline constexpr double kMapDoubt = 0.5;

// What a map is held to, besides its tolerance: the root mean square miss of
// cv_mean, in standard errors.
inline constexpr double kValidationTolerance = 0.25;

enum class Quantity { kSolution, kValidation };

// Turns misses into errors. A built-in problem's solution has the error
//
//   ||predicted - b|| / max(||b||, ||b0||),
//
// where b0 is the model at an even mix of the penalties and a third of the top
// strength. A custom problem's is relative to the root mean square of the
// draw's solutions. That of cv_mean is in units of cv_se, or of the `min`
// model's if that is more.
class ErrorScale {
 public:
  // `least` is the `min` model, if that is settled. `probes` are the draw's.
  ErrorScale(const MapFit& fit, const std::optional<Answer>& least,
             const Pool& probes);

  // Undefined if the miss does not show it.
  double SquaredError(const Miss& miss, Quantity quantity) const;

  // Whether its model is overfit, and would be if cv_mean were `doubt` units
  // less.
  bool IsOverfit(const Miss& miss, double doubt) const;
  // What its squared error counts for in the map's.
  double Weight(const Miss& miss, double doubt) const;

 private:
  double ValidationUnit(const Miss& miss) const;

  bool by_own_size_;
  double least_square_ = 0;  // Of the divisor.
  Answer least_;
  double least_model_square_ = kInfinity;
  double least_unit_ = 0;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_PLAN_ERROR_SCALE_H_
