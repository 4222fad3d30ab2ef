#pragma once

#include <ersatz/neural/surrogate.h>
#include <ersatz/neural/training_options.h>

namespace ersatz
{
  /// One layer: x -> activation([x, 1] weights), plus a shortcut if it has one.
  struct Layer
  {
    /// A row per input and a last row of biases; a column per unit.
    BasicMatrix<float> weights;

    /// The same for the second sum of gated units; otherwise empty.
    BasicMatrix<float> gates;

    Activation activation = Activation::identity;

    /// 1 adds this layer's input to its result, 2 the input of the layer before; 0 adds nothing.
    unsigned int shortcut = 0;
  };

  /**
   * An output that the network learns, with a unit z_j of the last layer for each factor:
   * $\mathrm{baseline}(y) + \sum_j \mathrm{factor}_j(y)\, (\mathrm{offset} + \mathrm{scale}\,
   * z_j)$.
   */
  struct LearnedOutput
  {
    double offset = 0;
    double scale  = 1;

    /// Whether the exponential of the bracket is taken. Such an output has one factor.
    bool logarithmic = false;

    std::vector<Formula> factors  = {1};
    Formula              baseline = 0;
  };

  /**
   * What lies between physical units and the layers. It is computed in double precision.
   *
   * With J factors, the last layer gives J vectors v_j of `n_coefficients` entries, then J numbers
   * g_j, then the units of each learned output. The coefficients are
   * $\sum_j \mathrm{factor}_j(y)\, e^{g_j} v_j$.
   */
  struct Encoding
  {
    /// Of the first layer.
    std::vector<Formula> inputs;
    std::vector<Formula> factors;

    std::size_t n_coefficients = 0;

    std::vector<LearnedOutput> outputs;

    /// The width of the last layer.
    [[nodiscard]] std::size_t
    n_head_units() const;
  };

  /// A network of dense single-precision layers. A point costs about 2 W operations.
  class TrainedSurrogate : public NeuralSurrogate
  {
  public:
    /// The name under which save() marks this kind of surrogate.
    static constexpr const char *kind = "trained";

    /// @throws ExcInvalidInput if the sizes do not fit together.
    TrainedSurrogate(Encoding encoding, std::vector<Layer> layers);
    ~TrainedSurrogate() override;

    [[nodiscard]] static std::shared_ptr<const TrainedSurrogate>
    load(const ArchiveReader &archive, std::size_t n_parameters);

    [[nodiscard]] const Encoding &
    encoding() const;
    [[nodiscard]] const std::vector<Layer> &
    layers() const;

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

  private:
    struct Parts;
    std::unique_ptr<const Parts> parts;
  };
} // namespace ersatz
