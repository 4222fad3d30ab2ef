#include "cli/offline/summary.h"

#include "cli/common/output.h"
#include "cli/offline/ranks.h"

#include <ersatz/model/method_comparison.h>
#include <ersatz/model/model_contents.h>
#include <ersatz/parameters/sampling.h>

#include <fmt/core.h>

namespace ersatz::cli
{
  namespace
  {
    std::string
    describe_accuracy(const Model &model, Method method)
    {
      const std::size_t n_points = 200;
      EvaluationOptions options;
      options.method      = method;
      options.n_threads   = 1;
      const Matrix points = random_points(model.space(), n_points, derive_seed(1, "summary"));
      Vector       bounds = model.evaluate_batch(points, options).error_bounds;
      std::sort(bounds.begin(), bounds.end());
      return fmt::format("error {} at {} fresh points: median {:.1e}, largest {:.1e}",
                         model.is_certified() ? "bound" : "estimate", n_points,
                         bounds[n_points / 2], bounds.back());
    }

    std::string
    advice(const Model &model)
    {
      const std::optional<MethodComparison> comparison = compare_methods(model);
      if (!comparison)
        return model.has(Method::reduced)
                 ? "Use the reduced solve: there is no network."
                 : "Use the network: this problem has no reduced solve, and no proved bounds.";
      return describe(*comparison) +
             (comparison->faster() == Method::network
                ? "\n  Use --method network --no-bounds where its accuracy is enough."
                : "\n  Use the reduced solve, which is the default.");
    }
  } // namespace

  void
  print_summary(const std::string &title, const Model &model)
  {
    on_first_rank(world(), [&] {
      std::string text = title + "\n";
      if (model.has(Method::reduced))
        text += fmt::format("  Reduced solve, {} basis vectors; {}\n", model.basis_size(),
                            describe_accuracy(model, Method::reduced));
      if (model.has(Method::network))
        text += fmt::format("  Network, {} weights; {}\n", model.contents().network->n_weights(),
                            describe_accuracy(model, Method::network));
      print_line(text + "  " + advice(model));
    });
  }
} // namespace ersatz::cli
