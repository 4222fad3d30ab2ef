#include <ersatz/base/exceptions.h>
#include <ersatz/base/slices.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/sampling.h>

#include "system/multipliers.h"
#include "system/spectra.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace ersatz
{
  namespace
  {
    constexpr double infinity = std::numeric_limits<double>::infinity();

    /// Points of the box, of which many lie on its faces and edges, where coercivity is weakest.
    Matrix
    trial_points(const ParameterSpace &space, std::uint64_t seed)
    {
      const std::size_t n_each  = 1024;
      const Matrix      corners = corner_points(space, n_each, seed);
      Matrix            points  = random_points(space, 2 * n_each, seed);
      for (std::size_t i = 0; i < n_each; ++i)
        for (std::size_t j = 0; j < space.size(); ++j)
          if (derive_seed(seed + i * space.size() + j, "faces") % 2 == 0)
            points(i, j) = corners(i % corners.n_rows(), j);
      points.append_rows(corners);
      return points;
    }

    /// The greatest or least value of the sum of @p weights times numbers in their @p ranges.
    Formula
    extreme_sum(Operation                    extreme,
                const std::vector<Formula>  &weights,
                const std::vector<Interval> &ranges)
    {
      std::vector<Formula> terms;
      for (std::size_t q = 0; q < weights.size(); ++q)
        terms.push_back(
          Formula::apply(extreme, {ranges[q].lower * weights[q], ranges[q].upper * weights[q]}));
      return fold(Operation::add, terms);
    }

    /// Adds constraints and pieces of the bound where it is furthest below the Rayleigh quotients.
    class ConstraintSearch
    {
    public:
      ConstraintSearch(const AffineSystem      &system,
                       Spectra                 &system_spectra,
                       const CoercivityOptions &limits)
        : space(system.space())
        , coefficients(coefficients_of(system.operators()))
        , spectra(system_spectra)
        , options(limits)
        , points(0, space.size())
        , weights(0, coefficients.size())
      {
        known.weights = Matrix(0, coefficients.size());
        for (std::size_t q = 0; q < coefficients.size(); ++q)
          known.ranges.push_back(spectra.enclose_term(q));
        pieces.push_back(piece_for({}));
      }

      /// Goes on until new points need no more work, or the work allowed is done.
      [[nodiscard]] Coercivity
      run()
      {
        add_points(as_row(space.center()));
        add_constraint(0);
        const unsigned int n_max_rounds = 8;
        for (unsigned int round = 0; round < n_max_rounds; ++round)
          {
            const std::size_t n_before = pieces.size();
            add_points(trial_points(space, round));
            improve();
            while (pieces.size() < options.n_max_pieces && add_sliver())
              improve();
            if (pieces.size() == n_before)
              break;
          }
        return {fold(Operation::max, pieces),
                extreme_sum(Operation::max, coefficients, known.ranges), spectra.are_proved()};
      }

    private:
      void
      add_points(ConstView more)
      {
        const Matrix values = evaluate(coefficients, more);
        for (std::size_t i = 0; i < more.n_rows; ++i)
          for (std::size_t q = 0; q < coefficients.size(); ++q)
            if (!std::isfinite(values(i, q)))
              throw ExcInvalidInput(fmt::format(
                "The coefficient {} is not finite at {}. Change it, or the parameters' ranges.",
                to_string(coefficients[q], space.symbols()), space.describe(row_of(more, i))));
        points.append_rows(more);
        weights.append_rows(values);
        const Matrix bounds = evaluate({fold(Operation::max, pieces)}, more);
        lower.insert(lower.end(), bounds.data(), bounds.data() + bounds.size());
        upper.resize(lower.size(), infinity);
        update_upper(lower.size() - more.n_rows, 0);
      }

      /// Looks between the points for one where the bound is not positive.
      bool
      add_sliver()
      {
        const SignSearch found =
          find_violation(fold(Operation::max, pieces), box_of(space), {}, false, 500);
        if (!found.point || evaluate(fold(Operation::max, pieces), *found.point) > 0)
          return false;
        add_points(as_row(*found.point));
        return true;
      }

      void
      update_upper(std::size_t first_point, std::size_t first_vector)
      {
        const Matrix &quotients = spectra.rayleigh_quotients();
        for (std::size_t i = first_point; i < upper.size(); ++i)
          for (std::size_t k = first_vector; k < quotients.n_rows(); ++k)
            upper[i] = std::min(upper[i], std::inner_product(weights.row(i), weights.row(i + 1),
                                                             quotients.row(k), 0.));
      }

      [[nodiscard]] double
      sharpness(std::size_t i) const
      {
        return upper[i] > 0 ? lower[i] / upper[i] : -infinity;
      }

      /// With many parameters, each further piece serves fewer points and slows every answer.
      [[nodiscard]] double
      target() const
      {
        const double n_steps = static_cast<double>(pieces.size() + known.bounds.size());
        return options.sharpness * std::min(1., 40 / n_steps);
      }

      void
      improve()
      {
        while (true)
          {
            std::size_t worst = 0;
            for (std::size_t i = 1; i < lower.size(); ++i)
              worst = sharpness(i) < sharpness(worst) ? i : worst;
            if (sharpness(worst) >= target())
              return;
            if (pieces.size() >= options.n_max_pieces || !improve_at(worst))
              return require_positive(worst);
          }
      }

      /// Takes a new eigenvalue only where the known ones cannot give a bound with room to spare.
      bool
      improve_at(std::size_t i)
      {
        Formula piece = best_piece(i);
        if (!suffices(piece, i) && known.bounds.size() < options.n_max_eigenproblems)
          {
            add_constraint(i);
            if (sharpness(i) >= target())
              return true;
            piece = best_piece(i);
          }

        const Matrix values = evaluate({piece}, points);
        if (!(values(i, 0) > lower[i] + 1e-6 * std::abs(lower[i])))
          return sharpness(i) >= target();
        pieces.push_back(piece);
        for (std::size_t k = 0; k < lower.size(); ++k)
          lower[k] = std::max(lower[k], values(k, 0));
        return true;
      }

      void
      add_constraint(std::size_t i)
      {
        const std::size_t n_vectors = spectra.rayleigh_quotients().n_rows();
        known.bounds.push_back(spectra.bound_operator(row_of(points, i), row_of(weights, i)));
        known.weights.append_rows(weights.view().rows(i, 1));
        update_upper(0, n_vectors);
        add_scaled_piece();
      }

      void
      require_positive(std::size_t i) const
      {
        if (!(sharpness(i) > 0))
          throw ExcInvalidInput(fmt::format(
            "The operator could not be shown to be coercive at {}, after {} eigenvalue problems "
            "and {} pieces of the bound. Narrow the parameters' ranges, allow more work in "
            "CoercivityOptions, or state a bound with set_coercivity().",
            space.describe(row_of(points, i)), known.bounds.size(), pieces.size()));
      }

      [[nodiscard]] bool
      suffices(const Formula &piece, std::size_t i) const
      {
        return upper[i] > 0 &&
               evaluate(piece, row_of(points, i)) >= std::pow(target(), 0.75) * upper[i];
      }

      /// The linear program's piece is the best at the point, but a scaled one reaches further.
      [[nodiscard]] Formula
      best_piece(std::size_t i) const
      {
        if (!scaled_pieces.empty())
          {
            const Matrix values = evaluate(scaled_pieces, points.view().rows(i, 1));
            const auto   best   = std::max_element(values.row(0), values.row(1)) - values.row(0);
            if (suffices(scaled_pieces[best], i))
              return scaled_pieces[best];
          }

        std::map<std::size_t, Formula> multipliers;
        for (const auto &[constraint, slopes] : best_multipliers(known, row_of(weights, i)))
          for (std::size_t q = 0; q < slopes.size(); ++q)
            multipliers[constraint] = multipliers[constraint] + slopes[q] * coefficients[q];
        return piece_for(multipliers);
      }

      /// Takes as much of the last constraint as leaves the semi-definite terms with positive
      /// coefficients no negative rest. With only such terms, this is the min-theta bound.
      void
      add_scaled_piece()
      {
        const std::size_t    j = known.bounds.size() - 1;
        std::vector<Formula> ratios;
        for (std::size_t q = 0; q < coefficients.size(); ++q)
          if (known.ranges[q].lower > -1e-3 * known.ranges[q].upper &&
              enclose(coefficients[q], box_of(space)).lower > 0)
            ratios.push_back(coefficients[q] / known.weights(j, q));
        if (!ratios.empty())
          scaled_pieces.push_back(piece_for({{j, fold(Operation::min, ratios)}}));
      }

      /// The bound that any @p multipliers of the constraints give.
      [[nodiscard]] Formula
      piece_for(const std::map<std::size_t, Formula> &multipliers) const
      {
        std::vector<Formula> rest = coefficients;
        Formula              gained;
        for (const auto &[constraint, multiplier] : multipliers)
          {
            const Formula factor = Formula::apply(Operation::max, {multiplier, 0});
            gained               = gained + known.bounds[constraint] * factor;
            for (std::size_t q = 0; q < rest.size(); ++q)
              rest[q] = rest[q] - known.weights(constraint, q) * factor;
          }
        return gained + extreme_sum(Operation::min, rest, known.ranges);
      }

      const ParameterSpace      &space;
      const std::vector<Formula> coefficients;
      Spectra                   &spectra;
      const CoercivityOptions   &options;
      QuotientConstraints        known;
      std::vector<Formula>       pieces;

      /// Candidates for `pieces`.
      std::vector<Formula> scaled_pieces;

      /// Per trial point: its coefficients, and what the coercivity constant lies between.
      Matrix points;
      Matrix weights;
      Vector lower;
      Vector upper;
    };
  } // namespace

  Coercivity
  successive_constraints(const AffineSystem      &system,
                         Spectra                 &spectra,
                         const CoercivityOptions &options)
  {
    return ConstraintSearch(system, spectra, options).run();
  }

  Coercivity
  successive_constraints(AffineSystem &system, const CoercivityOptions &options)
  {
    if (!(options.sharpness > 0 && options.sharpness <= 0.95))
      throw ExcInvalidInput(fmt::format("The sharpness of the coercivity bound is {}. Choose one "
                                        "above 0 and at most 0.95.",
                                        options.sharpness));
    if (is_all_fixed(system))
      return {1, 1};
    Spectra spectra(system, options, {});
    return successive_constraints(system, spectra, options);
  }

  std::optional<Coercivity>
  try_successive_constraints(AffineSystem &system, const AffineSystem::ResultFilter &filter)
  {
    // They take hundreds of factorisations.
    CoercivityOptions options;
    options.n_max_proved_dofs = 200'000;
    if (system.partition().n_dofs > *options.n_max_proved_dofs)
      return std::nullopt;
    if (is_all_fixed(system))
      return Coercivity{1, 1};
    try
      {
        Spectra spectra(system, options, filter);
        return successive_constraints(system, spectra, options);
      }
    catch (const ExcInvalidInput &)
      {
        return std::nullopt;
      }
  }
} // namespace ersatz
