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
};

// Each channel's first column, after the solution's. An absent one is empty.
struct ChannelLayout {
  ChannelLayout(const Problem& problem, const Channels& channels)
      : intercept(problem.outputs()),
        objectives(intercept + (channels.intercept ? 1 : 0)),
        freedom(objectives + (channels.objectives ? problem.objectives() : 0)),
        validation(freedom + (channels.freedom ? 1 : 0)),
        width(validation + (channels.validation ? 2 : 0)) {}

  Index intercept;
  Index objectives;
  Index freedom;
  Index validation;
  Index width;
};

}  // namespace bezmap

#endif  // BEZMAP_CORE_MAP_CHANNELS_H_
