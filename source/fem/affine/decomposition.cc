#include "fem/affine/decomposition.h"

#include <ersatz/parameters/sampling.h>

#include "fem/physics/formula_tools.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ersatz::fem
{
  namespace
  {
    /// The finite-element model does not depend on the user's seed.
    constexpr std::uint64_t seed = 0;

    /// With a larger error of the formulas, no solution is accurate.
    constexpr double largest_useful_error = 0.05;

    bool
    has_moving_jump(const Formula &formula)
    {
      bool found = false;
      visit(formula, [&](const Formula &node) {
        const bool is_mixed = node.depends_on_parameters() && node.depends_on_position();
        const bool is_logic =
          node.operation() == Operation::logical_and || node.operation() == Operation::logical_or;
        found = found || (is_mixed && jumps(node.operation()) && !is_logic);
        return is_mixed;
      });
      return found;
    }

    /// Integrands side by side, as one family of functions. The integrands of each entry of the
    /// problem are scaled together, so that units do not matter.
    class JoinedIntegrands
    {
    public:
      JoinedIntegrands(Form integrands, const ParameterSpace &parameters, const Communicator &ranks)
        : form(std::move(integrands))
        , program(form)
      {
        for (const Integrand &integrand : form)
          all_points.add(integrand.domain);

        std::map<std::string, double> size_of_entry;
        const Matrix                  trials = trial_points(parameters, 0, 7);
        for (std::size_t s = 0; s < trials.n_rows(); ++s)
          {
            const FormValues values = program(row_of(trials, s));
            for (std::size_t i = 0; i < form.size(); ++i)
              {
                double &size = size_of_entry[form[i].origin];
                for (const double value : values[i])
                  size = std::max(size, std::abs(value));
              }
          }
        for (const Integrand &integrand : form)
          scales.push_back(size_of_entry[integrand.origin]);
        ranks.max(scales.data(), scales.size());
        std::replace(scales.begin(), scales.end(), 0.0, 1.0);
      }

      [[nodiscard]] const JoinedPoints &
      points() const
      {
        return all_points;
      }

      void
      sample(const Vector &point, double *row)
      {
        const FormValues values = program(point);
        for (std::size_t i = 0; i < form.size(); ++i)
          std::transform(values[i].begin(), values[i].end(), row + all_points.start(i),
                         [factor = 1 / scales[i]](double value) { return factor * value; });
      }

      /// The scaled value at @p site as a formula in the parameters. Collective.
      [[nodiscard]] Formula
      coefficient(const Interpolant::Site &site, const Communicator &ranks) const
      {
        Vector position;
        if (site.rank == ranks.rank())
          {
            const std::size_t i = all_points.domain_of(site.point);
            position            = form[i].domain->position(site.point - all_points.start(i));
            position.push_back(i);
          }
        ranks.broadcast(position, site.rank);
        const auto i = static_cast<std::size_t>(position.back());
        return at_position(form[i].formula, position) * (1 / scales[i]);
      }

      /// The part of the function @p row that is on integrand @p i, which has the number @p index.
      [[nodiscard]] AffineTerm::Piece
      piece(const double *row, std::size_t i, std::size_t index) const
      {
        AffineTerm::Piece result = {
          index, {}, Vector(row + all_points.start(i), row + all_points.start(i + 1))};
        for (double &value : result.values)
          value *= scales[i];
        return result;
      }

    private:
      Form         form;
      FormProgram  program;
      JoinedPoints all_points;
      Vector       scales;
    };

    void
    describe_miss(double n_terms, double error, Decomposition &result)
    {
      result.error    = error;
      result.obstacle = fmt::format(
        "interpolation with {} terms still misses it by {:.2g} of its size", n_terms, error);
    }

    void
    interpolate(const Form                     &form,
                const std::vector<std::size_t> &indices,
                const ParameterSpace           &parameters,
                const Interpolant::Limits      &limits,
                const Communicator             &ranks,
                const Notes                    &notes,
                Decomposition                  &result)
    {
      if (const std::optional<Vector> miss = notes.find("miss"))
        return describe_miss(miss->front(), miss->back(), result);

      Form chosen;
      for (const std::size_t index : indices)
        chosen.push_back(form[index]);
      JoinedIntegrands family(chosen, parameters, ranks);
      const Matrix     corners = corner_points(parameters, 64, seed);

      const auto sample = [&](std::size_t first, View rows) {
        const Matrix points =
          sobol_points(parameters, rows.n_rows, derive_seed(seed, "interpolation"), first);
        for (std::size_t s = 0; s < rows.n_rows; ++s)
          family.sample(first + s < corners.n_rows() ? row_of(corners, first + s)
                                                     : row_of(points, s),
                        rows.rows(s, 1).data);
      };
      const Interpolant interpolant(family.points(), sample, limits, ranks, notes);
      result.error = interpolant.error();
      if (!(result.error <= largest_useful_error))
        {
          const auto n_terms = static_cast<double>(interpolant.sites().size());
          notes.put("miss", {n_terms, result.error});
          return describe_miss(n_terms, result.error, result);
        }

      const Matrix functions = interpolant.cardinal_functions();
      for (std::size_t m = 0; m < functions.n_rows(); ++m)
        {
          AffineTerm &term = result.terms.emplace_back();
          term.coefficient = family.coefficient(interpolant.sites()[m], ranks);
          for (std::size_t i = 0; i < indices.size(); ++i)
            term.pieces.push_back(family.piece(functions.row(m), i, indices[i]));
        }
    }
  } // namespace

  Decomposition
  decompose(const Form                &form,
            const ParameterSpace      &parameters,
            const Interpolant::Limits &limits,
            const Communicator        &ranks,
            const Notes               &notes)
  {
    Separation    separation = separate(form, parameters.center(), ranks);
    Decomposition result;
    result.terms    = std::move(separation.terms);
    result.is_exact = separation.inseparable.empty();
    if (result.is_exact)
      return result;

    result.origin = form[separation.inseparable.front()].origin;
    for (const std::size_t index : separation.inseparable)
      if (has_moving_jump(form[index].formula))
        {
          result.origin = form[index].origin;
          result.obstacle =
            "it has a jump that moves with the parameters, which interpolation cannot follow";
          return result;
        }
    if (limits.n_max_sites == 0)
      result.obstacle = "it is not interpolated";
    else
      interpolate(
        form, separation.inseparable, parameters, limits, ranks,
        notes.about(fmt::format("to {} with {} sites", limits.tolerance, limits.n_max_sites)),
        result);
    return result;
  }

  Matrix
  trial_points(const ParameterSpace &parameters, std::size_t n_corners, std::size_t n_random)
  {
    Matrix points(as_row(parameters.center()));
    if (parameters.size() > 0 && n_corners > 0)
      points.append_rows(corner_points(parameters, n_corners, seed));
    if (parameters.size() > 0)
      points.append_rows(random_points(parameters, n_random, derive_seed(seed, "trial")));
    return points;
  }
} // namespace ersatz::fem
