#pragma once

#include "fem/physics/domain_program.h"
#include "fem/physics/function_space.h"

namespace ersatz::fem
{
  /// A quantity at a point that is affine in the unknowns: a factor for each slot of a
  /// FunctionSpace.
  struct PointQuantity
  {
    /// Those past the end are zero.
    std::vector<Formula> factors;

    [[nodiscard]] static PointQuantity
    of_slot(unsigned int slot, const Formula &factor = 1);

    /// With each jump in the factors taken from inside the cell.
    [[nodiscard]] PointQuantity
    from_inside(const Domain &domain) const;
  };

  [[nodiscard]] PointQuantity
  operator+(PointQuantity a, const PointQuantity &b);
  [[nodiscard]] PointQuantity
  operator-(const PointQuantity &a, const PointQuantity &b);
  [[nodiscard]] PointQuantity
  operator*(const Formula &factor, PointQuantity quantity);

  /// weight times a slot of the test function and, in a bilinear form, a slot of the trial
  /// function.
  struct Coupling
  {
    unsigned int test   = 0;
    unsigned int trial  = 0;
    double       weight = 1;
  };

  /// The integral over a domain, or the sum over its nodes, of a formula times some couplings.
  struct Integrand
  {
    Formula               formula;
    DomainPointer         domain;
    std::vector<Coupling> couplings;

    /// The entry of the problem file that it stems from.
    std::string origin;

    /// If not empty, one more factor at each point of a linear form.
    Vector point_factors;
  };

  /// A linear or symmetric bilinear form.
  using Form = std::vector<Integrand>;

  /// For each integrand of a form, a value per point of its domain; none where all are zero.
  using FormValues = std::vector<Vector>;

  /// Adds the integral of @p density, a quantity of the test function.
  void
  add_linear(Form                &form,
             const DomainPointer &domain,
             const PointQuantity &density,
             const std::string   &origin);

  /// One summand of a bilinear density.
  struct QuantityProduct
  {
    PointQuantity test;
    PointQuantity trial;
  };

  /// Adds the integral of @p modulus times the sum of @p products, which is symmetric.
  void
  add_bilinear(Form                               &form,
               const DomainPointer                &domain,
               const Formula                      &modulus,
               const std::vector<QuantityProduct> &products,
               const std::string                  &origin);

  /// The formulas of a form, which must outlive it, at one parameter point after another.
  class FormProgram
  {
  public:
    explicit FormProgram(const Form &given_form);

    /// It does not communicate.
    [[nodiscard]] FormValues
    operator()(const Vector &point);

    /// The same, collectively. @throws ExcInvalidInput, naming the place, if a value is not finite.
    [[nodiscard]] FormValues
    checked(const Vector &point, const FunctionSpace &space, const ParameterSpace &parameters);

    const Form &form;

  private:
    std::vector<DomainProgram> programs;
  };

  /// Such as ` at (0.5, 0.25) for k = 2`, with the parts that @p formula depends on.
  [[nodiscard]] std::string
  describe_place(const Formula        &formula,
                 const Vector         &position,
                 unsigned int          dimension,
                 const ParameterSpace &parameters,
                 const Vector         &point);
} // namespace ersatz::fem
