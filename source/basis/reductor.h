#pragma once

#include "basis/checkpoint/kept_basis.h"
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

    /// Where the work is kept, and a key in it for the system and all options.
    StepMemory &memory;
    RecordKey   request;
  };

  /// Projects the system's operator and some loads on a growing basis. All functions that compute
  /// are collective over all ranks.
  class Reductor
  {
  public:
    /// Starts with the @p first vectors, which are X-orthonormal and zero where fixed, and with
    /// what an earlier run has computed of them.
    Reductor(const ReductionContext        &shared,
             const std::vector<VectorTerm> &load_terms,
             const std::vector<VectorTerm> &liftings,
             KeptBasis                      first);
    Reductor(const Reductor &) = delete;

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

    /// For what depends on the present basis and on the options.
    [[nodiscard]] RecordKey
    key() const;

  private:
    /// Projects and represents the vectors for which that is not yet done.
    void
    catch_up();

    /// For each vector, the largest share that the solution has of it at the samples.
    [[nodiscard]] Vector
    usual_shares() const;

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

    /// Fills in the terms of the next vectors, up to @p end, with @p term(n, m, q) for m <= n.
    template <typename Term>
    void
    set_terms(std::size_t end, const Term &term)
    {
      const View terms = operators->primal.terms.view().columns(loads.n_rows(), end * n_terms);
      for (std::size_t n = n_projected; n < end; ++n)
        for (std::size_t m = 0; m <= n; ++m)
          for (std::size_t q = 0; q < n_terms; ++q)
            terms(m, n * n_terms + q) = terms(n, m * n_terms + q) = term(n, m, q);
      n_projected = end;
    }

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

    [[nodiscard]] Formula
    coercivity() const;

    [[nodiscard]] Matrix
    recall_liftings(Matrix liftings);

    /// Keeps what has been computed since the last time.
    void
    save_projections();

    void
    recall_projections();

    void
    mark_saved(RecordKey stamp);

    [[nodiscard]] double
    stamp_of_rows(std::size_t n_rows) const;

    const ReductionContext &context;
    AffineSystem           &system;
    const Communicator     &ranks;
    const std::size_t       n_terms;
    const std::size_t       n_liftings;
    Matrix                  loads;
    Matrix                  basis;
    RepresenterSpace        representers;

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

    /// The vectors whose terms are filled in.
    std::size_t n_projected = 0;

    /// The factor by which the coercivity bound is divided.
    double weakening = 1;

    KeptBasis kept;

    /// Stands for the system, the basis's name and the liftings.
    RecordKey lineage;

    /// The key of the next save, and the sizes at the last.
    struct
    {
      RecordKey   next           = 0;
      std::size_t n_projected    = 0;
      std::size_t n_columns      = 0;
      std::size_t n_representers = 0;
    } saved;

    StepMemory::Saver saver;
  };
} // namespace ersatz
