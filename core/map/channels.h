#ifndef BEZMAP_CORE_MAP_CHANNELS_H_
#define BEZMAP_CORE_MAP_CHANNELS_H_

#include "core/problem/problem.h"

namespace bezmap {

// What a control point holds besides the solution's entries.
struct Channels {
  // The entries are z = beta - step * gradient, and the answer is prox(z).
  // That gives exact zeros, and takes each coefficient's own kink out.
  bool thresholded = false;
  bool intercept = false;
  bool objectives = false;
  // The degrees of freedom over those of uncorrelated columns, a ratio that
  // does not jump with the number of nonzeros.
  bool freedom = false;
  bool validation = false;  // cv_mean and cv_se.
  // Those two are log(cv_mean) and cv_se / cv_mean, which suits a log link,
  // where one row can outweigh the rest many times over.
  bool log_validation = false;
  // The rows, if the data is wide, and else 0.
  double saturating_rows = 0;
  // The loss's gradient, by which a LossModel corrects the solution. The loss
  // itself is then less what that model gives for it.
  bool gradient = false;
  // The columns of error_field.h, in place of the cell's error.
  bool error = false;
};

inline constexpr Index kErrorColumns = 13;

// Each channel's first column, after the solution's. An absent one is empty.
struct ChannelLayout {
  ChannelLayout(const Problem& problem, const Channels& channels)
      : gradient(problem.outputs()),
        intercept(gradient + (channels.gradient ? problem.outputs() : 0)),
        objectives(intercept + (channels.intercept ? problem.predictors() : 0)),
        freedom(objectives + (channels.objectives ? problem.objectives() : 0)),
        validation(freedom + (channels.freedom ? 1 : 0)),
        error(validation + (channels.validation ? 2 : 0)),
        width(error + (channels.error ? kErrorColumns : 0)) {}

  Index gradient;
  Index intercept;
  Index objectives;
  Index freedom;
  Index validation;
  Index error;
  Index width;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_CHANNELS_H_
