#pragma once

#include "support/by_method.h"
#include "support/common_folder.h"
#include "support/settings.h"

#include <ersatz/parameters/sampling.h>
#include <ersatz/workflow/build.h>
#include <ersatz/workflow/built_model.h>

#include <gmock/gmock.h>

#include <cmath>

namespace ersatz::tests
{
  /// Four blocks on the unit square, whose sides are 0 (left), 1 (right), 2 and 3.
  [[nodiscard]] inline ProblemFile
  plate(const Settings &settings = {})
  {
    return ProblemFile::parse(R"(
      set Parameters = k[4] in [0.2, 5] log
      set Outputs    = average = mean(u); probe = value(u, 0.3, 0.6)
      subsection Mesh
        set Generator = subdivided_hyper_rectangle
        set Arguments = 10, 10 : 0, 0 : 1, 1 : true
      end
      subsection Material
        set Conductivity = k[floor(2*x) + 2*floor(2*y)]
      end
      subsection Loads
        set Source = 1
      end
      subsection Boundary
        set Value = 0
      end
      subsection Reduced basis
        set Training points = 100
      end
      subsection Network
        set Train = false
      end)",
                              "plate.prm", settings);
  }

  inline const Settings small_network = {"Network/Train=true", "Network/Steps=120",
                                         "Network/Width=16", "Network/Depth=2",
                                         "Network/Batch size=64"};

  /// The plate with a moving inclusion, which neither separates nor interpolates.
  inline const Settings moving_inclusion =
    small_network + Settings{"Parameters=k in [2, 4]; r in [0.1, 0.45]; c[2] in [0.3, 0.7]",
                             "Material/Conductivity=if((x - c[0])^2 + (y - c[1])^2 < r^2, k, 1)"};

  /// A model that was built, saved and loaded again.
  struct BuiltProblem
  {
    explicit BuiltProblem(const ProblemFile &problem)
      : fresh(build(problem, path, MPI_COMM_WORLD))
      , loaded(path, MPI_COMM_WORLD)
    {}

    [[nodiscard]] Matrix
    fresh_points(std::size_t n_points) const
    {
      return random_points(model.space(), n_points, 20);
    }

    [[nodiscard]] CheckReport
    check(unsigned int n_samples)
    {
      CheckOptions options;
      options.n_samples = n_samples;
      return loaded.check(options);
    }

    /// Holds every method's bounds against a solve at each of @p points.
    void
    expect_bounds_to_hold(const Matrix &points)
    {
      FiniteElementModel &exact = *loaded.simulation.model;
      for (std::size_t i = 0; i < points.n_rows(); ++i)
        {
          const Vector point(points.row(i), points.row(i + 1));
          const Vector solution = exact.solve(point);
          const Vector outputs  = exact.compute_outputs(point, solution);
          for (const Method method : {Method::reduced, Method::network})
            if (model.has(method))
              {
                SCOPED_TRACE(to_string(method) + (" at " + model.space().describe(point)));
                const EvaluationOptions options = by(method);
                const Answer            answer  = model.evaluate(point, options);
                Vector                  error   = loaded.reduction.reconstruct(point, options);
                for (std::size_t j = 0; j < error.size(); ++j)
                  error[j] -= solution[j];
                const auto [error_norm, norm] = exact.energy_norms(point, error, solution);
                ASSERT_LE(error_norm, (answer.error_bound + 1e-12) * norm);
                for (std::size_t k = 0; k < outputs.size(); ++k)
                  ASSERT_NEAR(answer.outputs[k], outputs[k],
                              answer.output_bounds[k] + 1e-12 * std::abs(outputs[k]));
              }
        }
    }

    CommonFolder                folder;
    const std::filesystem::path path = folder.path / "model.ersatz";
    Reduction                   fresh;
    BuiltModel                  loaded;
    const Model                &model = loaded.reduction.model;
  };
} // namespace ersatz::tests
