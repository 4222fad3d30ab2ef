// Ranks: 1 3
#include <ersatz/base/dense_algebra.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/sampling.h>
#include <ersatz/system/coercivity.h>

#include "support/refusal.h"
#include "support/thermal_block.h"

namespace ersatz::tests
{
  namespace
  {
    constexpr unsigned int n_cells = 6;
    constexpr unsigned int n_dofs  = (n_cells + 1) * (n_cells + 1);

    /// Coefficients and their matrices, on the unit square.
    using Terms = std::vector<std::pair<std::string, EntryMap>>;

    EntryMap
    block(unsigned int index, unsigned int n_blocks_per_side = 2)
    {
      return ThermalBlock{n_cells, n_blocks_per_side, n_blocks_per_side}.stiffness(index);
    }

    EntryMap
    lumped_mass()
    {
      EntryMap entries;
      for (unsigned int i = 0; i < n_dofs; ++i)
        entries[i][i] = 1. / n_cells / n_cells;
      return entries;
    }

    /// Of the form u_x v_y + u_y v_x, which is indefinite.
    EntryMap
    mixed_derivative()
    {
      EntryMap entries;
      for (unsigned int j = 0; j < n_cells; ++j)
        for (unsigned int i = 0; i < n_cells; ++i)
          for (unsigned int a = 0; a < 4; ++a)
            for (unsigned int b = 0; b < 4; ++b)
              entries[i + a % 2 + (n_cells + 1) * (j + a / 2)]
                     [i + b % 2 + (n_cells + 1) * (j + b / 2)] +=
                (a % 2 - 0.5) * ((b & 2) - 1.) / 2 + ((a & 2) - 1.) * (b % 2 - 0.5) / 2;
      return entries;
    }

    /// The first @p n_fixed nodes are fixed: by default one side.
    std::unique_ptr<AffineSystem>
    make_system(const std::string &parameters,
                const Terms       &terms,
                unsigned int       n_fixed = n_cells + 1)
    {
      const auto        partition = even_partition(MPI_COMM_WORLD, n_dofs);
      std::vector<bool> fixed;
      for (const std::uint32_t i : partition->owned)
        fixed.push_back(i < n_fixed);
      const ParameterSpace space(parameters);
      auto                 system =
        std::make_unique<AffineSystem>(space, partition, fixed, FieldLayout(), SolverOptions());
      for (const auto &[coefficient, entries] : terms)
        system->add_operator(parse_formula(coefficient, space.symbols()),
                             matrix_from(partition, entries));
      return system;
    }

    /// The free rows and columns of the operator.
    Matrix
    dense_operator(const ParameterSpace &space, const Terms &terms, const Vector &point)
    {
      const unsigned int first = n_cells + 1;
      Matrix             matrix(n_dofs - first, n_dofs - first);
      for (const auto &[coefficient, entries] : terms)
        {
          const double weight = evaluate(parse_formula(coefficient, space.symbols()), point);
          for (const auto &[i, row] : entries)
            for (const auto &[j, value] : row)
              if (i >= first && j >= first)
                matrix(i - first, j - first) += weight * value;
        }
      return matrix;
    }

    /// Compares with LAPACK's eigenvalues, at corners and at points that the search has not seen.
    void
    expect_true_and_sharp(const ParameterSpace &space,
                          const Terms          &terms,
                          const Coercivity     &bounds,
                          double                sharpness)
    {
      auto [values, whitening] =
        symmetric_eigenpairs(dense_operator(space, terms, space.center()).view());
      for (std::size_t i = 0; i < values.size(); ++i)
        for (std::size_t j = 0; j < values.size(); ++j)
          whitening(i, j) /= std::sqrt(values[i]);

      Matrix points = random_points(space, 25, 99);
      points.append_rows(corner_points(space, 8, 99));
      for (std::size_t i = 0; i < points.n_rows(); ++i)
        {
          const Vector point(points.row(i), points.row(i + 1));
          const Matrix half = product(whitening, dense_operator(space, terms, point));
          const Vector spectrum =
            symmetric_eigenpairs(product(half, whitening.view().transposed()).view()).values;
          SCOPED_TRACE(space.describe(point));
          EXPECT_LE(evaluate(bounds.lower, point), spectrum.back() * (1 + 1e-11));
          EXPECT_GE(evaluate(bounds.lower, point), spectrum.back() * sharpness);
          EXPECT_GE(evaluate(bounds.upper, point), spectrum.front() * (1 - 1e-11));
        }
    }

    void
    expect_proved(const std::string &parameters, const Terms &terms, double sharpness = 0.4)
    {
      const auto system = make_system(parameters, terms);
      EXPECT_TRUE(system->coercivity().proved);
      expect_true_and_sharp(system->space(), terms, system->coercivity(), sharpness);
    }

    const Terms anisotropic = {
      {"1", block(0, 1)}, {"a", mixed_derivative()}, {"-w", lumped_mass()}};
  } // namespace

  TEST(Coercivity, PositiveCoefficientsOfSemidefiniteTermsGiveTheExactConstant)
  {
    expect_proved("k[4] in [1e8, 2e11] log",
                  {{"k[0]", block(0)}, {"k[1]", block(1)}, {"k[2]", block(2)}, {"k[3]", block(3)}},
                  0.9999);
  }

  TEST(Coercivity, AnIndefiniteTermWithAPositiveCoefficientIsNotTakenForSemidefinite)
  {
    expect_proved("a in [0.1, 0.9]", {{"1", block(0, 1)}, {"a", mixed_derivative()}});
  }

  TEST(Coercivity, CoefficientsMayVanishOrChangeSign)
  {
    expect_proved("a in [-0.6, 0.6]; w in [-3, 0.5]", anisotropic);
    expect_proved("h in [0, 500]", {{"2e11", block(0, 1)}, {"2e11 * h", lumped_mass()}, {"h", {}}});
    expect_proved("k[3] in [-0.95, 20]",
                  {{"1", block(0, 1)}, {"k[0]", block(0)}, {"k[1]", block(1)}, {"k[2]", block(3)}});
    expect_proved(
      "t in [0, 6.3]; r in [0, 0.7]",
      {{"1", block(0, 1)}, {"r * cos(t)", block(0)}, {"r * sin(t)", mixed_derivative()}});
  }

  TEST(Coercivity, ManyBlocksOfHighContrastWithANegativeTermAreBounded)
  {
    Terms terms = {{"-w", lumped_mass()}};
    for (unsigned int i = 0; i < 9; ++i)
      terms.emplace_back("k[" + std::to_string(i) + "]", block(i, 3));
    expect_proved("k[9] in [0.1, 10] log; w in [0, 0.1]", terms, 0.2);
  }

  TEST(Coercivity, WithoutFactorisationsTheResultIsCalledAnEstimate)
  {
    const auto        system = make_system("a in [-0.6, 0.6]; w in [-3, 0.5]", anisotropic);
    CoercivityOptions options;
    options.n_max_proved_dofs = 10;
    options.sharpness         = 0.8;
    const Coercivity estimate = successive_constraints(*system, options);
    EXPECT_FALSE(estimate.proved);
    expect_true_and_sharp(system->space(), anisotropic, estimate, 0.7);
  }

  TEST(Coercivity, TooLittleWorkIsRefusedRatherThanGivingAUselessBound)
  {
    CoercivityOptions options;
    options.n_max_eigenproblems = 1;
    const auto system =
      make_system("k in [-0.95, 20]; a in [-0.04, 0.04]",
                  {{"1", block(0, 1)}, {"k", block(0)}, {"a", mixed_derivative()}});
    EXPECT_THAT([&] { (void)successive_constraints(*system, options); },
                is_refused_with("could not be shown"));
  }

  TEST(Coercivity, WhatIsNotCoerciveOrNotSymmetricIsRefusedWithTheReason)
  {
    const auto finding = [](const std::string &parameters, const Terms &terms,
                            unsigned int n_fixed = n_cells + 1) {
      return [=] { (void)make_system(parameters, terms, n_fixed)->coercivity(); };
    };
    EXPECT_THAT(finding("a in [0, 0]; w in [0, 3]", anisotropic),
                is_refused_with("not coercive", "w = "));
    EXPECT_THAT(finding("a in [0, 0]; w in [0, 30]", anisotropic),
                is_refused_with("not coercive", "w = 15"));
    EXPECT_THAT(finding("k in [0, 1]", {{"k", block(0, 1)}}),
                is_refused_with("not coercive", "k = 0"));
    EXPECT_THAT(finding("k in [0, 1]", {{"abs(k - 0.3141) - 1e-7", block(0, 1)}}),
                is_refused_with("not coercive", "k = 0.314"));
    for (const char *scale : {"k", "k / 3", "7e10 * k"})
      EXPECT_THAT(finding("k in [1, 2]", {{scale, block(0, 1)}}, 0),
                  is_refused_with("not coercive"));
    EXPECT_THAT(finding("k in [1, 2]", {{"1", block(0, 1)}, {"k", {{20, {{21, 1e-3}}}}}}),
                is_refused_with("coefficient k", "not symmetric"));
  }
} // namespace ersatz::tests
