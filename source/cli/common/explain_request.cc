#include "cli/common/explain_request.h"

#include "cli/common/points.h"

#include <fmt/core.h>

namespace ersatz::cli
{
  namespace
  {
    constexpr std::size_t n_max_points = 10000;
  }

  ExplainRequest::ExplainRequest(Arguments &arguments)
    : study(arguments, options)
  {
    std::vector<std::string> names = {"all"};
    for (const Technique technique : all_techniques)
      names.emplace_back(to_string(technique));
    std::string name;
    declare_points(arguments, points);
    arguments.option("--output", "NAME", options.output, "The output to explain");
    arguments.require_last();
    arguments.choice("--technique", names, name, "By default all that the model allows");
    arguments.option("--samples", "N", options.n_samples, "Draws in each expectation (256)");
    arguments.option("--lambda", "L", options.lambda,
                     "The price of holding a parameter, in rate-distortion (automatic)");
    arguments.option("--field", "OUT.vtu", field,
                     "Spread the first technique's relevance over the mesh; needs NAME.basis");
    study.declare_json();
    study.parse("ersatz explain sink.ersatz h=50 k=1,2,3 --output T\n"
                "ersatz explain sink.ersatz points.csv --output T --technique lrp --field why.vtu",
                "From which parameters are redrawn, as for uq");
    for (const Technique technique : all_techniques)
      if (name == to_string(technique))
        options.techniques = {technique};
    if (points.size() == 1)
      refuse_to_overwrite(study.output_path, points[0]);
  }

  std::vector<Explanation>
  ExplainRequest::explain_points(const Model &model) const
  {
    // All rows are tried first, since each explanation takes thousands of answers.
    TableReader table = open_points(points, model.space().names());
    Matrix      all(0, model.space().size());
    for (TableRows rows; table.read(rows);)
      {
        naming_rows(rows, [&] { static_cast<void>(model.evaluate_batch(rows.numbers())); });
        all.append_rows(rows.numbers());
        if (all.n_rows() > n_max_points)
          throw ExcInvalidInput(fmt::format(
            "At most {} points can be explained in one run. Split the table.", n_max_points));
      }
    if (all.n_rows() == 0)
      throw ExcInvalidInput("The table has no rows. Give a point to explain.");

    ExplanationOptions for_row = options;
    if (all.n_rows() > 1)
      for_row.progress = {};
    std::vector<Explanation> results;
    for (std::size_t i = 0; i < all.n_rows(); ++i)
      {
        report(options.progress, {"Explanation", static_cast<double>(i) / all.n_rows(), ""});
        results.push_back(explain(model, {all.row(i), all.row(i + 1)}, for_row));
      }
    return results;
  }
} // namespace ersatz::cli
