#include "basis/network_labels.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/model/model_contents.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/sampling.h>
#include <ersatz/reduced/reduced_model.h>

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

namespace ersatz
{
  namespace
  {
    double
    dot(ConstView a, ConstView b)
    {
      double sum = 0;
      for (std::size_t k = 0; k < a.n_columns; ++k)
        sum += a(0, k) * b(0, k);
      return sum;
    }

    LabelledPoints
    snapshot_labels(const ModelContents &model,
                    const Snapshots     &snapshots,
                    std::size_t          first,
                    std::size_t          count)
    {
      Matrix outputs(0, count);
      for (std::size_t k = 0; k < model.outputs.size(); ++k)
        if (model.outputs[k].kind == ReducedOutput::Kind::learned)
          outputs.append_rows(snapshots.outputs.view().rows(first, count).transposed().rows(k, 1));
      const auto part = [&](const Vector &all) {
        return Vector(all.data() + first, all.data() + first + count);
      };
      return {Matrix(snapshots.points.view().rows(first, count)),
              Matrix(snapshots.coefficients.view().rows(first, count)), part(snapshots.norms),
              part(snapshots.remainders), Matrix(outputs.view().transposed())};
    }

    /// Reduced solves at the points of random sequences. They are made and noted in fixed blocks,
    /// so that any number of ranks finds them again.
    class SolveSequences
    {
    public:
      SolveSequences(const ModelContents &model, const Notes &build_notes)
        : reduced(model.reduced)
        , space(model.space)
        , notes(build_notes.about("labels of " + model.record.basis_id))
      {}

      /// On the first @p n_vectors basis vectors.
      [[nodiscard]] Matrix
      solve(std::uint64_t seed, std::size_t first, std::size_t count, std::size_t n_vectors)
      {
        const std::size_t width = reduced->n_liftings() + n_vectors;
        Matrix            solutions(count, reduced->n_liftings() + reduced->basis_size());
        for (std::size_t i = 0; i < count; ++i)
          {
            const std::size_t row = (first + i) % block_size;
            if (i == 0 || row == 0)
              turn_to(seed, first + i - row, n_vectors);
            std::copy_n(block.data() + row * width, width, solutions.row(i));
          }
        return solutions;
      }

    private:
      static constexpr std::size_t block_size = 64;

      /// Sets `block` to the leading coefficients of the solves from @p first on.
      void
      turn_to(std::uint64_t seed, std::size_t first, std::size_t n_vectors)
      {
        const std::string key = fmt::format("{} {} {}", seed, first, n_vectors);
        if (std::exchange(block_key, key) == key)
          return;
        if (std::optional<Vector> found = notes.find(key))
          {
            block   = std::move(*found);
            seconds = notes.seconds_between_saves();
            return;
          }
        const auto   start = std::chrono::steady_clock::now();
        const Matrix all = reduced->solve(random_points(space, block_size, seed, first), n_vectors);
        block.clear();
        for (std::size_t i = 0; i < block_size; ++i)
          block.insert(block.end(), all.row(i), all.row(i) + reduced->n_liftings() + n_vectors);

        // Labels are bulky, and most networks have all of theirs in a second.
        seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        if (seconds >= notes.seconds_between_saves() / 2)
          notes.put_own(key, block);
      }

      std::shared_ptr<const ReducedModel> reduced;
      ParameterSpace                      space;
      Notes                               notes;
      double                              seconds = 0;
      std::string                         block_key;
      Vector                              block;
    };

    /// Galerkin solutions as labels.
    class ReducedLabels
    {
    public:
      ReducedLabels(const ModelContents &model, const Notes &notes)
        : sequences(std::make_shared<SolveSequences>(model, notes))
        , reduced(model.reduced)
        , space(model.space)
        , n_liftings(reduced->n_liftings())
        , lifting_products(n_liftings, n_liftings)
      {
        // The energy at the centre stands in for X, which the reduced model does not hold.
        for (std::size_t q = 0; q < reduced->n_terms() && n_liftings > 0; ++q)
          {
            const Matrix term = reduced->operator_term(q);
            const double theta =
              evaluate(reduced->operators().operator_coefficients[q], space.center());
            for (std::size_t i = 0; i < n_liftings; ++i)
              for (std::size_t j = 0; j < n_liftings; ++j)
                lifting_products(i, j) += theta * term(i, j);
          }
      }

      /// Points of the sequence @p seed, less any at which an interpolated operator fails.
      [[nodiscard]] LabelledPoints
      make(std::uint64_t seed, std::size_t first, std::size_t count, std::size_t n_vectors) const
      {
        const Matrix points = random_points(space, count, seed, first);
        return labels_of(points, sequences->solve(seed, first, count, n_vectors));
      }

      /// The same on all @p ranks, of which each solves a share.
      [[nodiscard]] LabelledPoints
      make_together(std::uint64_t seed, std::size_t count, const Communicator &ranks) const
      {
        const Matrix      points = random_points(space, count, seed);
        const std::size_t first  = count * ranks.rank() / ranks.size();
        const std::size_t end    = count * (ranks.rank() + 1) / ranks.size();
        const Matrix      own = sequences->solve(seed, first, end - first, reduced->basis_size());
        const Vector      all = ranks.all_gather(Vector(own.data(), own.data() + own.size()));
        return labels_of(points, {all.data(), count, own.n_columns()});
      }

    private:
      [[nodiscard]] LabelledPoints
      labels_of(ConstView points, ConstView solutions) const
      {
        const ConstView liftings     = solutions.columns(0, n_liftings);
        const ConstView coefficients = solutions.columns(n_liftings, reduced->basis_size());
        const Matrix    weighted     = product(liftings, lifting_products);

        LabelledPoints labels;
        labels.points       = Matrix(0, points.n_columns);
        labels.coefficients = Matrix(0, coefficients.n_columns);
        for (std::size_t i = 0; i < points.n_rows; ++i)
          {
            const double norm =
              std::sqrt(dot(coefficients.rows(i, 1), coefficients.rows(i, 1)) +
                        std::abs(dot(liftings.rows(i, 1), weighted.view().rows(i, 1))));
            if (!std::isfinite(norm))
              continue;
            labels.points.append_rows(points.rows(i, 1));
            labels.coefficients.append_rows(coefficients.rows(i, 1));
            labels.norms.push_back(norm);
          }
        labels.remainders.resize(labels.norms.size());
        return labels;
      }

      std::shared_ptr<SolveSequences>     sequences;
      std::shared_ptr<const ReducedModel> reduced;
      ParameterSpace                      space;
      std::size_t                         n_liftings;
      Matrix                              lifting_products;
    };

    /// The reduced model's EnergyFunctional. A point costs 2 Q N^2 operations.
    class ReducedEnergy
    {
    public:
      explicit ReducedEnergy(const ReducedModel &reduced)
        : thetas(reduced.operators().operator_coefficients)
        , phis(reduced.operators().primal.load_coefficients)
        , psis(reduced.operators().lifting_coefficients)
        , loads(reduced.loads())
      {
        for (std::size_t q = 0; q < reduced.n_terms(); ++q)
          terms.push_back(reduced.operator_term(q));
      }

      /// @p coefficients may be the leading ones alone.
      void
      operator()(ConstView points, ConstView coefficients, View slopes, View energies) const
      {
        const std::size_t n_liftings = psis.n_results();
        const std::size_t size       = n_liftings + coefficients.n_columns;
        Matrix            whole(points.n_rows, size);
        psis.evaluate(points, whole.view().columns(0, n_liftings));
        for (std::size_t i = 0; i < points.n_rows; ++i)
          for (std::size_t k = 0; k < coefficients.n_columns; ++k)
            whole(i, n_liftings + k) = coefficients(i, k);

        const Matrix applied = apply_operator(points, whole);
        Matrix       phi(points.n_rows, phis.n_results());
        phis.evaluate(points, phi);
        multiply(phi, loads.view().columns(n_liftings, coefficients.n_columns), slopes, -1);
        for (std::size_t i = 0; i < points.n_rows; ++i)
          {
            energies(i, 0) = dot(whole.view().rows(i, 1), applied.view().rows(i, 1));
            for (std::size_t k = 0; k < coefficients.n_columns; ++k)
              slopes(i, k) += applied(i, n_liftings + k);
          }
      }

    private:
      [[nodiscard]] Matrix
      apply_operator(ConstView points, const Matrix &vectors) const
      {
        const std::size_t size = vectors.n_columns();
        Matrix            theta(points.n_rows, terms.size());
        thetas.evaluate(points, theta);
        Matrix applied(points.n_rows, size);
        Matrix scaled(points.n_rows, size);
        for (std::size_t q = 0; q < terms.size(); ++q)
          {
            for (std::size_t i = 0; i < points.n_rows; ++i)
              for (std::size_t k = 0; k < size; ++k)
                scaled(i, k) = theta(i, q) * vectors(i, k);
            multiply(scaled, terms[q].view().rows(0, size).columns(0, size), applied, 1, 1);
          }
        return applied;
      }

      FormulaProgram      thetas;
      FormulaProgram      phis;
      FormulaProgram      psis;
      Matrix              loads;
      std::vector<Matrix> terms;
    };

    /// Enough labels to find the directions that matter, and to tell networks apart.
    void
    add_first_labels(const ReducedLabels &labels,
                     std::size_t          basis_size,
                     const Communicator  &ranks,
                     TrainingProblem     &problem)
    {
      const std::size_t count = std::max<std::size_t>(1024, 10 * basis_size);
      problem.training =
        labels.make_together(derive_seed(problem.seed, "first labels"), count, ranks);
      problem.validation =
        labels.make_together(derive_seed(problem.seed, "validation labels"), 960, ranks);
    }
  } // namespace

  void
  label_by_snapshots(const ModelContents &model,
                     const Snapshots     &snapshots,
                     std::size_t          n_held_out,
                     TrainingProblem     &problem)
  {
    const std::size_t n_used = snapshots.points.n_rows() - n_held_out;
    problem.training         = snapshot_labels(model, snapshots, 0, n_used);
    problem.validation       = snapshot_labels(model, snapshots, n_used, n_held_out);
  }

  void
  label_by_reduced_solves(const ModelContents &model,
                          const Communicator  &ranks,
                          const Notes         &notes,
                          TrainingProblem     &problem)
  {
    const ReducedLabels labels(model, notes);
    add_first_labels(labels, model.basis_size, ranks, problem);

    LabelSource &source = problem.more_labels.emplace();
    source.make         = [labels, seed = derive_seed(problem.seed, "labels")](
                    std::size_t first, std::size_t count, std::size_t n_vectors) {
      return labels.make(seed, first, count, n_vectors);
    };
    source.n_operations = [n_terms = model.reduced->n_terms()](std::size_t n_vectors) {
      const auto n = static_cast<double>(n_vectors);
      return n * n * (n / 3 + n_terms) + 1e3 * n;
    };
  }

  void
  train_on_energy(const ModelContents &model,
                  const Communicator  &ranks,
                  const Notes         &notes,
                  TrainingProblem     &problem)
  {
    add_first_labels(ReducedLabels(model, notes), model.basis_size, ranks, problem);
    problem.energy = ReducedEnergy(*model.reduced);
  }
} // namespace ersatz
