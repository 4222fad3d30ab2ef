#pragma once

#include "support/settings.h"

#include <ersatz/fem/finite_element_model.h>
#include <ersatz/workflow/problem_file.h>

namespace ersatz::tests
{
  /// The unit square, with the boundaries 0 to 3: left, right, bottom, top.
  inline const Settings unit_square = {"Mesh/Generator=hyper_cube", "Mesh/Arguments=0 : 1 : true",
                                       "Mesh/Refinements=3"};

  /// On the unit square unless @p settings say otherwise, or on the Gmsh file @p mesh, unrefined.
  inline ProblemFile
  stated_problem(const Settings &settings, const std::string &mesh = "")
  {
    ProblemFile file = ProblemFile::parse("", "problem.prm", unit_square + settings);
    if (!mesh.empty())
      file.problem.mesh = {"mesh.msh", mesh, "", ""};
    return file;
  }

  /// The finite-element outputs at @p point.
  inline Vector
  solve_problem(const Settings &settings, const Vector &point = {}, const std::string &mesh = "")
  {
    FiniteElementModel model(stated_problem(settings, mesh).problem, MPI_COMM_WORLD);
    return model.compute_outputs(point, model.solve(point));
  }
} // namespace ersatz::tests
