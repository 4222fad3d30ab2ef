#pragma once

#include <ersatz/model/model.h>

namespace ersatz
{
  /// What describe_as_json() gave for a study or a check.
  struct StudyRecord
  {
    /// For messages, such as the name of its file.
    std::string name;
    std::string json;
  };

  /// What a report shows beside the model.
  struct ReportOptions
  {
    std::string title = "Surrogate model";

    /// The model's basis file, for a picture of the field. If it is empty, there is none.
    std::filesystem::path basis_file;

    /// Where the field is drawn; by default in the middle of the ranges.
    std::optional<Vector> point;

    std::vector<StudyRecord> studies;
  };

  /**
   * One HTML page about @p model, for screen and print: the problem, the field, the errors, the
   * speeds on this machine, and the studies. It has no scripts and loads nothing, and its size
   * does not grow with the mesh. All that users have named stays text.
   *
   * @throws ExcInvalidInput if the basis file or a study is damaged or another model's.
   */
  [[nodiscard]] std::string
  make_report(const Model &model, const ReportOptions &options = {});
} // namespace ersatz
