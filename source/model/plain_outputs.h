#pragma once

#include "reduced/panel_matrix.h"
#include "reduced/workspace.h"

#include <ersatz/model/model_contents.h>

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

    /// Whether these outputs are so many, and the others so few, that they are best written
    /// straight into the rows of @p answers.
    [[nodiscard]] bool
    suit_rows_of(const View &answers) const;

    /// How results lie in memory.
    enum class Layout
    {
      block,
      /// Only where suit_rows_of() says so.
      row_per_point
    };

    /// Sets these outputs' @p values, and spoils the others.
    void
    evaluate(const ConstView &coefficients,
             const View      &values,
             Layout           layout = Layout::block) const;

    /// The same for @p bounds, from a block of the three numbers that bound_weights multiplies.
    void
    bound(const ConstView &factors, const View &bounds, Layout layout) const;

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

    /// What an upper bound of the error's X-norm, the certificate's size and 1 are multiplied by in
    /// each bound.
    PanelMatrix bound_weights;
  };
} // namespace ersatz
