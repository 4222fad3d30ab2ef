#include <ersatz/basis/check.h>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <limits>

namespace ersatz
{
  namespace
  {
    using Json = nlohmann::ordered_json;

    std::string
    bound_word(bool certified)
    {
      return certified ? "bound" : "estimate";
    }

    double
    finite(double value)
    {
      return std::min(value, std::numeric_limits<double>::max());
    }

    Json
    to_json(const MethodCheck &method, bool certified)
    {
      const std::string word = bound_word(certified);
      Json              json = {{"seconds_per_query", method.seconds_per_query},
                                {"seconds_per_query_with_" + word + "s", method.seconds_per_query_with_bounds},
                                {"mean_h1_error", finite(method.mean_h1_error)},
                                {"max_h1_error", finite(method.max_h1_error)},
                                {"mean_energy_error", finite(method.mean_energy_error)},
                                {"max_energy_error", finite(method.max_energy_error)},
                                {"median_error_" + word, finite(method.median_bound)},
                                {"max_error_" + word, finite(method.max_bound)},
                                {"coverage", method.coverage}};
      if (certified)
        {
          json["min_effectivity"]    = finite(method.min_effectivity);
          json["median_effectivity"] = finite(method.median_effectivity);
          json["max_effectivity"]    = finite(method.max_effectivity);
        }
      for (std::size_t i = 0; i < method.bounds.size(); ++i)
        {
          json["energy_errors"].push_back(finite(method.energy_errors[i]));
          json["error_" + word + "s"].push_back(finite(method.bounds[i]));
        }
      json["outputs"] = Json::object();
      for (const OutputCheck &output : method.outputs)
        json["outputs"][output.name] = {
          {"certified", output.certified},
          {"max_error", finite(output.max_error)},
          {"median_" + bound_word(output.certified), finite(output.median_bound)},
          {"max_" + bound_word(output.certified), finite(output.max_bound)},
          {"coverage", output.coverage}};
      return json;
    }

    std::string
    describe_method(const MethodCheck &method, const CheckReport &report)
    {
      const std::string word = bound_word(report.certified);
      std::string text = method.method == Method::reduced ? "\nReduced solve\n" : "\nNetwork\n";
      const auto  line = [&](const std::string &label, const std::string &figures) {
        text += fmt::format("  {:<23} {}\n", label, figures);
      };
      line("time per query",
           fmt::format("{}, {:.0f} times faster; {} with {}s",
                       describe_seconds(method.seconds_per_query),
                       report.high_fidelity_seconds / method.seconds_per_query,
                       describe_seconds(method.seconds_per_query_with_bounds), word));
      line("relative H1 error",
           fmt::format("mean {:.2e}, largest {:.2e}", method.mean_h1_error, method.max_h1_error));
      line("relative energy error", fmt::format("mean {:.2e}, largest {:.2e}",
                                                method.mean_energy_error, method.max_energy_error));
      line("its " + word,
           fmt::format("median {:.2e}, largest {:.2e}; covers {:.1f}% of the points",
                       method.median_bound, method.max_bound, 100 * method.coverage));
      line(word + " / error",
           fmt::format("least {:.3g}, median {:.3g}, largest {:.3g}", method.min_effectivity,
                       method.median_effectivity, method.max_effectivity));
      for (const OutputCheck &output : method.outputs)
        line("output " + output.name,
             fmt::format("largest error {:.2e}; median {} {:.2e}, covers {:.1f}%", output.max_error,
                         bound_word(output.certified), output.median_bound, 100 * output.coverage));
      return text;
    }
  } // namespace

  std::string
  describe(const CheckReport &report)
  {
    std::string text =
      fmt::format("Against {} finite-element solve{} at fresh points, of {} each. Times are "
                  "processor times.\n",
                  report.n_samples, report.n_samples == 1 ? "" : "s",
                  describe_seconds(report.high_fidelity_seconds));
    for (const auto *method : {&report.reduced, &report.network})
      if (*method)
        text += describe_method(**method, report);
    if (report.comparison)
      text += "\n" + describe(*report.comparison) + "\n";
    return text;
  }

  std::string
  describe_as_json(const CheckReport &report)
  {
    Json json             = {{"n_samples", report.n_samples}, {"certified", report.certified}};
    json["model_id"]      = report.model_id;
    json["high_fidelity"] = {{"seconds_per_query", report.high_fidelity_seconds}};
    for (const auto *method : {&report.reduced, &report.network})
      if (*method)
        json[to_string((*method)->method)] = to_json(**method, report.certified);
    if (const auto &comparison = report.comparison)
      json["equal_accuracy"] = {{"faster", to_string(comparison->faster())},
                                {"basis_size", comparison->basis_size},
                                {"reduced_seconds_per_query", comparison->reduced_seconds},
                                {"network_seconds_per_query", comparison->network_seconds}};
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
  }
} // namespace ersatz
