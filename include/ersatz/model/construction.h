#pragma once

#include <ersatz/model/model.h>
#include <ersatz/neural/constructed_surrogate.h>

namespace ersatz
{
  /// What a constructed network must achieve.
  struct ConstructionOptions
  {
    /// Of the relative error in the energy norm, below 1. Half of it goes to the basis and half to
    /// the network.
    double epsilon = 1e-3;

    /// N. By default the smallest whose error bound is at most epsilon / 2 at sampled points.
    std::optional<std::size_t> basis_size;

    /// The memory that building and saving the network may take.
    double max_bytes = 4e9;

    /// Measure the error against the largest solution even if the loads cannot vanish. That is a
    /// weaker guarantee, which rounding forbids less often.
    bool is_relative_to_largest = false;
  };

  /// What is known of a network before it is built.
  struct ConstructionPlan
  {
    std::size_t basis_size = 0;

    /// The largest error bound of the N-term solution at the sampled points, and whether that is at
    /// most epsilon / 2.
    double sampled_bound     = 0;
    bool   reached_tolerance = false;

    /// Proved bounds of the reduced matrix's eigenvalues on the whole box.
    double coercivity = 0;
    double continuity = 0;

    /// The number of factors I + A^(2^j).
    std::size_t n_squarings = 0;

    /// Upper bounds of W, and of the memory for building and saving.
    double n_weights = 0;
    double n_bytes   = 0;

    /// Its error is epsilon / 2, unless the basis is too short and rounding forbids that too.
    Guarantee guarantee;
  };

  /**
   * The compiler from a reduced model to a ReLU network, after Kutyniok, Petersen, Raslan and
   * Schneider. For every parameter in the box the network is within epsilon / 2 of the N-term
   * solution, rounding included; the manual's page on constructed networks has the proof.
   *
   * Time, memory and W are $O(N^3 \log(\kappa \log 1/\epsilon) \log(\kappa N/\epsilon) + Q N^2)$,
   * for Q terms and the ratio $\kappa$ of continuity to coercivity over the box.
   */
  class Construction
  {
  public:
    /**
     * Plans the network. Only its small first part, for the coefficient formulas, is built.
     *
     * @throws ExcInvalidInput if @p model is not certified, a coefficient cannot be compiled,
     * rounding does not allow epsilon, or the memory does not suffice. It says what would do.
     */
    Construction(const Model &model, const ConstructionOptions &options);

    [[nodiscard]] const ConstructionPlan &
    plan() const;

    /// The model with a ConstructedSurrogate as its network. It keeps the whole reduced model,
    /// which bounds the network's answers, and fits the same basis file.
    [[nodiscard]] Model
    build() const;

  private:
    struct Implementation;
    std::shared_ptr<const Implementation> implementation;
  };

  /// Plans and builds.
  [[nodiscard]] Model
  construct(const Model &model, const ConstructionOptions &options);

  /// The network of @p model. @throws ExcInvalidInput unless it was constructed.
  [[nodiscard]] const ConstructedSurrogate &
  constructed_surrogate(const Model &model);
} // namespace ersatz
