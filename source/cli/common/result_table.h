#pragma once

#include "cli/common/output.h"

#include <ersatz/base/table.h>
#include <ersatz/model/model.h>

namespace ersatz::cli
{
  /// The names of the columns that follow the input's. What is empty is left out.
  struct ResultColumns
  {
    std::vector<std::string> outputs;
    std::vector<std::string> output_bounds = {};
    std::string              error_bound   = {};
    std::vector<std::string> gradients     = {};

    /// If not empty, this stands in the column `method` of every row.
    std::string method = {};
  };

  /// The answers to some rows. Only what has columns needs to be filled.
  struct RowAnswers : Answers
  {
    Matrix gradients;
  };

  /// The table that `eval`, `solve` and `chaos` write.
  class ResultTable
  {
  public:
    /// @p path is as for Output.
    ResultTable(const std::string              &path,
                const std::vector<std::string> &input_header,
                ResultColumns                   result_columns);

    /// Appends a line for each of @p rows to @p text. Several threads may call it at once.
    void
    format(const TableRows &rows, const RowAnswers &answers, std::string &text) const;

    /// Writes what format() made; the first call writes the header too.
    void
    write(std::string_view text);

    void
    commit();

  private:
    Output        output;
    ResultColumns columns;
    bool          has_input_columns;
    std::string   unwritten_header;
  };
} // namespace ersatz::cli
