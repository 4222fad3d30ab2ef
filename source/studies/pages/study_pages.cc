#include "studies/pages/study_pages.h"

#include "studies/pages/record.h"

#include <ersatz/model/method_comparison.h>
#include <ersatz/model/model_contents.h>
#include <ersatz/model/model_info.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace ersatz::studies
{
  namespace
  {
    using Style = Series::Style;

    /// The most outputs or parameters of a study that get figures of their own.
    constexpr std::size_t n_max_figures = 24;

    std::string
    how_answered(const Record &study)
    {
      return fmt::format("{}, seed {}",
                         study["method"].text() == "network" ? "the network" : "the reduced solve",
                         study["seed"].text());
    }

    /// Such as "1e-06 (bound)", from the entry that starts with @p prefix.
    std::string
    error_of(const Record &record, const std::string &prefix = "")
    {
      for (const char *word : {"bound", "estimate"})
        if (record.has(prefix + word))
          return fmt::format("{} ({})", record[prefix + word].text(2), word);
      return "not computed";
    }

    void
    add_warnings(const Record &study, Document &document)
    {
      for (const Record &warning : study["warnings"].entries())
        document.push_back(Paragraph{warning.text(), true});
    }

    Table
    table_of(const Record &by_name, const Cells &header)
    {
      Table table{{header}};
      for (const Record &entry : by_name.entries())
        table.rows.push_back({entry.key, entry.text(8)});
      return table;
    }

    void
    add_histogram(const Record &owner, const std::string &caption, Document &document)
    {
      const Record histogram = owner["histogram"];
      const Vector densities = histogram["densities"].numbers();
      const double lower = histogram["lower"].number(), upper = histogram["upper"].number();
      Series       outline{"", {}, {}, Style::area};
      for (std::size_t edge = 0; edge <= densities.size() && !densities.empty(); ++edge)
        {
          outline.x.insert(outline.x.end(), 2, lower + (upper - lower) * edge / densities.size());
          outline.y.push_back(edge > 0 ? densities[edge - 1] : 0);
          outline.y.push_back(edge < densities.size() ? densities[edge] : 0);
        }
      if (!densities.empty())
        document.push_back(Figure{draw_plot({owner.key}, {"density"}, {outline}), caption});
    }

    Table
    moments_table(const Record &output)
    {
      Table      table{{{"", "value", "sampling error", "surrogate's error"}}};
      const auto add = [&](const std::string &label, const Record &owner, const std::string &name) {
        table.rows.push_back({label, owner[name].text(), owner[name + "_sampling_error"].text(2),
                              error_of(owner, name + "_")});
      };
      add("mean", output, "mean");
      add("deviation", output, "std");
      for (const Record &quantile : output["quantiles"].entries())
        add(rounded(100 * quantile["level"].number()) + "% quantile", quantile, "value");
      return table;
    }

    Table
    indices_table(const Record &output)
    {
      Table      table{{{"Sobol indices"}}};
      const auto add = [&](const char *header, const Record &column) {
        const std::vector<Record> entries = column.entries();
        table.rows[0].push_back(header);
        for (std::size_t j = 0; j < entries.size() && j + 1 < table.rows.size(); ++j)
          table.rows[j + 1].push_back(fmt::format("{:.4f}", entries[j].number()));
      };
      for (const std::string &name : output["sobol_first"].keys())
        table.rows.push_back({name});
      add("first", output["sobol_first"]);
      add("sampling error", output["sobol_first_sampling_error"]);
      add("total", output["sobol_total"]);
      add("sampling error", output["sobol_total_sampling_error"]);
      if (output.has("chaos"))
        {
          add("first by chaos", output["chaos"]["sobol_first"]);
          add("total by chaos", output["chaos"]["sobol_total"]);
        }
      return table;
    }

    void
    add_output_statistics(const Record &output, bool with_figures, Document &document)
    {
      const std::vector<std::string> names = output["sobol_first"].keys();
      document.push_back(Heading{"Output " + output.key});
      document.push_back(moments_table(output));
      std::string remarks;
      if (!names.empty())
        {
          document.push_back(indices_table(output));
          remarks = "The surrogate's error in any index: " + error_of(output, "sobol_") + ". ";
        }
      if (output.has("chaos"))
        {
          const Record chaos = output["chaos"];
          remarks +=
            fmt::format("A polynomial chaos of degree {} ({} terms) has the mean {} and the "
                        "deviation {}, and misses fresh points by {}% of that.",
                        chaos["degree"].text(), chaos["n_terms"].text(), chaos["mean"].text(),
                        chaos["std"].text(), rounded(100 * chaos["relative_error"].number(), 2));
        }
      if (!remarks.empty())
        document.push_back(Paragraph{remarks});
      if (with_figures)
        add_histogram(output, "The distribution of " + output.key + ".", document);
      if (with_figures && !names.empty() && names == output["sobol_total"].keys())
        document.push_back(
          Figure{draw_bars("share of the variance", names,
                           {{"alone", output["sobol_first"].numbers(), {}, Style::area},
                            {"with others", output["sobol_total"].numbers(), {}, Style::area}}),
                 "The Sobol indices of " + output.key + "."});
    }

    void
    add_uncertainty(const Record &study, Document &document)
    {
      document.push_back(Heading{"Uncertainty", true});
      document.push_back(Paragraph{fmt::format(
        "{} samples by {}. A sampling error is one standard error. The surrogate's error is how "
        "far the finite-element model's figure can lie at the same points.",
        study["n_samples"].text(), how_answered(study))});
      document.push_back(table_of(study["distributions"], {"parameter", "distribution"}));

      Table events{
        {{"event", "probability", "sampling error", "at least", "at most", "enclosure"}}};
      for (const Record &event : study["probabilities"].entries())
        events.rows.push_back({event["event"].text(), event["probability"].text(),
                               event["sampling_error"].text(2), event["lower"].text(),
                               event["upper"].text(),
                               event["certified"].flag() ? "proved" : "estimate"});
      if (events.rows.size() > 1)
        document.push_back(events);
      for (const Record &event : study["probabilities"].entries())
        if (const double count = event["probability"].number() * study["n_samples"].number();
            count < 9.5)
          document.push_back(Paragraph{
            fmt::format("{:.0f} samples have {}: too few to tell its probability, which may be as "
                        "high as {:.1g}. Take more samples.",
                        count, event["event"].text(),
                        (count + 2 * std::sqrt(count) + 3) / study["n_samples"].number()),
            true});

      const std::vector<Record> outputs = study["outputs"].entries();
      for (std::size_t k = 0; k < outputs.size(); ++k)
        add_output_statistics(outputs[k], k < n_max_figures, document);
    }

    void
    add_calibration(const Record &study, Document &document)
    {
      document.push_back(Heading{"Calibration", true});
      document.push_back(Paragraph{fmt::format(
        "{} chains of {} steps by {}. The intervals hold {}% of the posterior. The shift estimates "
        "how far the surrogate's error could move it.",
        study["n_chains"].text(), study["n_steps"].text(), how_answered(study),
        rounded(100 * study["level"].number()))});
      Table parameters{{{"parameter", "best fit", "mean", "deviation", "from", "to", "shift",
                         "effective samples", "R-hat", "identified"}}};
      const std::vector<Record> posteriors = study["posterior"].entries();
      for (const Record &own : posteriors)
        parameters.rows.push_back(
          {own.key, study["best"][own.key].text(), own["mean"].text(5), own["std"].text(3),
           own["lower"].text(5), own["upper"].text(5), own["shift_estimate"].text(1),
           own["n_effective_samples"].text(1), fmt::format("{:.3f}", own["r_hat"].number()),
           own["identified"].text()});
      document.push_back(parameters);

      Table data{
        {{"output", "measured", "sigma", "fitted", "misfit in sigmas", "surrogate's error"}}};
      for (const Record &datum : study["measurements"].entries())
        data.rows.push_back({datum["output"].text(), datum["value"].text(), datum["sigma"].text(),
                             datum["fitted"]["value"].text(),
                             fmt::format("{:.2f}", std::abs(datum["fitted"]["value"].number() -
                                                            datum["value"].number()) /
                                                     datum["sigma"].number()),
                             error_of(datum["fitted"])});
      document.push_back(data);
      document.push_back(Paragraph{fmt::format(
        "Chi-square is {}, to within {}. Noise alone gives more with a probability of {}.",
        study["chi_square"]["value"].text(4), error_of(study["chi_square"]),
        study["p_value"].text(2))});
      add_warnings(study, document);
      for (std::size_t j = 0; j < std::min(posteriors.size(), n_max_figures); ++j)
        add_histogram(posteriors[j],
                      fmt::format("The posterior of {}, from the prior {}.", posteriors[j].key,
                                  study["priors"][posteriors[j].key].text()),
                      document);
    }

    void
    add_optimum(const Record &study, Document &document)
    {
      const bool   is_feasible = study["feasible"].flag();
      const Record objective   = study["objective"];
      document.push_back(Heading{"Optimisation", true});
      if (is_feasible)
        document.push_back(Paragraph{
          fmt::format("The {} {} is {}, to within {}. {} of {} searches reached it, by {}.",
                      study["goal"].text() == "maximize" ? "largest" : "least",
                      objective["formula"].text(), objective["value"].text(8), error_of(objective),
                      study["n_agreeing"].text(), study["n_starts"].text(), how_answered(study))});
      add_warnings(study, document);
      document.push_back(table_of(study[is_feasible ? "best" : "nearest"],
                                  {"parameter", is_feasible ? "best" : "nearest to feasible"}));

      Table constraints{{{"constraint", "excess", "surrogate's error", "state"}}};
      for (const Record &own : study["constraints"].entries())
        constraints.rows.push_back({own["formula"].text(), own["value"].text(3), error_of(own),
                                    !own["holds"].flag()   ? "fails"
                                    : own["active"].flag() ? "holds, and limits the optimum"
                                                           : "holds"});
      if (constraints.rows.size() > 1)
        document.push_back(constraints);
      Table outputs{{{"output", "value", "surrogate's error"}}};
      for (const Record &output : study["outputs"].entries())
        outputs.rows.push_back({output.key, output["value"].text(8), error_of(output)});
      document.push_back(outputs);
    }

    Table
    relevance_table(const Record &explanation)
    {
      Table table = table_of(explanation["point"], {"parameter", "value"});
      table.rows.push_back({"area under the curve", ""});
      for (const Record &technique : explanation["techniques"].entries())
        {
          std::map<std::string, std::size_t> ranks;
          for (const Record &name : technique["ranking"].entries())
            ranks.emplace(name.text(), ranks.size() + 1);
          table.rows[0].push_back(technique.key + " (rank)");
          for (std::size_t j = 1; j + 1 < table.rows.size(); ++j)
            table.rows[j].push_back(fmt::format("{} ({})",
                                                technique["relevance"][table.rows[j][0]].text(3),
                                                ranks[table.rows[j][0]]));
          table.rows.back().push_back(technique["area"].text(3));
        }
      return table;
    }

    void
    add_explanation(const Record &explanation, Document &document)
    {
      const Record techniques = explanation["techniques"];
      document.push_back(Heading{fmt::format("{} = {}, to within {}", explanation["output"].text(),
                                             explanation["value"].text(8), error_of(explanation))});
      document.push_back(relevance_table(explanation));
      std::string remarks = fmt::format(
        "A random order has the area {}. Changes of the output below about {} could be the "
        "surrogate's error.",
        explanation["random_order"]["area"].text(3), explanation["change_estimate"].text(2));
      if (explanation.has("network"))
        remarks +=
          fmt::format(" Propagation explains the network's answer, {}, which is right to {}.",
                      explanation["network"]["value"].text(), error_of(explanation["network"]));
      if (techniques.has("lrp"))
        remarks += " In lrp, the root point and biases absorb " +
                   techniques["lrp"]["absorbed"].text() + " of it.";
      document.push_back(Paragraph{remarks});
      for (const Record &note : explanation["notes"].entries())
        document.push_back(Paragraph{note.text()});

      std::vector<Series> curves;
      for (const Record &technique : techniques.entries())
        {
          const Record relevance = technique["relevance"];
          curves.push_back(
            {technique.key, explanation["n_held"].numbers(), technique["distortions"].numbers()});
          document.push_back(Figure{
            draw_bars("relevance", relevance.keys(), {{"", relevance.numbers(), {}, Style::area}}),
            "By " + technique.key + "."});
        }
      curves.push_back({"random order", explanation["n_held"].numbers(),
                        explanation["random_order"]["distortions"].numbers(), Style::guide});
      document.push_back(
        Figure{draw_plot({"parameters held"}, {"expected squared change"}, curves),
               "The most relevant parameters are held, and the others are redrawn."});
    }

    void
    add_explanations(const Record &study, Document &document)
    {
      document.push_back(Heading{"Explanation", true});
      document.push_back(Paragraph{fmt::format(
        "By {}. Each technique's curve is the expected squared change of the output when all but "
        "its most relevant parameters are redrawn. A smaller area under it is better.",
        how_answered(study))});
      for (const Record &explanation : study["explanations"].entries())
        add_explanation(explanation, document);
    }

    void
    add_check(const Record &check, Document &document)
    {
      const bool        is_certified = check["certified"].flag();
      const std::string word         = error_word(is_certified);
      const double      full_seconds = check["high_fidelity"]["seconds_per_query"].number();
      document.push_back(Heading{"Against the finite-element model", true});
      document.push_back(
        Paragraph{fmt::format("{} solves at fresh points, of {} each.", check["n_samples"].text(),
                              describe_seconds(full_seconds))});
      Table table{{{"method", "times faster", "mean energy error", "largest", "median " + word,
                    "errors covered"}}};
      std::vector<Series> series;
      for (const char *name : {"reduced", "network"})
        if (check.has(name))
          {
            const Record method = check[name];
            table.rows.push_back(
              {name, rounded(full_seconds / method["seconds_per_query"].number(), 2),
               method["mean_energy_error"].text(2), method["max_energy_error"].text(2),
               method["median_error_" + word].text(2),
               rounded(100 * method["coverage"].number(), 3) + "%"});
            series.push_back(
              {name, method["energy_errors"].numbers(), method["error_" + word + "s"].numbers()});
          }
      document.push_back(table);
      document.push_back(Figure{draw_bounds(series, "true relative error", is_certified),
                                "The " + word + " against the true error, in the energy norm."});
    }
  } // namespace

  Document
  study_pages(const Model &model, const StudyRecord &study)
  try
    {
      const std::map<std::string, void (*)(const Record &, Document &)> writers = {
        {"uq", add_uncertainty},
        {"calibrate", add_calibration},
        {"optimize", add_optimum},
        {"explain", add_explanations},
        {"check", add_check}};
      const Record record(study.json);
      const auto   writer =
        writers.find(record.has("high_fidelity") ? "check" : record["study"].text());
      if (writer == writers.end())
        throw ExcInvalidInput("it is of an unknown kind");
      if (record["model_id"].text() != model_id(model))
        throw ExcInvalidInput("it was made with another model or network");
      Document document;
      writer->second(record, document);
      return document;
    }

  catch (const ExcInvalidInput &error)
    {
      throw ExcInvalidInput(fmt::format("{}: this study cannot be shown, as {}. Give what uq, "
                                        "calibrate, optimize, explain or check prints with --json "
                                        "for this model.",
                                        study.name, error.what()));
    }
} // namespace ersatz::studies
