// Ranks: 1 3
#include <ersatz/fem/random_field.h>

#include "fem/correlation.h"
#include "fem/node_clusters.h"
#include "support/refusal.h"

#include <cmath>
#include <map>

namespace ersatz::tests
{
  namespace
  {
    using Covariance = RandomField::Covariance;

    std::unique_ptr<Discretization>
    rectangle(const std::string &cells, const std::string &corner, MPI_Comm ranks = MPI_COMM_WORLD)
    {
      return Discretization::create(
        {"", "", "subdivided_hyper_rectangle", cells + " : 0, 0 : " + corner + " : false"}, 1,
        ranks);
    }

    /// Eigenvalue @p k, from 0, of exp(-c |x - y|) on [0, 1], and the frequency w of its
    /// eigenfunction w cos(w x) + c sin(w x).
    std::pair<double, double>
    exponential_eigenpair(double c, unsigned int k)
    {
      double w = 1;
      for (int i = 0; i < 200; ++i)
        w = k * M_PI + 2 * std::atan(c / w);
      return {2 * c / (c * c + w * w), w};
    }
  } // namespace

  TEST(RandomField, MaternCorrelationsMatchTheirClosedForms)
  {
    const auto correlation = [](double nu, double r) {
      double value = r * r;
      internal::correlation_of({"g", Covariance::matern, nu, {}, 1, 1, 0, ""})(&value, 1);
      return value;
    };
    for (const double r : {0., 1e-4, 0.7, 4., 1e3})
      {
        const double s = std::sqrt(5.) * r;
        EXPECT_NEAR(correlation(0.5, r), std::exp(-r), 1e-10);
        EXPECT_NEAR(correlation(2.5, r), (1 + s + s * s / 3) * std::exp(-s), 1e-10);
        EXPECT_NEAR(correlation(50, r), std::exp(-r * r / 2), 5e-3);
      }
  }

  TEST(RandomField, ExponentialModesOnAThinStripMatchTheClosedForm)
  {
    const auto             mesh = rectangle("1500, 1", "1, 1e-5");
    const RandomFieldModes modes =
      expand({"g", Covariance::matern, 0.5, {0.25}, 3, 10, 0, ""}, *mesh);
    double total = 0;
    for (unsigned int k = 0; k < 10; ++k)
      {
        const auto [eigenvalue, w] = exponential_eigenpair(4, k);
        const double scale         = 3 * std::sqrt(eigenvalue / ((w * w + 16) / 2 + 4));
        total += eigenvalue;
        double error_if_same = 0, error_if_opposite = 0;
        for (std::size_t i = 0; i < modes.nodal_values.n_rows(); ++i)
          {
            const double x     = mesh->node_points()(i, 0);
            const double exact = scale * (w * std::cos(w * x) + 4 * std::sin(w * x));
            error_if_same = std::max(error_if_same, std::abs(modes.nodal_values(i, k) - exact));
            error_if_opposite =
              std::max(error_if_opposite, std::abs(modes.nodal_values(i, k) + exact));
          }
        EXPECT_LT(std::min(error_if_same, error_if_opposite), 2e-3) << "mode " << k;
      }
    EXPECT_NEAR(modes.variance_kept, total, 2e-4);
  }

  TEST(RandomField, EnoughModesReproduceAnAnisotropicCovariance)
  {
    const auto             mesh = rectangle("40, 30", "2, 1");
    const RandomFieldModes modes =
      expand({"g", Covariance::squared_exponential, 0, {2, 0.5}, 2, 80, 0, ""}, *mesh);
    const Matrix &points = mesh->node_points();
    for (std::size_t i = 0; i < points.n_rows(); ++i)
      {
        double covariance = 0;
        for (unsigned int k = 0; k < 80; ++k)
          covariance += modes.nodal_values(0, k) * modes.nodal_values(i, k);
        const double r =
          std::hypot((points(i, 0) - points(0, 0)) / 2, (points(i, 1) - points(0, 1)) / 0.5);
        EXPECT_NEAR(covariance, 4 * std::exp(-r * r / 2), 1e-6);
      }
    EXPECT_NEAR(modes.variance_kept, 1, 1e-8);
  }

  // A square has pairs of equal eigenvalues, and 7 modes part such a pair. Moving its corner by
  // a rounding error changes what LAPACK returns for them.
  TEST(RandomField, ModesDependNeitherOnThePartitionNorOnRounding)
  {
    const RandomField field{"g", Covariance::matern, 1.5, {0.3}, 1, 7, 0, ""};
    for (const char *cells : {"12, 12", "40, 40"})
      {
        const auto   shared   = rectangle(cells, "1, 1");
        const auto   alone    = rectangle(cells, "1.000000000000001, 1", MPI_COMM_SELF);
        const Matrix values   = expand(field, *shared).nodal_values;
        const Matrix expected = expand(field, *alone).nodal_values;

        std::map<std::uint64_t, std::size_t> node_of;
        for (const std::uint64_t key : alone->node_keys())
          node_of.emplace(key, node_of.size());
        double error = 0;
        for (std::size_t i = 0; i < shared->n_owned_nodes(); ++i)
          for (unsigned int k = 0; k < field.n_modes; ++k)
            error += std::abs(values(i, k) - expected(node_of.at(shared->node_keys()[i]), k));
        EXPECT_LT(error / values.size(), 1e-9) << cells;
      }
  }

  TEST(RandomField, QuadraticTrianglesGetPositiveShares)
  {
    const auto mesh = Discretization::create(
      {"", "", "subdivided_hyper_cube_with_simplices", "4 : 0 : 1 : false"}, 2, MPI_COMM_WORLD);
    EXPECT_THAT(internal::lumped_shares(*mesh), testing::Each(testing::Gt(1e-3)));
  }

  TEST(RandomField, IsRefusedIfItDoesNotFitTheMesh)
  {
    const auto mesh      = rectangle("2, 2", "1, 1");
    const auto expanding = [&](const Vector &lengths, unsigned int n_modes) {
      return [=, &mesh] {
        return expand({"g", Covariance::matern, 1.5, lengths, 1, n_modes, 0, "a.prm"}, *mesh);
      };
    };
    EXPECT_THAT(expanding({1}, 10), is_refused_with("a.prm", "10 modes", "to 9"));
    EXPECT_THAT(expanding({1, 1, 1}, 2), is_refused_with("3 lengths"));
  }
} // namespace ersatz::tests
