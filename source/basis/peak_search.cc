#include "basis/peak_search.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/base/slices.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/sampling.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

namespace ersatz
{
  namespace
  {
    using Indices = std::vector<std::size_t>;

    /// Some of the sites of a maximum, laid out for matrix products.
    class Sites
    {
    public:
      Sites(const ReducedOutput &output, const Indices &sites, std::size_t n_coefficients)
        : n_sites(sites.size())
        , n_components(output.n_components)
        , functionals(0, n_coefficients)
      {
        std::vector<Formula> formulas;
        for (const std::size_t site : sites)
          for (std::size_t c = 0; c < n_components; ++c)
            {
              for (QuantityTerm term : output.quantities[site * n_components + c])
                {
                  formulas.push_back(term.coefficient);
                  constants.push_back(term.constant);
                  term.functional.resize(n_coefficients);
                  functionals.append_rows(as_row(term.functional));
                }
              ends.push_back(formulas.size());
            }
        factors = FormulaProgram(formulas);
      }

      /// A row per sample and a column per site.
      [[nodiscard]] Matrix
      values(const CoefficientSamples &samples) const
      {
        const std::size_t batch_size = 64;
        Matrix            result(samples.points.n_rows(), n_sites);
        for (std::size_t first = 0; first < result.n_rows(); first += batch_size)
          {
            const std::size_t count = std::min(batch_size, result.n_rows() - first);
            Matrix            weights(constants.size(), count);
            factors.evaluate(samples.points.view().rows(first, count), weights.view().transposed());
            const Matrix sums =
              product(functionals, samples.coefficients.view().rows(first, count).transposed());
            combine(weights, sums, result.view().rows(first, count));
          }
        return result;
      }

    private:
      /// @p weights and @p sums have a row per term.
      void
      combine(const Matrix &weights, const Matrix &sums, View result) const
      {
        Vector component, squares;
        for (std::size_t site = 0, term = 0; site < n_sites; ++site)
          {
            squares.assign(result.n_rows, 0);
            for (std::size_t c = 0; c < n_components; ++c)
              {
                component.assign(result.n_rows, 0);
                for (; term < ends[site * n_components + c]; ++term)
                  for (std::size_t i = 0; i < result.n_rows; ++i)
                    component[i] += weights(term, i) * (sums(term, i) + constants[term]);
                for (std::size_t i = 0; i < result.n_rows; ++i)
                  squares[i] += component[i] * component[i];
              }
            for (std::size_t i = 0; i < result.n_rows; ++i)
              result(i, site) = n_components == 1 ? component[i] : std::sqrt(squares[i]);
          }
      }

      std::size_t    n_sites;
      std::size_t    n_components;
      Matrix         functionals;
      Vector         constants;
      FormulaProgram factors;

      /// For each component of each site, the end of its terms.
      Indices ends;
    };

    std::size_t
    highest_in_row(const Matrix &values, std::size_t row)
    {
      return std::max_element(values.row(row), values.row(row + 1)) - values.row(row);
    }

    /// @p count of @p points, evenly spread.
    Matrix
    thinned(ConstView points, std::size_t count)
    {
      Matrix result(0, points.n_columns);
      for (std::size_t i = 0; i < count; ++i)
        result.append_rows(points.rows(i * points.n_rows / count, 1));
      return result;
    }

    /// Random coefficients, most of which no point gives, and then some of the @p usual samples.
    CoefficientSamples
    make_probes(const ReducedModel &model, const CoefficientSamples &usual, std::uint64_t seed)
    {
      const std::size_t n_usual = 32, size = usual.coefficients.n_columns(),
                        n_random = std::clamp<std::size_t>(8 * size, 32, 192);
      CoefficientSamples probes  = {thinned(usual.points, n_random), Matrix(n_random, size)};
      const Matrix  random = random_points(ParameterSpace("w in [-1, 1]"), n_random * size, seed);
      const Vector &sizes  = model.operators().lifting_sizes;
      for (std::size_t i = 0; i < n_random; ++i)
        for (std::size_t m = 0; m < size; ++m)
          probes.coefficients(i, m) =
            random(i * size + m, 0) / (m < sizes.size() && sizes[m] > 0 ? sizes[m] : 1);
      probes.points.append_rows(thinned(usual.points, n_usual));
      probes.coefficients.append_rows(thinned(usual.coefficients, n_usual));
      return probes;
    }

    /// The sites that have the maximum of one of the @p probes.
    Indices
    find_candidates(const ReducedOutput &output, const CoefficientSamples &probes)
    {
      Indices all(output.quantities.size() / output.n_components), candidates;
      std::iota(all.begin(), all.end(), 0);
      const Matrix values = Sites(output, all, probes.coefficients.n_columns()).values(probes);
      for (std::size_t row = 0; row < values.n_rows() && !all.empty(); ++row)
        if (const std::size_t site = highest_in_row(values, row);
            std::count(candidates.begin(), candidates.end(), site) == 0)
          candidates.push_back(site);
      return candidates;
    }

    /// The search for points at which a site rises above those that have the usual maxima.
    class PeakSearch
    {
    public:
      PeakSearch(Sites                     candidates,
                 const ReducedModel       &reduced_model,
                 const ParameterSpace     &parameter_space,
                 const CoefficientSamples &usual)
        : sites(std::move(candidates))
        , model(reduced_model)
        , space(parameter_space)
        , starts(usual.points)
      {
        const Matrix values = sites.values(usual);
        n_wins.resize(values.n_columns());
        for (std::size_t row = 0; row < values.n_rows(); ++row)
          ++n_wins[highest_in_row(values, row)];
        start_scores = Matrix(score(values).view().transposed());
      }

      /// The best point of each of at most @p count sites, those that win least often first.
      [[nodiscard]] Matrix
      run(std::size_t count, const Notes &notes) const
      {
        Indices order(n_wins.size());
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(),
                         [&](std::size_t a, std::size_t b) { return n_wins[a] < n_wins[b]; });

        const std::size_t n_climbs = std::clamp<std::size_t>(1500 / (space.size() + 1), 16, 96);
        std::set<Vector>  known;
        Matrix            points(0, space.size());
        for (std::size_t i = 0; i < order.size() && points.n_rows() < count; ++i)
          {
            const std::size_t site = order[i], start = highest_in_row(start_scores, site);
            Vector            point = row_of(starts, start);
            if (n_wins[site] == 0 && i < n_climbs)
              {
                // The numbers of the sites change with the ranks, but their scores do not.
                const double score = start_scores(site, start);
                point = notes.recall(fmt::format("from {} at {:.6e}", start, score), [&] {
                  climb(site, point, score);
                  return point;
                });
              }
            if (known.insert(point).second)
              points.append_rows(as_row(point));
          }
        return points;
      }

    private:
      /// Each value less a soft maximum of the usual winners, as a share of its row's spread. A
      /// soft one rewards lowering the second highest too, so that one step can lower them all.
      [[nodiscard]] Matrix
      score(Matrix values) const
      {
        const double softness = 0.05;
        for (std::size_t row = 0; row < values.n_rows(); ++row)
          {
            const auto [least, greatest] =
              std::minmax_element(values.row(row), values.row(row + 1));
            const double top = *greatest, spread = top - *least;
            double       sum = 0;
            for (std::size_t site = 0; site < n_wins.size(); ++site)
              {
                values(row, site) = std::isnormal(spread) ? (values(row, site) - top) / spread : -1;
                sum += n_wins[site] > 0 ? std::exp(values(row, site) / softness) : 0;
              }
            const double level = std::isnormal(spread) ? softness * std::log(sum) : 1;
            std::for_each(values.row(row), values.row(row + 1), [&](double &x) { x -= level; });
          }
        return values;
      }

      [[nodiscard]] Matrix
      scores_at(const Matrix &points) const
      {
        return score(sites.values({points, model.solve(points)}));
      }

      /// Tries each parameter on its way to either end and to zero, and then all gains at once.
      void
      climb(std::size_t site, Vector &point, double best) const
      {
        const std::size_t n_rounds = 6, n_varied = std::min<std::size_t>(space.size(), 200);
        double            reach = 1;
        for (std::size_t round = 0; round < n_rounds; ++round)
          {
            Matrix  trials(0, space.size());
            Indices varied;
            for (std::size_t k = 0; k < n_varied; ++k)
              {
                const std::size_t j     = (round * n_varied + k) % space.size();
                const Parameter  &range = space.parameters()[j];
                for (const double goal :
                     std::set{range.lower, range.upper, std::clamp(0.0, range.lower, range.upper)})
                  {
                    trials.append_rows(as_row(point));
                    trials(varied.size(), j) = (1 - reach) * point[j] + reach * goal;
                    varied.push_back(j);
                  }
              }
            const Matrix scores = scores_at(trials);
            Vector       joint  = point, highest(space.size(), best);
            for (std::size_t t = 0; t < varied.size(); ++t)
              if (scores(t, site) > highest[varied[t]])
                {
                  highest[varied[t]] = scores(t, site);
                  joint[varied[t]]   = trials(t, varied[t]);
                }

            const double before    = best;
            const auto   keep_best = [&](const Matrix &points, const Matrix &their_scores) {
              for (std::size_t t = 0; t < points.n_rows(); ++t)
                if (their_scores(t, site) > best)
                  {
                    best  = their_scores(t, site);
                    point = row_of(points, t);
                  }
            };
            keep_best(trials, scores);
            keep_best(Matrix(as_row(joint)), scores_at(Matrix(as_row(joint))));
            reach /= best > before ? 1 : 4;
          }
      }

      Sites                 sites;
      const ReducedModel   &model;
      const ParameterSpace &space;
      const Matrix         &starts;
      Indices               n_wins;

      /// A row per site and a column per start.
      Matrix start_scores;
    };

    /// A peak moves within its sliver, which may be a small ball or a thin sheet. So these points
    /// are at ever smaller distances from the @p centers, or share half of their parameters.
    Matrix
    surroundings(const Matrix &centers, const ParameterSpace &space, std::uint64_t seed)
    {
      const std::size_t n_near = 6, n_per_center = 14;
      Matrix            points = random_points(space, n_per_center * centers.n_rows(), seed);
      std::mt19937_64   random(seed);
      for (std::size_t i = 0; i < points.n_rows(); ++i)
        for (std::size_t j = 0, k = i % n_per_center; j < space.size(); ++j)
          {
            const double share =
              k < n_near ? std::pow(0.25, 1 + k) : static_cast<double>(random() % 2);
            points(i, j) = share * points(i, j) + (1 - share) * centers(i / n_per_center, j);
          }
      return points;
    }
  } // namespace

  CoefficientSamples
  samples_for_maximum(const MaximumProjector   &project,
                      const ReducedModel       &model,
                      const ParameterSpace     &space,
                      const CoefficientSamples &usual,
                      std::uint64_t             seed,
                      const Communicator       &ranks,
                      const Notes              &notes)
  {
    seed               = derive_seed(seed, "peak search");
    const Vector found = notes.recall("peaks", [&] {
      const CoefficientSamples probes     = make_probes(model, usual, seed);
      const ReducedOutput      output     = project(probes);
      const Indices            candidates = find_candidates(output, probes);
      Matrix                   peaks(0, space.size());
      if (ranks.rank() == 0 && !candidates.empty())
        peaks =
          PeakSearch({output, candidates, usual.coefficients.n_columns()}, model, space, usual)
            .run(n_leading_samples / 2, notes);
      ranks.broadcast(peaks);
      Vector note(peaks.data(), peaks.data() + peaks.size());
      note.push_back(static_cast<double>(peaks.n_rows()));
      return note;
    });
    Matrix points(ConstView{found.data(), static_cast<std::size_t>(found.back()), space.size()});

    const Matrix nearby = surroundings(points, space, seed);
    points.append_rows(thinned(usual.points.view().rows(0, usual.points.n_rows() / 2),
                               n_leading_samples - points.n_rows()));
    points.append_rows(nearby);
    CoefficientSamples samples = {points, model.solve(points)};
    samples.points.append_rows(usual.points);
    samples.coefficients.append_rows(usual.coefficients);
    return samples;
  }
} // namespace ersatz
