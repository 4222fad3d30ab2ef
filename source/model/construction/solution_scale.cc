#include "model/construction/box_bounds.h"
#include "model/construction/least_energy.h"

#include <ersatz/model/model_contents.h>
#include <ersatz/parameters/sampling.h>
#include <ersatz/reduced/reduced_model.h>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace ersatz::construction
{
  namespace
  {
    /// A solution that can be smaller than this share of the largest counts as vanishing.
    constexpr double vanishing_share = 1e-7;

    /// Covers the rounding of the small eigenvalue problems and of the formulas made from them.
    constexpr double margin = 0.99;

    /// How often a part of the box may be halved, and how many parts there may be.
    constexpr unsigned int max_depth = 16, n_max_parts = 128;

    /// A ratio within this factor of the largest that was sampled is as sharp as need be.
    constexpr double slack = 4;

    ParameterSpace
    half_of(const ParameterSpace &part, std::size_t j, bool is_upper)
    {
      std::vector<Parameter> parameters                      = part.parameters();
      (is_upper ? parameters[j].lower : parameters[j].upper) = part.center()[j];
      return ParameterSpace(std::move(parameters));
    }

    /// How much the operator can vary on @p part.
    double
    spread_on(const TruncatedSystem &system, const ParameterSpace &part)
    {
      const std::vector<Interval> box    = box_of(part);
      double                      spread = 0;
      for (std::size_t q = 0; q < system.operator_terms.size(); ++q)
        {
          const Interval range = enclose(system.operator_coefficients[q], box);
          spread += (range.upper - range.lower) * frobenius_norm(system.operator_terms[q]);
        }
      return spread;
    }

    /// The one whose halving narrows the operator most, if any does.
    std::optional<std::size_t>
    widest_parameter(const TruncatedSystem &system, const ParameterSpace &part)
    {
      std::optional<std::size_t> widest;
      double                     least = 1.999 * spread_on(system, part);
      for (std::size_t j = 0; j < part.size(); ++j)
        if (const double spread = spread_on(system, half_of(part, j, false)) +
                                  spread_on(system, half_of(part, j, true));
            spread < least)
          {
            least  = spread;
            widest = j;
          }
      return widest;
    }

    /// What is proved on a part of the box.
    struct Part
    {
      ParameterSpace space;
      unsigned int   depth = 0;

      /// Bounds of the norm from below, and of |c| over the norm from above.
      double norm  = 0;
      double ratio = HUGE_VAL;

      /// Of parts without a bound the smallest is the worst, so that a hopeless search ends soon.
      bool
      operator<(const Part &other) const
      {
        return std::tie(ratio, depth) < std::tie(other.ratio, other.depth);
      }
    };

    /// Halves the worst part of the box until its ratio is below @p goal, or a limit is reached.
    /// Norms up to @p negligible count as none.
    std::vector<Part>
    divide_box(const Model &model, const TruncatedSystem &system, double negligible, double goal)
    {
      const auto sharpened = [&](Part part) {
        const TruncatedSystem own = part.depth > 0 ? system.narrowed_to(part.space) : system;
        part.norm                 = std::max(part.norm,
                                             std::sqrt(positive_lower_bound(least_energy(model, own), part.space)));
        if (part.norm > negligible)
          part.ratio = std::min(part.ratio, own.load_bound / own.coercivity / part.norm);
        return part;
      };
      std::vector<Part> parts = {sharpened({model.space()})};
      while (parts.size() < n_max_parts)
        {
          const auto place = std::max_element(parts.begin(), parts.end());
          const Part worst = *place;
          if (worst.ratio < goal || worst.depth == max_depth)
            break;
          const std::optional<std::size_t> j = widest_parameter(system, worst.space);
          if (!j)
            break;
          parts.erase(place);
          for (const bool is_upper : {false, true})
            parts.push_back(sharpened(
              {half_of(worst.space, *j, is_upper), worst.depth + 1, worst.norm, worst.ratio}));
        }
      return parts;
    }

    /// The extremes at corners and Sobol points.
    struct Sampled
    {
      double least_norm = HUGE_VAL, largest_norm = 0, largest_ratio = 0;
    };

    Sampled
    sample(const Model &model, std::size_t size)
    {
      const ReducedModel &reduced = *model.contents().reduced;
      Matrix              points  = corner_points(model.space(), 128, 1);
      points.append_rows(sobol_points(model.space(), 128, 1));
      const Matrix solutions    = reduced.solve(points, size);
      const auto   certificates = reduced.certify(points, solutions);
      Sampled      sampled;
      for (std::size_t i = 0; i < points.n_rows(); ++i)
        {
          const double norm = certificates[i].norm;
          const double length =
            frobenius_norm(solutions.view().rows(i, 1).columns(reduced.n_liftings(), size));
          sampled = {std::min(sampled.least_norm, norm), std::max(sampled.largest_norm, norm),
                     std::max(sampled.largest_ratio, length / norm)};
        }
      return sampled;
    }
  } // namespace

  SolutionScale
  find_scale(const Model &model, const TruncatedSystem &system, ScaleSearch search)
  {
    const Sampled sampled    = sample(model, system.size);
    const double  negligible = vanishing_share * sampled.largest_norm;

    SolutionScale scale = {sampled.largest_norm, true,
                           system.load_bound / system.coercivity / sampled.largest_norm};
    if (search != ScaleSearch::none && sampled.least_norm > negligible)
      {
        const double goal = search == ScaleSearch::sharp ? slack * sampled.largest_ratio : HUGE_VAL;
        SolutionScale proved = {HUGE_VAL, false, 0};
        for (const Part &part : divide_box(model, system, negligible, goal))
          proved = {std::min(proved.norm, part.norm), false,
                    std::max(proved.coefficient_ratio, part.ratio)};
        if (proved.norm > negligible)
          scale = proved;
      }
    scale.norm *= margin;
    scale.coefficient_ratio /= margin;

    const ReducedModel &reduced = *model.contents().reduced;
    if (reduced.n_liftings() == 0 && reduced.operators().constant_energies.empty())
      scale.coefficient_ratio = std::min(scale.coefficient_ratio, 1 / std::sqrt(system.coercivity));
    return scale;
  }
} // namespace ersatz::construction
