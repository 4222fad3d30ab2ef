#include "fem/affine/interpolant.h"

#include <ersatz/base/dense_algebra.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ersatz::fem
{
  namespace
  {
    /// So many batches in a row must pass.
    constexpr std::size_t n_clean_batches = 12;

    std::size_t
    index_of_largest(const Vector &values)
    {
      return std::max_element(values.begin(), values.end()) - values.begin();
    }
  } // namespace

  Interpolant::Interpolant(std::size_t         n_points,
                           const Sampler      &sampler,
                           const Limits       &limits,
                           const Communicator &communicator)
    : ranks(communicator)
    , basis(0, n_points)
  {
    const auto batch_size =
      static_cast<std::size_t>(std::clamp(3e7 / (ranks.max(n_points) + 1), 8.0, 48.0));

    // The first row carries the worst residual of one batch into the next.
    Matrix      residuals(1 + batch_size, n_points);
    std::size_t n_passed = 0;
    for (std::size_t first = 0; first < limits.n_max_samples && n_passed < n_clean_batches;
         first += batch_size)
      {
        residuals.resize_rows(1 + std::min(batch_size, limits.n_max_samples - first));
        const View fresh = residuals.view().rows(1, residuals.n_rows() - 1);
        sampler(first, fresh);
        normalize(fresh);
        subtract_interpolants(fresh);

        Vector       errors = largest_magnitudes(residuals);
        const double error  = errors[index_of_largest(errors)];
        fresh_error         = n_passed > 0 ? std::max(fresh_error, error) : error;
        if (error <= limits.tolerance)
          {
            ++n_passed;
            continue;
          }
        n_passed = 0;
        if (chosen_sites.size() == limits.n_max_sites)
          break;

        // Going deeper into one batch would spend sites on what is not the worst of the family.
        const double enough = std::max(limits.tolerance / 2, error / 8);
        while (chosen_sites.size() < limits.n_max_sites &&
               errors[index_of_largest(errors)] > enough)
          {
            add_site(residuals, index_of_largest(errors));
            errors = largest_magnitudes(residuals);
          }
        if (const std::size_t worst = index_of_largest(errors); worst > 0)
          std::copy_n(residuals.row(worst), n_points, residuals.row(0));
      }
  }

  Vector
  Interpolant::largest_magnitudes(ConstView samples) const
  {
    // Several running maxima, so that no comparison waits for the one before.
    constexpr std::size_t n_strands = 8;
    Vector                result(samples.n_rows);
    for (std::size_t s = 0; s < samples.n_rows; ++s)
      {
        const double *row                = samples.rows(s, 1).data;
        double        strands[n_strands] = {};
        std::size_t   p                  = 0;
        for (; p + n_strands <= samples.n_columns; p += n_strands)
          for (std::size_t k = 0; k < n_strands; ++k)
            strands[k] = std::max(strands[k], std::abs(row[p + k]));
        for (; p < samples.n_columns; ++p)
          strands[0] = std::max(strands[0], std::abs(row[p]));
        result[s] = *std::max_element(strands, strands + n_strands);
      }
    ranks.max(result.data(), result.size());
    return result;
  }

  void
  Interpolant::normalize(View samples) const
  {
    const Vector sizes = largest_magnitudes(samples);
    for (std::size_t s = 0; s < samples.n_rows; ++s)
      {
        const double factor = std::isnormal(sizes[s]) ? 1 / sizes[s] : 0;
        double      *row    = samples.rows(s, 1).data;
        for (std::size_t p = 0; p < samples.n_columns; ++p)
          row[p] *= factor;
      }
  }

  void
  Interpolant::to_coefficients(Matrix &values) const
  {
    for (std::size_t s = 0; s < values.n_rows(); ++s)
      for (std::size_t m = 0; m < chosen_sites.size(); ++m)
        values(s, m) -= std::inner_product(values_at_site[m].begin(), values_at_site[m].end(),
                                           values.row(s), 0.0);
  }

  void
  Interpolant::subtract_interpolants(View samples) const
  {
    Matrix             values(samples.n_rows, chosen_sites.size());
    const unsigned int rank = ranks.rank();
    for (std::size_t m = 0; m < chosen_sites.size(); ++m)
      for (std::size_t s = 0; s < samples.n_rows && chosen_sites[m].rank == rank; ++s)
        values(s, m) = samples(s, chosen_sites[m].point);
    ranks.sum(values.data(), values.size());
    to_coefficients(values);
    multiply(values, basis, samples, -1, 1);
  }

  void
  Interpolant::add_site(Matrix &residuals, std::size_t worst)
  {
    const std::size_t n_points = basis.n_columns();
    const double     *row      = residuals.row(worst);
    const double     *largest  = std::max_element(
           row, row + n_points, [](double a, double b) { return std::abs(a) < std::abs(b); });
    const Site site = {ranks.rank_of_max(n_points > 0 ? std::abs(*largest) : 0),
                       static_cast<std::size_t>(largest - row)};

    Vector of_basis, of_residuals;
    for (std::size_t m = 0; m < basis.n_rows() && site.rank == ranks.rank(); ++m)
      of_basis.push_back(basis(m, site.point));
    for (std::size_t s = 0; s < residuals.n_rows() && site.rank == ranks.rank(); ++s)
      of_residuals.push_back(residuals(s, site.point));
    ranks.broadcast(of_basis, site.rank);
    ranks.broadcast(of_residuals, site.rank);

    Vector added(row, row + n_points);
    for (double &value : added)
      value /= of_residuals[worst];
    basis.append_rows(as_row(added));
    chosen_sites.push_back(site);
    values_at_site.push_back(std::move(of_basis));
    for (std::size_t s = 0; s < residuals.n_rows(); ++s)
      {
        const double factor   = of_residuals[s];
        double      *residual = residuals.row(s);
        for (std::size_t p = 0; p < n_points; ++p)
          residual[p] -= factor * added[p];
      }
  }

  Matrix
  Interpolant::cardinal_functions() const
  {
    Matrix coefficients(chosen_sites.size(), chosen_sites.size());
    for (std::size_t m = 0; m < chosen_sites.size(); ++m)
      coefficients(m, m) = 1;
    to_coefficients(coefficients);
    return product(coefficients, basis);
  }
} // namespace ersatz::fem
