#pragma once

#include "fem/physics/weak_form.h"

namespace ersatz::fem
{
  // All of these are collective.

  /// @throws ExcInvalidInput, naming the coefficient and the place, if it fails at @p point.
  void
  check_at_point(const Requirement &requirement, const Vector &point, const Setting &setting);

  /// The same for one of many points, with the requirement's formula as a @p program.
  void
  check_at_point(const Requirement &requirement,
                 DomainProgram     &program,
                 const Vector      &point,
                 const Setting     &setting);

  /**
   * The same for every point of the box, by interval arithmetic, so that no sliver is missed. The
   * topic of @p notes must say which requirement it is.
   *
   * @return Whether it is proved to hold. If not, no violation was found within the budget.
   */
  bool
  check_on_box(const Requirement &requirement, const Setting &setting, const Notes &notes);

  /// A formula in the parameters that is positive if @p requirements hold at the places where they
  /// are likeliest to fail.
  [[nodiscard]] Formula
  admissibility_of(const std::vector<Requirement> &requirements, const Setting &setting);

  /// The least value of a formula on a domain, and where it is taken.
  struct Minimum
  {
    /// Minus infinity for NaN, and infinity on an empty domain.
    double value = 0;
    Vector position;
  };

  [[nodiscard]] Minimum
  find_minimum(const Formula      &formula,
               const Domain       &domain,
               const Vector       &point,
               const Communicator &ranks);

  /// The least of @p formula over the few places where it is smallest for the rows of @p points: an
  /// estimate, from above, of its least value on the domain. The topic of @p notes must say which
  /// formula and points these are.
  [[nodiscard]] Formula
  sampled_minimum(const Formula      &formula,
                  const Domain       &domain,
                  const Matrix       &points,
                  const Communicator &ranks,
                  const Notes        &notes);
} // namespace ersatz::fem
