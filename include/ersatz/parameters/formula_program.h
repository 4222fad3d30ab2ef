#pragma once

#include <ersatz/base/archive.h>
#include <ersatz/base/matrix.h>
#include <ersatz/parameters/formula.h>

namespace ersatz
{
  /**
   * Formulas compiled to one instruction list, with common parts computed once.
   *
   * Views have a row per point and any strides; they are fastest with a row stride of 1. Calls are
   * safe from several threads and allocate nothing after a thread's first. A point's results do not
   * depend on the batch that it is in.
   */
  class FormulaProgram
  {
  public:
    FormulaProgram();
    explicit FormulaProgram(const std::vector<Formula> &formulas);

    [[nodiscard]] std::size_t
    n_results() const;

    /// The formulas, rebuilt from the instructions.
    [[nodiscard]] std::vector<Formula>
    formulas() const;

    /// For formulas in the parameters alone.
    void
    evaluate(ConstView points, View results) const;

    /// At the one parameter @p point, for each row of @p positions.
    void
    evaluate(const Vector &point, ConstView positions, View results) const;

    /// gradients(i, j) = sum over k of weights(i, k) d(result k)/d(parameter j), at point i.
    void
    pull_back(ConstView points, ConstView weights, View gradients) const;

    void
    save(ArchiveWriter archive) const;

    /// @throws ExcInvalidInput unless the program is sound and uses only @p n_parameters
    /// parameters.
    [[nodiscard]] static FormulaProgram
    load(const ArchiveReader &archive, std::size_t n_parameters);

  private:
    struct Code;
    std::shared_ptr<const Code> code;
  };

  /// The values of @p formulas in the parameters alone, with a row per point.
  [[nodiscard]] Matrix
  evaluate(const std::vector<Formula> &formulas, ConstView points);
  [[nodiscard]] double
  evaluate(const Formula &formula, const Vector &point);
} // namespace ersatz
