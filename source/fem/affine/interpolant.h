#pragma once

#include <ersatz/system/communicator.h>

namespace ersatz::fem
{
  /**
   * Empirical interpolation of a family of functions, known by their values at points that are
   * shared out over the ranks. Its cost is that of matrix products, and it keeps only a batch of
   * samples. All functions that compute are collective.
   */
  class Interpolant
  {
  public:
    /// Fills each row of the view with a sample's values, from the sample of the given number on.
    using Sampler = std::function<void(std::size_t, View)>;

    /// A point at which a function must be evaluated to be interpolated.
    struct Site
    {
      unsigned int rank  = 0;
      std::size_t  point = 0;
    };

    struct Limits
    {
      /// Of the largest error, relative to the sample's largest value.
      double      tolerance     = 1e-5;
      std::size_t n_max_sites   = 100;
      std::size_t n_max_samples = 100000;
    };

    /// Adds sites until some hundred fresh samples in a row meet the tolerance, or a limit is hit.
    Interpolant(std::size_t         n_points,
                const Sampler      &sampler,
                const Limits       &limits,
                const Communicator &communicator);

    [[nodiscard]] const std::vector<Site> &
    sites() const
    {
      return chosen_sites;
    }

    /// The largest relative error of the last samples, before they could add a site.
    [[nodiscard]] double
    error() const
    {
      return fresh_error;
    }

    /// For each site, the function that is 1 there and 0 at the others.
    [[nodiscard]] Matrix
    cardinal_functions() const;

  private:
    [[nodiscard]] Vector
    largest_magnitudes(ConstView samples) const;
    void
    normalize(View samples) const;
    void
    subtract_interpolants(View samples) const;

    /// From values at the sites, a row per function, to coefficients of the basis.
    void
    to_coefficients(Matrix &values) const;

    /// Adds the residual in row @p worst to the basis, and takes it out of all rows.
    void
    add_site(Matrix &residuals, std::size_t worst);

    Communicator      ranks;
    std::vector<Site> chosen_sites;
    double            fresh_error = 0;

    /// Each row is 1 at its site and 0 at the earlier ones.
    Matrix basis;

    /// For each site, the values there of the rows before its own.
    std::vector<Vector> values_at_site;
  };
} // namespace ersatz::fem
