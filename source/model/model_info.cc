#include <ersatz/model/model_contents.h>
#include <ersatz/model/model_info.h>
#include <ersatz/neural/constructed_surrogate.h>
#include <ersatz/reduced/reduced_model.h>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace ersatz
{
  namespace
  {
    using Json = nlohmann::ordered_json;

    const char *
    kind_name(ReducedOutput::Kind kind)
    {
      constexpr std::array names = {"linear", "compliance", "maximum", "weighted sum", "learned"};
      return names.at(static_cast<std::size_t>(kind));
    }

    const char *
    distribution_name(const Parameter &parameter)
    {
      return parameter.logarithmic ? "log-uniform" : parameter.normal ? "normal" : "uniform";
    }

    std::size_t
    dual_basis_size(const ModelContents &contents, std::size_t output)
    {
      if (!contents.reduced)
        return 0;
      const std::optional<DualProblem> &dual = contents.reduced->operators().outputs[output].dual;
      return dual ? dual->coupling.n_rows() : 0;
    }

    double
    recorded(const BuildRecord &record, const std::string &name)
    {
      const auto found = record.numbers.find(name);
      return found == record.numbers.end() ? 0 : found->second;
    }

    bool
    is_count(double number)
    {
      return number >= 0 && number < 0x1p53 && number == std::floor(number);
    }

    Json
    to_json(double number)
    {
      return is_count(number) ? Json(static_cast<std::uint64_t>(number)) : Json(number);
    }

    std::string
    describe_calibration(const BuildRecord &record)
    {
      const std::string text     = "estimates, calibrated on snapshots kept out of training";
      const auto        coverage = record.numbers.find("estimate_coverage");
      if (coverage == record.numbers.end() || coverage->second >= 0.99)
        return text + " to cover 99% of fresh points";
      return fmt::format("{}; these are too few to assure 99% of fresh points, and assure {}%",
                         text, static_cast<int>(100 * coverage->second));
    }

    /// What the model's `error_bound` is worth.
    std::string
    describe_certification(const Model &model)
    {
      const ModelContents &contents = model.contents();
      if (model.is_certified())
        return "proved bounds against the finite-element solution";
      if (!contents.reduced)
        return contents.estimates ? describe_calibration(contents.record)
                                  : "unknown: no estimates were calibrated";
      const ReducedOperators &operators = contents.reduced->operators();
      if (operators.interpolation_error > 0)
        return fmt::format("estimates: the problem is interpolated, to about {:.2g}",
                           operators.interpolation_error);
      return "estimates: the coercivity constant is estimated";
    }

    std::string
    line(const std::string &label, const std::string &text)
    {
      return fmt::format("{:<26} {}\n", label, text);
    }

    std::string
    describe_outputs(const Model &model)
    {
      std::string text;
      for (std::size_t i = 0; i < model.output_names().size(); ++i)
        {
          const std::size_t n_duals = dual_basis_size(model.contents(), i);
          text += line("  " + model.output_names()[i],
                       fmt::format("{}, with {}{}", kind_name(model.contents().outputs[i].kind),
                                   model.is_certified(i) ? "a bound" : "an estimate",
                                   n_duals > 0 ? fmt::format(", dual basis of {}", n_duals) : ""));
        }
      return text;
    }

    /// The record's entries of one line each: a whole problem file is left to the JSON form.
    std::string
    describe_record(const BuildRecord &record)
    {
      std::string text;
      for (const auto &[name, value] : record.texts)
        if (value.find('\n') == std::string::npos)
          text += line("  " + name, value);
      for (const auto &[name, value] : record.numbers)
        if (name != "n_dofs")
          text += line("  " + name, is_count(value) ? fmt::format("{:.0f}", value)
                                                    : fmt::format("{:.4g}", value));
      return text;
    }

    Json
    histories_to_json(const BuildRecord &record)
    {
      Json histories = Json::object();
      for (const auto &[name, history] : record.histories)
        {
          Json &rows = histories[name] = Json::array();
          for (std::size_t i = 0; i < history.n_rows(); ++i)
            rows.push_back(Vector(history.row(i), history.row(i + 1)));
        }
      return histories;
    }
  } // namespace

  std::string
  describe(const Model &model)
  {
    const ModelContents &contents = model.contents();
    std::string          text     = line("Parameters", std::to_string(model.space().size()));
    for (const Parameter &parameter : model.space().parameters())
      text +=
        line("  " + parameter.name, fmt::format("[{}, {}], {}", parameter.lower, parameter.upper,
                                                distribution_name(parameter)));
    text += line("Outputs", std::to_string(contents.outputs.size())) + describe_outputs(model);
    text += line("Unknowns", fmt::format("{:.0f}", recorded(contents.record, "n_dofs")));
    text += line("Basis vectors", std::to_string(model.basis_size()));
    text += line("Liftings", std::to_string(contents.lifting_coefficients.size()));
    text += line("Reduced solve", contents.reduced
                                    ? fmt::format("{} operator terms", contents.reduced->n_terms())
                                    : "none");
    text +=
      line("Network",
           contents.network ? fmt::format("{} weights", contents.network->n_weights()) : "none");
    if (const auto *built = dynamic_cast<const ConstructedSurrogate *>(contents.network.get()))
      text += line("  Constructed", fmt::format("{} layers", built->network.depth())) +
              line("  Guaranteed", built->describe_guarantee());
    text += line("Errors", describe_certification(model));
    return text + "Build\n" + describe_record(contents.record);
  }

  std::string
  describe_as_json(const Model &model)
  {
    const ModelContents &contents = model.contents();
    Json                 json     = {{"parameters", Json::array()}, {"outputs", Json::array()}};
    for (const Parameter &parameter : model.space().parameters())
      json["parameters"].push_back({{"name", parameter.name},
                                    {"lower", parameter.lower},
                                    {"upper", parameter.upper},
                                    {"distribution", distribution_name(parameter)}});
    for (std::size_t i = 0; i < contents.outputs.size(); ++i)
      json["outputs"].push_back({{"name", contents.outputs[i].name},
                                 {"kind", kind_name(contents.outputs[i].kind)},
                                 {"certified", model.is_certified(i)},
                                 {"dual_basis_size", dual_basis_size(contents, i)}});
    json["methods"] = Json::array();
    for (const Method method : {Method::reduced, Method::network})
      if (model.has(method))
        json["methods"].push_back(to_string(method));

    json["n_dofs"]           = to_json(recorded(contents.record, "n_dofs"));
    json["basis_size"]       = model.basis_size();
    json["n_liftings"]       = contents.lifting_coefficients.size();
    json["n_terms"]          = contents.reduced ? contents.reduced->n_terms() : 0;
    json["certified"]        = model.is_certified();
    json["errors"]           = describe_certification(model);
    json["network_weights"]  = contents.network ? contents.network->n_weights() : 0;
    json["training_seconds"] = recorded(contents.record, "training_seconds");
    json["basis_id"]         = contents.record.basis_id;
    if (const auto *built = dynamic_cast<const ConstructedSurrogate *>(contents.network.get()))
      json["construction"] = {
        {"basis_size", built->n_results()},
        {"depth", built->network.depth()},
        {"guaranteed_error", built->guarantee.error},
        {"relative_to", built->guarantee.is_relative_to_largest ? "largest solution" : "solution"}};
    for (const auto &[name, value] : contents.record.numbers)
      json.emplace(name, to_json(value));
    for (const auto &[name, value] : contents.record.texts)
      json.emplace(name, value);
    json["histories"] = histories_to_json(contents.record);
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
  }

  std::string
  model_id(const Model &model)
  {
    const ModelContents &contents = model.contents();
    if (!contents.network)
      return contents.record.basis_id;
    const auto seconds = contents.record.numbers.find("training_seconds");
    return fmt::format("{}-{}-{}", contents.record.basis_id, contents.network->n_weights(),
                       seconds == contents.record.numbers.end() ? 0 : seconds->second);
  }
} // namespace ersatz
