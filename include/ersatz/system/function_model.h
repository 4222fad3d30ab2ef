#pragma once

#include <ersatz/system/high_fidelity_model.h>

namespace ersatz
{
  /**
   * A function from parameters to a solution vector, as a model for POD and the network. Nothing is
   * assumed of the problem behind it, so errors are estimated and not bounded. For deal.II's
   * vectors see BlackBox in deal_ii.h.
   *
   * The functions are called on all ranks together. What one throws is thrown on all.
   */
  class FunctionModel : public HighFidelityModel
  {
  public:
    /// From a point to the owned entries of the solution.
    using Solve = std::function<Vector(const Vector &point)>;

    /// Rank 0's value counts.
    using OutputFunction = std::function<double(const Vector &point, const Vector &solution)>;

    FunctionModel(ParameterSpace                   space,
                  std::shared_ptr<const Partition> partition,
                  FieldLayout                      layout,
                  Solve                            solve);

    /// On this rank alone, for solutions of @p n_dofs entries.
    FunctionModel(ParameterSpace space, std::size_t n_dofs, Solve solve);

    /// The norm in which errors are made small and stated; by default the Euclidean one.
    /// @throws ExcInvalidInput unless @p matrix is symmetric, and positive for some test vectors.
    void
    set_inner_product(const SparseMatrix &matrix);

    /// The dot product with @p functional, which follows exactly from the predicted field.
    void
    add_linear_output(const std::string &name, const Vector &functional);

    /// Any function, which the network learns beside the field.
    void
    add_learned_output(const std::string &name, OutputFunction function);

    [[nodiscard]] const ParameterSpace &
    space() const override;
    [[nodiscard]] const Partition &
    partition() const override;
    [[nodiscard]] const FieldLayout &
    layout() const override;
    [[nodiscard]] const std::vector<Output> &
    outputs() const override;
    [[nodiscard]] SolutionStructure
    structure() const override;

    /// @throws ExcInvalidInput if the function's result is of the wrong size or not finite.
    [[nodiscard]] Vector
    solve(const Vector &point) override;
    [[nodiscard]] Vector
    compute_outputs(const Vector &point, const Vector &solution) override;
    [[nodiscard]] const SparseMatrix &
    inner_product() override;
    [[nodiscard]] const std::vector<VectorTerm> &
    liftings() override;

  private:
    void
    check_vector(const Vector &vector, const std::string &what) const;

    ParameterSpace                   parameter_space;
    std::shared_ptr<const Partition> shared_partition;
    FieldLayout                      field_layout;
    Solve                            solve_function;
    SparseMatrix                     norm_matrix;
    std::vector<Output>              output_list;

    /// Per output; empty for a linear one.
    std::vector<OutputFunction> output_functions;
    std::vector<VectorTerm>     no_liftings;
  };
} // namespace ersatz
