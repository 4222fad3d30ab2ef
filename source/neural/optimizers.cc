#include "neural/optimizers.h"

#include <ersatz/base/dense_algebra.h>

#include <algorithm>
#include <cmath>

namespace ersatz::neural
{
  namespace
  {
    class PlainDescent : public Descent
    {
    public:
      void
      make_direction(FloatMatrix &) override
      {}
    };

    class Adam : public Descent
    {
    public:
      Adam(std::size_t n_rows, std::size_t n_columns)
        : means(n_rows, n_columns)
        , squares(n_rows, n_columns)
      {}

      void
      make_direction(FloatMatrix &gradient) override
      {
        MomentRates rates{0.95F, 0.99F, 1, 1e-12F};
        ++n_steps;
        rates.gain = static_cast<float>(std::sqrt(1 - std::pow(rates.second_decay, n_steps)) /
                                        (1 - std::pow(rates.first_decay, n_steps)));
        adam_direction(rates, gradient.size(), means.data(), squares.data(), gradient.data());
      }

      FloatMatrix means;
      FloatMatrix squares;
      std::size_t n_steps = 0;
    };

    /**
     * One-sided SOAP (Vyas et al., 2024): Adam on Q G, where the rows of Q are the eigenvectors of
     * the running mean of G G^T, on the side of the layer's inputs. Both moments stay in that
     * basis. Turning the other side too gains less per step than it costs.
     */
    class Soap : public Descent
    {
    public:
      Soap(std::size_t n_rows, std::size_t n_columns)
        : adam(n_rows, n_columns)
        , covariance(n_rows, n_rows)
        , basis(n_rows, n_rows)
        , rotated(n_rows, n_columns)
      {
        for (std::size_t k = 0; k < n_rows; ++k)
          basis(k, k) = 1;
      }

      void
      make_direction(FloatMatrix &gradient) override
      {
        // The basis settles as training goes on, so it is renewed ever more rarely.
        const std::size_t period = std::clamp<std::size_t>(adam.n_steps / 8, 4, 100);
        if (adam.n_steps % (1 + period / 10) == 0)
          {
            combine(covariance.size(), 0, basis.data(), 0.9F, covariance.data());
            multiply_tiled(gradient, gradient.view().transposed(), covariance, Start::result);
          }
        if (adam.n_steps >= last_renewal + period)
          renew_basis();

        multiply_tiled(basis, gradient, rotated);
        adam.make_direction(rotated);
        multiply_tiled(basis.view().transposed(), rotated, gradient);
      }

    private:
      /// The means turn with the basis; the squares turn as the variances of independent entries.
      void
      renew_basis()
      {
        last_renewal         = adam.n_steps;
        FloatMatrix renewed  = symmetric_eigenpairs(covariance.view()).vectors;
        FloatMatrix overlaps = renewed;
        multiply_tiled(renewed, basis.view().transposed(), overlaps);
        basis = std::move(renewed);

        multiply_tiled(overlaps, adam.means, rotated);
        std::swap(adam.means, rotated);
        scale_entries(overlaps.size(), overlaps.data(), overlaps.data());
        multiply_tiled(overlaps, adam.squares, rotated);
        std::swap(adam.squares, rotated);
      }

      Adam        adam;
      FloatMatrix covariance;
      FloatMatrix basis;
      FloatMatrix rotated;
      std::size_t last_renewal = 0;
    };
  } // namespace

  std::unique_ptr<Descent>
  Descent::create(TrainingOptions::Optimizer optimizer, std::size_t n_rows, std::size_t n_columns)
  {
    if (optimizer == TrainingOptions::Optimizer::soap)
      return std::make_unique<Soap>(n_rows, n_columns);
    if (optimizer == TrainingOptions::Optimizer::adam)
      return std::make_unique<Adam>(n_rows, n_columns);
    return std::make_unique<PlainDescent>();
  }
} // namespace ersatz::neural
