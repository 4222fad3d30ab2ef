#pragma once

#include <ersatz/reduced/outputs.h>

#include "fem/physics/weak_form.h"

namespace ersatz::fem
{
  /// coefficient(y) times the residual A u - f, tested with a vector of owned entries.
  struct ResidualTest
  {
    Formula coefficient;
    Vector  test;
  };

  /// Points at which a value is taken: its one component, or the Euclidean norm of its several.
  struct SiteSet
  {
    DomainPointer              domain;
    std::vector<PointQuantity> components;

    /// What each point counts for in a sum; for a maximum, 0 leaves it out.
    Vector  weights;
    Formula measure = 1;
  };

  /// An output on the mesh.
  struct OutputForm
  {
    std::string         name;
    ReducedOutput::Kind kind = ReducedOutput::Kind::linear;

    /// The output is one of these plus the residual tests, or the Euclidean norm of several; or it
    /// is taken over sites.
    std::vector<Form>         components;
    std::vector<ResidualTest> residual_tests;
    std::vector<SiteSet>      sites;

    /// Unless it is empty, the output is divided by this constant form.
    Form divisor;
  };

  /// Collective. @throws ExcInvalidInput if the request does not fit the physics or the mesh.
  [[nodiscard]] OutputForm
  derive_output(const OutputRequest &request, const Setting &setting, const WeakForm &weak);

  /// The same for `flux` and `reaction`.
  [[nodiscard]] OutputForm
  derive_balance_output(const OutputRequest &request, const Setting &setting, const WeakForm &weak);

  /// The names of the entries of Material::response in elasticity.
  [[nodiscard]] std::vector<std::string>
  stress_names(unsigned int dimension);

  /// Quantities whose Euclidean norm is the von Mises stress.
  [[nodiscard]] std::vector<PointQuantity>
  von_mises_components(const Material &material);
} // namespace ersatz::fem
