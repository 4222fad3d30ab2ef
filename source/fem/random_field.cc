#include <ersatz/base/dense_algebra.h>
#include <ersatz/base/exceptions.h>
#include <ersatz/fem/random_field.h>
#include <ersatz/parameters/sampling.h>

#include "fem/correlation.h"
#include "fem/node_clusters.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ersatz
{
  namespace
  {
    using internal::Correlation;
    using internal::WeightedPoints;

    /// Rounding decides the eigenvectors of eigenvalues below this share of the first.
    constexpr double smallest_eigenvalue = 1e-10;

    constexpr std::size_t block_size = 128;

    double
    squared_distance(const double *a, const double *b)
    {
      return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) +
             (a[2] - b[2]) * (a[2] - b[2]);
    }

    /// A row per point of @p points, a column per point of @p centers.
    Matrix
    correlations(ConstView points, const Matrix &centers, const Correlation &correlation)
    {
      Matrix values(points.n_rows, centers.n_rows());
      for (std::size_t i = 0; i < points.n_rows; ++i)
        for (std::size_t j = 0; j < centers.n_rows(); ++j)
          values(i, j) = squared_distance(&points(i, 0), centers.row(j));
      correlation(values.data(), values.size());
      return values;
    }

    /// The end of the run of eigenvalues from @p first that are too close for rounding to leave
    /// their eigenvectors alone.
    std::size_t
    end_of_repeats(const Vector &eigenvalues, std::size_t first)
    {
      std::size_t end = first + 1;
      while (end < eigenvalues.size() && eigenvalues[end] > smallest_eigenvalue * eigenvalues[0] &&
             eigenvalues[end - 1] - eigenvalues[end] <
               1e-6 * std::sqrt(eigenvalues[end] * eigenvalues[0]))
        ++end;
      return end;
    }

    /// The matrix B for which f(x) = correlations(x, clusters) B has f(x) f(y)^T close to the
    /// correlation of x and y. It has about @p n_columns columns.
    Matrix
    nystrom_weights(const WeightedPoints &clusters,
                    const Correlation    &correlation,
                    std::size_t           n_columns)
    {
      const std::size_t n_clusters = clusters.weights.size();
      Matrix            kernel     = correlations(clusters.points, clusters.points, correlation);
      for (std::size_t i = 0; i < n_clusters; ++i)
        for (std::size_t j = 0; j < n_clusters; ++j)
          kernel(i, j) *= std::sqrt(clusters.weights[i] * clusters.weights[j]);
      const Spectrum<double> spectrum = symmetric_eigenpairs(kernel.view());

      std::size_t rank = 0;
      while (rank < std::min(n_columns, n_clusters) &&
             spectrum.values[rank] > smallest_eigenvalue * spectrum.values[0])
        rank = end_of_repeats(spectrum.values, rank);
      Matrix weights(n_clusters, rank);
      for (std::size_t i = 0; i < n_clusters; ++i)
        for (std::size_t k = 0; k < rank; ++k)
          weights(i, k) =
            std::sqrt(clusters.weights[i] / spectrum.values[k]) * spectrum.vectors(k, i);
      return weights;
    }

    Matrix
    factor_at(const Matrix      &points,
              const Matrix      &centers,
              const Correlation &correlation,
              const Matrix      &weights)
    {
      Matrix factor(points.n_rows(), weights.n_columns());
      for (std::size_t first = 0; first < points.n_rows(); first += block_size)
        {
          const std::size_t count = std::min(block_size, points.n_rows() - first);
          multiply(correlations(points.view().rows(first, count), centers, correlation), weights,
                   factor.view().rows(first, count));
        }
      return factor;
    }

    /// The inner products of the columns of @p factor, whose leading rows have the @p shares.
    Matrix
    gram_matrix(const Matrix &factor, const Vector &shares, const Communicator &communicator)
    {
      Matrix gram(factor.n_columns(), factor.n_columns());
      for (std::size_t first = 0; first < shares.size(); first += block_size)
        {
          const ConstView block =
            factor.view().rows(first, std::min(block_size, shares.size() - first));
          Matrix weighted(block);
          for (std::size_t i = 0; i < block.n_rows; ++i)
            for (std::size_t k = 0; k < block.n_columns; ++k)
              weighted(i, k) *= shares[first + i];
          multiply(block.transposed(), weighted, gram, 1, 1);
        }
      communicator.sum(gram.data(), gram.size());
      return gram;
    }

    /// Quadrature weights for @p n_probes peaked functions, a row each, that share no symmetry with
    /// any mesh. They depend on the mesh's shape, but hardly on its nodes.
    Matrix
    probe_functionals(const WeightedPoints &clusters, std::size_t n_probes)
    {
      const Matrix &points = clusters.points;
      const Matrix  mean   = product(as_row(clusters.weights), points);
      Vector        spreads(3);
      for (std::size_t i = 0; i < points.n_rows(); ++i)
        for (unsigned int d = 0; d < 3; ++d)
          spreads[d] += clusters.weights[i] * std::pow(points(i, d) - mean(0, d), 2);
      const double peak_width = 0.1 * std::sqrt(spreads[0] + spreads[1] + spreads[2]);

      Matrix peaks = random_points(ParameterSpace("offset[3] in [-1.7, 1.7]"), n_probes, 1);
      Matrix probes(n_probes, points.n_rows());
      for (std::size_t j = 0; j < n_probes; ++j)
        {
          for (unsigned int d = 0; d < 3; ++d)
            peaks(j, d) = mean(0, d) + peaks(j, d) * std::sqrt(spreads[d]);
          for (std::size_t i = 0; i < points.n_rows(); ++i)
            probes(j, i) = clusters.weights[i] /
                           (peak_width + std::sqrt(squared_distance(peaks.row(j), points.row(i))));
        }
      return probes;
    }

    /// Gram-Schmidt, done twice for accuracy.
    void
    orthonormalize_rows(Matrix &vectors)
    {
      const std::size_t n = vectors.n_columns();
      for (std::size_t i = 0; i < vectors.n_rows(); ++i)
        {
          double *const row = vectors.row(i);
          for (unsigned int pass = 0; pass < 2; ++pass)
            {
              const ConstView earlier = vectors.view().rows(0, i);
              const View      current = vectors.view().rows(i, 1);
              multiply(product(current, earlier.transposed()), earlier, current, -1, 1);
            }
          const double norm = std::sqrt(std::inner_product(row, row + n, row, 0.));
          std::transform(row, row + n, row, [&](double entry) { return entry / norm; });
        }
    }

    /**
     * A row per mode: its combination of the factor's columns. LAPACK leaves signs, and rotations
     * among repeated eigenvalues, to rounding. Here the first mode of each run is the one that the
     * first probe sees most, the second is what remains for the second probe, and so on.
     */
    Matrix
    mode_combinations(const Matrix &gram, const Matrix &probed_factor, std::size_t n_modes)
    {
      const Spectrum<double> spectrum = symmetric_eigenpairs(gram.view());
      Matrix                 combinations(n_modes, gram.n_rows());
      for (std::size_t first = 0, end = 0; first < std::min(n_modes, gram.n_rows()); first = end)
        {
          end                       = end_of_repeats(spectrum.values, first);
          const std::size_t count   = std::min(end, n_modes) - first;
          const ConstView   vectors = spectrum.vectors.view().rows(first, end - first);
          Matrix rotation = product(probed_factor.view().rows(0, count), vectors.transposed());
          orthonormalize_rows(rotation);
          multiply(rotation, vectors, combinations.view().rows(first, count));
        }
      return combinations;
    }

    /// What @p compute gives on the first rank, so that all ranks go on from the same bits.
    Matrix
    from_first_rank(const Communicator &communicator, const std::function<Matrix()> &compute)
    {
      Matrix result;
      communicator.throw_together([&] {
        if (communicator.rank() == 0)
          result = compute();
      });
      communicator.broadcast(result);
      return result;
    }

    void
    check_fit(const RandomField &field, const Discretization &discretization)
    {
      if (field.lengths.size() != 1 && field.lengths.size() != discretization.dimension())
        throw ExcInvalidInput(fmt::format(
          "{}: The field \"{}\" has {} lengths on a mesh in {}D. Give one, or one per axis.",
          field.origin, field.name, field.lengths.size(), discretization.dimension()));
      if (field.n_modes == 0 || field.n_modes > discretization.n_global_nodes())
        throw ExcInvalidInput(fmt::format("{}: The field \"{}\" has {} modes, but the mesh carries "
                                          "from 1 to {}. Change their number, or refine the mesh.",
                                          field.origin, field.name, field.n_modes,
                                          discretization.n_global_nodes()));
    }

    Matrix
    in_correlation_lengths(Matrix points, const Vector &lengths)
    {
      for (std::size_t i = 0; i < points.n_rows(); ++i)
        for (std::size_t d = 0; d < 3; ++d)
          points(i, d) /= lengths[std::min(d, lengths.size() - 1)];
      return points;
    }
  } // namespace

  RandomFieldModes
  expand(const RandomField &field, const Discretization &discretization)
  {
    check_fit(field, discretization);
    const Communicator &communicator = discretization.communicator();
    const std::size_t   n_modes      = field.n_modes;
    const Correlation   correlation  = internal::correlation_of(field);
    const Matrix points = in_correlation_lengths(discretization.node_points(), field.lengths);

    const WeightedPoints owned{Matrix(points.view().rows(0, discretization.n_owned_nodes())),
                               internal::lumped_shares(discretization)};
    const WeightedPoints clusters =
      internal::cluster(owned, std::clamp<std::size_t>(12 * n_modes, 800, 3000), communicator);

    // Spare columns let the finer quadrature of the nodes correct the last modes.
    const Matrix weights      = from_first_rank(communicator, [&] {
      return nystrom_weights(clusters, correlation, n_modes + n_modes / 4 + 10);
    });
    const Matrix factor       = factor_at(points, clusters.points, correlation, weights);
    const Matrix gram         = gram_matrix(factor, owned.weights, communicator);
    const Matrix combinations = from_first_rank(communicator, [&] {
      const Matrix at_clusters = factor_at(clusters.points, clusters.points, correlation, weights);
      return mode_combinations(gram, product(probe_functionals(clusters, n_modes), at_clusters),
                               n_modes);
    });

    RandomFieldModes modes{Matrix(points.n_rows(), n_modes), 0};
    multiply(factor, combinations.view().transposed(), modes.nodal_values, field.deviation);
    const Matrix weighted = product(combinations, gram);
    modes.variance_kept   = std::inner_product(weighted.data(), weighted.data() + weighted.size(),
                                               combinations.data(), 0.);
    return modes;
  }
} // namespace ersatz
