#pragma once

#include "reduced/block_algebra.h"

#include <ersatz/system/communicator.h>

#include <algorithm>

namespace ersatz
{
  /// The dot product of each of a few @p images with each row of @p basis. Collective.
  [[nodiscard]] inline Matrix
  test_with(ConstView basis, ConstView images, const Communicator &ranks)
  {
    Matrix products(images.n_rows, basis.n_rows);
    add_dot_products(images, basis, products);
    ranks.sum(products.data(), products.size());
    return products;
  }

  /// Takes from @p vectors their parts along an X-orthonormal @p basis, given their @p images under
  /// X, and returns the coordinates of those parts. Collective.
  inline Matrix
  remove_parts_along(ConstView basis, ConstView images, View vectors, const Communicator &ranks)
  {
    Matrix coordinates = test_with(basis, images, ranks), negated = coordinates;
    std::transform(negated.data(), negated.data() + negated.size(), negated.data(), std::negate());
    add_combinations(negated, basis, vectors);
    return coordinates;
  }
} // namespace ersatz
