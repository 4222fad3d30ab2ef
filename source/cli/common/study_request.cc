#include "cli/common/study_request.h"

#include "cli/common/evaluation.h"

namespace ersatz::cli
{
  StudyRequest::StudyRequest(Arguments &verb_arguments, StudyOptions &study_options)
    : arguments(verb_arguments)
    , options(study_options)
    , progress(brief_seconds)
  {
    arguments.positional("MODEL", model_path, "The model file, NAME.ersatz");
  }

  void
  StudyRequest::declare_json()
  {
    arguments.flag("--json", as_json, "Print JSON, for scripts and for `ersatz report --study`");
  }

  void
  StudyRequest::parse(const std::string &example,
                      const std::string &distribution_help,
                      bool               only_ranges)
  {
    std::vector<std::string> fixed;
    std::string              method;
    std::size_t              seed = options.seed;
    arguments.option(only_ranges ? "--range" : "--distribution", "TEXT", options.distributions,
                     distribution_help);
    arguments.option("--fix", "NAME=VALUE", fixed, "Hold a parameter or an array; may be repeated");
    declare_method(arguments, method);
    arguments.option("--seed", "N", seed, "Of all that is random (1)");
    arguments.option("--threads", "N", options.n_threads,
                     "All cores by default; the result is the same");
    arguments.option("-o", "FILE", output_path, "Write the result to this file");
    arguments.parse(example);

    options.distributions.insert(options.distributions.end(), fixed.begin(), fixed.end());
    options.method   = method_named(method);
    options.seed     = seed;
    options.progress = progress.callback();
    refuse_to_overwrite_model(output_path, model_path);
  }

  void
  StudyRequest::warn(const std::vector<std::string> &warnings) const
  {
    if (as_json || !output_path.empty())
      for (const std::string &warning : warnings)
        print_message(warning);
  }

  PointsFile::PointsFile(const std::string &path, const StudyRequest &request, const Model &model)
  {
    if (path.empty())
      return;
    refuse_to_overwrite_model(path, request.model_path);
    if (path == (request.output_path.empty() ? "-" : request.output_path))
      throw ExcInvalidInput("--points: the result goes to the same place. Name another file.");
    std::string header;
    for (const std::string &name : model.space().names())
      append_cell(header += header.empty() ? "" : ",", name);
    file.emplace(path).write(header + '\n');
  }

  void
  PointsFile::write(ConstView points)
  {
    if (!file)
      return;
    std::string text;
    for (std::size_t i = 0; i < points.n_rows; ++i)
      for (std::size_t j = 0; j < points.n_columns; ++j)
        {
          append_number(text, points(i, j));
          text += j + 1 < points.n_columns ? ',' : '\n';
        }
    file->write(text);
  }

  void
  PointsFile::commit()
  {
    if (file)
      file->commit();
  }
} // namespace ersatz::cli
