#include "neural/directions.h"

#include <ersatz/base/dense_algebra.h>

#include "neural/propagation.h"

#include <algorithm>
#include <numeric>

namespace ersatz::neural
{
  namespace
  {
    /// The mean of c c^T, where c is a label's coefficients over its norm.
    Matrix
    second_moments(const LabelledPoints &labels)
    {
      const std::size_t size     = labels.coefficients.n_columns();
      const std::size_t n_labels = labels.coefficients.n_rows();
      Matrix            moments(size, size);
      for (std::size_t first = 0; first < n_labels; first += 1024)
        {
          Matrix block(
            labels.coefficients.view().rows(first, std::min<std::size_t>(1024, n_labels - first)));
          for (std::size_t i = 0; i < block.n_rows(); ++i)
            for (std::size_t k = 0; k < size && labels.norms[first + i] > 0; ++k)
              block(i, k) /= labels.norms[first + i];
          multiply(block.view().transposed(), block, moments, 1. / n_labels, 1);
        }
      return moments;
    }

    /// The fewest leading @p energies, at least one, that leave at most @p allowed.
    std::size_t
    n_needed(const Vector &energies, double allowed)
    {
      std::size_t count = energies.size();
      for (double tail = 0; count > 1 && (tail += energies[count - 1]) <= allowed;)
        --count;
      return count;
    }

    /// The first process's @p matrix: another's eigenvectors could differ in sign.
    void
    agree_on(Matrix &matrix, const TrainingTeam &team)
    {
      FloatMatrix high(matrix.n_rows(), matrix.n_columns());
      FloatMatrix low = high;
      for (std::size_t i = 0; i < matrix.size() && team.rank == 0; ++i)
        {
          high.data()[i] = static_cast<float>(matrix.data()[i]);
          low.data()[i]  = static_cast<float>(matrix.data()[i] - high.data()[i]);
        }
      team.sum(high.data(), high.size());
      team.sum(low.data(), low.size());
      for (std::size_t i = 0; i < matrix.size(); ++i)
        matrix.data()[i] = double{high.data()[i]} + low.data()[i];
    }
  } // namespace

  Matrix
  choose_directions(const LabelledPoints  &labels,
                    const DirectionLimits &limits,
                    const TrainingTeam    &team)
  {
    const Matrix moments = second_moments(labels);
    Vector       diagonal(moments.n_rows());
    for (std::size_t k = 0; k < diagonal.size(); ++k)
      diagonal[k] = moments(k, k);
    if (diagonal.empty())
      return {};

    // A relative error of 3e-5 is below what training in single precision reaches.
    const double negligible = 1e-9 * std::accumulate(diagonal.begin(), diagonal.end(), 0.);
    if (!limits.may_rotate)
      {
        const std::size_t size = limits.n_active.value_or(n_needed(diagonal, negligible));
        Matrix            identity(size, size);
        for (std::size_t k = 0; k < size; ++k)
          identity(k, k) = 1;
        return identity;
      }

    const Vector energies = symmetric_eigenpairs(moments).values;
    const auto   lost_by  = [&](std::size_t n_kept) {
      return std::accumulate(energies.begin() + std::min(n_kept, energies.size()), energies.end(),
                                0.);
    };
    const double      out_of_reach = std::max(negligible, lost_by(limits.n_typical) / (20 * 20));
    const std::size_t count        = std::min(n_needed(energies, out_of_reach), limits.n_most);

    const std::size_t n_active =
      limits.n_active.value_or(n_needed(diagonal, std::max(negligible, lost_by(count) / 2)));

    Matrix directions =
      symmetric_eigenpairs(moments.view().rows(0, n_active).columns(0, n_active)).vectors;
    directions.resize_rows(std::min(count, n_active));
    agree_on(directions, team);
    return directions;
  }
} // namespace ersatz::neural
