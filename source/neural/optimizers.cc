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
        static const float b1 = 0.95, b2 = 0.99;
        MomentRates        rates{b1, b2, 1, 1e-12F};
        ++n_steps;
        rates.gain = static_cast<float>(std::sqrt(1 - std::pow(rates.second_decay, n_steps)) /
                                        (1 - std::pow(rates.first_decay, n_steps)));
        adam_direction(rates, gradient.size(), means.data(), squares.data(), gradient.data());
      }

      FloatMatrix means;
      FloatMatrix squares;
      std::size_t n_steps = 0;
    };

    /// The covariance of the gradient along its rows or its columns, and its eigenvectors.
    class Eigenbasis
    {
    public:
      /// Beyond this size a rotation costs more than it gains, and the side is left as it is.
      static constexpr std::size_t largest_size = 640;

      explicit Eigenbasis(std::size_t size)
        : covariance(size <= largest_size ? size : 0, size <= largest_size ? size : 0)
        , vectors(covariance)
      {
        for (std::size_t k = 0; k < vectors.n_rows(); ++k)
          vectors(k, k) = 1;
        pack();
      }

      [[nodiscard]] bool
      is_used() const
      {
        return vectors.size() > 0;
      }

      /// Each row of @p samples is one.
      void
      observe(ConstFloats samples)
      {
        if (!is_used())
          return;
        static const float decay = 0.9;
        combine(covariance.size(), 0, vectors.data(), decay, covariance.data());
        multiply_tiled(samples.transposed(), samples, covariance, Start::result);
      }

      /// Takes the present covariance's eigenvectors. Entry (i, j) of the result is the new one i
      /// times the old one j.
      FloatMatrix
      renew()
      {
        FloatMatrix overlaps(vectors.n_rows(), vectors.n_rows());
        if (is_used())
          {
            vectors = symmetric_eigenpairs(covariance.view()).vectors;
            multiply_tiled(vectors, into_basis, overlaps);
            pack();
          }
        return overlaps;
      }

      FloatMatrix covariance;

      /// A row each.
      FloatMatrix vectors;

      /// Right factors that take a row vector into the basis, and back.
      PackedMatrix into_basis;
      PackedMatrix out_of_basis;

    private:
      void
      pack()
      {
        into_basis.pack(vectors.view().transposed());
        out_of_basis.pack(vectors);
      }
    };

    /// SOAP (Vyas et al., 2024): Adam on L^T G R, where L and R are the eigenvectors of the running
    /// means of G G^T and G^T G. Both moments stay in those bases.
    class Soap : public Descent
    {
    public:
      Soap(std::size_t n_rows, std::size_t n_columns)
        : adam(n_rows, n_columns)
        , left(n_rows)
        , right(n_columns)
        , scratch(n_rows, n_columns)
      {}

      void
      make_direction(FloatMatrix &gradient) override
      {
        // The bases settle as training goes on, so they are renewed ever more rarely.
        static const std::size_t longest = 100, n_obs = 10;
        const std::size_t        period = std::clamp<std::size_t>(adam.n_steps / 8, 4, longest);
        if (adam.n_steps % (1 + period / n_obs) == 0)
          {
            left.observe(gradient.view().transposed());
            right.observe(gradient);
          }
        if (adam.n_steps >= last_renewal + period)
          renew_bases();

        transform(left.vectors, right.into_basis, gradient);
        adam.make_direction(gradient);
        transform(left.vectors.view().transposed(), right.out_of_basis, gradient);
      }

    private:
      /// matrix = before matrix after, on the sides that are used.
      void
      transform(ConstFloats before, const PackedMatrix &after, FloatMatrix &matrix)
      {
        if (left.is_used())
          {
            multiply_tiled(before, matrix, scratch);
            std::swap(matrix, scratch);
          }
        if (right.is_used())
          {
            multiply_tiled(matrix, after, scratch);
            std::swap(matrix, scratch);
          }
      }

      /// The means turn with the bases; the squares turn as the variances of independent entries.
      void
      renew_bases()
      {
        last_renewal                = adam.n_steps;
        FloatMatrix  left_overlaps  = left.renew();
        FloatMatrix  right_overlaps = right.renew();
        PackedMatrix after;
        after.pack(right_overlaps.view().transposed());
        transform(left_overlaps, after, adam.means);

        for (FloatMatrix *overlaps : {&left_overlaps, &right_overlaps})
          scale_entries(overlaps->size(), overlaps->data(), overlaps->data());
        after.pack(right_overlaps.view().transposed());
        transform(left_overlaps, after, adam.squares);
      }

      Adam        adam;
      Eigenbasis  left;
      Eigenbasis  right;
      FloatMatrix scratch;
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

  double
  default_learning_rate(TrainingOptions::Optimizer optimizer)
  {
    return optimizer == TrainingOptions::Optimizer::sgd ? 0.1 : 3e-3;
  }
} // namespace ersatz::neural
