#include "studies/mask_search.h"

#include "studies/box_search.h"

#include <ersatz/base/slices.h>
#include <ersatz/model/model_contents.h>

namespace ersatz::studies
{
  namespace
  {
    class MaskSearch
    {
    public:
      MaskSearch(const Subject &studied, const MaskProblem &mask_problem)
        : subject(studied)
        , problem(mask_problem)
        , value(subject.answer(as_row(problem.place)).outputs(0, problem.output))
      {}

      /// Under the mask @p held, over @p unit.
      [[nodiscard]] Linearization
      distortion(const Vector &held, double unit) const
      {
        const ConstView draws = problem.draws;
        Matrix          mixed(draws);
        for (std::size_t i = 0; i < mixed.n_rows(); ++i)
          for (std::size_t j = 0; j < held.size(); ++j)
            mixed(i, j) += held[j] * (problem.place[j] - draws(i, j));
        const Values  values = subject.answer(mixed, With::gradients, problem.n_threads);
        const double  weight = 1 / (unit * mixed.n_rows());
        Linearization result = {{0}, Matrix(1, held.size())};
        for (std::size_t i = 0; i < mixed.n_rows(); ++i)
          {
            const double change = values.outputs(i, problem.output) - value;
            result.values[0] += weight * change * change;
            for (std::size_t j = 0; j < held.size(); ++j)
              result.gradients(0, j) += 2 * weight * change * (problem.place[j] - draws(i, j)) *
                                        values.gradients(i, problem.output * held.size() + j);
          }
        return result;
      }

      [[nodiscard]] Vector
      run(const Vector &start) const
      {
        // In units of a parameter's mean share, the curvature is near the search's first guess.
        const auto n_free = static_cast<double>(start.size());
        BoxProblem box;
        box.least_gain = 2e-4 * n_free; // Far below the noise of the draws.
        box.resolution = 1e-4;
        box.linearize  = [&](const Vector &held) {
          Linearization result = distortion(held, problem.whole / n_free);
          for (std::size_t j = 0; j < held.size(); ++j)
            {
              result.values[0] += n_free * problem.lambda * held[j];
              result.gradients(0, j) += n_free * problem.lambda;
            }
          return result;
        };
        Vector held = search_box(box, start).place;
        for (double &share : held)
          share = share < box.resolution ? 0 : share;
        return held;
      }

    private:
      const Subject     &subject;
      const MaskProblem &problem;

      /// The output at the place.
      const double value;
    };

    /// Whether the reduced solve answers, at over five times the network's operations.
    bool
    is_network_far_cheaper(const Subject &subject)
    {
      const Model &model = subject.model;
      return subject.evaluation.method == Method::reduced && model.has(Method::network) &&
             std::pow(model.basis_size(), 3) / 3 > 10.0 * model.contents().network->n_weights();
    }
  } // namespace

  Mask
  find_mask(const Subject &subject, const MaskProblem &problem)
  {
    // The network's mask is near the reduced solve's, which then needs only a few steps.
    Vector start(problem.place.size(), 0.5);
    if (is_network_far_cheaper(subject))
      {
        Subject by_network           = subject;
        by_network.evaluation.method = Method::network;
        start                        = MaskSearch(by_network, problem).run(start);
      }
    const MaskSearch search(subject, problem);
    const Vector     held = search.run(start);
    return {problem.lambda, held, row_of(search.distortion(held, problem.whole).gradients, 0)};
  }
} // namespace ersatz::studies
