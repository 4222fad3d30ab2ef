#pragma once

#include <string>

namespace ersatz::internal
{
  /// An entry that a problem file may set.
  struct EntryDeclaration
  {
    /// Empty at the top level.
    const char *section;
    const char *name;
    const char *default_value;

    /// Lower-case words between `|`, or empty for any text.
    const char *choices;
    const char *documentation;

    [[nodiscard]] std::string
    path() const
    {
      return *section == '\0' ? name : std::string(section) + '/' + name;
    }
  };

  /// Those of one section stand together.
  // clang-format off
  inline constexpr EntryDeclaration entry_table[] = {
    {"", "Physics", "diffusion", "diffusion|elasticity|plane stress|plane strain",
     "The equation. Elasticity is in 3D."},
    {"", "Parameters", "", "",
     "What the model takes as input, such as h in [5, 500] log; k[9] in [0.1, 1.1]."},
    {"", "Constants", "", "",
     "Named numbers, such as L = 0.1; area = L^2."},
    {"", "Random fields", "", "",
     "Gaussian fields whose modes become parameters, such as "
     "g = matern(nu=1.5, length=0.2, deviation=0.5, modes=20). Formulas use g by name."},
    {"", "Outputs", "", "",
     "name = mean(Q, where), integral(Q, where), maximum(Q, where), value(Q, x, y[, z]), "
     "compliance, flux(where) or reaction(x, where). Q is u, u_x, stress_xy, von_mises and so on."},
    {"", "Seed", "1", "", "Of all sampling and training."},

    {"Mesh", "File", "", "", "A Gmsh .msh file, relative to this one. Or else:"},
    {"Mesh", "Generator", "", "", "A function of deal.II's GridGenerator."},
    {"Mesh", "Arguments", "", "", "The generator's arguments, with : between them."},
    {"Mesh", "Dimension", "automatic", "automatic|2|3",
     "Of a generated mesh: by default 3 for elasticity, and else 2."},
    {"Mesh", "Refinements", "0", "", "Global refinements; by default none."},
    {"Mesh", "Degree", "1", "", "Of the Lagrange elements."},
    {"Mesh", "Map", "", "",
     "The physical point as formulas of the mesh point, such as L*x, y*(1 + a*x)."},

    {"Material", "Conductivity", "", "",
     "k in -div(k grad u) + c u = f: one formula, or kxx, kyy, kxy, or kxx, kyy, kzz, kxy, kxz, "
     "kyz. Materials, loads and boundary entries are lists such as steel: 50; *: 1 + x."},
    {"Material", "Reaction", "", "", "c."},
    {"Material", "Young modulus", "", "", "For elasticity."},
    {"Material", "Poisson ratio", "", "", "For elasticity."},

    {"Loads", "Source", "", "", "f."},
    {"Loads", "Body force", "", "", "Force per volume, a formula per component."},

    {"Boundary", "Value", "", "", "u = g. Boundaries with no entry are insulated or free."},
    {"Boundary", "Flux", "", "", "k du/dn = g, the flow in."},
    {"Boundary", "Convection", "", "", "h, u_ambient for -k du/dn = h (u - u_ambient)."},
    {"Boundary", "Displacement", "", "",
     "Per component a formula or free; or one formula for all."},
    {"Boundary", "Traction", "", "", "Force per area, a formula per component."},
    {"Boundary", "Pressure", "", "", "Positive pushes on the body."},

    {"Solver", "Method", "automatic", "automatic|direct|multigrid", "Of the finite-element solves."},
    {"Solver", "Ranks per solve", "automatic", "",
     "MPI ranks that share a solve. Such groups solve side by side."},

    {"Reduced basis", "Method", "automatic", "automatic|greedy|pod",
     "By default greedy where the problem separates or interpolates well."},
    {"Reduced basis", "Tolerance", "automatic", "",
     "Target for error_bound: by default 1e-4 for the greedy. 0 fills the basis."},
    {"Reduced basis", "Maximum size", "automatic", "", "By default 500."},
    {"Reduced basis", "Training points", "automatic", "", "The points that the greedy searches."},
    {"Reduced basis", "Dual correction", "automatic", "automatic|true|false",
     "Whether linear outputs get dual bases, for much tighter bounds."},

    {"Network", "Train", "true", "true|false", "Whether the model gets a network."},
    {"Network", "Labels", "automatic", "automatic|snapshots|reduced|ritz", "What it learns from."},
    {"Network", "Snapshots", "automatic", "", "Finite-element solves for POD and for labels."},
    {"Network", "Time limit", "automatic", "",
     "Seconds of training. Without it a step count decides, and runs repeat exactly."},
    {"Network", "Steps", "automatic", "", "Of the optimiser."},
    {"Network", "Optimizer", "automatic", "automatic|soap|adam|sgd", "By default SOAP."},
    {"Network", "Learning rate", "automatic", "", "The peak of a short rise and a linear decay."},
    {"Network", "Batch size", "automatic", "", "Points per step."},
    {"Network", "Width", "automatic", "", "Units in each hidden layer."},
    {"Network", "Depth", "automatic", "", "Hidden layers."},
    {"Network", "Activation", "automatic", "automatic|relu|silu|tanh|gated", "Of the hidden layers."},
    {"Network", "L1 penalty", "0", "", "Weight in the loss of the sum of the weights' magnitudes."},
    {"Network", "L2 penalty", "0", "", "Weight in the loss of the sum of the weights' squares."},
    {"Network", "Density", "1", "", "The share of each layer's weights that may be non-zero."},
    {"Network", "Sparsity", "pruning", "pruning|fixed mask", "How a density below 1 is reached."}};
  // clang-format on
} // namespace ersatz::internal
