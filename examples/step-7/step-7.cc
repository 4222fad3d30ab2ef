// Networks that are constructed instead of trained: how accurate, how large and how fast they are.

#include <ersatz/model/construction.h>
#include <ersatz/model/field_networks.h>
#include <ersatz/model/method_comparison.h>
#include <ersatz/model/model_contents.h>
#include <ersatz/neural/affine_systems.h>
#include <ersatz/parameters/sampling.h>
#include <ersatz/workflow/build.h>
#include <ersatz/workflow/built_model.h>

#include <deal.II/base/mpi.h>

#include <cmath>
#include <cstdio>
#include <fstream>

namespace
{
  using namespace ersatz;

  // How far each study goes. The second set is for the test.
  struct Effort
  {
    unsigned int n_digits    = 6;
    std::size_t  n_points    = 1000;
    std::size_t  max_vectors = 20;
    unsigned int max_blocks  = 6;
    unsigned int n_steps     = 4000;
    unsigned int resolution  = 1024;
  };

  constexpr Effort quick = {2, 10, 4, 2, 30, 32};

  Model
  build_block(const std::string &path, const std::vector<std::string> &settings)
  {
    return build(ProblemFile::read("block.prm", settings), path, MPI_COMM_SELF).model;
  }

  std::size_t
  n_weights(const Model &model)
  {
    return model.contents().network->n_weights();
  }

  // A guarantee speaks of every point, so it is tried where networks are weakest too: in the
  // corners. The judge is the finite-element solution, which is computed once for all candidates.
  class Judge
  {
  public:
    explicit Judge(std::size_t n_points)
      : built("block.ersatz", MPI_COMM_SELF)
      , points(random_points(built.reduction.model.space(), n_points, 7))
    {
      points.append_rows(corner_points(built.reduction.model.space(), 16, 7));
      for (std::size_t i = 0; i < points.n_rows(); ++i)
        solutions.push_back(built.simulation.model->solve({points.row(i), points.row(i + 1)}));
    }

    // Prints a line of the comparison and adds it to the table. Returns the largest error.
    double
    assess(const char *kind, double setting, const Model &model, Method method, std::ostream &table)
    {
      EvaluationOptions options;
      options.method = method;
      options.bounds = false;
      Matrix fields(points.n_rows(), solutions[0].size());
      FieldBasis("block.basis", model).evaluate_into(points, fields, options);

      double largest = 0;
      for (std::size_t i = 0; i < points.n_rows(); ++i)
        {
          Vector error = solutions[i];
          for (std::size_t j = 0; j < error.size(); ++j)
            error[j] -= fields(i, j);
          const auto [error_norm, norm] = built.simulation.model->energy_norms(
            {points.row(i), points.row(i + 1)}, error, solutions[i]);
          largest = std::max(largest, error_norm / norm);
        }

      const std::size_t weights = method == Method::network ? n_weights(model) : 0;
      const double      seconds = seconds_per_query(model, options);
      std::printf("%-12s %8g %10zu %14.1e %11s\n", kind, setting, weights, largest,
                  describe_seconds(seconds).c_str());
      table << kind << ',' << setting << ',' << weights << ',' << largest << ',' << seconds << '\n';
      return largest;
    }

  private:
    BuiltModel          built;
    Matrix              points;
    std::vector<Vector> solutions;
  };

  // construct() chooses N and all else from epsilon. Trained networks of three widths and the
  // reduced solve answer the same points, on the same basis.
  void
  compare_kinds(const Model &model, const Effort &effort)
  {
    Judge         judge(effort.n_points);
    std::ofstream table("kinds.csv");
    table << "kind,setting,weights,error,seconds\n";
    std::printf("%-12s %8s %10s %14s %11s\n", "", "setting", "weights", "largest error", "a query");
    for (unsigned int digits = 1; digits <= effort.n_digits; ++digits)
      {
        ConstructionOptions options;
        options.epsilon = std::pow(0.1, digits);
        if (judge.assess("constructed", options.epsilon, construct(model, options), Method::network,
                         table) > options.epsilon)
          throw Exception("An error was above epsilon.");
      }
    for (const unsigned int width : {8, 16, 48})
      {
        BuiltModel trainee("block.ersatz", MPI_COMM_SELF,
                           {"Network/Width=" + std::to_string(width),
                            "Network/Steps=" + std::to_string(effort.n_steps)});
        trainee.train(false, {});
        judge.assess("trained", width, trainee.reduction.model, Method::network, table);
      }
    judge.assess("reduced", static_cast<double>(model.basis_size()), model, Method::reduced, table);
  }

  // The theorem bounds W by each of epsilon, N and p with the other two held fixed.
  void
  study_sizes(const Model &model, const Effort &effort)
  {
    std::ofstream table("sizes.csv");
    table << "variable,value,weights\n";
    for (unsigned int digits = 1; digits <= effort.n_digits + 2; ++digits)
      table << "digits," << digits << ',' << n_weights(construct(model, {std::pow(0.1, digits), 8}))
            << '\n';
    for (std::size_t size = 2; size <= effort.max_vectors; size += 2)
      table << "N," << size << ',' << n_weights(construct(model, {1e-4, size})) << '\n';
    for (unsigned int n = 2; n <= effort.max_blocks; ++n)
      {
        const std::string side = std::to_string(n), count = std::to_string(n * n);
        const Model       chessboard = build_block(
                "chessboard.ersatz",
                {"Parameters=k[" + count + "] in [0.1, 1]", "Mesh/Arguments=60, 60 : 0, 0 : 1, 1 : false",
                 "Material/Conductivity=k[floor(" + side + "*x) + " + side + "*floor(" + side + "*y)]",
                 "Outputs=work = compliance", "Reduced basis/Tolerance=0",
                 "Reduced basis/Maximum size=8"});
        table << "p," << count << ',' << n_weights(construct(chessboard, {1e-4, 8})) << '\n';
      }
  }

  // The two theorems' networks add the basis: as a last layer, or as networks in the position.
  void
  show_field_networks(const Model &source)
  {
    const Model         model = construct(source, {1e-2, {}});
    const FieldBasis    field("block.basis", model);
    const relu::Network nodal = nodal_network(model, field), anywhere = field_network(model, field);

    const std::size_t node  = field.n_nodes() / 2;
    const Vector      point = {0.2, 1, 0.5, 0.1};
    Vector            input = point;
    input.insert(input.end(), {field.nodes()(node, 0), field.nodes()(node, 1)});
    std::printf("\nu(%g, %g)\n", input[4], input[5]);
    std::printf("  reduced solve         %.6f\n", field.evaluate(point)[node]);
    std::printf("  k -> nodal values     %.6f  (%zu weights)\n",
                nodal.evaluate(as_row(point))(0, node), nodal.n_weights());
    std::printf("  (k, x) -> u           %.6f  (%zu weights)\n",
                anywhere.evaluate(as_row(input))(0, 0), anywhere.n_weights());
  }

  // The second part: a function that is smooth except across a smooth curve.
  double
  inclusion(double x, double y)
  {
    const double angle  = std::atan2(y - 0.5, x - 0.5);
    const bool   inside = std::hypot(x - 0.5, y - 0.5) < 0.3 + 0.05 * std::sin(2 * angle + 1);
    return 0.2 * x + (inside ? 1 - 0.3 * y : 0);
  }

  // The error is measured by running each network at points that are not on its grid of samples.
  void
  study_affine_systems(const Effort &effort)
  {
    const Matrix points = sobol_points(ParameterSpace("x[2] in [0, 1]"), 32 * effort.n_points, 7);

    std::ofstream table("affine.csv");
    table << "family,terms,weights,error\n";
    for (const auto &[name, family] : {std::pair("wavelets", relu::AffineFamily::wavelets),
                                       std::pair("shearlets", relu::AffineFamily::shearlets)})
      {
        // Each family goes on until the samples begin to limit it.
        const std::size_t most =
          family == relu::AffineFamily::wavelets ? 2 * effort.resolution : effort.resolution / 2;
        std::vector<std::size_t> n_terms;
        for (std::size_t count = 8; count <= most; count *= 2)
          n_terms.push_back(count);
        const auto networks = relu::approximate(inclusion, n_terms, {family, effort.resolution});
        for (std::size_t k = 0; k < networks.size(); ++k)
          {
            const Matrix values  = networks[k].evaluate(points);
            double       squares = 0;
            for (std::size_t i = 0; i < points.n_rows(); ++i)
              squares += std::pow(values(i, 0) - inclusion(points(i, 0), points(i, 1)), 2);
            table << name << ',' << n_terms[k] << ',' << networks[k].n_weights() << ','
                  << std::sqrt(squares / static_cast<double>(points.n_rows())) << '\n';
          }
      }
  }
} // namespace

int
main(int argc, char **argv)
{
  const dealii::Utilities::MPI::MPI_InitFinalize mpi(argc, argv, 1);
  try
    {
      const Effort effort = argc > 1 && std::string(argv[1]) == "--quick" ? quick : Effort();
      const Model  model  = build_block("block.ersatz", {});
      compare_kinds(model, effort);
      study_sizes(model, effort);
      show_field_networks(model);
      study_affine_systems(effort);
      return 0;
    }
  catch (const std::exception &error)
    {
      std::fprintf(stderr, "%s\n", error.what());
      return 1;
    }
}
