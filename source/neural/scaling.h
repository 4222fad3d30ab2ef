#pragma once

#include <ersatz/neural/training.h>
#include <ersatz/parameters/formula_program.h>

#include "neural/kernels.h"

namespace ersatz::neural
{
  /// Inputs of mean 0 and variance 1, factors of the size of the solution, and standardised
  /// outputs. It has all the coefficients.
  [[nodiscard]] Encoding
  fit_encoding(const TrainingProblem &problem);

  /// Where the parts of an example lie in its row. All is relative to the solution's norm.
  struct ExampleLayout
  {
    std::size_t n_inputs     = 0;
    std::size_t n_factors    = 0;
    std::size_t n_directions = 0;
    std::size_t n_outputs    = 0;

    /// For each of the learned outputs' units, the output that it adds to.
    std::vector<std::size_t> output_of_unit;

    std::size_t factors        = n_inputs;
    std::size_t output_weights = factors + n_factors;

    /// The solution along the directions, then the learned outputs.
    std::size_t targets = output_weights + output_of_unit.size();

    /// The squared error that no network can remove.
    std::size_t remainder = targets + n_directions + n_outputs;
    std::size_t size      = remainder + 1;

    std::size_t n_head_units = n_factors * (n_directions + 1) + output_of_unit.size();
  };

  /// Turns labels into examples, with the solution along a few orthonormal directions.
  class ExampleEncoder
  {
  public:
    /// @p directions has a row per direction and a column per coefficient of @p encoding.
    ExampleEncoder(const Encoding &encoding, Matrix directions);

    [[nodiscard]] FloatMatrix
    encode(const LabelledPoints &labels) const;

    /// Fills the inputs and factors alone, and returns the norms that the factors suggest.
    Vector
    encode_points(ConstView points, Floats examples) const;

    const Encoding      encoding;
    const Matrix        directions;
    const ExampleLayout layout;

  private:
    void
    encode_outputs(const LabelledPoints &labels, Floats examples) const;

    /// The inputs and factors, and the learned outputs' formulas.
    FormulaProgram program;
    FormulaProgram output_program;
  };

  /// The Euclidean norm of a matrix of one row.
  [[nodiscard]] double
  length(ConstView row);
} // namespace ersatz::neural
