#pragma once

#include <ersatz/model/model_contents.h>
#include <ersatz/neural/trained_surrogate.h>

namespace ersatz
{
  /**
   * Formulas that are proportional to the usual error of a network at a point. Each is the largest
   * of a term per load, so it vanishes and scales with the loads, and each term is fitted to errors
   * as a smooth function of the network's inputs.
   *
   * Their arguments are the parameters, then the Euclidean norm of the coefficients, then the value
   * of the output in question.
   */
  class ErrorShapes
  {
  public:
    /// @p encoding is that of the model's network, and @p lifting_products are in X.
    ErrorShapes(const ModelContents &model,
                const Encoding      &encoding,
                const Matrix        &lifting_products);

    /// From the field's relative @p errors, one for each row of @p arguments.
    [[nodiscard]] Formula
    of_field(ConstView arguments, const Vector &errors) const;

    /// From the absolute @p errors of output @p index.
    [[nodiscard]] Formula
    of_output(std::size_t index, ConstView arguments, const Vector &errors) const;

    /// How large output @p index may be, if it is a maximum or a norm; otherwise zero.
    [[nodiscard]] Formula
    nonlinear_size(std::size_t index, ConstView arguments) const;

  private:
    [[nodiscard]] std::vector<Formula>
    terms_of_learned_output(std::size_t index) const;

    const ModelContents &model;
    const Encoding      &encoding;

    /// Nearly the solution's norm in X.
    Formula solution_norm;

    /// What the error of the coefficients is linear in, and what else it may vary with.
    std::vector<Formula> field_terms;
    std::vector<Formula> features;
  };
} // namespace ersatz
