#include "cli/common/explain_request.h"
#include "cli/online/hand_over.h"

namespace ersatz::cli
{
  Status
  run_explain(Arguments &arguments)
  {
    ExplainRequest request(arguments);
    if (!request.field.empty())
      hand_over(arguments);

    const Model model = Model::load(request.study.model_path);
    Output      output(request.study.output_path);
    request.study.deliver(model, request.explain_points(model), output);
    return Status::done;
  }
} // namespace ersatz::cli
