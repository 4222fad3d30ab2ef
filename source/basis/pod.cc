#include "basis/pod.h"

#include "basis/checkpoint/kept_rows.h"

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

    /// The progress of one pass, as the share of it that is done.
    using PassProgress = std::function<void(double)>;

    /// Makes X-orthonormal rows from sums over the snapshots. With a checkpoint it goes on from
    /// where an earlier run was stopped. All is collective over all ranks.
    class RangeFinder
    {
    public:
      /// Adds what some snapshots, whose numbers it is given, contribute to the sums.
      using Summands = std::function<void(const std::vector<std::size_t> &, View, Matrix &)>;

      RangeFinder(SnapshotSet &snapshot_set, const Notes &notes)
        : set(snapshot_set)
        , kept(
            notes, 2, [this] { return set.layout(); }, set.ranks)
      {
        if (std::optional<KeptRows::State> state = kept.recall())
          {
            n_summed = static_cast<std::size_t>(state->numbers[0]);
            n_rounds = static_cast<unsigned int>(state->numbers[1]);
            rows     = std::move(state->rows);
          }
      }

      [[nodiscard]] bool
      has_sums() const
      {
        return n_summed == n_used(set.summary());
      }

      void
      sum(std::size_t n_rows, const Summands &summands, const PassProgress &on_progress)
      {
        // What was recalled is the sum over all groups, so that one of them takes it.
        if (n_summed == 0 || set.ranks.across.rank() > 0)
          rows = Matrix(n_rows, set.layout().keys.size());

        const std::size_t end = n_used(set.summary());
        SnapshotSet::Pass pass;
        pass.visit       = [&](const auto &indices, View block) { summands(indices, block, rows); };
        pass.on_progress = [&](std::size_t n_done) {
          n_summed = n_done;
          if (kept.is_due())
            kept.save(position(), rows, true);
          on_progress(static_cast<double>(n_done) / static_cast<double>(end));
        };
        set.for_each_block(n_summed, end, pass);
        set.ranks.across.sum(rows.data(), rows.size());
      }

      /**
       * A basis of the sums, by matrix products alone. One Gram matrix resolves only about five
       * digits for certain, so two rounds magnify the weak directions before a third drops what is
       * still missing.
       */
      [[nodiscard]] Matrix
      orthonormalize()
      {
        while (n_rounds < n_max_rounds && rows.n_rows() > 0)
          {
            const Matrix gram =
              dot_products(rows, set.inner_product().apply(rows), set.ranks.group);
            auto [values, transform] = agreed(symmetric_eigenpairs(gram.view()), set.ranks.all);
            const double largest     = values.front();
            std::size_t  n_kept      = 0;
            while (largest > 0 && n_kept < values.size() &&
                   (n_rounds < 2 || values[n_kept] > 1e-6 * largest))
              {
                scale_row(transform, n_kept,
                          1 / std::sqrt(std::max(values[n_kept], 1e-10 * largest)));
                ++n_kept;
              }
            rows     = product(transform.view().rows(0, n_kept), rows);
            n_rounds = values.back() > 0.1 * largest ? n_max_rounds : n_rounds + 1;
            // The projections that follow are of use only with these very rows.
            if (n_rounds == n_max_rounds || kept.is_due())
              kept.save(position(), rows);
          }
        return std::move(rows);
      }

    private:
      static constexpr unsigned int n_max_rounds = 4;

      [[nodiscard]] Vector
      position() const
      {
        return {static_cast<double>(n_summed), static_cast<double>(n_rounds)};
      }

      SnapshotSet &set;
      KeptRows     kept;
      Matrix       rows;
      std::size_t  n_summed = 0;
      unsigned int n_rounds = 0;
    };

    /// For @p n_rows sums of the snapshots with random signs. Each snapshot enters only a few, so
    /// this costs no more than reading them. With as many rows as snapshots, it is the snapshots.
    RangeFinder::Summands
    sketch(const Snapshots &snapshots, std::size_t n_rows, std::uint64_t seed)
    {
      const bool is_exact = n_rows == n_used(snapshots);
      return [=, &snapshots](const auto &indices, View block, Matrix &sums) {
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
      };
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

    /// The same for the projections on @p range. Every run gets the same signs.
    Spectrum<double>
    kept_directions(const Snapshots   &projected,
                    ConstView          range,
                    const SnapshotSet &set,
                    const Notes       &notes)
    {
      // A note has the vectors, the values, and the number of vectors.
      std::string key = "directions in " + signature(range, set.layout(), set.ranks.group);
      set.ranks.all.broadcast(key);
      const Vector    note    = notes.recall(key, [&] {
        const auto [values, vectors] = principal_directions(projected, set.ranks.all);
        Vector all(vectors.data(), vectors.data() + vectors.size());
        all.insert(all.end(), values.begin(), values.end());
        all.push_back(static_cast<double>(vectors.n_rows()));
        return all;
      });
      const ConstView vectors = {note.data(), static_cast<std::size_t>(note.back()), range.n_rows};
      return {Vector(note.data() + vectors.n_rows * vectors.n_columns, &note.back()),
              Matrix(vectors)};
    }

    /// For one step of subspace iteration, from the snapshots' projections on the last subspace.
    /// Going through their left singular vectors keeps the weak directions from drowning.
    RangeFinder::Summands
    iterate_subspace(const Snapshots &projected, const Spectrum<double> &directions)
    {
      return [&](const auto &indices, View block, Matrix &sums) {
        const std::size_t n_rows = sums.n_rows();
        if (n_rows == 0)
          return;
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
      };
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
    const std::size_t n_passes    = width < n_snapshots ? 4 : 2;
    const auto        progress_of = [&](double pass) -> PassProgress {
      return [&, pass](double share) {
        report(options.progress, {"POD", (pass + share) / static_cast<double>(n_passes), ""});
      };
    };
    report(options.progress, {"POD", 0, ""});
    const Notes notes = notes_of(options).about(
      fmt::format("POD of {} snapshots, width {}, seed {}", n_snapshots, width, options.seed));

    RangeFinder first(set, notes);
    if (!first.has_sums())
      first.sum(width, sketch(set.summary(), width, derive_seed(options.seed, "POD")),
                progress_of(0));
    Matrix range = first.orthonormalize();

    Pod pod;
    pod.snapshots               = set.project(range, progress_of(1));
    Spectrum<double> directions = kept_directions(pod.snapshots, range, set, notes);
    if (n_passes > 2)
      {
        range = {};
        RangeFinder second(set, notes.about("iterated along " + digest(directions.vectors)));
        if (!second.has_sums())
          second.sum(directions.values.size(), iterate_subspace(pod.snapshots, directions),
                     progress_of(2));
        range         = second.orthonormalize();
        pod.snapshots = set.project(range, progress_of(3));
        directions    = kept_directions(pod.snapshots, range, set, notes);
      }

    // The whole rotation is kept at first, so that what is cut off goes into the remainders.
    pod.modes = product(directions.vectors, range);
    pod.snapshots.coefficients =
      product(pod.snapshots.coefficients, directions.vectors.view().transposed());
    pod.errors = projection_errors(pod.snapshots);
    pod.truncate(std::min(n_max_modes, directions.values.size()));
    return pod;
  }
} // namespace ersatz
