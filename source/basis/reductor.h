#pragma once

#include "basis/representer_space.h"
#include "basis/roundoff.h"

#include <ersatz/reduced/reduced_model.h>

namespace ersatz
{
  /// What the primal and the dual reductors of one build share.
  struct ReductionContext
  {
    AffineSystem &system;

    /// All ranks of the build. Each group that shares the system does the same work on it.
    RankGroups ranks;
    Roundoff   roundoff;

    /// The relative error that each term of the residual may be given for a smaller factor.
    double negligible;

    /// Points at which to see how large the coefficients usually are.
    Matrix samples;
  };

  /// Projects the system's operator and some loads on a growing basis. All functions that compute
  /// are collective over all ranks.
  class Reductor
  {
  public:
    Reductor(const ReductionContext        &shared,
             const std::vector<VectorTerm> &load_terms,
             const std::vector<VectorTerm> &liftings);

    /// Appends X-orthonormal @p new_vectors, which are zero where fixed and orthogonal to the
    /// basis.
    void
    add_vectors(ConstView new_vectors);

    /// Appends what is new in the @p solution at @p point. Returns false if that is only noise.
    bool
    add_snapshot(Vector solution, const Vector &point);

    /// The same for a solution at an unknown point, for one more Riesz solve.
    bool
    add_snapshot(ConstView solution);

    /// Divides the coercivity bound by @p factor.
    void
    weaken_coercivity(double factor);

    /// The model for the search, valid until the next change. It certifies only Galerkin solutions,
    /// and stands in a guess where the coercivity bound is not positive.
    [[nodiscard]] const ReducedModel &
    model();

    /// The operators for a model that is kept, without outputs.
    [[nodiscard]] ReducedOperators
    finish();

    [[nodiscard]] std::size_t
    basis_size() const;

    /// The liftings, then the basis vectors.
    [[nodiscard]] const Matrix &
    vectors() const;

  private:
    /// A_q times each of the vectors from @p first on, in the order of the products.
    [[nodiscard]] Matrix
    apply_operators(std::size_t first, std::size_t count) const;

    /// Calls @p work(first, count) for the vectors from @p first on, a few at a time.
    void
    for_each_group(std::size_t                                          first,
                   const std::function<void(std::size_t, std::size_t)> &work) const;

    /// Appends @p new_vectors, and makes room for their terms.
    void
    append(ConstView new_vectors);

    /// Fills in the terms of the vectors from @p first on, whose @p images are given.
    void
    project(std::size_t first, ConstView images);

    /// Extends the residual's factor by the vectors from @p first on, of which the solution usually
    /// holds the given @p shares.
    void
    represent(std::size_t first, const Matrix &images, const Vector &shares);

    void
    add_columns(const RepresenterSpace::Expansion &expansion);

    bool
    add_homogeneous(Vector vector, double lifting_size);

    void
    prepare_constants();

    void
    update_rounding();

    const ReductionContext &context;
    AffineSystem           &system;
    const Communicator     &ranks;
    const std::size_t       n_terms;
    const std::size_t       n_liftings;
    Matrix                  loads;
    Matrix                  basis;
    RepresenterSpace        representers;
    Formula                 coercivity;

    /// For each term, the norm of a representer that counts fully in the bound.
    Vector term_scales;

    /// A_q 1 for each term, if constants do not count.
    Matrix constant_images;

    /// Roundoff::absolute_norms() of each vector, and the largest of any unit vector.
    Matrix absolute_norms;
    Vector softest;

    /// For each product: its representer's norm, and what the factor lacks of it.
    Vector column_norms;
    Vector column_losses;

    std::shared_ptr<ReducedOperators> operators;
    std::optional<ReducedModel>       current_model;
  };
} // namespace ersatz
