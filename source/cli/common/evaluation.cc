#include "cli/common/evaluation.h"

#include "cli/common/points.h"

#include <fmt/core.h>

#include <algorithm>

namespace ersatz::cli
{
  namespace
  {
    void
    check(const EvalRequest &request)
    {
      const unsigned int max_threads = 1024;
      if (request.options.n_threads > max_threads)
        throw ExcInvalidInput(fmt::format("--threads: give at most {}.", max_threads));
      if (request.options.tolerance && *request.options.tolerance <= 0)
        throw ExcInvalidInput("--tolerance: give a positive number, such as 1e-3.");
      if (request.enrich && !request.options.tolerance)
        throw ExcInvalidInput("--enrich needs --tolerance, which says what rows to solve in full.");
      refuse_to_overwrite_model(request.output, request.model);
    }
  } // namespace

  EvalRequest
  parse_eval(Arguments &arguments)
  {
    EvalRequest        request;
    EvaluationOptions &options = request.options;
    std::string        method;
    bool               no_bounds = false, no_dual_correction = false;
    arguments.positional("MODEL", request.model, "The model file, NAME.ersatz");
    declare_points(arguments, request.points);
    arguments.option("-o,--output", "FILE", request.output, "Write the table to this file");
    declare_method(arguments, method);
    arguments.flag("--no-bounds", no_bounds, "Leave out the error bounds, which is faster");
    arguments.flag("--gradient", request.gradient,
                   "Add the outputs' derivatives by the parameters");
    arguments.flag("--extrapolate", options.extrapolate,
                   "Allow points outside the parameter ranges");
    arguments.option("--tolerance", "T", options.tolerance,
                     "Answer each row by the cheapest method whose bound is at most T");
    arguments.flag("--enrich", request.enrich,
                   "Solve the rows that miss T in full, and add them to the model");
    arguments.option("--field", "OUT.vtu", request.field,
                     "Write the whole field too; needs NAME.basis");
    arguments.flag("--no-dual-correction", no_dual_correction,
                   "Do not correct the outputs with their dual solutions");
    arguments.flag("--smooth", options.smooth,
                   "Keep to double precision, so that answers vary smoothly");
    arguments.option("--threads", "N", options.n_threads, "Threads to use; all cores by default");
    arguments.parse("ersatz eval sink.ersatz points.csv -o answers.csv\n"
                    "ersatz eval sink.ersatz h=50 k=1,2,3 --gradient");

    options.method          = method_named(method);
    options.bounds          = !no_bounds;
    options.dual_correction = !no_dual_correction;
    check(request);
    return request;
  }

  void
  declare_method(Arguments &arguments, std::string &word)
  {
    arguments.choice("--method", {to_string(Method::reduced), to_string(Method::network)}, word,
                     "By default reduced, where the model has it");
  }

  std::optional<Method>
  method_named(const std::string &word)
  {
    if (word.empty())
      return std::nullopt;
    return word == to_string(Method::network) ? Method::network : Method::reduced;
  }

  ResultColumns
  result_columns(const Model &model, const EvalRequest &request)
  {
    const auto    suffix = [](bool is_proved) { return is_proved ? "_bound" : "_estimate"; };
    ResultColumns columns{model.output_names()};
    if (request.options.bounds)
      {
        for (std::size_t i = 0; i < columns.outputs.size(); ++i)
          columns.output_bounds.push_back(columns.outputs[i] + suffix(model.is_certified(i)));
        columns.error_bound = std::string("error") + suffix(model.is_certified());
      }
    if (request.gradient)
      for (const std::string &output : columns.outputs)
        for (const Parameter &parameter : model.space().parameters())
          columns.gradients.push_back(fmt::format("d({})/d({})", output, parameter.name));
    return columns;
  }

  RowAnswers
  answer_rows(const Model &model, const TableRows &rows, const EvalRequest &request)
  {
    EvaluationOptions options = request.options;
    options.n_threads         = 1;
    options.bounds            = options.bounds || options.tolerance;

    const std::size_t n_rows    = rows.size();
    const std::size_t n_outputs = model.output_names().size();
    RowAnswers        answers;
    AnswerViews       views;
    views.outputs = answers.outputs = Matrix(n_rows, n_outputs);
    answers.methods.resize(n_rows);
    views.methods = answers.methods.data();
    if (options.bounds)
      {
        views.output_bounds = answers.output_bounds = Matrix(n_rows, n_outputs);
        answers.error_bounds.resize(n_rows);
        views.error_bounds = {answers.error_bounds.data(), n_rows, 1};
      }
    if (request.gradient)
      views.gradients = answers.gradients = Matrix(n_rows, n_outputs * model.space().size());

    naming_rows(rows, [&] { model.evaluate_into(rows.numbers(), views, options); });
    return answers;
  }

  std::size_t
  count_misses(const Answers &answers, const EvalRequest &request)
  {
    if (!request.options.tolerance)
      return 0;
    return std::count_if(answers.error_bounds.begin(), answers.error_bounds.end(),
                         [&](double bound) { return !(bound <= *request.options.tolerance); });
  }

  Status
  report_misses(const Model       &model,
                std::size_t        n_misses,
                std::size_t        n_rows,
                const EvalRequest &request)
  {
    if (n_misses == 0)
      return Status::done;
    const char *remedy = "Add --enrich, or build the model with a smaller one.";
    if (request.enrich)
      remedy = "Ask for a larger one.";
    else if (!model.has(Method::reduced))
      remedy = "Give them to `ersatz solve`, or build the model with more snapshots and a longer "
               "training.";
    print_message(fmt::format("{} of {} rows miss the tolerance {:g}. {}", n_misses, n_rows,
                              *request.options.tolerance, remedy));
    return Status::tolerance_not_reached;
  }
} // namespace ersatz::cli
