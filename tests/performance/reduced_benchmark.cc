// Times the reduced solve beside a plain Eigen loop, and prints seconds per point as JSON.
// Arguments: a model file; or the basis size, operator terms and outputs of a made-up model.
#include "timing.h"

#include <ersatz/model/model.h>
#include <ersatz/model/model_contents.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/sampling.h>
#include <ersatz/reduced/reduced_model.h>

#include <Eigen/Cholesky>
#include <fmt/core.h>

namespace
{
  using namespace ersatz;
  using benchmarks::seconds_per_call;
  using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  Eigen::Map<RowMajor>
  as_eigen(Matrix &matrix)
  {
    return {matrix.data(), Eigen::Index(matrix.n_rows()), Eigen::Index(matrix.n_columns())};
  }

  /// Operators near the identity, and a residual factor with twice as many rows as the
  /// basis has vectors, all of which are needed.
  std::shared_ptr<ReducedOperators>
  made_up_operators(std::size_t size, std::size_t n_terms, std::size_t n_outputs)
  {
    auto operators = std::make_shared<ReducedOperators>();
    for (std::size_t q = 0; q < n_terms; ++q)
      operators->operator_coefficients.push_back(Formula::parameter(q));
    operators->coercivity = fold(Operation::min, operators->operator_coefficients);
    operators->continuity = fold(Operation::max, operators->operator_coefficients);
    operators->outputs.assign(n_outputs, {1, 1e-14, 0, std::nullopt});

    const std::size_t n_products = 1 + size * n_terms;
    ProjectedProblem &problem    = operators->primal;
    problem                      = {{1},
                                    Matrix(size, n_products, 1.0),
                                    {Matrix(2 * size, n_products, 1e-6), Vector(n_products, 1), Vector(2 * size + 1, 1),
                                     0, Vector(n_products, 1e-14)}};
    for (std::size_t i = 0; i < size; ++i)
      for (std::size_t j = 0; j < size; ++j)
        for (std::size_t q = 0; q < n_terms; ++q)
          problem.terms(i, 1 + j * n_terms + q) =
            (i == j ? 1 : std::sin(double(i * j + q)) / double(2 * size)) / double(n_terms);
    return operators;
  }

  Model
  made_up_model(std::size_t size, std::size_t n_terms, std::size_t n_outputs)
  {
    ModelContents contents;
    contents.space      = ParameterSpace(fmt::format("k[{}] in [0.1, 1.1]", n_terms));
    contents.basis_size = size;
    contents.record.numbers["tolerance"] = 1e-4;
    contents.reduced = std::make_shared<ReducedModel>(made_up_operators(size, n_terms, n_outputs));
    for (std::size_t i = 0; i < n_outputs; ++i)
      contents.outputs.push_back({fmt::format("output_{}", i),
                                  ReducedOutput::Kind::linear,
                                  {{{1, Vector(size, 0.5), 0}}},
                                  1,
                                  {},
                                  0});
    return Model(std::move(contents));
  }

  /// The peer is handed the coefficients, and allocates nothing in its loop.
  double
  time_eigen_loop(const Model &model, const Matrix &points)
  {
    const ReducedModel &reduced = *model.contents().reduced;
    const auto          size    = Eigen::Index(model.basis_size());
    const Matrix        theta   = evaluate(reduced.operators().operator_coefficients, points);
    std::vector<Eigen::MatrixXd> terms;
    for (std::size_t q = 0; q < reduced.n_terms(); ++q)
      {
        Matrix term = reduced.operator_term(q);
        terms.emplace_back(as_eigen(term).bottomRightCorner(size, size));
      }
    const auto            n_outputs   = Eigen::Index(model.output_names().size());
    const Eigen::MatrixXd functionals = Eigen::MatrixXd::Ones(n_outputs, size);
    const Eigen::VectorXd load        = Eigen::VectorXd::Ones(size);

    Eigen::MatrixXd             sum(size, size);
    Eigen::LLT<Eigen::MatrixXd> factor(size);
    Eigen::VectorXd             solution(size), outputs(n_outputs);
    std::size_t                 next = 0;
    return seconds_per_call([&] {
      const double *weights = theta.row(next++ % theta.n_rows());
      sum                   = weights[0] * terms[0];
      for (std::size_t q = 1; q < terms.size(); ++q)
        sum += weights[q] * terms[q];
      solution          = factor.compute(sum).solve(load);
      outputs.noalias() = functionals * solution;
      benchmarks::keep(outputs.data());
    });
  }

  struct Job
  {
    const char *name;
    bool        is_batch;
    bool        bounds;
    bool        smooth;
    bool        gradients;
  };

  double
  time_ersatz(const Model &model, const Matrix &points, const Job &job)
  {
    const std::size_t n_points  = job.is_batch ? points.n_rows() : 1;
    const std::size_t n_outputs = model.output_names().size();
    Matrix outputs(n_points, n_outputs), output_bounds(n_points, n_outputs), bounds(n_points, 1);
    Matrix gradients(job.gradients ? n_points : 0, n_outputs * points.n_columns());
    const AnswerViews views{outputs, output_bounds, bounds, {}, gradients, nullptr};
    EvaluationOptions options;
    options.bounds    = job.bounds;
    options.smooth    = job.smooth;
    options.n_threads = 1;
    std::size_t next  = 0;
    return seconds_per_call([&] {
             model.evaluate_into(points.view().rows(next, n_points), views, options);
             next = (next + n_points) % points.n_rows();
           }) /
           double(n_points);
  }

  /// Whether a batch without bounds is solved in single precision, whose peak is twice as high.
  bool
  takes_single_precision(const Model &model, const Matrix &points)
  {
    EvaluationOptions options;
    options.bounds     = false;
    const Matrix quick = model.evaluate_batch(points, options).outputs;
    options.smooth     = true;
    const Matrix exact = model.evaluate_batch(points, options).outputs;
    return !std::equal(quick.data(), quick.data() + quick.size(), exact.data());
  }
} // namespace

int
main(int argc, char **argv)
{
  if (argc != 2 && argc != 4)
    {
      fmt::print(stderr, "Usage: {} MODEL | BASIS_SIZE N_TERMS N_OUTPUTS\n", argv[0]);
      return 2;
    }
  const Model model =
    argc == 2 ? Model::load(argv[1])
              : made_up_model(std::stoul(argv[1]), std::stoul(argv[2]), std::stoul(argv[3]));
  const Matrix points = random_points(model.space(), model.basis_size() > 100 ? 64 : 512, 1);
  fmt::print("{{\"in_single\": {:d}, \"eigen\": {:.4g}", takes_single_precision(model, points),
             time_eigen_loop(model, points));
  for (const Job &job :
       {Job{"batch", true, false, false, false}, Job{"batch_in_double", true, false, true, false},
        Job{"batch_with_bound", true, true, false, false},
        Job{"single", false, false, false, false},
        Job{"single_with_bound", false, true, false, false},
        Job{"batch_with_gradient", true, false, false, true}})
    if (!job.gradients || model.output_names().size() <= 10)
      fmt::print(", \"{}\": {:.4g}", job.name, time_ersatz(model, points, job));
  fmt::print("}}\n");
}
