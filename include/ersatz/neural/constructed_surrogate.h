#pragma once

#include <ersatz/neural/relu_network.h>
#include <ersatz/neural/surrogate.h>

namespace ersatz
{
  /// What is proved of a constructed network, for every point of the box.
  struct Guarantee
  {
    /// Its distance from the reduced solution on as many basis vectors is at most this, in the
    /// energy norm, relative to that solution.
    double error = 0;

    /// If so, the error is relative to the largest such solution in the box instead.
    bool is_relative_to_largest = false;

    /// None of its results is larger in magnitude.
    double coefficient_bound = 0;
  };

  /// A sparse network that was compiled from a reduced model; see construct().
  class ConstructedSurrogate : public NeuralSurrogate
  {
  public:
    /// The name under which save() marks this kind of surrogate.
    static constexpr const char *kind = "constructed";

    ConstructedSurrogate(relu::Network coefficient_network, const Guarantee &proved);

    [[nodiscard]] static std::shared_ptr<const ConstructedSurrogate>
    load(const ArchiveReader &archive, std::size_t n_parameters);

    /// A sentence that states the guarantee.
    [[nodiscard]] std::string
    describe_guarantee() const;

    [[nodiscard]] std::size_t
    n_results() const override;
    [[nodiscard]] std::size_t
    n_weights() const override;
    void
    evaluate(ConstView points, View results) const override;
    void
    pull_back(ConstView points, ConstView weights, View gradients) const override;
    void
    save(ArchiveWriter archive) const override;
    [[nodiscard]] std::string
    add_to(OnnxGraph &graph, const std::string &points) const override;

    /// From the parameters to the coefficients of the leading basis vectors.
    const relu::Network network;
    const Guarantee     guarantee;
  };
} // namespace ersatz
