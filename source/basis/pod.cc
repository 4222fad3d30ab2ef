#include "basis/pod.h"

#include "basis/pod_progress.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/parameters/sampling.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace ersatz
{
  namespace
  {
    /// A mode that adds less than this to the snapshots, relative to their norms, is rounding.
    constexpr double noise_level = 1e-11;

    /// The factor that makes errors relative; a solution that is zero counts for nothing.
    double
    weight_of(const Snapshots &snapshots, std::size_t index)
    {
      return snapshots.norms[index] > 0 ? 1 / snapshots.norms[index] : 0;
    }

    std::size_t
    n_used(const Snapshots &snapshots)
    {
      return snapshots.points.n_rows() - snapshots.n_held_out;
    }

    void
    scale_row(Matrix &matrix, std::size_t row, double factor)
    {
      for (std::size_t j = 0; j < matrix.n_columns(); ++j)
        matrix(row, j) *= factor;
    }

    /// Rank 0's result, so that all ranks take the same decisions from it.
    Spectrum<double>
    agreed(Spectrum<double> spectrum, const Communicator &ranks)
    {
      ranks.broadcast(spectrum.values);
      ranks.broadcast(spectrum.vectors);
      return spectrum;
    }

    /**
     * An X-orthonormal basis of the rows of @p vectors, by matrix products alone. One Gram matrix
     * resolves only about five digits for certain, so two rounds magnify the weak directions before
     * a third drops what is still missing.
     */
    Matrix
    orthonormalize(Matrix vectors, const SnapshotSet &set)
    {
      for (unsigned int round = 0; round < 4 && vectors.n_rows() > 0; ++round)
        {
          const Matrix gram =
            dot_products(vectors, set.inner_product().apply(vectors), set.ranks.group);
          auto [values, transform] = agreed(symmetric_eigenpairs(gram.view()), set.ranks.all);
          const double largest     = values.front();
          std::size_t  n_kept      = 0;
          while (largest > 0 && n_kept < values.size() &&
                 (round < 2 || values[n_kept] > 1e-6 * largest))
            {
              scale_row(transform, n_kept,
                        1 / std::sqrt(std::max(values[n_kept], 1e-10 * largest)));
              ++n_kept;
            }
          vectors = product(transform.view().rows(0, n_kept), vectors);
          if (values.back() > 0.1 * largest)
            break;
        }
      return vectors;
    }

    /// @p n_rows sums of the snapshots with random signs. Each snapshot enters only a few, so this
    /// costs no more than reading them. With as many rows as snapshots, it is the snapshots.
    Matrix
    sketch(SnapshotSet &set, std::size_t n_rows, std::uint64_t seed)
    {
      const Snapshots &snapshots = set.summary();
      const bool       is_exact  = n_rows == n_used(snapshots);
      Matrix           sums(n_rows, set.inner_product().partition()->owned.size());
      set.for_each_block(n_used(snapshots), [&](const auto &indices, View block) {
        for (std::size_t i = 0; i < indices.size(); ++i)
          {
            std::mt19937_64 random(seed + indices[i]);
            for (unsigned int copy = 0; copy < (is_exact ? 1 : 6); ++copy)
              {
                double      *sum = sums.row(is_exact ? indices[i] : random() % n_rows);
                const double factor =
                  (random() % 2 == 0 ? 1 : -1) * weight_of(snapshots, indices[i]);
                for (std::size_t j = 0; j < block.n_columns; ++j)
                  sum[j] += factor * block(i, j);
              }
          }
      });
      set.ranks.across.sum(sums.data(), sums.size());
      return sums;
    }

    /// The directions among the coefficients that matter most. Those that are rounding have no
    /// value listed.
    Spectrum<double>
    principal_directions(const Snapshots &snapshots, const Communicator &ranks)
    {
      if (snapshots.coefficients.n_columns() == 0)
        return {};
      Matrix relative(snapshots.coefficients.view().rows(0, n_used(snapshots)));
      for (std::size_t i = 0; i < relative.n_rows(); ++i)
        scale_row(relative, i, weight_of(snapshots, i));
      Spectrum<double> spectrum = agreed(right_singular_pairs(relative), ranks);

      const double noise = noise_level * std::sqrt(static_cast<double>(relative.n_rows()));
      while (!spectrum.values.empty() && spectrum.values.back() <= noise)
        spectrum.values.pop_back();
      return spectrum;
    }

    /// One step of subspace iteration, from the snapshots' projections on the last subspace. Going
    /// through their left singular vectors keeps the weak directions from drowning.
    Matrix
    iterate_subspace(SnapshotSet &set, const Snapshots &projected)
    {
      const Spectrum<double> directions = principal_directions(projected, set.ranks.all);
      const std::size_t      n_rows     = directions.values.size();
      Matrix                 sums(n_rows, set.inner_product().partition()->owned.size());
      if (n_rows == 0)
        return sums;
      set.for_each_block(n_used(projected), [&](const auto &indices, View block) {
        Matrix coefficients(0, projected.coefficients.n_columns());
        for (const std::size_t index : indices)
          coefficients.append_rows(projected.coefficients.view().rows(index, 1));
        Matrix mixture =
          product(directions.vectors.view().rows(0, n_rows), coefficients.view().transposed());
        for (std::size_t k = 0; k < n_rows; ++k)
          for (std::size_t i = 0; i < indices.size(); ++i)
            {
              const double weight = weight_of(projected, indices[i]);
              mixture(k, i)       = mixture(k, i) * weight / directions.values[k] * weight;
            }
        multiply(mixture, block, sums, 1, 1);
      });
      set.ranks.across.sum(sums.data(), sums.size());
      return sums;
    }

    Matrix
    projection_errors(const Snapshots &snapshots)
    {
      const std::size_t n_modes = snapshots.coefficients.n_columns();
      Matrix            errors(n_modes + 1, 3);
      for (std::size_t i = 0; i < n_used(snapshots); ++i)
        {
          double square = snapshots.remainders[i] * snapshots.remainders[i];
          for (std::size_t n = n_modes + 1; n-- > 0;)
            {
              if (n < n_modes)
                square += snapshots.coefficients(i, n) * snapshots.coefficients(i, n);
              const double error = std::sqrt(square) * weight_of(snapshots, i);
              errors(n, 0)       = static_cast<double>(n);
              errors(n, Pod::mean_error) += error / static_cast<double>(n_used(snapshots));
              errors(n, Pod::largest_error) = std::max(errors(n, Pod::largest_error), error);
            }
        }
      return errors;
    }
  } // namespace

  std::size_t
  Pod::size_for(std::size_t column, double target) const
  {
    std::size_t size = 0;
    while (size < modes.n_rows() && errors(size, column) > target)
      ++size;
    return size;
  }

  void
  Pod::truncate(std::size_t n_modes)
  {
    for (std::size_t i = 0; i < snapshots.remainders.size(); ++i)
      {
        double square = snapshots.remainders[i] * snapshots.remainders[i];
        for (std::size_t n = n_modes; n < modes.n_rows(); ++n)
          square += snapshots.coefficients(i, n) * snapshots.coefficients(i, n);
        snapshots.remainders[i] = std::sqrt(square);
      }
    snapshots.coefficients = Matrix(snapshots.coefficients.view().columns(0, n_modes));
    modes.resize_rows(n_modes);
    errors.resize_rows(n_modes + 1);
  }

  Pod
  proper_orthogonal_decomposition(SnapshotSet            &set,
                                  std::size_t             n_max_modes,
                                  const ReductionOptions &options)
  {
    const std::size_t n_snapshots = n_used(set.summary());
    const std::size_t n_sought    = std::min(n_max_modes, set.inner_product().partition()->n_dofs);
    const std::size_t width       = std::min(n_snapshots, n_sought + n_sought / 4 + 20);

    // Passes find a range and project on it in turn. With a row per snapshot, the first is exact.
    const std::size_t n_passes = width < n_snapshots ? 4 : 2;
    PodProgress       progress(set, width, options);
    Matrix           &range = progress.range;
    while (progress.n_passes < n_passes)
      {
        const double share = static_cast<double>(progress.n_passes) / static_cast<double>(n_passes);
        report(options.progress, {"POD", share, ""});
        if (progress.n_passes % 2 == 1)
          progress.projected = set.project(range);
        else
          {
            range = orthonormalize(progress.n_passes == 0
                                     ? sketch(set, width, derive_seed(options.seed, "POD"))
                                     : iterate_subspace(set, progress.projected),
                                   set);
            progress.projected = set.summary();
          }
        progress.finish_pass();
      }

    Pod pod;
    pod.snapshots = std::move(progress.projected);
    // The whole rotation is kept at first, so that what is cut off goes into the remainders.
    const Spectrum<double> directions = principal_directions(pod.snapshots, set.ranks.all);
    pod.modes                         = product(directions.vectors, range);
    pod.snapshots.coefficients =
      product(pod.snapshots.coefficients, directions.vectors.view().transposed());
    pod.errors = projection_errors(pod.snapshots);
    pod.truncate(std::min(n_max_modes, directions.values.size()));
    return pod;
  }
} // namespace ersatz
