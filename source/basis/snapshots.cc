#include "basis/snapshots.h"

#include "basis/side_by_side.h"
#include "system/solver_backend.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/basis/checkpoint.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/sampling.h>
#include <ersatz/system/affine_system.h>

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

namespace ersatz
{
  namespace
  {
    /// The squared X-norm of each row.
    Vector
    squared_norms(ConstView vectors, const SparseMatrix &inner_product)
    {
      Vector squares = row_dot_products(vectors, inner_product.apply(vectors),
                                        inner_product.partition()->communicator);
      for (double &square : squares)
        square = std::max(square, 0.0);
      return squares;
    }

    /// The squared X-norm of what @p coefficients of the orthonormal @p basis leave of each row of
    /// @p vectors, which may be overwritten.
    Vector
    squared_remainders(View                vectors,
                       const Matrix       &coefficients,
                       ConstView           basis,
                       const SparseMatrix &inner_product)
    {
      // Pythagoras spares a product with the basis, as long as cancellation leaves enough digits.
      Vector squares = squared_norms(vectors, inner_product);
      for (std::size_t i = 0; i < squares.size(); ++i)
        {
          const double *row  = coefficients.row(i);
          const double  kept = std::inner_product(row, row + basis.n_rows, row, 0.0);
          squares[i] -= kept;
          if (squares[i] < 1e-6 * kept)
            {
              multiply(coefficients, basis, vectors, -1, 1);
              return squared_norms(vectors, inner_product);
            }
        }
      return squares;
    }

    /// A record's numbers are the point, the outputs, the seconds that it took and the norm.
    Journal
    open_journal(HighFidelityModel      &model,
                 const RankGroups       &ranks,
                 const ReductionOptions &options,
                 const std::string      &label)
    {
      return {options.checkpoint ? options.checkpoint->file(Checkpoint::Part::snapshots, label)
                                 : "",
              model.space().size() + model.outputs().size() + 2, model.layout(), ranks.group};
    }
  } // namespace

  std::size_t
  default_n_snapshots(const HighFidelityModel &high_fidelity, bool calibrates)
  {
    double n_varying = 0;
    for (const Parameter &parameter : high_fidelity.space().parameters())
      n_varying += parameter.lower < parameter.upper ? 1 : 0;
    const double n_dofs     = static_cast<double>(high_fidelity.partition().n_dofs);
    const double useful     = (calibrates ? 1500 : 400) + 64 * n_varying * n_varying;
    const double affordable = 20000 * std::pow(12000 / n_dofs, 1.5);
    return static_cast<std::size_t>(std::clamp(std::min(useful, affordable), 200.0, 20000.0));
  }

  HighFidelityModel &
  basis_space(HighFidelityModel &high_fidelity)
  {
    AffineSystem *system = high_fidelity.affine_system();
    return system != nullptr ? *system : high_fidelity;
  }

  SnapshotSet::SnapshotSet(HighFidelityModel      &high_fidelity,
                           std::size_t             n_snapshots,
                           std::size_t             n_held_out,
                           const RankGroups       &rank_groups,
                           const ReductionOptions &options)
    : ranks(rank_groups)
    , model(high_fidelity)
    , space(basis_space(model))
    , notes(notes_of(options))
    , journal(open_journal(model, ranks, options, ""))
    , held_out_journal(open_journal(model, ranks, options, "heldout"))
  {
    taken.n_held_out = n_held_out;
    taken.points =
      sobol_points(model.space(), n_snapshots - n_held_out, derive_seed(options.seed, "snapshots"));
    taken.points.append_rows(
      random_points(model.space(), n_held_out, derive_seed(options.seed, "held-out snapshots")));
    taken.norms.resize(n_snapshots);
    taken.outputs   = Matrix(n_snapshots, model.outputs().size());
    lifting_weights = evaluate(coefficients_of(space.liftings()), taken.points);
    if (const AffineSystem *system = space.affine_system())
      for (std::size_t i = 0; i < system->fixed().size(); ++i)
        if (system->fixed()[i])
          fixed.push_back(i);

    double n_recalled = 0;
    side_by_side(ranks, n_snapshots, [&](std::size_t index) {
      n_recalled += take(index) ? 1 : 0;
      report_share(options.progress, "Snapshots", index, n_snapshots, ranks);
    });
    ranks.across.sum(taken.norms.data(), taken.norms.size());
    ranks.across.sum(taken.outputs.data(), taken.outputs.size());
    seconds = ranks.all.max(ranks.across.sum(seconds));
    if (n_recalled = ranks.across.sum(n_recalled); n_recalled > 0)
      report(options.progress,
             {"Snapshots", 1,
              fmt::format("{}, of which {} from the checkpoint", n_snapshots, n_recalled)});
  }

  std::pair<Journal &, std::size_t>
  SnapshotSet::place_of(std::size_t index)
  {
    const std::size_t n_used = taken.points.n_rows() - taken.n_held_out;
    if (index < n_used)
      return {journal, index};
    return {held_out_journal, index - n_used};
  }

  bool
  SnapshotSet::take(std::size_t index)
  {
    const auto [file, record] = place_of(index);
    const Vector point(taken.points.row(index), taken.points.row(index + 1));
    Vector       numbers;
    Vector       solution(model.layout().keys.size());
    const bool   is_recalled = file.read(record, numbers, solution.data()) &&
                             std::equal(point.begin(), point.end(), numbers.begin());
    if (!is_recalled)
      {
        const auto start                            = std::chrono::steady_clock::now();
        solution                                    = model.solve(point);
        const Vector                        outputs = model.compute_outputs(point, solution);
        const std::chrono::duration<double> time    = std::chrono::steady_clock::now() - start;
        numbers                                     = point;
        numbers.insert(numbers.end(), outputs.begin(), outputs.end());
        numbers.push_back(time.count() * ranks.group.size());
        numbers.push_back(std::sqrt(squared_norms(as_row(solution), inner_product())[0]));
        file.write(record, numbers, solution.data());
      }
    std::copy_n(numbers.data() + point.size(), taken.outputs.n_columns(), taken.outputs.row(index));
    seconds += numbers[numbers.size() - 2];
    taken.norms[index] = numbers.back();
    return is_recalled;
  }

  void
  SnapshotSet::read(std::size_t index, double *solution)
  {
    const auto [file, record] = place_of(index);
    if (Vector numbers;
        !file.read(record, numbers, solution) ||
        !std::equal(taken.points.row(index), taken.points.row(index + 1), numbers.begin()))
      throw Exception(fmt::format("Snapshot {} could not be read back from its file. Check the "
                                  "disk, and that no other build has the same output name.",
                                  index));
    const std::vector<VectorTerm> &liftings = space.liftings();
    for (std::size_t l = 0; l < liftings.size(); ++l)
      {
        const double weight = lifting_weights(index, l);
        for (std::size_t i = 0; i < liftings[l].vector.size(); ++i)
          solution[i] -= weight * liftings[l].vector[i];
      }
    // Bounds need a basis that is exactly zero where the solution is fixed.
    for (const std::size_t i : fixed)
      solution[i] = 0;
  }

  double
  SnapshotSet::solve_seconds() const
  {
    return seconds;
  }

  const Snapshots &
  SnapshotSet::summary() const
  {
    return taken;
  }

  const SparseMatrix &
  SnapshotSet::inner_product() const
  {
    return space.inner_product();
  }

  const FieldLayout &
  SnapshotSet::layout() const
  {
    return model.layout();
  }

  void
  SnapshotSet::for_each_block(std::size_t first, std::size_t end, const Pass &pass)
  {
    // About 32 MB a rank, in enough rows for matrix products to run at speed.
    const std::size_t n_block_rows =
      std::clamp<std::size_t>((std::size_t(4) << 20) * ranks.group.size() /
                                std::max<std::size_t>(model.partition().n_dofs, 1),
                              16, 256);
    const std::size_t n_groups = ranks.across.size();
    Matrix            block(std::min(n_block_rows, end - first), model.layout().keys.size());
    while (first < end)
      {
        const std::size_t next = std::min(end, first + n_block_rows * n_groups);
        ranks.across.throw_together([&] {
          std::vector<std::size_t> indices;
          for (std::size_t index = first + ranks.across.rank(); index < next; index += n_groups)
            if (!pass.needs || pass.needs(index))
              {
                read(index, block.row(indices.size()));
                indices.push_back(index);
              }
          if (!indices.empty())
            pass.visit(indices, block.view().rows(0, indices.size()));
        });
        first = next;
        pass.on_progress(first);
      }
  }

  Snapshots
  SnapshotSet::project(ConstView basis, const std::function<void(double)> &on_progress)
  {
    const std::size_t n_snapshots = taken.points.n_rows();
    const Matrix      weighted    = inner_product().apply(basis);
    Snapshots         result      = taken;
    result.coefficients           = Matrix(n_snapshots, basis.n_rows);
    result.remainders.resize(n_snapshots);

    // A note has a snapshot's coefficients and then its remainder.
    const Notes kept = notes.about("projection on " + signature(basis, layout(), ranks.group));
    const auto  key = [&](std::size_t index) { return digest(taken.points.view().rows(index, 1)); };
    const auto  enter = [&](std::size_t index, const Vector &note) {
      std::copy_n(note.data(), basis.n_rows, result.coefficients.row(index));
      result.remainders[index] = note.back();
    };
    Pass pass;
    pass.needs = [&](std::size_t index) {
      const std::optional<Vector> note = kept.find(key(index));
      if (note)
        enter(index, *note);
      return !note;
    };
    pass.visit = [&](const std::vector<std::size_t> &indices, View block) {
      const Matrix coefficients = dot_products(block, weighted, ranks.group);
      const Vector squares      = squared_remainders(block, coefficients, basis, inner_product());
      for (std::size_t i = 0; i < indices.size(); ++i)
        {
          Vector note(coefficients.row(i), coefficients.row(i + 1));
          note.push_back(std::sqrt(squares[i]));
          enter(indices[i], note);
          if (ranks.group.rank() == 0)
            kept.put_own(key(indices[i]), std::move(note));
        }
    };
    pass.on_progress = [&](std::size_t n_done) {
      on_progress(static_cast<double>(n_done) / static_cast<double>(n_snapshots));
    };
    for_each_block(0, n_snapshots, pass);
    if (kept.is_long_run())
      kept.flush();
    ranks.across.sum(result.coefficients.data(), result.coefficients.size());
    ranks.across.sum(result.remainders.data(), n_snapshots);
    return result;
  }
} // namespace ersatz
