#include "fem/affine/reference_energy.h"

#include <ersatz/base/exceptions.h>
#include <ersatz/parameters/interval.h>

#include "fem/affine/decomposition.h"
#include "fem/affine/ratio_bound.h"
#include "fem/physics/requirements.h"

#include <fmt/core.h>

#include <limits>

namespace ersatz::fem
{
  namespace
  {
    /// A term that falls below this share of its central value would spoil the bound.
    constexpr double weak_share = 0.02;

    /// L^-1 M(y) L^-T, where L L^T is the modulus M at the centre; 1 where that is zero.
    FormulaMatrix
    relative_to_center(const Modulus &modulus, const Vector &center)
    {
      const FormulaMatrix central =
        mapped(modulus.tensor, [&](const Formula &entry) { return at_parameters(entry, center); });
      if (central.size() > 1)
        {
          const FormulaMatrix whitening = inverse(cholesky_factor(central));
          return times(times(whitening, modulus.tensor), transposed(whitening));
        }
      if (!modulus.tensor[0][0].depends_on_parameters())
        return identity(1);
      const Formula ratio = modulus.tensor[0][0] / central[0][0];
      return {{modulus.is_zero_order ? choose(call(Operation::less, 0, central[0][0]), ratio, 1)
                                     : ratio}};
    }

    /// The least share of its central value that a reaction or convection falls to, and where.
    std::pair<double, Vector>
    least_share(const Modulus &modulus, const Matrix &trials, const Setting &setting)
    {
      const Vector              center = row_of(trials, 0);
      const Formula             ratio  = relative_to_center(modulus, center)[0][0];
      std::pair<double, Vector> least  = {1, center};
      for (std::size_t s = 0; s < trials.n_rows(); ++s)
        {
          const Minimum minimum =
            find_minimum(ratio, *modulus.domain(), row_of(trials, s), setting.space.ranks());
          if (minimum.value < least.first)
            least = {minimum.value, row_of(trials, s)};
          // It may touch zero between the trial points.
          if (s == 0 && !minimum.position.empty())
            if (const SignSearch search = find_violation(at_position(ratio, minimum.position),
                                                         box_of(setting.problem.space), {}, false);
                search.point)
              return {0, *search.point};
        }
      return least;
    }

    Formula
    is_in_box(const ParameterSpace &space)
    {
      std::vector<Formula> conditions = {1};
      for (unsigned int i = 0; i < space.size(); ++i)
        {
          conditions.push_back(
            call(Operation::less_equal, space.parameters()[i].lower, Formula::parameter(i)));
          conditions.push_back(
            call(Operation::less_equal, Formula::parameter(i), space.parameters()[i].upper));
        }
      return fold(Operation::min, conditions);
    }
  } // namespace

  ReferenceEnergy::ReferenceEnergy(const Setting  &problem_setting,
                                   const WeakForm &weak_form,
                                   const Bodies   &bodies)
    : setting(problem_setting)
    , weak(weak_form)
    , trials(trial_points(setting.problem.space, 24, 24))
  {
    const Vector                 center = row_of(trials, 0);
    std::vector<const Modulus *> steady, positive;
    std::string                  vanishing;
    for (const Modulus &modulus : weak.moduli)
      {
        if (!modulus.is_zero_order)
          {
            kept.push_back(&modulus);
            continue;
          }
        const Formula &coefficient = modulus.tensor[0][0];
        const auto [share, point]  = least_share(modulus, trials, setting);
        const Minimum central =
          find_minimum(coefficient, *modulus.domain(), center, setting.space.ranks());
        if (share >= weak_share)
          steady.push_back(&modulus);
        if (share > 0)
          positive.push_back(&modulus);
        if ((share <= 0 || central.value <= 0) && coefficient.depends_on_parameters())
          {
            is_partial = true;
            vanishing  = fmt::format("{}: the coefficient vanishes{}, and then",
                                     modulus.integrands.front().origin,
                                     describe_place(at_position(coefficient, central.position), {},
                                                    0, setting.problem.space, point));
          }
      }

    std::vector<const Modulus *> &anchors =
      bodies.describe_freedom(steady, center) ? positive : steady;
    if (const std::optional<std::string> freedom = bodies.describe_freedom(anchors, center))
      throw ExcInvalidInput((vanishing.empty() ? setting.problem.name + ":" : vanishing) + " " +
                            *freedom);
    kept.insert(kept.end(), anchors.begin(), anchors.end());
    is_partial = is_partial || kept.size() < weak.moduli.size();
  }

  Form
  ReferenceEnergy::form() const
  {
    Form result;
    for (const Modulus *modulus : kept)
      result.insert(result.end(), modulus->integrands.begin(), modulus->integrands.end());
    return result;
  }

  Formula
  ReferenceEnergy::zero_order_guard(bool &is_proved) const
  {
    Formula guard = 1;
    for (std::size_t r = 0; r < weak.requirements.size(); ++r)
      if (const Requirement &requirement = weak.requirements[r];
          requirement.allows_zero && requirement.formula.depends_on_parameters())
        {
          const std::optional<FormulaRange> range = enclose_eigenvalues(
            {{requirement.formula}}, requirement.domain, trials, setting.space.ranks());
          Formula holds = range ? call(Operation::less_equal, 0, range->lower) : 0;
          // The enclosure of a coefficient that touches zero can dip below it.
          if (requirement.formula.depends_on_position())
            {
              is_proved =
                check_on_box(requirement, setting,
                             setting.space.notes.about("requirement " + std::to_string(r))) &&
                is_proved;
              holds = call(Operation::max, holds, is_in_box(setting.problem.space));
            }
          guard = guard * holds;
        }
    return guard;
  }

  Coercivity
  ReferenceEnergy::coercivity() const
  {
    const Communicator &ranks = setting.space.ranks();
    Coercivity          result;
    std::set<Formula>   lower, upper;
    for (const Modulus *modulus : kept)
      {
        const FormulaMatrix               ratio = relative_to_center(*modulus, row_of(trials, 0));
        const FormulaRange               &distortion = modulus->distortion;
        const std::optional<FormulaRange> range =
          modulus->is_exact ? enclose_eigenvalues(ratio, modulus->domain(), trials, ranks)
                            : std::nullopt;
        if (range)
          {
            lower.insert(range->lower * distortion.lower);
            upper.insert(range->upper * distortion.upper);
            continue;
          }
        const FormulaRange pointwise = eigenvalue_range(ratio);
        const Notes        notes =
          setting.space.notes.about(fmt::format("modulus {}", modulus - weak.moduli.data()));
        lower.insert(sampled_minimum(pointwise.lower * distortion.lower, *modulus->domain(), trials,
                                     ranks, notes.about("least")));
        upper.insert(-sampled_minimum(-pointwise.upper * distortion.upper, *modulus->domain(),
                                      trials, ranks, notes.about("greatest")));
        result.proved = false;
      }

    result.lower = fold(Operation::min, {lower.begin(), lower.end()});
    result.upper = fold(Operation::max, {upper.begin(), upper.end()});
    if (is_partial)
      {
        result.lower = result.lower * zero_order_guard(result.proved);
        result.upper = std::numeric_limits<double>::max();
      }
    return result;
  }
} // namespace ersatz::fem
