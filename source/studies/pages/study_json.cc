#include "studies/pages/study_pages.h"

#include <ersatz/model/model_contents.h>
#include <ersatz/model/model_info.h>
#include <ersatz/studies/calibration.h>
#include <ersatz/studies/explanation.h>
#include <ersatz/studies/optimization.h>
#include <ersatz/studies/uncertainty.h>

#include <nlohmann/json.hpp>

namespace ersatz
{
  using namespace studies;

  namespace
  {
    using Json = nlohmann::ordered_json;

    Json
    start(const char *study, const Model &model, Method method, std::uint64_t seed)
    {
      Json json;
      json["study"]    = study;
      json["model_id"] = model_id(model);
      json["method"]   = to_string(method);
      json["seed"]     = seed;
      return json;
    }

    std::string
    finish(const Json &json)
    {
      return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
    }

    template <typename Value>
    Json
    by_name(const std::vector<std::string> &names, const std::vector<Value> &values)
    {
      Json json = Json::object();
      for (std::size_t i = 0; i < values.size(); ++i)
        json[names.at(i)] = values[i];
      return json;
    }

    Json
    to_json(const Model &model, const std::vector<Distribution> &distributions)
    {
      std::vector<std::string> texts;
      for (const Distribution &distribution : distributions)
        texts.push_back(distribution.describe());
      return by_name(model.space().names(), texts);
    }

    Json
    to_json(const Histogram &histogram)
    {
      Json json;
      json["lower"]     = histogram.lower;
      json["upper"]     = histogram.upper;
      json["densities"] = histogram.densities;
      return json;
    }

    /// The entries NAME, NAME_sampling_error and, unless @p word is empty, NAME_WORD.
    void
    put(Json &json, const std::string &name, const Statistic &statistic, const std::string &word)
    {
      json[name]                     = statistic.value;
      json[name + "_sampling_error"] = statistic.sampling_error;
      if (!word.empty())
        json[name + "_" + word] = statistic.surrogate_error;
    }

    /// The same by parameter, but for the surrogate's error, which all share.
    void
    put(Json                         &json,
        const std::string            &name,
        const std::vector<Statistic> &indices,
        const Model                  &model)
    {
      Vector values, errors;
      for (const Statistic &index : indices)
        {
          values.push_back(index.value);
          errors.push_back(index.sampling_error);
        }
      json[name]                     = by_name(model.space().names(), values);
      json[name + "_sampling_error"] = by_name(model.space().names(), errors);
    }

    Json
    output_to_json(const Model &model, const Uncertainty &result, std::size_t k)
    {
      const OutputStatistics &output = result.outputs[k];
      const std::string       word   = result.has_bounds ? error_word(model.is_certified(k)) : "";
      Json                    json;
      json["certified"] = result.has_bounds && model.is_certified(k);
      put(json, "mean", output.mean, word);
      put(json, "std", output.deviation, word);
      json["min"]       = output.minimum;
      json["max"]       = output.maximum;
      json["quantiles"] = Json::array();
      for (std::size_t i = 0; i < result.levels.size(); ++i)
        {
          Json &quantile    = json["quantiles"].emplace_back();
          quantile["level"] = result.levels[i];
          put(quantile, "value", output.quantiles[i], word);
        }
      put(json, "sobol_first", output.sobol_first, model);
      put(json, "sobol_total", output.sobol_total, model);
      double shift = 0;
      for (const Statistic &index : output.sobol_total)
        shift = std::max(shift, index.surrogate_error);
      if (result.has_bounds && result.n_index_samples > 0)
        json["sobol_" + word] = shift;
      json["histogram"] = to_json(output.histogram);
      if (result.chaos)
        {
          const ChaosStatistics &statistics = result.chaos->statistics()[k];
          Json                  &chaos      = json["chaos"];
          chaos["degree"]                   = result.chaos->degree();
          chaos["n_terms"]                  = result.chaos->n_terms();
          chaos["mean"]                     = statistics.mean;
          chaos["std"]                      = statistics.deviation;
          chaos["relative_error"]           = statistics.relative_error;
          chaos["sobol_first"] = by_name(model.space().names(), statistics.sobol_first);
          chaos["sobol_total"] = by_name(model.space().names(), statistics.sobol_total);
        }
      return json;
    }

    Json
    to_json(const ParameterPosterior &posterior)
    {
      Json json;
      json["mean"]                = posterior.mean;
      json["std"]                 = posterior.deviation;
      json["median"]              = posterior.median;
      json["lower"]               = posterior.lower;
      json["upper"]               = posterior.upper;
      json["n_effective_samples"] = posterior.n_effective_samples;
      json["r_hat"]               = posterior.r_hat;
      json["identified"]          = posterior.is_identified;
      json["shift_estimate"]      = posterior.shift_estimate;
      json["histogram"]           = to_json(posterior.histogram);
      return json;
    }

    /// The entries `value`, `certified`, and `bound` or `estimate`.
    void
    put_value(Json &json, double value, double error, bool is_certified)
    {
      json["value"]                  = value;
      json[error_word(is_certified)] = error;
      json["certified"]              = is_certified;
    }

    Json
    to_json(const FormulaValue &formula)
    {
      Json json;
      json["formula"] = formula.text;
      put_value(json, formula.value, formula.error, formula.is_certified);
      return json;
    }

    void
    put_curve(Json &json, const DistortionCurve &curve)
    {
      json["distortions"] = curve.distortions;
      json["area"]        = curve.area;
    }

    Json
    to_json(const Model &model, const Explanation &result)
    {
      const std::vector<std::string> names = model.space().names();
      Json                           json;
      json["point"]  = by_name(names, result.point);
      json["output"] = model.output_names().at(result.output);
      put_value(json, result.value, result.bound, model.is_certified(result.output));
      json["change_estimate"] = result.change_estimate;
      if (const auto &answer = result.network_answer)
        put_value(json["network"], answer->first, answer->second,
                  model.is_certified(result.output));
      json["techniques"] = Json::object();
      for (const Relevance &relevance : result.relevances)
        {
          Json &own        = json["techniques"][to_string(relevance.technique)];
          own["relevance"] = by_name(names, relevance.values);
          for (const std::size_t j : relevance.ranking)
            own["ranking"].push_back(names[j]);
          if (relevance.absorbed)
            own["absorbed"] = *relevance.absorbed;
          if (relevance.lambda)
            own["lambda"] = *relevance.lambda;
          put_curve(own, relevance.curve);
        }
      json["n_held"] = result.n_held;
      put_curve(json["random_order"], result.random_order);
      json["notes"] = result.notes;
      return json;
    }

    template <typename Result>
    std::string
    as_tables(const Model &model, const Result &result)
    {
      return as_text(study_pages(model, {"The result", describe_as_json(model, result)}));
    }
  } // namespace

  std::string
  describe_as_json(const Model &model, const Uncertainty &result)
  {
    Json json               = start("uq", model, result.method, result.seed);
    json["n_samples"]       = result.n_samples;
    json["n_index_samples"] = result.n_index_samples;
    json["distributions"]   = to_json(model, result.distributions);
    for (std::size_t k = 0; k < result.outputs.size(); ++k)
      json["outputs"][model.output_names().at(k)] = output_to_json(model, result, k);
    json["probabilities"] = Json::array();
    for (const EventProbability &probability : result.probabilities)
      {
        Json &own             = json["probabilities"].emplace_back();
        own["event"]          = probability.event;
        own["probability"]    = probability.value;
        own["sampling_error"] = probability.sampling_error;
        own["lower"]          = probability.lower;
        own["upper"]          = probability.upper;
        own["certified"]      = result.has_bounds && model.is_certified(probability.output);
      }
    return finish(json);
  }

  std::string
  describe_as_json(const Model &model, const Calibration &result)
  {
    const std::vector<std::string> names = model.space().names();

    Json json      = start("calibrate", model, result.method, result.seed);
    json["best"]   = by_name(names, result.best);
    json["priors"] = to_json(model, result.priors);
    json["level"]  = result.level;
    for (const ParameterPosterior &posterior : result.posteriors)
      json["posterior"][names.at(posterior.parameter)] = to_json(posterior);
    for (std::size_t i = 0; i < result.correlations.n_rows(); ++i)
      json["correlations"].push_back(
        Vector(result.correlations.row(i), result.correlations.row(i + 1)));
    bool is_certified = true;
    for (const FittedMeasurement &measurement : result.measurements)
      {
        Json &own     = json["measurements"].emplace_back();
        own["output"] = measurement.output;
        own["value"]  = measurement.value;
        own["sigma"]  = measurement.sigma;
        put_value(own["fitted"], measurement.fitted, measurement.bound, measurement.is_certified);
        is_certified &= measurement.is_certified;
      }
    put_value(json["chi_square"], result.chi_square, result.chi_square_error, is_certified);
    json["p_value"]   = result.p_value;
    json["fits"]      = result.fits;
    json["n_chains"]  = result.n_chains;
    json["n_steps"]   = result.n_steps;
    json["converged"] = result.is_converged;
    json["warnings"]  = result.warnings;
    return finish(json);
  }

  std::string
  describe_as_json(const Model &model, const Optimum &result)
  {
    Json json        = start("optimize", model, result.method, result.seed);
    json["feasible"] = result.is_feasible;
    json["best"]     = nullptr;
    json[result.is_feasible ? "best" : "nearest"] = by_name(model.space().names(), result.best);
    json["goal"]                                  = result.maximize ? "maximize" : "minimize";
    json["objective"]                             = to_json(result.objective);
    json["constraints"]                           = Json::array();
    for (const ConstraintValue &constraint : result.constraints)
      {
        Json &own     = json["constraints"].emplace_back(to_json(constraint));
        own["holds"]  = constraint.holds;
        own["active"] = constraint.is_active;
      }
    for (std::size_t k = 0; k < result.answer.outputs.size(); ++k)
      put_value(json["outputs"][model.output_names().at(k)], result.answer.outputs[k],
                result.answer.output_bounds[k], model.is_certified(k));
    json["n_starts"]   = result.n_starts;
    json["n_agreeing"] = result.n_agreeing;
    json["warnings"]   = result.warnings;
    return finish(json);
  }

  std::string
  describe_as_json(const Model &model, const std::vector<Explanation> &results)
  {
    Json json            = results.empty() ? start("explain", model, model.default_method(), 0)
                                           : start("explain", model, results[0].method, results[0].seed);
    json["explanations"] = Json::array();
    for (const Explanation &result : results)
      json["explanations"].push_back(to_json(model, result));
    return finish(json);
  }

  std::string
  describe(const Model &model, const Uncertainty &result)
  {
    return as_tables(model, result);
  }

  std::string
  describe(const Model &model, const Calibration &result)
  {
    return as_tables(model, result);
  }

  std::string
  describe(const Model &model, const Optimum &result)
  {
    return as_tables(model, result);
  }

  std::string
  describe(const Model &model, const std::vector<Explanation> &results)
  {
    return as_tables(model, results);
  }
} // namespace ersatz
