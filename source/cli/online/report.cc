#include "cli/common/output.h"
#include "cli/common/points.h"
#include "cli/common/verbs.h"

#include <ersatz/base/text.h>
#include <ersatz/model/field_basis.h>
#include <ersatz/studies/report.h>

namespace ersatz::cli
{
  namespace
  {
    Vector
    first_point(const std::vector<std::string> &words, const Model &model)
    {
      TableRows rows;
      if (!open_points(words, model.space().names()).read(rows))
        throw ExcInvalidInput("The table has no rows. Give a point to show, or none.");
      Vector point(model.space().size());
      for (std::size_t j = 0; j < point.size(); ++j)
        point[j] = rows.numbers()(0, j);
      return point;
    }
  } // namespace

  Status
  run_report(Arguments &arguments)
  {
    std::string              model_path, output_path, title;
    std::vector<std::string> point_words, study_paths;
    arguments.positional("MODEL", model_path, "The model file, NAME.ersatz");
    arguments.positionals("POINT", point_words,
                          "Where the field is drawn, as for eval; by default the middle");
    arguments.option("-o,--output", "FILE.html", output_path, "The page to write");
    arguments.require_last();
    arguments.option("--study", "FILE.json", study_paths,
                     "From uq, calibrate, optimize, explain or check with --json; may be repeated");
    arguments.option("--title", "TEXT", title, "By default the model's name");
    arguments.parse("ersatz uq sink.ersatz --json -o uq.json\n"
                    "ersatz check sink.ersatz --json > check.json\n"
                    "ersatz report sink.ersatz --study check.json --study uq.json -o sink.html");
    const std::filesystem::path basis = basis_path(model_path);
    refuse_to_overwrite_model(output_path, model_path);

    const Model   model = Model::load(model_path);
    ReportOptions options;
    options.title = title.empty() ? std::filesystem::path(model_path).filename().string() : title;
    if (!point_words.empty())
      {
        refuse_to_overwrite(output_path, point_words[0]);
        options.point = first_point(point_words, model);
      }
    for (const std::string &path : study_paths)
      {
        refuse_to_overwrite(output_path, path);
        options.studies.push_back({path, read_file(path)});
      }
    if (std::error_code ignored; std::filesystem::exists(basis, ignored))
      options.basis_file = basis;

    Output output(output_path);
    output.write(make_report(model, options));
    output.commit();
    if (options.basis_file.empty())
      print_message("The report has no picture of the field, as there is no " + basis.string() +
                    ".");
    return Status::done;
  }
} // namespace ersatz::cli
