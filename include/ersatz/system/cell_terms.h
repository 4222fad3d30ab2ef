#pragma once

#include <ersatz/system/affine_system.h>

namespace ersatz
{
  /**
   * Collects what each cell adds to the terms of an AffineSystem; see assemble() in deal_ii.h. A
   * term is named by the text of its coefficient, and begins with its first contribution, on any
   * rank. Matrices and vectors are in the order of the cell's unknowns, with no constraints
   * applied.
   */
  class CellTerms
  {
  public:
    /// @p cell_dofs lists the unknowns of one cell after another. Collective.
    CellTerms(AffineSystem &affine_system, std::vector<std::uint32_t> cell_dofs);
    ~CellTerms();

    /// @p matrix is a dealii::FullMatrix.
    template <typename FullMatrix>
    void
    add_operator(const std::string &coefficient, const FullMatrix &matrix)
    {
      Matrix copy(matrix.m(), matrix.n());
      for (std::size_t i = 0; i < copy.n_rows(); ++i)
        for (std::size_t j = 0; j < copy.n_columns(); ++j)
          copy(i, j) = matrix(i, j);
      add_matrix(coefficient, copy);
    }

    template <typename CellVector>
    void
    add_load(const std::string &coefficient, const CellVector &load)
    {
      add_vector({}, coefficient, Vector(load.begin(), load.end()));
    }

    /// The outputs are added to the system in alphabetical order.
    template <typename CellVector>
    void
    add_output(const std::string &name, const CellVector &functional)
    {
      add_output(name, "1", functional);
    }

    template <typename CellVector>
    void
    add_output(const std::string &name,
               const std::string &coefficient,
               const CellVector  &functional)
    {
      add_vector(name, coefficient, Vector(functional.begin(), functional.end()));
    }

    /// Moves on to the next cell of the constructor's list, which has @p n_dofs unknowns.
    void
    next_cell(std::size_t n_dofs);

    /// Adds the terms to the system. Collective.
    void
    finish();

  private:
    void
    add_matrix(const std::string &coefficient, const Matrix &matrix);
    void
    add_vector(const std::optional<std::string> &output,
               const std::string                &coefficient,
               const Vector                     &vector);

    struct State;
    std::unique_ptr<State> state;
  };
} // namespace ersatz
