#include "cli/common/explain_request.h"
#include "cli/offline/field_files.h"
#include "cli/offline/ranks.h"

#include <ersatz/workflow/built_model.h>

namespace ersatz::cli
{
  /// `explain` with `--field`.
  Status
  run_explain(Arguments &arguments)
  {
    ExplainRequest request(arguments);
    BuiltModel     built(request.study.model_path, world());
    const Model   &model = built.reduction.model;

    std::optional<Output>    output;
    std::vector<Explanation> results;
    Matrix                   points(0, model.space().size()), relevances = points;
    on_first_rank(world(), [&] {
      output.emplace(request.study.output_path);
      results = request.explain_points(model);
      for (const Explanation &result : results)
        {
          points.append_rows(as_row(result.point));
          relevances.append_rows(as_row(result.relevances.front().values));
        }
    });
    world().broadcast(points);
    world().broadcast(relevances);

    const FieldFiles fields(request.field, points.n_rows());
    side_by_side(built.simulation.ranks, points.n_rows(), [&](std::size_t i) {
      built.simulation.model->write_relevance(fields.paths()(i), {points.row(i), points.row(i + 1)},
                                              {relevances.row(i), relevances.row(i + 1)});
    });
    fields.commit();
    on_first_rank(world(), [&] { request.study.deliver(model, results, *output); });
    return Status::done;
  }
} // namespace ersatz::cli
