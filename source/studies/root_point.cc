#include "studies/root_point.h"

#include "studies/statistics.h"

#include <cmath>

namespace ersatz::studies
{
  RootPoint
  find_root(Subject subject, std::size_t output, const Vector &place, ConstView quantiles)
  {
    subject.evaluation.method = Method::network;

    RootPoint root = {place, {}};
    for (std::size_t j = 0; j < place.size(); ++j)
      {
        // The point itself is the last row, so that it is rounded like the others.
        Matrix moved(ConstView{place.data(), quantiles.n_rows + 1, place.size(), 0});
        for (std::size_t i = 0; i < quantiles.n_rows; ++i)
          moved(i, j) = quantiles(i, j);
        Vector       changes = column_of(subject.answer(moved).outputs, output);
        const double value   = changes.back();
        changes.pop_back();
        for (double &change : changes)
          change -= value;
        const double squares =
          std::inner_product(changes.begin(), changes.end(), changes.begin(), 0.0);
        root.effects.push_back(std::sqrt(squares / changes.size()));

        // Where the mean change is nil, the lower side is taken, whatever the rounding.
        const double target =
          std::copysign(root.effects[j], mean_of(changes) + 0.01 * changes.front());
        double miss = root.effects[j];
        for (std::size_t i = 0; i < changes.size(); ++i)
          if (std::abs(changes[i] - target) < miss)
            {
              miss              = std::abs(changes[i] - target);
              root.fractions[j] = quantiles(i, j);
            }
      }
    return root;
  }

  void
  correct_root(RootPoint     &root,
               const Subject &subject,
               const Vector  &place,
               ConstView      quantiles,
               const Vector  &relevances)
  {
    for (std::size_t j = 0; j < place.size(); ++j)
      if (const double relevance = std::abs(relevances[subject.free[j]]); relevance > 0)
        {
          const double stretch = std::min(root.effects[j] / relevance, 4.0);
          root.fractions[j]    = std::clamp(place[j] + stretch * (root.fractions[j] - place[j]),
                                            std::min(place[j], quantiles(0, j)),
                                            std::max(place[j], quantiles(quantiles.n_rows - 1, j)));
        }
  }
} // namespace ersatz::studies
