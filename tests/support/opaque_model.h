#pragma once

#include <ersatz/system/affine_system.h>

namespace ersatz::tests
{
  /// A system that hides its affine terms, and counts its solves.
  class OpaqueModel : public HighFidelityModel
  {
  public:
    explicit OpaqueModel(std::unique_ptr<AffineSystem> hidden)
      : system(std::move(hidden))
    {}

    const ParameterSpace &
    space() const override
    {
      return system->space();
    }

    const Partition &
    partition() const override
    {
      return system->partition();
    }

    const FieldLayout &
    layout() const override
    {
      return system->layout();
    }

    const std::vector<Output> &
    outputs() const override
    {
      return system->outputs();
    }

    SolutionStructure
    structure() const override
    {
      return {};
    }

    Vector
    solve(const Vector &point) override
    {
      ++n_solves;
      return system->solve(point);
    }

    Vector
    compute_outputs(const Vector &point, const Vector &solution) override
    {
      return system->compute_outputs(point, solution);
    }

    const SparseMatrix &
    inner_product() override
    {
      return system->inner_product();
    }

    const std::vector<VectorTerm> &
    liftings() override
    {
      return system->liftings();
    }

    std::unique_ptr<AffineSystem> system;
    std::size_t                   n_solves = 0;
  };
} // namespace ersatz::tests
