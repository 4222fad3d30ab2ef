#include "studies/subject.h"

#include <ersatz/base/text.h>
#include <ersatz/base/threads.h>
#include <ersatz/parameters/sampling.h>

#include <fmt/core.h>

#include <algorithm>

namespace ersatz::studies
{
  std::size_t
  output_named(const Model &model, const std::string &name)
  {
    const std::vector<std::string> &names = model.output_names();
    const auto                      found = std::find(names.begin(), names.end(), name);
    if (found == names.end())
      throw ExcInvalidInput(
        fmt::format("\"{}\" is not an output of the model.{}", name, suggest_names(name, names)));
    return found - names.begin();
  }

  void
  check_option(const char *what, double value, double least, double most)
  {
    if (!(value >= least && value <= most))
      throw ExcInvalidInput(
        fmt::format("The {} is {}. Choose one from {:g} to {:g}.", what, value, least, most));
  }

  ParameterSpace
  unit_cube(std::size_t dimension)
  {
    return dimension == 0 ? ParameterSpace()
                          : ParameterSpace(fmt::format("u[{}] in [0, 1]", dimension));
  }

  Subject::Subject(const Model &studied_model, const StudyOptions &options)
    : model(studied_model)
    , distributions(parse_distributions(model.space(), options.distributions))
  {
    check_option("number of threads", options.n_threads, 0, 1024);
    if (n_outputs() == 0)
      throw ExcInvalidInput("This model has no outputs to study. Name some under Outputs in the "
                            "problem file, and build it again.");
    for (std::size_t j = 0; j < distributions.size(); ++j)
      if (!distributions[j].is_fixed())
        free.push_back(j);
    cube                 = unit_cube(n_free());
    evaluation.method    = options.method.value_or(model.default_method());
    evaluation.smooth    = true;
    evaluation.n_threads = 1;

    // The model refuses a method that it lacks.
    model.evaluate_into({}, {}, evaluation);
  }

  std::size_t
  Subject::n_free() const
  {
    return free.size();
  }

  std::size_t
  Subject::n_outputs() const
  {
    return model.output_names().size();
  }

  const Distribution &
  Subject::distribution(std::size_t j) const
  {
    return distributions[free[j]];
  }

  void
  Subject::distribute(View uniform) const
  {
    for (std::size_t j = 0; j < n_free(); ++j)
      if (const Distribution &own = distribution(j); own.score_slope() > 0)
        for (std::size_t i = 0; i < uniform.n_rows; ++i)
          uniform(i, j) = own.quantile(uniform(i, j));
  }

  Matrix
  Subject::draw(std::size_t n_points, std::uint64_t seed, std::size_t first) const
  {
    Matrix fractions = sobol_points(cube, n_points, seed, first);
    distribute(fractions);
    return fractions;
  }

  Matrix
  Subject::points_at(ConstView fractions) const
  {
    Matrix points(fractions.n_rows, distributions.size());
    for (std::size_t k = 0, j = 0; k < distributions.size(); ++k)
      {
        const Distribution &own = distributions[k];
        const double        any = 0;
        own.values_at(own.is_fixed() ? ConstView{&any, fractions.n_rows, 1, 0}
                                     : fractions.columns(j++, 1),
                      points.view().columns(k, 1));
      }
    return points;
  }

  Matrix
  Subject::fractions_of(ConstView points) const
  {
    Matrix fractions(points.n_rows, n_free());
    for (std::size_t i = 0; i < points.n_rows; ++i)
      for (std::size_t j = 0; j < n_free(); ++j)
        fractions(i, j) = distribution(j).fraction_of(points(i, free[j]));
    return fractions;
  }

  Values
  Subject::answer(ConstView fractions, With extra, unsigned int n_threads) const
  {
    const std::size_t n_rows = fractions.n_rows, n_all = distributions.size();
    Values            values  = {Matrix(n_rows, n_outputs()),
                                 Matrix(extra == With::bounds ? n_rows : 0, n_outputs()),
                                 Matrix(extra == With::gradients ? n_rows : 0, n_outputs() * n_free())};
    EvaluationOptions options = evaluation;
    options.bounds            = extra == With::bounds;

    const std::size_t chunk_size = 128;
    for_each_chunk(n_rows, chunk_size, n_threads, [&](std::size_t first, std::size_t count) {
      Matrix      gradients(extra == With::gradients ? count : 0, n_outputs() * n_all);
      AnswerViews views;
      views.outputs = values.outputs.view().rows(first, count);
      if (options.bounds)
        views.output_bounds = values.bounds.view().rows(first, count);
      if (gradients.size() > 0)
        views.gradients = gradients;
      model.evaluate_into(points_at(fractions.rows(first, count)), views, options);
      for (std::size_t i = 0; i < gradients.n_rows(); ++i)
        for (std::size_t j = 0; j < n_free(); ++j)
          {
            const double slope = distribution(j).slope_at(fractions(first + i, j));
            for (std::size_t k = 0; k < n_outputs(); ++k)
              values.gradients(first + i, k * n_free() + j) =
                slope * gradients(i, k * n_all + free[j]);
          }
    });
    return values;
  }
} // namespace ersatz::studies
