#pragma once

#include "cli/common/result_table.h"

namespace ersatz::cli
{
  /// A table whose points all ranks share, and whose cells and results only the speaker handles.
  /// It is read whole, so that a bad row is found before the first solve. All is collective.
  class PointTable
  {
  public:
    /// Reads the points that @p words give, and makes sure that @p output can be written.
    PointTable(const std::vector<std::string> &words,
               const ParameterSpace           &space,
               const std::string              &output,
               const ResultColumns            &columns);

    [[nodiscard]] const Matrix &
    points() const;

    /// Runs @p work, and says in which row of the table any ExcInvalidPoint from it lies.
    void
    naming_rows(const std::function<void()> &work) const;

    /// Gives the answers to some rows, of which the first has the number in its second argument.
    using Answerer = std::function<RowAnswers(const TableRows &, std::size_t)>;

    /// Writes all rows. Only the speaker calls @p answer.
    void
    write(const Answerer &answer);

    void
    commit();

  private:
    std::vector<TableRows>     chunks;
    std::optional<ResultTable> results;
    Matrix                     numbers;
  };
} // namespace ersatz::cli
