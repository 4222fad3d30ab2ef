#include <ersatz/base/exceptions.h>
#include <ersatz/system/function_model.h>

#include "system/checks.h"
#include "system/solver_backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ersatz
{
  namespace
  {
    template <typename Number>
    std::vector<Number>
    first_numbers(std::size_t count)
    {
      std::vector<Number> numbers(count);
      std::iota(numbers.begin(), numbers.end(), 0);
      return numbers;
    }

    SparseMatrix
    identity(const std::shared_ptr<const Partition> &partition)
    {
      const std::size_t n = partition->owned.size();
      return {partition, {first_numbers<std::size_t>(n + 1), partition->owned, Vector(n, 1.)}};
    }
  } // namespace

  FunctionModel::FunctionModel(ParameterSpace                   space,
                               std::shared_ptr<const Partition> partition,
                               FieldLayout                      layout,
                               Solve                            solve)
    : parameter_space(std::move(space))
    , shared_partition(std::move(partition))
    , field_layout(std::move(layout))
    , solve_function(std::move(solve))
    , norm_matrix(identity(shared_partition))
  {}

  FunctionModel::FunctionModel(ParameterSpace space, std::size_t n_dofs, Solve solve)
    : FunctionModel(std::move(space),
                    std::make_shared<Partition>(
                      Partition{MPI_COMM_SELF, n_dofs, first_numbers<std::uint32_t>(n_dofs)}),
                    {},
                    std::move(solve))
  {
    field_layout.keys = first_numbers<std::uint64_t>(n_dofs);
  }

  void
  FunctionModel::check_vector(const Vector &vector, const std::string &what) const
  {
    shared_partition->communicator.throw_together([&] {
      if (vector.size() != shared_partition->owned.size())
        throw ExcInvalidInput(fmt::format("{} has {} entries, but the rank owns {} unknowns. Keep "
                                          "the mesh the same for all parameters.",
                                          what, vector.size(), shared_partition->owned.size()));
      if (!std::all_of(vector.begin(), vector.end(), [](double v) { return std::isfinite(v); }))
        throw ExcInvalidInput(fmt::format(
          "{} is not finite. Check how it is computed, and the parameters' ranges.", what));
    });
  }

  void
  FunctionModel::set_inner_product(const SparseMatrix &matrix)
  {
    check_partition(matrix, *shared_partition);
    check_symmetry(matrix, "The matrix of the inner product");
    const Matrix probes = probe_vectors(*shared_partition, 4);
    for (const double square :
         row_dot_products(probes, matrix.apply(probes), shared_partition->communicator))
      if (!(square > 0 && std::isfinite(square)))
        throw ExcInvalidInput("The matrix of the inner product is not positive definite. Give a "
                              "mass matrix, or its sum with a stiffness matrix.");
    norm_matrix = matrix;
  }

  void
  FunctionModel::add_linear_output(const std::string &name, const Vector &functional)
  {
    check_output_name(name, output_list, parameter_space);
    check_vector(functional, fmt::format("The functional of the output \"{}\"", name));
    output_list.push_back({name, ReducedOutput::Kind::linear, {sparse_functional(1, functional)}});
    output_functions.emplace_back();
  }

  void
  FunctionModel::add_learned_output(const std::string &name, OutputFunction function)
  {
    check_output_name(name, output_list, parameter_space);
    output_list.push_back({name, ReducedOutput::Kind::learned, {}});
    output_functions.push_back(std::move(function));
  }

  const ParameterSpace &
  FunctionModel::space() const
  {
    return parameter_space;
  }

  const Partition &
  FunctionModel::partition() const
  {
    return *shared_partition;
  }

  const FieldLayout &
  FunctionModel::layout() const
  {
    return field_layout;
  }

  const std::vector<Output> &
  FunctionModel::outputs() const
  {
    return output_list;
  }

  SolutionStructure
  FunctionModel::structure() const
  {
    SolutionStructure result;
    for (unsigned int j = 0; j < parameter_space.size(); ++j)
      result.operator_features.push_back(Formula::parameter(j));
    return result;
  }

  Vector
  FunctionModel::solve(const Vector &point)
  {
    Vector solution;
    shared_partition->communicator.throw_together([&] { solution = solve_function(point); });
    check_vector(solution, fmt::format("The solution at {}", parameter_space.describe(point)));
    return solution;
  }

  Vector
  FunctionModel::compute_outputs(const Vector &point, const Vector &solution)
  {
    const Communicator &ranks  = shared_partition->communicator;
    Vector              values = sum_output_terms(output_list, point, solution, ranks);
    for (std::size_t i = 0; i < values.size(); ++i)
      if (output_functions[i])
        ranks.throw_together([&] { values[i] = output_functions[i](point, solution); });
    ranks.broadcast(values);
    for (std::size_t i = 0; i < values.size(); ++i)
      if (!std::isfinite(values[i]))
        throw ExcInvalidInput(
          fmt::format("The output \"{}\" is {} at {}. Check how it is computed, "
                      "and the parameters' ranges.",
                      output_list[i].name, values[i], parameter_space.describe(point)));
    return values;
  }

  const SparseMatrix &
  FunctionModel::inner_product()
  {
    return norm_matrix;
  }

  const std::vector<VectorTerm> &
  FunctionModel::liftings()
  {
    return no_liftings;
  }
} // namespace ersatz
