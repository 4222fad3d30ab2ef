#include "studies/models.h"
#include "studies/pages/charts.h"
#include "support/refusal.h"

#include <ersatz/studies/calibration.h>
#include <ersatz/studies/explanation.h>
#include <ersatz/studies/optimization.h>
#include <ersatz/studies/report.h>
#include <ersatz/studies/uncertainty.h>

namespace ersatz::tests
{
  using testing::HasSubstr;
  using testing::Not;

  namespace
  {
    const std::string markup = "<img src=x onerror=\"alert('&')\">";

    std::vector<StudyRecord>
    all_studies(const Model &model)
    {
      const std::string   output = model.output_names()[0];
      UncertaintyOptions  uncertainty;
      OptimizationOptions optimization;
      ExplanationOptions  explanation;
      uncertainty.n_samples  = 256;
      uncertainty.events     = {output + " > 0.5"};
      optimization.objective = "a";
      explanation.output     = output;
      return {{"u", describe_as_json(model, quantify_uncertainty(model, uncertainty))},
              {"c", describe_as_json(model, calibrate(model, {{output, 0.5, 0.1}}))},
              {"o", describe_as_json(model, optimize(model, optimization))},
              {"e", describe_as_json(model, {explain(model, {0.5}, explanation)})}};
    }
  } // namespace

  TEST(Report, ShowsEveryStudyAndKeepsNamesAsText)
  {
    ModelContents contents           = formula_model("a in [0, 1]", {{markup, "a"}}).contents();
    contents.record.texts["problem"] = "# </pre>" + markup;
    const Model   model(contents);
    ReportOptions options;
    options.title          = "</title>" + markup;
    options.studies        = all_studies(model);
    const std::string page = make_report(model, options);
    for (const char *heading :
         {"The problem", "Uncertainty", "Calibration", "Optimisation", "Explanation"})
      EXPECT_THAT(page, HasSubstr(std::string("<h2>") + heading));
    EXPECT_THAT(page, HasSubstr("&lt;img src=x onerror=&quot;alert(&#39;&amp;&#39;)&quot;&gt;"));
    for (const char *part : {"<img", "onerror=\"", "<script", "http:", "nan"})
      EXPECT_THAT(page, Not(HasSubstr(part)));
  }

  TEST(Report, RefusesAStudyThatIsDamagedOrAnotherModels)
  {
    const Model       model = formula_model("a in [0, 1]", {{"f", "a"}});
    const std::string json  = all_studies(model)[0].json;
    const auto        with  = [](const Model &shown, const std::string &text) {
      ReportOptions options;
      options.studies = {{"uq.json", text}};
      return [=] { return make_report(shown, options); };
    };
    EXPECT_THAT(with(coarse_model(), json), is_refused_with("uq.json", "another model"));
    EXPECT_THAT(with(model, json.substr(0, 200)), is_refused_with("uq.json", "JSON"));
    EXPECT_THAT(with(model, std::string(1000000, '[')), is_refused_with("JSON"));
    EXPECT_THAT(with(model, std::string(json).replace(json.find("\"mean\""), 6, "\"mien\"")),
                is_refused_with("no entry \"mean\""));
  }

  TEST(Report, PlotsLeaveOutWhatAnAxisCannotShow)
  {
    for (const Vector &values :
         {Vector{}, {0.0}, {-1, HUGE_VAL, NAN}, {3, 3}, {1e-300, 1e300}, {1, 1 + 1e-15}})
      for (const bool logarithmic : {false, true})
        {
          const std::string svg =
            studies::draw_plot({"x", logarithmic}, {"y", logarithmic}, {{"", values, values}});
          EXPECT_THAT(svg, Not(testing::ContainsRegex("nan|inf")));
          EXPECT_LT(svg.size(), 4000);
        }
  }
} // namespace ersatz::tests
