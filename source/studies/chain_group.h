#pragma once

#include "studies/cholesky_factor.h"
#include "studies/posterior.h"

#include <array>
#include <random>

namespace ersatz::studies
{
  /// The kinds of Metropolis step.
  enum Move
  {
    /// A damped Gauss-Newton step with noise, which a normal posterior always accepts.
    newton_move,
    /// By a multiple of the difference of two earlier states.
    difference_move,
    /// The same in the prior's probabilities, in which the ridges of a uniform prior stay straight.
    straight_move,
    /// To a draw from a Student distribution that was fitted to the earlier states.
    independent_move,
    n_moves
  };

  /// What the moves have learned in the warm-up. It is the same for all chains, and frozen after.
  struct Tuning
  {
    double damping = 1;

    /// Of the two moves by differences.
    std::array<double, n_moves> strides = {};

    /// Earlier states, a row each, with their mean and covariance.
    Matrix         states;
    Vector         mean;
    CholeskyFactor covariance;
  };

  /// How one kind of move has fared.
  struct MoveRecord
  {
    double n_tried    = 0;
    double n_accepted = 0;

    /// By coordinate.
    Vector squared_jumps;
  };

  /// Independent Markov chains in the scores of a posterior, which are answered as one batch.
  class ChainGroup
  {
  public:
    ChainGroup(const Posterior &target, ConstView starts, std::uint64_t seed);

    /// Puts the chains at @p places, and clears the records.
    void
    restart(ConstView places);

    void
    step(Move move, const Tuning &tuning);

    /// A row per chain.
    Matrix                          states;
    std::vector<Misfit>             misfits;
    std::array<MoveRecord, n_moves> records;

  private:
    /// Each sets a trial per chain and the logarithm of the backward over the forward proposal
    /// density, and returns the trials' misfits.
    std::vector<Misfit>
    try_newton(const Tuning &tuning);
    std::vector<Misfit>
    try_difference(Move move, const Tuning &tuning);
    std::vector<Misfit>
    try_independent(const Tuning &tuning);

    [[nodiscard]] double
    uniform();
    [[nodiscard]] Vector
    normals(std::size_t count);

    const Posterior &posterior;
    std::mt19937_64  engine;
    Matrix           trials;
    Vector           log_ratios;
  };
} // namespace ersatz::studies
