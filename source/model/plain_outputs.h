#pragma once

#include "reduced/panel_matrix.h"
#include "reduced/workspace.h"

#include <ersatz/model/model_contents.h>
#include <ersatz/reduced/reduced_model.h>

namespace ersatz
{
  /// The linear outputs that have constant coefficients and no dual problem. There may be
  /// thousands, so their values are one matrix product, and their bounds another.
  class PlainOutputs
  {
  public:
    explicit PlainOutputs(const ModelContents &contents);

    [[nodiscard]] bool
    contains(std::size_t output) const;

    /// Sets these outputs' rows of @p values, and spoils the others.
    void
    evaluate(const ConstView &coefficients, const View &values) const;

    /// The same for @p bounds, given upper bounds of the X-norms of the errors.
    void
    bound(const Certificate *certificates, const double *field_errors, const View &bounds) const;

    /// The same for the outputs' @p slopes, given the coefficients'.
    void
    push_forward(const ConstView &coefficient_slopes, const View &slopes) const;

    /// The derivatives of one of these outputs by the coefficients.
    [[nodiscard]] ConstView
    functional(std::size_t output) const;

    /// The numbers of all other outputs.
    std::vector<std::size_t> others;

  private:
    /// A row for each output up to the last plain one.
    PanelMatrix functionals;

    /// The outputs that have a constant, and its value.
    std::vector<std::pair<std::size_t, double>> constants;

    /// What the error's X-norm, the certificate's size and 1 are multiplied by in each bound.
    PanelMatrix bound_weights;
  };
} // namespace ersatz
