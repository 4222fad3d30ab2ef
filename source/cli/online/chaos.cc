#include "cli/common/points.h"
#include "cli/common/result_table.h"
#include "cli/common/study_request.h"

#include <ersatz/studies/polynomial_chaos.h>

namespace ersatz::cli
{
  namespace
  {
    ResultColumns
    chaos_columns(const Model &model)
    {
      ResultColumns columns{model.output_names()};
      for (const std::string &name : columns.outputs)
        columns.output_bounds.push_back(name + "_estimate");
      columns.method = "chaos";
      return columns;
    }

    RowAnswers
    chaos_answers(const PolynomialChaos &chaos, const TableRows &rows)
    {
      RowAnswers answers;
      naming_rows(rows, [&] { answers.outputs = chaos.evaluate(rows.numbers()); });
      answers.output_bounds = Matrix(rows.size(), answers.outputs.n_columns());
      for (std::size_t i = 0; i < rows.size(); ++i)
        for (std::size_t k = 0; k < answers.outputs.n_columns(); ++k)
          answers.output_bounds(i, k) = chaos.statistics()[k].error_estimate;
      return answers;
    }
  } // namespace

  Status
  run_chaos(Arguments &arguments)
  {
    ChaosOptions             options;
    StudyRequest             request(arguments, options);
    std::vector<std::string> words;
    declare_points(arguments, words);
    arguments.option("--degree", "D", options.degree, "The total degree; by default up to 8");
    request.parse("ersatz chaos sink.ersatz points.csv --degree 4",
                  "Under which the expansion is fitted, as for uq");

    const Model model  = Model::load(request.model_path);
    TableReader points = open_points(words, model.space().names());
    ResultTable table(request.output_path, points.header(), chaos_columns(model));

    const PolynomialChaos chaos(model, options);
    points.transform(
      options.n_threads,
      [&](const TableRows &rows, std::string &text) {
        table.format(rows, chaos_answers(chaos, rows), text);
      },
      [&](std::string_view text) { table.write(text); });
    table.commit();
    return Status::done;
  }
} // namespace ersatz::cli
