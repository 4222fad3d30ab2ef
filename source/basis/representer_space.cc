#include "basis/representer_space.h"

#include "basis/gram_schmidt.h"
#include "system/solver_backend.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/base/exceptions.h>

#include <algorithm>
#include <cmath>

namespace ersatz
{
  namespace
  {
    void
    scale_row(Matrix &matrix, std::size_t row, double factor)
    {
      std::for_each(matrix.row(row), matrix.row(row + 1), [&](double &x) { x *= factor; });
    }

    void
    keep_rows(Matrix &matrix, const std::vector<std::size_t> &rows)
    {
      for (std::size_t i = 0; i < rows.size(); ++i)
        if (rows[i] != i)
          std::copy(matrix.row(rows[i]), matrix.row(rows[i] + 1), matrix.row(i));
      matrix.resize_rows(rows.size());
    }

    /**
     * What is left of some representers on their way into a basis: number k, in units of what it
     * may lose, is the sum over i of weights(i, k) times row i of `vectors`.
     */
    struct Remainders
    {
      /// Gives up the vectors that no representer needs, and returns the numbers of the others.
      std::vector<std::size_t>
      drop_negligible(const Vector &squared_norms)
      {
        std::vector<std::size_t> kept;
        for (std::size_t i = 0; i < vectors.n_rows(); ++i)
          {
            const double norm = std::sqrt(std::abs(squared_norms[i]));
            if (std::any_of(weights.row(i), weights.row(i + 1),
                            [&](double weight) { return std::abs(weight) * norm > 1; }))
              kept.push_back(i);
            else
              for (std::size_t k = 0; k < losses.size(); ++k)
                losses[k] += std::abs(weights(i, k)) * norm;
          }
        keep_rows(vectors, kept);
        keep_rows(weights, kept);
        return kept;
      }

      /**
       * Makes the vectors orthonormal, as far as their @p gram matrix can tell, and turns them so
       * that the least needed come last. Returns whether they were nearly orthonormal before, in
       * which case they now are so to rounding.
       */
      bool
      orthonormalise(const Matrix &gram, const Communicator &ranks)
      {
        const Spectrum<double> spectrum = symmetric_eigenpairs(gram);
        Matrix                 shrink = spectrum.vectors, stretch = spectrum.vectors;
        const double           least = 1e-15 * std::max(spectrum.values.front(), 1.0);
        for (std::size_t i = 0; i < gram.n_rows(); ++i)
          {
            const double length = std::sqrt(std::max(spectrum.values[i], least));
            scale_row(shrink, i, 1 / length);
            scale_row(stretch, i, length);
          }
        weights           = product(stretch, weights);
        const Matrix turn = right_singular_pairs(weights.view().transposed()).vectors;
        Matrix       map  = product(turn, shrink);
        weights           = product(turn, weights);

        // Other processors might choose other signs.
        ranks.broadcast(map);
        ranks.broadcast(weights);
        vectors = product(map, vectors);
        return ranks.min(spectrum.values.back() > 0.25 && spectrum.values.front() < 4 ? 1 : 0) > 0;
      }

      Matrix vectors;
      Matrix weights;
      Vector losses;
    };
  } // namespace

  RepresenterSpace::RepresenterSpace(AffineSystem &affine_system)
    : system(affine_system)
    , basis(0, affine_system.fixed().size())
  {}

  std::size_t
  RepresenterSpace::size() const
  {
    return basis.n_rows();
  }

  ConstView
  RepresenterSpace::vectors() const
  {
    return basis;
  }

  void
  RepresenterSpace::append(ConstView earlier_vectors)
  {
    basis.append_rows(earlier_vectors);
  }

  Matrix
  RepresenterSpace::coordinates(ConstView vectors) const
  {
    return dot_products(system.inner_product().apply(vectors), basis,
                        system.partition().communicator);
  }

  RepresenterSpace::Expansion
  RepresenterSpace::add(const Matrix &functionals,
                        const Vector &relative_losses,
                        const Vector &absolute_losses)
  {
    const Communicator &ranks   = system.partition().communicator;
    const SparseMatrix &product = system.inner_product();
    const std::size_t   count   = functionals.n_rows();

    Remainders rest{system.riesz_representers(functionals), Matrix(count, count), Vector(count)};
    Vector     norms = row_dot_products(rest.vectors, functionals, ranks), units(count);
    Matrix     known = remove_parts_along(basis, functionals, rest.vectors, ranks);
    for (std::size_t k = 0; k < count; ++k)
      {
        norms[k] = std::sqrt(std::abs(norms[k]));
        // No more than all can be lost, however little a term with a tiny coefficient matters.
        units[k]           = norms[k] > 0 ? std::max(relative_losses[k] * norms[k],
                                                     std::min(absolute_losses[k], 2 * norms[k]))
                                          : 1;
        rest.weights(k, k) = 1;
        scale_row(rest.vectors, k, 1 / units[k]);
        scale_row(known, k, 1 / units[k]);
      }
    rest.orthonormalise(test_with(rest.vectors, product.apply(rest.vectors), ranks), ranks);

    // Normalising has magnified what rounding left along the basis: project until it is gone.
    for (unsigned int pass = 0;; ++pass)
      {
        if (pass == 10)
          throw ExcSolverFailure("The inner product is too ill-conditioned to orthonormalise in. "
                                 "Choose a coarser mesh, or a smaller contrast of the materials.");
        Matrix images = product.apply(rest.vectors);
        keep_rows(images, rest.drop_negligible(row_dot_products(rest.vectors, images, ranks)));
        if (images.n_rows() == 0)
          break;
        Matrix       gram  = test_with(rest.vectors, images, ranks);
        const Matrix along = remove_parts_along(basis, images, rest.vectors, ranks);
        multiply(along, along.view().transposed(), gram, -1, 1);
        multiply(rest.weights.view().transposed(), along, known, 1, 1);
        if (rest.orthonormalise(gram, ranks))
          break;
      }
    rest.drop_negligible(Vector(rest.vectors.n_rows(), 1));

    Matrix columns(known.view().transposed());
    columns.append_rows(rest.weights);
    basis.append_rows(rest.vectors);
    Expansion result{Matrix(columns.view().transposed()), std::move(norms), std::move(rest.losses)};
    for (std::size_t k = 0; k < count; ++k)
      {
        scale_row(result.coordinates, k, units[k]);
        result.losses[k] *= units[k];
      }
    return result;
  }
} // namespace ersatz
