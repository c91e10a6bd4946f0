#include "core/map/fit/observations.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "core/base/parallel.h"
#include "core/map/coder.h"
#include "core/map/output_scales.h"

namespace bezmap {
namespace {

struct Channel {
  bool Channels::* flag;  // Null for the solution.
  Index ChannelLayout::* end;
  std::function<bool(const Sample&)> present;
  std::function<void(Coder&, const Sample&, Eigen::Ref<Vector>)> write;
};

std::vector<Channel> ListChannels(const Problem& problem,
                                  const Channels& channels) {
  return {
      {nullptr, &ChannelLayout::gradient, [](const Sample&) { return true; },
       [](Coder& coder, const Sample& sample, Eigen::Ref<Vector> out) {
         coder.EncodeSolution(sample, out);
       }},
      {&Channels::gradient, &ChannelLayout::intercept,
       [channels](const Sample&) { return channels.gradient; },
       [](Coder&, const Sample& sample, Eigen::Ref<Vector> out) {
         out = sample.ReadGradient();
       }},
      {&Channels::intercept, &ChannelLayout::objectives,
       [](const Sample& sample) { return sample.intercepts.size() > 0; },
       [](Coder&, const Sample& sample, Eigen::Ref<Vector> out) {
         out = sample.intercepts;
       }},
      {&Channels::objectives, &ChannelLayout::freedom,
       [](const Sample& sample) { return sample.objectives.size() > 0; },
       [](Coder& coder, const Sample& sample, Eigen::Ref<Vector> out) {
         coder.EncodeObjectives(sample, out);
       }},
      {&Channels::freedom, &ChannelLayout::validation,
       [&problem](const Sample& sample) {
         return problem.data && !std::isnan(sample.degrees_of_freedom);
       },
       [](Coder& coder, const Sample& sample, Eigen::Ref<Vector> out) {
         const double trace = coder.UncorrelatedDegreesOfFreedom(sample);
         out[0] = trace > 1e-9 ? sample.degrees_of_freedom / trace : 1;
       }},
      {&Channels::validation, &ChannelLayout::error,
       [](const Sample& sample) { return sample.fold_losses.size() > 0; },
       [&problem, channels](Coder&, const Sample& sample,
                            Eigen::Ref<Vector> out) {
         const CrossValidation figures = Summarize(problem, sample.fold_losses);
         out << figures.mean, figures.se;
         const double mean = figures.mean + 1e-100;
         if (channels.log_validation) out << std::log(mean), figures.se / mean;
       }},
  };
}

double SpreadOf(Vector values, Scaling scaling) {
  if (scaling == Scaling::kDeviation) {
    return std::sqrt((values.array() - values.mean()).square().mean());
  }
  std::ranges::sort(values);
  const Index trimmed = scaling == Scaling::kQuantiles ? values.size() / 20 : 0;
  return values[values.size() - 1 - trimmed] - values[trimmed];
}

}  // namespace

Observations LayOut(const Problem& problem, const Samples& samples, Index least,
                    const Coding& coding) {
  Observations observations;
  observations.channels.gradient = coding.by_loss_model;
  observations.channels.thresholded =
      problem.has_loss() && !coding.by_loss_model &&
      std::ranges::all_of(
          samples, [](const auto& sample) { return sample->has_gradient(); });
  observations.channels.log_validation =
      problem.family->traits().link == Family::Link::kLog &&
      !problem.family->traits().ranks_rows;
  if (problem.wide)
    observations.channels.saturating_rows =
        problem.rows() * static_cast<double>(problem.predictors());

  std::vector<Observations::Block>& blocks = observations.blocks;
  std::vector<std::vector<Channel>> contents;  // For each block.
  Index column = 0;
  for (Channel& channel : ListChannels(problem, observations.channels)) {
    std::vector<int> having;
    for (int i = 0; i < std::ssize(samples); ++i) {
      if (channel.present(*samples[i])) having.push_back(i);
    }
    if (channel.flag != nullptr) {
      if (std::ssize(having) < least) continue;
      observations.channels.*channel.flag = true;
    }
    if (blocks.empty() || blocks.back().samples != having) {
      blocks.push_back({column, std::move(having), {}});
      contents.emplace_back();
    }
    column = ChannelLayout(problem, observations.channels).*channel.end;
    contents.back().push_back(std::move(channel));
  }
  const ChannelLayout layout(problem, observations.channels);
  for (size_t b = 0; b < blocks.size(); ++b) {
    Observations::Block& block = blocks[b];
    block.width = layout.*contents[b].back().end - block.first_column;
    block.encode = [&problem, &samples, coding, layout,
                    channels = observations.channels, own = contents[b],
                    which = block.samples, first = block.first_column,
                    width = block.width](Index begin, Index count) {
      Matrix values(count, width);
      ParallelFor(count, SliceRows(problem), [&](Index from, Index to) {
        Coder coder(problem, channels, coding.objective_model.get());
        for (Index at = 0; const Channel& channel : own) {
          const Index size = layout.*channel.end - first - at;
          for (Index row = from; row < to; ++row)
            channel.write(coder, *samples[which[begin + row]],
                          values.row(row).segment(at, size));
          at += size;
        }
      });
      return values;
    };
  }
  return observations;
}

Observations Observe(const Problem& problem, const Samples& samples,
                     Index least, const Coding& coding) {
  Observations observations = LayOut(problem, samples, least, coding);
  for (Observations::Block& block : observations.blocks)
    block.values =
        std::exchange(block.encode, nullptr)(0, std::ssize(block.samples));
  return observations;
}

Vector OutputImportance(const Problem& problem, const Samples& samples,
                        Scaling scaling) {
  if (problem.has_loss() || scaling == Scaling::kNone)
    return Vector::Ones(problem.outputs());
  if (scaling == Scaling::kDefault && !problem.weights_known)
    scaling = Scaling::kDeviation;
  Vector sizes(problem.outputs());
  Vector values(samples.size());
  for (Index j = 0; j < sizes.size(); ++j) {
    for (Index i = 0; i < values.size(); ++i)
      values[i] = samples[i]->solution[j];
    const double size = std::sqrt(values.cwiseAbs2().mean());
    sizes[j] = scaling == Scaling::kDefault ? size : SpreadOf(values, scaling);
    // A constant output has no spread, only rounding.
    if (sizes[j] < 1e-12 * size) sizes[j] = size;
  }
  return InverseOutputSizes(sizes, values.size(), [&](Index i) {
    return std::pair(samples[i]->task.weight, samples[i]->solution);
  });
}

}  // namespace bezmap
