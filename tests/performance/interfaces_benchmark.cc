// Times a model through C++ and C, and prints seconds as JSON: per point, or for a whole load.
// Arguments: a model file with its basis beside it, and a table of points.
#include "timing.h"

#include <ersatz/base/table.h>
#include <ersatz/ersatz.h>
#include <ersatz/model/field_basis.h>
#include <ersatz/model/model.h>

#include <fmt/core.h>

namespace
{
  using namespace ersatz;

  struct Job
  {
    const char *name;
    int         method;
    bool        bounds;
    bool        gradients;
    double      tolerance;
  };

  constexpr Job jobs[] = {{"values", ERSATZ_REDUCED, false, false, 0},
                          {"bounds", ERSATZ_REDUCED, true, false, 0},
                          {"gradients", ERSATZ_REDUCED, false, true, 0},
                          {"tolerance", ERSATZ_AUTOMATIC, true, false, 0.1},
                          {"network", ERSATZ_NETWORK, false, false, 0}};

  template <typename Work>
  double
  seconds_once(const Work &work)
  {
    const double start = benchmarks::processor_seconds();
    work();
    return benchmarks::processor_seconds() - start;
  }

  /// Prints the time that @p answer(first row, count) takes for one point and for each of many.
  template <typename Work>
  void
  print_times(const std::string &name, std::size_t n_points, const Work &answer)
  {
    std::size_t  next = 0;
    const double one  = benchmarks::seconds_per_call([&] { answer(next++ % n_points, 1); });
    const double many = seconds_once([&] { answer(0, n_points); }) / double(n_points);
    fmt::print("\"{}\": {{\"one\": {:.4g}, \"many\": {:.4g}}}, ", name, one, many);
  }

  void
  time_job(const Model &model, const ersatz_model *handle, const Matrix &points, const Job &job)
  {
    const std::size_t n_points = points.n_rows(), n_outputs = model.output_names().size();
    Matrix            outputs(n_points, n_outputs), bounds(job.bounds ? n_points : 0, n_outputs);
    Matrix            error_bounds(bounds.n_rows(), 1);
    Matrix            gradients(job.gradients ? n_points : 0, n_outputs * points.n_columns());

    EvaluationOptions options;
    options.bounds    = job.bounds;
    options.n_threads = 1;
    if (job.tolerance > 0)
      options.tolerance = job.tolerance;
    else
      options.method = job.method == ERSATZ_NETWORK ? Method::network : Method::reduced;
    const AnswerViews views{outputs, bounds, error_bounds, {}, gradients, nullptr};
    print_times(fmt::format("C++ {}", job.name), n_points, [&](std::size_t first, std::size_t n) {
      model.evaluate_into(points.view().rows(first, n), views, options);
    });

    ersatz_options c_options = ersatz_default_options();
    c_options.method         = job.method;
    c_options.n_threads      = 1;
    c_options.tolerance      = job.tolerance;
    const ersatz_answers answers{outputs.data(), bounds.data(), error_bounds.data(),
                                 gradients.data(), nullptr};
    print_times(fmt::format("C {}", job.name), n_points, [&](std::size_t first, std::size_t n) {
      if (ersatz_answer(handle, &c_options, n, points.row(first), &answers) != 0)
        throw Exception(ersatz_last_error());
    });
  }

  void
  time_fields(const Model &model, const std::filesystem::path &path, const Matrix &points)
  {
    const FieldBasis basis(basis_path(path), model);
    Matrix           fields(64, basis.vectors().n_columns);
    print_times("C++ field", fields.n_rows(), [&](std::size_t first, std::size_t n) {
      basis.evaluate_into(points.view().rows(first, n), fields.view().rows(0, n));
    });
  }

  Matrix
  read_points(const Model &model, const std::filesystem::path &path)
  {
    Matrix      points(0, model.space().size());
    TableReader reader(path, {model.space().names()});
    for (TableRows rows; reader.read(rows);)
      points.append_rows(rows.numbers());
    return points;
  }

  void
  write_numbers(const Matrix &points)
  {
    std::string text;
    for (std::size_t i = 0; i < points.n_rows(); ++i, text.clear())
      for (std::size_t j = 0; j < points.n_columns(); ++j)
        append_number(text, points(i, j));
  }
} // namespace

int
main(int argc, char **argv)
{
  if (argc != 3)
    {
      fmt::print(stderr, "Usage: {} MODEL POINTS.csv\n", argv[0]);
      return 2;
    }
  const Model  model = Model::load(argv[1]);
  Matrix       points;
  const double reading = seconds_once([&] { points = read_points(model, argv[2]); });
  const double writing = seconds_once([&] { write_numbers(points); });

  fmt::print("{{");
  ersatz_model *const handle = ersatz_load(argv[1]);
  for (const Job &job : jobs)
    time_job(model, handle, points, job);
  ersatz_free(handle);
  time_fields(model, argv[1], points);
  fmt::print("\"read\": {:.4g}, \"write\": {:.4g}, \"load\": {:.4g}}}\n",
             reading / double(points.size()), writing / double(points.size()),
             benchmarks::seconds_per_call([&] { return Model::load(argv[1]); }));
}
