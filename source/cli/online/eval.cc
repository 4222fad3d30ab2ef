#include "cli/common/evaluation.h"
#include "cli/common/points.h"
#include "cli/common/progress_display.h"
#include "cli/online/hand_over.h"
#include "model/model_file.h"

#include <unistd.h>

#include <atomic>

namespace ersatz::cli
{
  Status
  run_eval(Arguments &arguments)
  {
    const EvalRequest request = parse_eval(arguments);
    if (request.enrich || !request.field.empty())
      hand_over(arguments);

    const bool  needs_bounds = request.options.bounds || request.options.tolerance;
    const Model model =
      load_model(request.model, needs_bounds ? ResidualRows::all : ResidualRows::leading);
    TableReader points = open_points(request.points, model.space().names());
    ResultTable table(request.output, points.header(), result_columns(model, request));

    // Rows that go to the terminal show their own progress.
    const bool      shows_progress = !request.output.empty() || !::isatty(STDOUT_FILENO);
    ProgressDisplay progress(brief_seconds);

    std::atomic<std::size_t> n_rows = 0, n_misses = 0;
    points.transform(
      request.options.n_threads,
      [&](const TableRows &rows, std::string &text) {
        const RowAnswers answers = answer_rows(model, rows, request);
        table.format(rows, answers, text);
        n_rows += rows.size();
        n_misses += count_misses(answers, request);
      },
      [&](std::string_view text) {
        table.write(text);
        if (shows_progress && points.fraction_read() > 0)
          progress.show({"Evaluation", points.fraction_read(), std::to_string(n_rows) + " rows"});
      });
    table.commit();
    progress.finish();
    return report_misses(model, n_misses, n_rows, request);
  }
} // namespace ersatz::cli
