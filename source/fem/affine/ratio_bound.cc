#include "fem/affine/ratio_bound.h"

#include <ersatz/parameters/formula_program.h>
#include <ersatz/system/high_fidelity_model.h>

#include "fem/affine/decomposition.h"
#include "fem/physics/requirements.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ersatz::fem
{
  namespace
  {
    /// A lower bound of this share of the truth is good enough; for the second, more clusters are
    /// allowed.
    constexpr double      good_share = 0.85, poor_share = 0.1;
    constexpr std::size_t n_usual_clusters = 48, n_max_clusters = 1024;

    /// The ranges of the G_q on some points. Only the terms that are not zero there are listed.
    struct Enclosure
    {
      std::vector<std::uint32_t> terms;

      /// For each of those terms, each entry of the lower triangle.
      Vector lowest;
      Vector highest;
    };

    struct Cluster
    {
      Enclosure enclosure;

      /// A row per point, in the order of the enclosure's ranges.
      Matrix values;

      /// The least share of the truth that its lower bound has at a trial point, and which one.
      double      share       = 0;
      std::size_t worst_trial = 0;
    };

    class Clustering
    {
    public:
      Clustering(std::size_t          matrix_size,
                 std::vector<Formula> term_coefficients,
                 const Matrix        &trial_points,
                 Vector               least_eigenvalues)
        : size(matrix_size)
        , n_entries(size * (size + 1) / 2)
        , coefficients(std::move(term_coefficients))
        , trials(trial_points)
        , truths(std::move(least_eigenvalues))
        , trial_coefficients(evaluate(coefficients, trials))
      {}

      void
      add(const std::vector<std::uint32_t> &terms, Matrix values)
      {
        const double infinity = std::numeric_limits<double>::infinity();
        Cluster      cluster  = {
                {terms, Vector(values.n_columns(), infinity), Vector(values.n_columns(), -infinity)},
                std::move(values),
                infinity,
                0};
        Enclosure &box = cluster.enclosure;
        for (std::size_t p = 0; p < cluster.values.n_rows(); ++p)
          for (std::size_t c = 0; c < box.lowest.size(); ++c)
            {
              box.lowest[c]  = std::min(box.lowest[c], cluster.values(p, c));
              box.highest[c] = std::max(box.highest[c], cluster.values(p, c));
            }
        const Matrix bounds = evaluate({range_of(box).lower}, trials);
        for (std::size_t s = 0; s < trials.n_rows(); ++s)
          if (truths[s] > 0 && bounds(s, 0) / truths[s] < cluster.share)
            {
              cluster.share       = bounds(s, 0) / truths[s];
              cluster.worst_trial = s;
            }
        clusters.push_back(std::move(cluster));
      }

      void
      refine(unsigned int n_ranks)
      {
        for (std::size_t n_splits = 0; !clusters.empty(); ++n_splits)
          {
            const auto worst = std::min_element(
              clusters.begin(), clusters.end(),
              [](const Cluster &a, const Cluster &b) { return a.share < b.share; });
            const std::size_t n_allowed =
              worst->share < poor_share ? n_max_clusters : n_usual_clusters;
            if (worst->share >= good_share ||
                n_splits >= std::max<std::size_t>(n_allowed / n_ranks, 8))
              return;
            split(worst - clusters.begin());
          }
      }

      /// The bounds over the clusters of all ranks.
      [[nodiscard]] FormulaRange
      range(const Communicator &ranks) const
      {
        Vector packed;
        for (const Cluster &cluster : clusters)
          {
            const auto &[terms, lowest, highest] = cluster.enclosure;
            packed.push_back(terms.size());
            packed.insert(packed.end(), terms.begin(), terms.end());
            packed.insert(packed.end(), lowest.begin(), lowest.end());
            packed.insert(packed.end(), highest.begin(), highest.end());
          }
        packed = ranks.all_gather(packed);

        std::set<Formula> lower = {std::numeric_limits<double>::max()}, upper = {0};
        for (const double *next = packed.data(); next != packed.data() + packed.size();)
          {
            const auto    n_terms = static_cast<std::size_t>(*next);
            const double *lowest = next + 1 + n_terms, *highest = lowest + n_terms * n_entries,
                         *end = highest + n_terms * n_entries;
            const FormulaRange own =
              range_of({{next + 1, lowest}, {lowest, highest}, {highest, end}});
            lower.insert(own.lower);
            upper.insert(own.upper);
            next = end;
          }
        return {fold(Operation::min, {lower.begin(), lower.end()}),
                fold(Operation::max, {upper.begin(), upper.end()})};
      }

    private:
      [[nodiscard]] FormulaRange
      range_of(const Enclosure &box) const
      {
        FormulaMatrix center(size, std::vector<Formula>(size));
        Formula       slack;
        for (std::size_t t = 0, c = 0; t < box.terms.size(); ++t)
          {
            const Formula &coefficient = coefficients[box.terms[t]];
            double         squares     = 0;
            for (std::size_t i = 0; i < size; ++i)
              for (std::size_t j = 0; j <= i; ++j, ++c)
                {
                  center[j][i] = center[i][j] =
                    center[i][j] + (box.lowest[c] + box.highest[c]) / 2 * coefficient;
                  squares += (i == j ? 1 : 2) * std::pow((box.highest[c] - box.lowest[c]) / 2, 2);
                }
            slack = slack + std::sqrt(squares) * call(Operation::abs, coefficient);
          }
        const FormulaRange central = eigenvalue_range(center);
        return {central.lower - slack, central.upper + slack};
      }

      /// Halves the range that costs the cluster most at its worst trial.
      void
      split(std::size_t index)
      {
        const Enclosure box    = clusters[index].enclosure;
        std::size_t     widest = 0;
        double          cost   = 0;
        for (std::size_t c = 0; c < box.lowest.size(); ++c)
          if (const double own =
                (box.highest[c] - box.lowest[c]) *
                std::abs(trial_coefficients(clusters[index].worst_trial, box.terms[c / n_entries]));
              own > cost)
            {
              cost   = own;
              widest = c;
            }

        const Matrix &values    = clusters[index].values;
        Matrix        halves[2] = {Matrix(0, values.n_columns()), Matrix(0, values.n_columns())};
        for (std::size_t p = 0; p < values.n_rows() && cost > 0; ++p)
          halves[values(p, widest) > (box.lowest[widest] + box.highest[widest]) / 2 ? 1 : 0]
            .append_rows(values.view().rows(p, 1));
        if (halves[0].n_rows() == 0 || halves[1].n_rows() == 0)
          {
            clusters[index].share = good_share;
            return;
          }
        clusters.erase(clusters.begin() + static_cast<std::ptrdiff_t>(index));
        for (Matrix &half : halves)
          add(box.terms, std::move(half));
      }

      std::size_t          size;
      std::size_t          n_entries;
      std::vector<Formula> coefficients;
      const Matrix        &trials;
      Vector               truths;
      Matrix               trial_coefficients;
      std::vector<Cluster> clusters;
    };

    /// The first clusters: the points on which the same terms live.
    void
    add_by_terms(Clustering                    &clustering,
                 const std::vector<AffineTerm> &terms,
                 std::size_t                    n_points,
                 std::size_t                    n_entries)
    {
      // Each term moves its points on to the group that has their earlier terms and this one.
      std::vector<std::vector<std::uint32_t>> terms_of_group(1);
      std::vector<std::uint32_t>              group_of_point(n_points, 0);
      for (std::uint32_t t = 0; t < terms.size(); ++t)
        {
          const std::size_t          n_old_groups = terms_of_group.size();
          std::vector<std::uint32_t> successor(n_old_groups, 0);
          for (const AffineTerm::Piece &piece : terms[t].pieces)
            for (const std::uint32_t point : piece.points)
              if (std::uint32_t &group = group_of_point[point]; group < n_old_groups)
                {
                  if (successor[group] == 0)
                    {
                      successor[group] = terms_of_group.size();
                      terms_of_group.push_back(terms_of_group[group]);
                      terms_of_group.back().push_back(t);
                    }
                  group = successor[group];
                }
        }

      std::vector<std::uint32_t> row_of_point, n_rows(terms_of_group.size(), 0);
      for (const std::uint32_t group : group_of_point)
        row_of_point.push_back(n_rows[group]++);
      std::vector<Matrix> values;
      for (std::size_t group = 0; group < n_rows.size(); ++group)
        values.emplace_back(n_rows[group], terms_of_group[group].size() * n_entries);
      for (std::uint32_t t = 0; t < terms.size(); ++t)
        for (const AffineTerm::Piece &piece : terms[t].pieces)
          for (std::size_t p = 0; p < piece.points.size(); ++p)
            {
              const std::uint32_t               group  = group_of_point[piece.points[p]];
              const std::vector<std::uint32_t> &living = terms_of_group[group];
              const std::size_t                 column =
                (std::lower_bound(living.begin(), living.end(), t) - living.begin()) * n_entries +
                piece.integrand;
              values[group](row_of_point[piece.points[p]], column) += piece.values[p];
            }

      for (std::size_t group = 0; group < n_rows.size(); ++group)
        if (n_rows[group] > 0)
          clustering.add(terms_of_group[group], std::move(values[group]));
    }
  } // namespace

  std::optional<FormulaRange>
  enclose_eigenvalues(const FormulaMatrix &matrix,
                      const DomainPointer &domain,
                      const Matrix        &trials,
                      const Communicator  &ranks)
  {
    Form entries;
    for (std::size_t i = 0; i < matrix.size(); ++i)
      for (std::size_t j = 0; j <= i; ++j)
        entries.push_back({matrix[i][j], domain, {}, {}, {}});
    const FormulaRange pointwise = eigenvalue_range(matrix);
    if (!pointwise.lower.depends_on_position())
      return pointwise;

    const Separation separation = separate(entries, row_of(trials, 0), ranks);
    if (!separation.inseparable.empty())
      return std::nullopt;

    Vector truths;
    for (std::size_t s = 0; s < trials.n_rows(); ++s)
      truths.push_back(find_minimum(pointwise.lower, *domain, row_of(trials, s), ranks).value);
    Clustering clustering(matrix.size(), coefficients_of(separation.terms), trials, truths);
    add_by_terms(clustering, separation.terms, domain->n_points(), entries.size());
    clustering.refine(ranks.size());
    return clustering.range(ranks);
  }
} // namespace ersatz::fem
