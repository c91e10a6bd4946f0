#ifndef BEZMAP_CORE_PLAN_SEARCH_SURVEY_H_
#define BEZMAP_CORE_PLAN_SEARCH_SURVEY_H_

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "core/plan/search/path.h"

namespace bezmap {

// The paths that a search has opened, what it has found on them, and what it
// wants solved next.
class Survey {
 public:
  // A path's index, and a step on it.
  using Place = std::pair<int, int>;

  // `problem` must have a loss, and outlive this.
  explicit Survey(const Problem& problem);
  // Goes on from `earlier`, whose own copy of the problem may be gone.
  Survey(const Problem& problem, Survey earlier);

  const Problem& problem() const { return *problem_; }
  // Each row is a mix of the terms that counts as one penalty.
  const Matrix& axes() const { return axes_; }
  int size() const { return static_cast<int>(paths_.size()); }
  const Path& path(int index) const { return paths_[index]; }
  // With two penalties, the paths by the first one's share of their mix.
  const std::map<double, int>& by_share() const { return by_share_; }
  const Answer& At(Place place) const;
  Vector RatiosAt(Place place) const;

  bool HasPathThrough(const Vector& ratios) const;
  // These open the path if it is new, and return its index.
  int PathThrough(const Vector& ratios);
  int PathOfShare(double share);
  // Closes the paths from `first` on, of which `kept` takes that index.
  void DropPaths(int first, std::optional<int> kept);

  const std::map<Place, Effort>& wanted() const { return wanted_; }
  // Does nothing if that much is known of the place.
  void Want(Place place, Effort effort);
  void WantNear(const Vector& ratios, Effort effort);
  // Opens a path between those of two shares, unless they are too close, and
  // wants it around where those have their least `figure`.
  void WantBetween(double low, double high, double Answer::* figure,
                   Effort effort);
  // Takes the figures of each place that was wanted, in order.
  void Record(std::vector<Answer> figures);

 private:
  const Problem* problem_;
  Matrix axes_;
  std::vector<Path> paths_;
  std::map<double, int> by_share_;
  std::map<Place, Effort> wanted_;
};

// Solutions change fastest as either penalty's share leaves 0, so mixes are
// spaced evenly in this function of it, with a power of 1/3. Its inverse has 3.
double Evened(double share, double power = 1.0 / 3);

}  // namespace bezmap

#endif  // BEZMAP_CORE_PLAN_SEARCH_SURVEY_H_
