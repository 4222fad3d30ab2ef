#pragma once

#include <ersatz/system/high_fidelity_model.h>

#include "fem/outputs/output_form.h"

namespace ersatz::fem
{
  /// The maximum or the weighted sum over all the sites of @p output. Collective.
  [[nodiscard]] double
  compute_site_output(const OutputForm    &output,
                      const FunctionSpace &space,
                      const Vector        &point,
                      const Vector        &solution);

  /**
   * The same on @p basis, at the few sites that @p samples show to matter: those where a maximum
   * can lie, or those of an empirical quadrature rule. If the samples @p were_searched, as by
   * samples_for_maximum(), the leading ones rule most sites out. The choice is kept in @p notes,
   * whose topic must say which output, basis and samples it is. Collective.
   */
  [[nodiscard]] ReducedOutput
  project_site_output(const OutputForm         &output,
                      const FunctionSpace      &space,
                      ConstView                 basis,
                      const CoefficientSamples &samples,
                      bool                      were_searched,
                      const Notes              &notes);
} // namespace ersatz::fem
