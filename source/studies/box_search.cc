#include "studies/box_search.h"

#include <nlopt.h>

#include <algorithm>
#include <memory>

namespace ersatz::studies
{
  namespace
  {
    /// NLopt asks for the objective and the constraints apart, and no exception may cross it.
    class Search
    {
    public:
      Search(const BoxProblem &box_problem, std::size_t dimension)
        : problem(box_problem)
        , optimizer(nlopt_create(choose_algorithm(dimension), dimension), nlopt_destroy)
      {
        if (!optimizer)
          throw std::bad_alloc();
        nlopt_opt    handle = optimizer.get();
        const Vector tolerances(problem.n_inequalities + problem.n_equalities, problem.tolerance);
        nlopt_set_lower_bounds1(handle, 0);
        nlopt_set_upper_bounds1(handle, 1);
        nlopt_set_xtol_abs1(handle, problem.resolution);
        nlopt_set_ftol_abs(handle, problem.least_gain);
        nlopt_set_maxeval(handle, static_cast<int>(300 + 10 * dimension));
        nlopt_set_min_objective(handle, objective, this);
        nlopt_add_inequality_mconstraint(handle, problem.n_inequalities, constraints<false>, this,
                                         tolerances.data());
        nlopt_add_equality_mconstraint(handle, problem.n_equalities, constraints<true>, this,
                                       tolerances.data());
      }

      /// Whatever stops NLopt, such as rounding or constraints that contradict each other, the best
      /// point that it has met stands.
      Candidate
      run(Vector start)
      {
        visit(start);
        double value = 0;
        if (!start.empty() &&
            nlopt_optimize(optimizer.get(), start.data(), &value) == NLOPT_OUT_OF_MEMORY)
          throw std::bad_alloc();
        if (failure)
          std::rethrow_exception(failure);
        return best;
      }

    private:
      /// A step of SLSQP takes time in the cube of the dimension.
      [[nodiscard]] nlopt_algorithm
      choose_algorithm(std::size_t dimension) const
      {
        return dimension > 300 && problem.n_equalities == 0 ? NLOPT_LD_MMA : NLOPT_LD_SLSQP;
      }

      void
      visit(const Vector &place)
      {
        if (!last.values.empty() && place == last_place)
          return;
        last       = problem.linearize(place);
        last_place = place;
        if (const Candidate candidate = problem.judge(place, last.values);
            best.place.empty() || candidate < best)
          best = candidate;
      }

      /// Hands over @p count functions from @p first on. What is undefined becomes a high wall.
      void
      deliver(
        std::size_t first, std::size_t count, const double *x, double *values, double *gradients)
      try
        {
          const std::size_t dimension = last_place.size();
          Vector            place(x, x + dimension);
          if (std::any_of(place.begin(), place.end(), [](double t) { return std::isnan(t); }))
            {
              nlopt_force_stop(optimizer.get());
              place = last_place;
            }
          for (double &entry : place)
            entry = std::clamp(entry, 0.0, 1.0);
          visit(place);
          const auto finite_or = [](double value, double other) {
            return std::isfinite(value) ? value : other;
          };
          for (std::size_t k = 0; k < count; ++k)
            values[k] = finite_or(last.values[first + k], 1e10);
          for (std::size_t i = 0; gradients != nullptr && i < count * dimension; ++i)
            gradients[i] = finite_or(last.gradients.row(first)[i], 0);
        }

      catch (...)
        {
          failure = std::current_exception();
          nlopt_force_stop(optimizer.get());
        }

      static double
      objective(unsigned int, const double *x, double *gradient, void *search)
      {
        double value = 0;
        static_cast<Search *>(search)->deliver(0, 1, x, &value, gradient);
        return value;
      }

      template <bool are_equalities>
      static void
      constraints(unsigned int count,
                  double      *values,
                  unsigned int,
                  const double *x,
                  double       *gradients,
                  void         *data)
      {
        Search &search = *static_cast<Search *>(data);
        search.deliver(are_equalities ? 1 + search.problem.n_inequalities : 1, count, x, values,
                       gradients);
      }

      const BoxProblem                                      &problem;
      std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> optimizer;
      Vector                                                 last_place;
      Linearization                                          last;
      Candidate                                              best;
      std::exception_ptr                                     failure;
    };
  } // namespace

  Candidate
  BoxProblem::judge(const Vector &place, const Vector &values) const
  {
    double violation = 0;
    for (std::size_t k = 0; k < values.size(); ++k)
      if (!std::isfinite(values[k]))
        return {place};
      else if (k > 0)
        violation = std::max(violation, k > n_inequalities ? std::abs(values[k]) : values[k]);
    return {place, values[0], violation > tolerance ? violation : 0};
  }

  Candidate
  search_box(const BoxProblem &problem, const Vector &start)
  {
    return Search(problem, start.size()).run(start);
  }
} // namespace ersatz::studies
