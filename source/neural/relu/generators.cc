#include <ersatz/neural/affine_systems.h>

namespace ersatz::relu
{
  namespace
  {
    Network
    sum_of_bumps(const std::vector<std::array<double, 2>> &centers, const Vector &factors)
    {
      std::vector<Network> bumps;
      for (const std::array<double, 2> &center : centers)
        bumps.push_back(affine_copy(bump(), {1, 0, 0, 1}, center));
      return sum(std::move(bumps), factors);
    }
  } // namespace

  Network
  bump()
  {
    AffineMap         ramps(2), trapezoids(8);
    std::vector<Term> terms;
    for (std::size_t axis = 0; axis < 2; ++axis)
      for (const auto &[corner, kink] : {std::pair(-1.5, 1.0), {-0.5, -1}, {0.5, -1}, {1.5, 1}})
        {
          terms.push_back({ramps.n_rows(), kink});
          ramps.add_row({{axis, 1}}, -corner);
        }
    trapezoids.add_row(terms, -1);
    return Network({ramps, trapezoids, identity(1).layers()[0]});
  }

  Network
  wavelet_generator()
  {
    return sum_of_bumps({{0, 0}, {-1, 0}, {1, 0}, {0, -1}, {0, 1}}, {4, -1, -1, -1, -1});
  }

  Network
  shearlet_generator(unsigned int n_moments)
  {
    std::vector<std::array<double, 2>> centers;
    Vector                             factors;
    double                             binomial = 1;
    for (unsigned int k = 0; k <= n_moments; ++k)
      {
        centers.push_back({k - 0.5 * n_moments, 0});
        factors.push_back(k % 2 == 0 ? -binomial : binomial);
        binomial = binomial * (n_moments - k) / (k + 1);
      }
    return sum_of_bumps(centers, factors);
  }

  Network
  affine_copy(const Network               &generator,
              const std::array<double, 4> &matrix,
              const std::array<double, 2> &center)
  {
    return compose(generator, AffineMap(ConstView{matrix.data(), 2, 2},
                                        {-matrix[0] * center[0] - matrix[1] * center[1],
                                         -matrix[2] * center[0] - matrix[3] * center[1]}));
  }
} // namespace ersatz::relu
