#pragma once

#include <ersatz/basis/reduce.h>
#include <ersatz/reduced/reduced_model.h>
#include <ersatz/system/affine_system.h>

namespace ersatz
{
  /// What BasisOptions::tolerance and BasisOptions::n_max_vectors are unless they are set.
  inline constexpr double       default_tolerance = 1e-4;
  inline constexpr unsigned int default_max_size  = 500;

  /// A basis, and the system projected on it.
  struct ReducedBasis
  {
    /// The liftings, then the X-orthonormal basis vectors: the owned entries, a row each.
    Matrix                              basis;
    std::shared_ptr<const ReducedModel> reduced;

    /// A row per basis size: the size, the largest relative bound that the search found, and the
    /// parameters at which it found it, whose snapshot is the next vector.
    Matrix history;

    /// Whether fresh points meet the tolerance. True if none was asked for.
    bool reached_tolerance = true;
  };

  /// Where greedy() starts, and who hears of its progress. Vectors are owned entries, a row each.
  struct GreedyStart
  {
    /// The basis vectors of an earlier run, without the liftings. They are kept as they are.
    Matrix vectors;
    Matrix history;

    /// Solutions, with their fixed values, that join the basis next unless they add nothing. The
    /// largest basis size does not limit them.
    Matrix snapshots;

    /// Whether to search for further vectors.
    bool search = true;

    /// Called on all ranks after each new vector, with all basis vectors (without the liftings)
    /// and the history so far: what a later run can start from.
    std::function<void(ConstView vectors, ConstView history)> on_new_vector;
  };

  /**
   * Grows a basis by the snapshot with the largest relative error bound, until the training points,
   * the corners of the box and fresh points meet the tolerance, the largest size is reached, or
   * snapshots add nothing. Then gives the linear outputs dual bases in the same way.
   *
   * Cost per step: one full solve, Q Riesz solves, and O(N^3 + Q^2 N^2) for each training point
   * whose last bound could still be the largest.
   *
   * Collective over `options.ranks->all`, or else the system's ranks, which share the search.
   * With `options.checkpoint`, it goes on where an earlier run was killed, as does
   * project_system().
   *
   * @throws ExcInvalidInput on all ranks if the tolerance is negative or there are no training
   * points.
   */
  [[nodiscard]] ReducedBasis
  greedy(AffineSystem &system, const ReductionOptions &options, const GreedyStart &start = {});

  /// The operators and bounds for a given @p basis: the liftings, then X-orthonormal vectors.
  [[nodiscard]] ReducedBasis
  project_system(AffineSystem &system, ConstView basis, const ReductionOptions &options);
} // namespace ersatz
