#include "cli/common/points.h"
#include "cli/offline/field_files.h"
#include "cli/offline/point_table.h"
#include "cli/offline/ranks.h"

namespace ersatz::cli
{
  Status
  run_solve(Arguments &arguments)
  {
    std::string              path, output, field;
    std::vector<std::string> words, settings;
    SolveOptions             options;
    arguments.positional("PROBLEM", path, "The problem file, NAME.prm");
    declare_points(arguments, words);
    arguments.option("-o,--output", "FILE", output, "Write the table to this file");
    arguments.option("--field", "OUT.vtu", field,
                     "Write the whole field too; numbered files for several rows");
    arguments.flag("--extrapolate", options.extrapolate,
                   "Allow points outside the parameter ranges");
    declare_settings(arguments, settings);
    arguments.parse("ersatz solve sink.prm h=50 k=1,2,3 --field sink.vtu\n"
                    "mpirun -n 8 ersatz solve sink.prm points.csv -o answers.csv");

    ProblemFile   problem = read_problem(path, settings, {output, field});
    ResultColumns columns;
    for (const OutputRequest &request : problem.problem.outputs)
      columns.outputs.push_back(request.name);
    PointTable       table(words, problem.problem.space, output, columns);
    const FieldFiles fields(field, table.points().n_rows());

    ProgressDisplay progress(brief_seconds);
    options.progress    = speaker_progress(progress);
    options.field_paths = fields.paths();
    report(options.progress, {"Set-up", 0, ""});
    Simulation simulation(std::move(problem), world(), table.points().n_rows());
    Matrix     outputs;
    table.naming_rows([&] { outputs = simulation.solve(table.points(), options); });
    progress.finish();

    table.write([&](const TableRows &rows, std::size_t first) {
      RowAnswers answers;
      answers.outputs = Matrix(outputs.view().rows(first, rows.size()));
      answers.methods.assign(rows.size(), Method::high_fidelity);
      return answers;
    });
    fields.commit();
    table.commit();
    return Status::done;
  }
} // namespace ersatz::cli
