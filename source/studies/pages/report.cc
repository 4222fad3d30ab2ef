#include "studies/pages/field_picture.h"
#include "studies/pages/study_pages.h"
#include "studies/statistics.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/model/method_comparison.h>
#include <ersatz/model/model_contents.h>
#include <ersatz/parameters/sampling.h>
#include <ersatz/reduced/reduced_model.h>

#include <fmt/core.h>

#include <cmath>

namespace ersatz
{
  using namespace studies;

  namespace
  {
    /// The points in a plot of bounds against errors.
    constexpr std::size_t n_plotted = 100;

    std::string
    summary_of(const Model &model)
    {
      const ModelContents &contents = model.contents();
      const auto           n_dofs   = contents.record.numbers.find("n_dofs");
      std::string text = fmt::format("This surrogate has {} basis vector{}", model.basis_size(),
                                     model.basis_size() == 1 ? "" : "s");
      if (n_dofs != contents.record.numbers.end())
        text += fmt::format(" in place of {:.0f} unknowns", n_dofs->second);
      if (contents.network)
        text += fmt::format(", and a network of {} weights", contents.network->n_weights());
      return text +
             (model.is_certified() ? ". A bound is proved, and an estimate is not. "
                                   : ". Its errors are estimated, not proved. ") +
             "Errors are against the finite-element solution, and leave out that of the mesh.";
    }

    void
    add_problem(const Model &model, const Vector &point, Document &document)
    {
      const Answer answer        = model.evaluate(point);
      const auto   distributions = parse_distributions(model.space(), {});
      Table        parameters{{{"parameter", "sampled as", "point shown"}}};
      for (std::size_t j = 0; j < point.size(); ++j)
        parameters.rows.push_back(
          {model.space().parameters()[j].name, distributions[j].describe(), rounded(point[j])});
      Table outputs{{{"output", "at that point", "surrogate's error"}}};
      for (std::size_t k = 0; k < answer.outputs.size(); ++k)
        outputs.rows.push_back({model.output_names()[k], rounded(answer.outputs[k], 8),
                                fmt::format("{} ({})", rounded(answer.output_bounds[k], 2),
                                            error_word(model.is_certified(k)))});

      document.push_back(Heading{"The problem", true});
      const auto &texts = model.contents().record.texts;
      if (const auto problem = texts.find("problem"); problem != texts.end())
        document.push_back(Listing{problem->second});
      for (const Table *table : {&parameters, &outputs})
        if (table->rows.size() > 1)
          document.push_back(*table);
    }

    /// Plots the columns of the history @p name, from @p first_column on, against its first.
    void
    add_history(const Model       &model,
                const std::string &name,
                std::size_t        first_column,
                const Cells       &legend,
                const std::string &step_label,
                const std::string &caption,
                Document          &document)
    {
      const auto &histories = model.contents().record.histories;
      const auto  found     = histories.find(name);
      if (found == histories.end() || found->second.n_rows() == 0 ||
          found->second.n_columns() < first_column + legend.size())
        return;
      std::vector<Series> series;
      for (std::size_t k = 0; k < legend.size(); ++k)
        series.push_back({legend[k], column_of(found->second, 0),
                          column_of(found->second, first_column + k),
                          found->second.n_rows() < 6 ? Series::Style::marks : Series::Style::line});
      document.push_back(
        Figure{draw_plot({step_label}, {"relative error", true}, series), caption});
    }

    /// The bounds of @p coefficients, and their relative energy distance from those of @p best.
    Series
    errors_beside(const std::string  &name,
                  const ReducedModel &reduced,
                  const Matrix       &points,
                  Matrix              coefficients,
                  const Matrix       &best)
    {
      Series series{name, Vector(points.n_rows())};
      for (const Certificate &certificate : reduced.certify(points, coefficients))
        series.y.push_back(certificate.relative_bound);

      std::transform(best.data(), best.data() + best.size(), coefficients.data(),
                     coefficients.data(), std::minus<>());
      const Matrix theta = evaluate(reduced.operators().operator_coefficients, points);
      for (std::size_t q = 0; q < reduced.n_terms(); ++q)
        {
          const Matrix images = product(coefficients, reduced.operator_term(q));
          for (std::size_t i = 0; i < points.n_rows(); ++i)
            series.x[i] += theta(i, q) * std::inner_product(images.row(i), images.row(i + 1),
                                                            coefficients.row(i), 0.0);
        }
      const std::vector<Certificate> of_best = reduced.certify(points, best);
      for (std::size_t i = 0; i < points.n_rows(); ++i)
        series.x[i] = std::sqrt(std::max(0.0, series.x[i])) / of_best[i].norm;
      return series;
    }

    /// The whole basis stands in for the truth, for answers that are far less accurate than it.
    void
    add_reduced_bounds(const Model &model, Document &document)
    {
      const ReducedModel &reduced = *model.contents().reduced;
      const Matrix points = random_points(model.space(), n_plotted, derive_seed(1, "report"));
      const Matrix best   = reduced.solve(points);
      std::vector<Series> series;
      for (const std::size_t size : {model.basis_size() / 4, model.basis_size() / 2})
        if (size > 0)
          series.push_back(errors_beside(fmt::format("N = {}", size), reduced, points,
                                         reduced.solve(points, size), best));
      if (model.has(Method::network))
        {
          EvaluationOptions by_network;
          by_network.method = Method::network;
          series.push_back(errors_beside("network", reduced, points,
                                         field_coefficients(model, points, by_network), best));
        }
      const Vector      bounds = model.evaluate_batch(points).error_bounds;
      const std::string word   = error_word(model.is_certified());
      if (!series.empty())
        document.push_back(
          Figure{draw_bounds(series, "relative error in the energy norm", model.is_certified()),
                 fmt::format(
                   "The {} against the true error at fresh points. The whole basis stands in for "
                   "the truth; its own {} there is at most {}.",
                   word, word, rounded(*std::max_element(bounds.begin(), bounds.end()), 2))});
    }

    void
    add_snapshot_estimates(const Model &model, const ArchiveReader &snapshots, Document &document)
    {
      const ConstView all_points = snapshots.view("points"), exact = snapshots.view("coefficients");
      const Vector norms = snapshots.vector("norms"), remainders = snapshots.vector("remainders");
      const std::size_t count = std::min(snapshots.count("n_held_out"), 4 * n_plotted);
      if (count == 0)
        return;
      snapshots.require(count <= norms.size() && all_points.n_rows == norms.size() &&
                          exact.n_rows == norms.size() && remainders.size() == norms.size() &&
                          exact.n_columns == model.basis_size(),
                        "the snapshots do not fit the model");
      const std::size_t first      = norms.size() - count,
                        n_liftings = model.n_coefficients() - model.basis_size();
      const ConstView points       = all_points.rows(first, count);
      const Matrix    coefficients = field_coefficients(model, points);
      Series          series{"network", {}, model.evaluate_batch(points).error_bounds};
      for (std::size_t i = 0; i < count; ++i)
        {
          double error = remainders[first + i];
          for (std::size_t n = 0; n < exact.n_columns; ++n)
            error = std::hypot(error, exact(first + i, n) - coefficients(i, n_liftings + n));
          series.x.push_back(error / norms[first + i]);
        }
      document.push_back(Figure{draw_bounds({series}, "true relative error", false),
                                "The estimate against the true error, at snapshots that were kept "
                                "out of training to calibrate it."});
    }

    void
    add_accuracy(const Model &model, const ReportOptions &options, Document &document)
    {
      const std::size_t n_blocks = document.size();
      document.push_back(Heading{"Accuracy", true});
      add_history(
        model, "greedy", 1, {"largest " + error_word(model.is_certified())}, "basis size N",
        "The error against the size of the basis, at the worst training point.", document);
      add_history(model, "pod", 1, {"mean", "largest"}, "basis size N",
                  "The error of the snapshots' projections against the size of the basis.",
                  document);
      add_history(model, "training", 2, {"training", "validation"}, "step",
                  "The training curve: the network's mean error.", document);
      if (model.has(Method::reduced))
        add_reduced_bounds(model, document);
      else if (!options.basis_file.empty())
        add_snapshot_estimates(
          model, open_basis_file(options.basis_file, model).section("snapshots"), document);
      if (document.size() == n_blocks + 1)
        document.pop_back();
    }

    void
    add_speed(const Model &model, Document &document)
    {
      const std::string word   = error_word(model.is_certified());
      const Matrix      points = random_points(model.space(), n_plotted, derive_seed(1, "report"));
      Table             table{{{"method", "time per query", "with " + word + "s",
                                "median " + word + " of the relative error"}}};
      for (const Method method : {Method::reduced, Method::network})
        if (model.has(method))
          {
            EvaluationOptions options;
            options.method = method;
            Vector bounds  = model.evaluate_batch(points, options).error_bounds;
            std::sort(bounds.begin(), bounds.end());
            const double with_bounds = seconds_per_query(model, options);
            options.bounds           = false;
            table.rows.push_back(
              {to_string(method), describe_seconds(seconds_per_query(model, options)),
               describe_seconds(with_bounds), rounded(bounds[bounds.size() / 2], 2)});
          }
      const std::optional<MethodComparison> comparison = compare_methods(model);
      document.push_back(Heading{"Speed, and which method to use", true});
      document.push_back(table);
      document.push_back(Paragraph{
        "These are processor times in large batches, on one core of the machine that wrote this "
        "page. " +
        (!comparison
           ? "The model has one method, so there is no choice to make."
           : "The choice rests on the time for the coefficients alone, without the outputs. " +
               describe(*comparison) +
               (comparison->faster() == Method::network
                  ? " Use the network where its accuracy is enough, and else the reduced solve."
                  : " Use the reduced solve."))});
    }
  } // namespace

  std::string
  make_report(const Model &model, const ReportOptions &options)
  {
    Document of_studies;
    for (const StudyRecord &study : options.studies)
      {
        const Document pages = study_pages(model, study);
        of_studies.insert(of_studies.end(), pages.begin(), pages.end());
      }

    const Vector point    = options.point.value_or(model.space().center());
    Document     document = {Paragraph{summary_of(model)}};
    add_problem(model, point, document);
    if (!options.basis_file.empty())
      if (std::optional<Figure> field = draw_field(FieldBasis(options.basis_file, model), point))
        {
          field->caption += " at that point, by the surrogate.";
          document.push_back(*field);
        }
    add_accuracy(model, options, document);
    add_speed(model, document);
    document.insert(document.end(), of_studies.begin(), of_studies.end());
    return as_html(document, options.title);
  }
} // namespace ersatz
