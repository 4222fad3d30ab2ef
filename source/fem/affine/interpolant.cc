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

    /// The numbers of a state: so many, and then those of each site.
    constexpr std::size_t head_size = 5, site_size = 2 + std::tuple_size_v<JoinedPoints::Place>;

    std::size_t
    index_of_largest(const Vector &values)
    {
      return std::max_element(values.begin(), values.end()) - values.begin();
    }
  } // namespace

  Interpolant::Interpolant(const JoinedPoints &points,
                           const Sampler      &sampler,
                           const Limits       &limits,
                           const Communicator &communicator,
                           const Notes        &notes)
    : ranks(communicator)
    , basis(0, points.size())
  {
    const auto batch_size =
      static_cast<std::size_t>(std::clamp(3e7 / (ranks.max(points.size()) + 1), 8.0, 48.0));

    // The first row carries the worst residual of one batch into the next.
    Matrix residuals(1, points.size());
    if (const std::optional<Vector> earlier = notes.find("search"))
      residuals = replay(*earlier, points, sampler);
    while (n_samples < limits.n_max_samples && n_passed < n_clean_batches)
      {
        const std::size_t count = std::min(batch_size, limits.n_max_samples - n_samples);
        residuals.resize_rows(1 + count);
        draw(sampler, n_samples, residuals.view().rows(1, count));
        subtract_interpolants(residuals.view().rows(1, count));

        const Vector errors = largest_magnitudes(residuals);
        const double error  = errors[index_of_largest(errors)];
        fresh_error         = n_passed > 0 ? std::max(fresh_error, error) : error;
        n_passed            = error <= limits.tolerance ? n_passed + 1 : 0;
        if (n_passed == 0 && chosen_sites.size() == limits.n_max_sites)
          n_samples = limits.n_max_samples;
        else if (n_passed == 0)
          add_sites(residuals, errors, points, limits);
        n_samples += count;
        notes.put("search", state());
      }
  }

  void
  Interpolant::draw(const Sampler &sampler, std::size_t first, View rows) const
  {
    sampler(first, rows);
    normalize(rows);
  }

  void
  Interpolant::add_sites(Matrix             &residuals,
                         Vector              errors,
                         const JoinedPoints &points,
                         const Limits       &limits)
  {
    const auto origin = [&, n_before = chosen_sites.size()](std::size_t row) {
      return row == 0 ? carried : Draw{n_samples + row - 1, n_before};
    };

    // Going deeper into one batch would spend sites on what is not the worst of the family.
    std::size_t  worst  = index_of_largest(errors);
    const double enough = std::max(limits.tolerance / 2, errors[worst] / 8);
    while (chosen_sites.size() < limits.n_max_sites && errors[worst] > enough)
      {
        const Site site = site_of_largest(residuals, worst);
        Vector     note = {static_cast<double>(origin(worst).sample),
                           static_cast<double>(origin(worst).n_sites)};
        if (site.rank == ranks.rank())
          for (const double value : points.place_of(site.point))
            note.push_back(value);
        ranks.broadcast(note, site.rank);
        history.insert(history.end(), note.begin(), note.end());

        add_site(residuals, worst, site);
        errors = largest_magnitudes(residuals);
        worst  = index_of_largest(errors);
      }
    carried = origin(worst);
    if (worst > 0)
      std::copy_n(residuals.row(worst), points.size(), residuals.row(0));
  }

  Vector
  Interpolant::state() const
  {
    Vector numbers = {fresh_error};
    for (const std::size_t count : {n_samples, n_passed, carried.sample, carried.n_sites})
      numbers.push_back(static_cast<double>(count));
    numbers.insert(numbers.end(), history.begin(), history.end());
    return numbers;
  }

  Matrix
  Interpolant::replay(const Vector       &earlier_state,
                      const JoinedPoints &points,
                      const Sampler      &sampler)
  {
    const auto count = [&](std::size_t i) { return static_cast<std::size_t>(earlier_state[i]); };
    fresh_error      = earlier_state[0];
    n_samples        = count(1);
    n_passed         = count(2);
    carried          = {count(3), count(4)};
    history.assign(earlier_state.begin() + head_size, earlier_state.end());
    std::vector<Draw> draws;
    for (std::size_t i = head_size; i < earlier_state.size(); i += site_size)
      draws.push_back({count(i), count(i + 1)});
    draws.push_back(carried);

    // The rows are of the draws that are made but not yet used.
    Matrix                   residuals(0, points.size());
    std::vector<std::size_t> draw_of_row;
    for (std::size_t m = 0;; ++m)
      {
        const std::size_t n_old = residuals.n_rows();
        for (std::size_t d = m; d < draws.size(); ++d)
          if (draws[d].n_sites == m)
            draw_of_row.push_back(d);
        residuals.resize_rows(draw_of_row.size());
        for (std::size_t row = n_old; row < draw_of_row.size(); ++row)
          draw(sampler, draws[draw_of_row[row]].sample, residuals.view().rows(row, 1));
        if (n_old < draw_of_row.size())
          subtract_interpolants(residuals.view().rows(n_old, draw_of_row.size() - n_old));
        if (m + 1 == draws.size())
          return residuals;

        const std::size_t row =
          std::find(draw_of_row.begin(), draw_of_row.end(), m) - draw_of_row.begin();
        add_site(residuals, row, points.find(&history[m * site_size + 2], ranks));
        draw_of_row[row] = draw_of_row.back();
        draw_of_row.pop_back();
        if (row < draw_of_row.size())
          std::copy_n(residuals.row(draw_of_row.size()), points.size(), residuals.row(row));
        residuals.resize_rows(draw_of_row.size());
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

  Interpolant::Site
  Interpolant::site_of_largest(const Matrix &residuals, std::size_t row) const
  {
    const double *first = residuals.row(row), *end = residuals.row(row + 1);
    const double *largest =
      std::max_element(first, end, [](double a, double b) { return std::abs(a) < std::abs(b); });
    return {ranks.rank_of_max(first < end ? std::abs(*largest) : 0),
            static_cast<std::size_t>(largest - first)};
  }

  void
  Interpolant::add_site(Matrix &residuals, std::size_t worst, const Site &site)
  {
    const std::size_t n_points = basis.n_columns();
    const double     *row      = residuals.row(worst);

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
