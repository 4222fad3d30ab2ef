#pragma once

#include "cli/common/result_table.h"
#include "cli/common/verbs.h"

namespace ersatz::cli
{
  /// The arguments of `eval`, which both programs take.
  struct EvalRequest
  {
    std::string              model;
    std::vector<std::string> points;
    std::string              output;
    std::string              field;
    bool                     gradient = false;
    bool                     enrich   = false;
    EvaluationOptions        options;
  };

  [[nodiscard]] EvalRequest
  parse_eval(Arguments &arguments);

  /// Declares `--method`, whose word method_named() reads.
  void
  declare_method(Arguments &arguments, std::string &word);

  /// Nothing for an empty @p word.
  [[nodiscard]] std::optional<Method>
  method_named(const std::string &word);

  /// The columns for @p request, called bounds only where they are proved.
  [[nodiscard]] ResultColumns
  result_columns(const Model &model, const EvalRequest &request);

  /// Answers @p rows on the calling thread. With a tolerance, the error bounds are always filled.
  /// @throws ExcInvalidInput naming the row that cannot be answered.
  [[nodiscard]] RowAnswers
  answer_rows(const Model &model, const TableRows &rows, const EvalRequest &request);

  /// How many of @p answers miss the tolerance of @p request.
  [[nodiscard]] std::size_t
  count_misses(const Answers &answers, const EvalRequest &request);

  /// The status after @p n_misses of @p n_rows missed the tolerance; says so if any did.
  [[nodiscard]] Status
  report_misses(const Model       &model,
                std::size_t        n_misses,
                std::size_t        n_rows,
                const EvalRequest &request);
} // namespace ersatz::cli
