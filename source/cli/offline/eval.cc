#include "cli/common/evaluation.h"
#include "cli/offline/field_files.h"
#include "cli/offline/point_table.h"
#include "cli/offline/ranks.h"

#include <ersatz/model/field_basis.h>
#include <ersatz/workflow/built_model.h>

#include <fmt/core.h>

namespace ersatz::cli
{
  namespace
  {
    using FullAnswers = std::map<std::size_t, Answer>;

    /// Puts those of @p full that belong there into @p answers, which start at row @p first.
    void
    insert(const FullAnswers &full, std::size_t first, RowAnswers &answers)
    {
      const auto end = full.lower_bound(first + answers.methods.size());
      for (auto entry = full.lower_bound(first); entry != end; ++entry)
        {
          const std::size_t row    = entry->first - first;
          const Answer     &answer = entry->second;
          std::copy(answer.outputs.begin(), answer.outputs.end(), answers.outputs.row(row));
          std::copy(answer.output_bounds.begin(), answer.output_bounds.end(),
                    answers.output_bounds.row(row));
          answers.error_bounds[row] = answer.error_bound;
          answers.methods[row]      = answer.method;
        }
    }
  } // namespace

  /// `eval` with `--field` or `--enrich`.
  Status
  run_eval(Arguments &arguments)
  {
    const EvalRequest    request = parse_eval(arguments);
    std::optional<Model> model;
    world().throw_together([&] { model = Model::load(request.model); });
    PointTable       table(request.points, model->space(), request.output,
                           result_columns(*model, request));
    const FieldFiles fields(request.field, table.points().n_rows());

    ProgressDisplay progress(brief_seconds);
    BuiltModel      built(request.model, world(), {}, table.points().n_rows());
    FullAnswers     full;
    table.naming_rows([&] {
      if (request.enrich)
        full = built.enrich(table.points(), request.options, speaker_progress(progress));
      if (fields.paths())
        built.write_fields(table.points(), fields.paths(), request.options);
    });
    progress.finish();

    std::size_t n_misses = 0;
    table.write([&](const TableRows &rows, std::size_t first) {
      RowAnswers answers = answer_rows(built.reduction.model, rows, request);
      insert(full, first, answers);
      n_misses += count_misses(answers, request);
      return answers;
    });
    if (!full.empty())
      built.save();
    fields.commit();
    table.commit();

    if (!is_speaker())
      return Status::done;
    if (!full.empty())
      print_message(fmt::format(
        "{} row(s) were solved in full. The basis of {} grew from {} to {}.", full.size(),
        request.model, model->basis_size(), built.reduction.model.basis_size()));
    return report_misses(*model, n_misses, table.points().n_rows(), request);
  }
} // namespace ersatz::cli
