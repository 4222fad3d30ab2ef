#pragma once

#include "basis/checkpoint/notes.h"
#include "fem/physics/joined_points.h"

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
    using Site = JoinedPoints::Site;

    struct Limits
    {
      /// Of the largest error, relative to the sample's largest value.
      double      tolerance     = 1e-5;
      std::size_t n_max_sites   = 100;
      std::size_t n_max_samples = 100000;
    };

    /// Adds sites until some hundred fresh samples in a row meet the tolerance, or a limit is hit.
    /// It goes on from the sites in @p notes, whose topic must say which family and limits it is.
    Interpolant(const JoinedPoints &points,
                const Sampler      &sampler,
                const Limits       &limits,
                const Communicator &communicator,
                const Notes        &notes);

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
    /// Where a row of residuals stems from: a sample, which was drawn when there were so many
    /// sites.
    struct Draw
    {
      std::size_t sample  = 0;
      std::size_t n_sites = 0;
    };

    /// Fills @p rows with the samples from @p first on, relative to their sizes.
    void
    draw(const Sampler &sampler, std::size_t first, View rows) const;

    /// Adds the sites that the residuals of a batch call for, and moves the worst that is left to
    /// row 0. Its other rows are the samples from `n_samples` on.
    void
    add_sites(Matrix &residuals, Vector errors, const JoinedPoints &points, const Limits &limits);

    /// The state of the search, in numbers that do not depend on the ranks.
    [[nodiscard]] Vector
    state() const;

    /// Comes to @p earlier_state by the same arithmetic, but on the samples that gave a site alone.
    /// @return The residual that was carried over.
    [[nodiscard]] Matrix
    replay(const Vector &earlier_state, const JoinedPoints &points, const Sampler &sampler);

    [[nodiscard]] Site
    site_of_largest(const Matrix &residuals, std::size_t row) const;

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
    add_site(Matrix &residuals, std::size_t worst, const Site &site);

    Communicator      ranks;
    std::vector<Site> chosen_sites;
    double            fresh_error = 0;

    /// The samples so far, and how many batches of them in a row have passed.
    std::size_t n_samples = 0;
    std::size_t n_passed  = 0;

    /// Of the worst residual of one batch, which is carried into the next.
    Draw carried;

    /// For each site, its Draw and its place.
    Vector history;

    /// Each row is 1 at its site and 0 at the earlier ones.
    Matrix basis;

    /// For each site, the values there of the rows before its own.
    std::vector<Vector> values_at_site;
  };
} // namespace ersatz::fem
