#pragma once

#include <ersatz/base/archive.h>
#include <ersatz/base/matrix.h>

#include <cstdint>

namespace ersatz
{
  class OnnxGraph;
}

/// Sparse networks of rectifiers, and their calculus. Every function throws ExcInvalidInput if the
/// sizes of its arguments do not fit together.
namespace ersatz::relu
{
  /// weight times input number `input`.
  struct Term
  {
    std::size_t input  = 0;
    double      weight = 0;
  };

  /// x -> A x + b, with A in compressed rows.
  struct AffineMap
  {
    /// A map without rows.
    explicit AffineMap(std::size_t input_size = 0);

    /// A has the non-zero entries of @p matrix. An empty @p offsets is zero.
    explicit AffineMap(ConstView matrix, const Vector &offsets = {});

    /// Terms of the same input are added up, and zeros are left out.
    void
    add_row(std::vector<Term> terms, double bias = 0);

    [[nodiscard]] std::size_t
    n_rows() const
    {
      return biases.size();
    }

    std::size_t n_inputs = 0;

    /// Row i has the entries from starts[i] up to starts[i + 1] of `columns` and `weights`.
    std::vector<std::size_t>   starts = {0};
    std::vector<std::uint32_t> columns;
    Vector                     weights;
    Vector                     biases;
  };

  /// $T_L \rho T_{L-1} \rho \dots \rho T_1$, with affine T and $\rho(x) = \max(0, x)$, in double
  /// precision. Its const functions are safe from several threads.
  class Network
  {
  public:
    /// A network of depth 1.
    Network(AffineMap map);

    /// From the first layer on; at least one.
    explicit Network(std::vector<AffineMap> affine_maps);

    [[nodiscard]] const std::vector<AffineMap> &
    layers() const &;
    [[nodiscard]] std::vector<AffineMap>
    layers() &&;

    [[nodiscard]] std::size_t
    n_inputs() const;
    [[nodiscard]] std::size_t
    n_outputs() const;

    /// L, the number of affine maps.
    [[nodiscard]] std::size_t
    depth() const;

    /// W, the number of non-zero entries of all matrices and biases.
    [[nodiscard]] std::size_t
    n_weights() const;

    /// A row per point. Up to eight points cost as much as one: about W vector operations.
    void
    evaluate(ConstView points, View results) const;
    [[nodiscard]] Matrix
    evaluate(ConstView points) const;

    /// gradients(i, j) = sum over k of weights(i, k) d(output k)/d(input j), at point i. At a kink,
    /// it is the gradient of one of the linear pieces that meet there.
    void
    pull_back(ConstView points, ConstView weights, View gradients) const;

    void
    save(ArchiveWriter archive) const;

    /// @throws ExcInvalidInput unless all sizes and indices fit and all numbers are finite.
    [[nodiscard]] static Network
    load(const ArchiveReader &archive, std::size_t n_inputs);

    /// Adds evaluate() to @p graph, as affine maps and `Relu` alone, and returns the name of the
    /// results. Like @p points, they are in double precision.
    [[nodiscard]] std::string
    add_to(OnnxGraph &graph, const std::string &points) const;

  private:
    std::vector<AffineMap> maps;
  };

  /// A graph of @p network alone, in double precision, for save_onnx().
  [[nodiscard]] OnnxGraph
  to_onnx(const Network &network, const std::string &input_name, const std::string &output_name);

  /// The identity on @p size numbers, through $x = \rho(x) - \rho(-x)$.
  [[nodiscard]] Network
  identity(std::size_t size, std::size_t depth = 1);

  /// outer(inner(x)), with the two affine maps that meet multiplied into one.
  [[nodiscard]] Network
  compose(Network outer, Network inner);

  /// outer(inner(x)), with an identity between the two. The depths add up, W is at most twice the
  /// sum, and each part rounds as it does alone.
  [[nodiscard]] Network
  chain(Network outer, Network inner);

  /// (x_1, x_2, ...) -> (parts[0](x_1), parts[1](x_2), ...). Identities even out the depths.
  [[nodiscard]] Network
  side_by_side(std::vector<Network> parts);

  /// @p count copies of @p part, side by side.
  [[nodiscard]] Network
  repeat(const Network &part, std::size_t count);

  /// x -> (parts[0](x), parts[1](x), ...).
  [[nodiscard]] Network
  parallel(std::vector<Network> parts);

  /// x -> sum of factors[i] parts[i](x).
  [[nodiscard]] Network
  sum(std::vector<Network> parts, const Vector &factors);
} // namespace ersatz::relu
