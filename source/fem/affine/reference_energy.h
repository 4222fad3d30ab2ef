#pragma once

#include <ersatz/system/affine_system.h>

#include "fem/physics/bodies.h"

namespace ersatz::fem
{
  /**
   * The inner product X: the energy at the centre of the box, so that units cancel, without any
   * reaction or convection that can all but vanish and that the bodies do not need to be held.
   */
  class ReferenceEnergy
  {
  public:
    /// Collective. @throws ExcInvalidInput if a body is free somewhere in the box.
    ReferenceEnergy(const Setting  &problem_setting,
                    const WeakForm &weak_form,
                    const Bodies   &bodies);

    /// To be assembled at the centre.
    [[nodiscard]] Form
    form() const;

    /**
     * Bounds of a(v, v; y) / X(v, v): the extreme ratios of the moduli to their values at the
     * centre. They are proved where the moduli separate, and estimates otherwise. Collective.
     */
    [[nodiscard]] Coercivity
    coercivity() const;

  private:
    /// 1 where no reaction or convection is negative, and 0 where one may be.
    [[nodiscard]] Formula
    zero_order_guard(bool &is_proved) const;

    const Setting               &setting;
    const WeakForm              &weak;
    Matrix                       trials;
    std::vector<const Modulus *> kept;

    /// Whether the energy has a part that X lacks.
    bool is_partial = false;
  };
} // namespace ersatz::fem
