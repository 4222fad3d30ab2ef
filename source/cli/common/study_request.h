#pragma once

#include "cli/common/output.h"
#include "cli/common/progress_display.h"
#include "cli/common/verbs.h"

#include <ersatz/studies/study.h>

namespace ersatz::cli
{
  /// The arguments that all studies take. The help lists the verb's own between the constructor's
  /// and those of parse().
  class StudyRequest
  {
  public:
    StudyRequest(Arguments &verb_arguments, StudyOptions &study_options);

    /// Sets the options. @p distribution_help is that of `--distribution`, or of `--range` where
    /// @p only_ranges count.
    void
    parse(const std::string &example,
          const std::string &distribution_help,
          bool               only_ranges = false);

    /// Declares `--json`.
    void
    declare_json();

    /// Writes and commits @p result to @p output, as tables or as JSON.
    template <typename Result>
    void
    deliver(const Model &model, const Result &result, Output &output)
    {
      progress.finish();
      output.write(as_json ? describe_as_json(model, result) : describe(model, result));
      output.commit();
    }

    /// Says each of @p warnings on standard error, unless the tables have just shown it.
    void
    warn(const std::vector<std::string> &warnings) const;

    std::string model_path;
    std::string output_path;

  private:
    Arguments      &arguments;
    StudyOptions   &options;
    bool            as_json = false;
    ProgressDisplay progress;
  };

  /// The table of `--points FILE`: points of a model, a row each. An empty path asks for none.
  class PointsFile
  {
  public:
    PointsFile(const std::string &path, const StudyRequest &request, const Model &model);

    void
    write(ConstView points);
    void
    commit();

  private:
    std::optional<Output> file;
  };
} // namespace ersatz::cli
