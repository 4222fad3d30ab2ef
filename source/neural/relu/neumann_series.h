#pragma once

#include "neural/relu/quadratic_map.h"

namespace ersatz::relu
{
  /// The task (A, V) -> X = (I - A)^-1 V, for |A| <= contraction < 1 and |V| <= 1. All norms are
  /// spectral.
  struct NeumannProblem
  {
    std::size_t size      = 1;
    std::size_t n_columns = 1;

    /// If so, A is given by the rows of its lower triangle.
    bool   is_symmetric = false;
    double contraction  = 0;

    /// An error of r |X| + a is wanted, with r / relative_tolerance + a / absolute_tolerance <= 1.
    double relative_tolerance = 1;
    double absolute_tolerance = 1;

    [[nodiscard]] std::size_t
    n_matrix_entries() const;

    /// Where A(i, j) is among the inputs. The rows of V follow A.
    [[nodiscard]] std::size_t
    place_of(std::size_t i, std::size_t j) const;
  };

  /// The steps A <- A^2, V <- V + A V that solve a NeumannProblem. Planning them builds nothing.
  class NeumannSeries
  {
  public:
    explicit NeumannSeries(const NeumannProblem &task);

    /// The error's share of what is tolerated. It is above 1 if rounding does not allow less.
    [[nodiscard]] double
    share_of_tolerance() const;

    [[nodiscard]] std::size_t
    n_steps() const;

    /// An upper bound.
    [[nodiscard]] double
    n_weights() const;

    [[nodiscard]] Network
    build() const;

  private:
    struct Step
    {
      /// Of the norms of A and V as they are computed.
      double       matrix_bound = 0;
      double       vector_bound = 0;
      unsigned int n_levels     = 1;
    };

    /// Gives each of @p count steps' sawtooths @p share of the tolerance, and finds the error.
    void
    plan(std::size_t count, double share);

    [[nodiscard]] Network
    build_step(const Step &step, bool is_last) const;

    NeumannProblem    problem;
    std::vector<Step> steps;
    double            relative_error = 0;
    double            absolute_error = 0;
  };
} // namespace ersatz::relu
