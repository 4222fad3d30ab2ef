#include "studies/layer_rules.h"

#include "neural/kernels.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ersatz::studies
{
  namespace
  {
    /// The stabiliser of the epsilon rule. Sums are of order 1.
    constexpr double epsilon = 1e-7;

    /// [inputs, 1] weights; zeros for a layer without this matrix.
    Vector
    weighted_sums(const Vector &inputs, const BasicMatrix<float> &weights, std::size_t n_units)
    {
      Vector sums(n_units);
      for (std::size_t i = 0; i < weights.n_rows(); ++i)
        for (std::size_t k = 0; k < n_units; ++k)
          sums[k] += (i < inputs.size() ? inputs[i] : 1) * weights(i, k);
      return sums;
    }

    /// Passes the relevance multiplier * sum of @p unit on to its inputs' @p multipliers.
    /// @return What the bias and the stabiliser keep.
    double
    pass_back(const BasicMatrix<float> &weights,
              std::size_t               unit,
              double                    sum,
              double                    multiplier,
              Vector                   &multipliers)
    {
      const double passed = multiplier * std::abs(sum) / (std::abs(sum) + epsilon);
      for (std::size_t i = 0; i < multipliers.size(); ++i)
        multipliers[i] += passed * weights(i, unit);
      return passed * weights(multipliers.size(), unit) + (multiplier - passed) * sum;
    }
  } // namespace

  std::vector<LayerPass::Unit>
  LayerPass::respond(const Layer &layer, const Vector &inputs)
  {
    const std::size_t n_units = layer.weights.n_columns();
    const Vector      sums    = weighted_sums(inputs, layer.weights, n_units);
    const Vector      gates   = weighted_sums(inputs, layer.gates, n_units);

    neural::Buffer by_sums, by_gates, results;
    neural::Units  arrays;
    arrays.size   = n_units;
    arrays.sums   = by_sums.reshape(1, n_units).data;
    arrays.gates  = by_gates.reshape(1, n_units).data;
    arrays.values = results.reshape(1, n_units).data;
    std::copy(sums.begin(), sums.end(), arrays.sums);
    std::copy(gates.begin(), gates.end(), arrays.gates);
    neural::activate(layer.activation, arrays, true);

    std::vector<Unit> responses;
    for (std::size_t k = 0; k < n_units; ++k)
      responses.push_back({sums[k], gates[k], arrays.values[k], arrays.sums[k], arrays.gates[k]});
    return responses;
  }

  LayerPass::LayerPass(const std::vector<Layer> &network, Vector inputs)
    : layers(network)
    , values{std::move(inputs)}
  {
    for (std::size_t l = 0; l < layers.size(); ++l)
      {
        const Layer      &layer   = layers[l];
        const std::size_t n_units = units.emplace_back(respond(layer, values[l])).size();
        Vector results = layer.shortcut > 0 ? values[l + 1 - layer.shortcut] : Vector(n_units);
        for (std::size_t k = 0; k < n_units; ++k)
          results[k] += units[l][k].value;
        values.push_back(std::move(results));
      }
  }

  const Vector &
  LayerPass::head() const
  {
    return values.back();
  }

  std::vector<Vector>
  LayerPass::zeros() const
  {
    std::vector<Vector> result;
    for (const Vector &stage : values)
      result.emplace_back(stage.size());
    return result;
  }

  Vector
  LayerPass::epsilon_rule(const Vector &multipliers, double &absorbed) const
  {
    std::vector<Vector> all = zeros();
    all.back()              = multipliers;
    for (std::size_t l = layers.size(); l-- > 0;)
      for (std::size_t k = 0; k < units[l].size(); ++k)
        {
          const Layer &layer = layers[l];
          const Unit  &unit  = units[l][k];
          const double own   = all[l + 1][k];
          absorbed += own * (unit.value - unit.by_sum * unit.sum - unit.by_gate * unit.gate);
          absorbed += pass_back(layer.weights, k, unit.sum, own * unit.by_sum, all[l]);
          if (layer.activation == Activation::gated)
            absorbed += pass_back(layer.gates, k, unit.gate, own * unit.by_gate, all[l]);
          if (layer.shortcut > 0)
            all[l + 1 - layer.shortcut][k] += own;
        }
    return all[0];
  }

  Vector
  LayerPass::deep_taylor_rule(const Vector &direction, const std::vector<Interval> &box) const
  {
    std::vector<Vector> shares = zeros();

    // Splits a share among the inputs of layer l by their contributions beyond the root point.
    const auto split = [&](std::size_t l, double share, Vector weights) {
      for (std::size_t i = 0; i < weights.size(); ++i)
        {
          const double root = l > 0 ? 0 : weights[i] > 0 ? box[i].lower : box[i].upper;
          weights[i]        = std::max(0.0, (values[l][i] - root) * weights[i]);
        }
      const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
      for (std::size_t i = 0; i < weights.size() && total > 0; ++i)
        shares[l][i] += share * weights[i] / total;
    };

    // The head is linear, so that its combination is a single unit.
    const std::size_t top = layers.size() - 1;
    Vector            combined(values[top].size());
    for (std::size_t i = 0; i < combined.size(); ++i)
      combined[i] =
        std::inner_product(direction.begin(), direction.end(), layers[top].weights.row(i), 0.0);
    split(top, 1, combined);

    for (std::size_t l = top; l-- > 0;)
      for (std::size_t k = 0; k < units[l].size(); ++k)
        {
          const Layer &layer = layers[l];
          const double sign  = values[l + 1][k] < 0 ? -1 : 1;
          double       share = shares[l + 1][k];
          if (layer.shortcut > 0 && share > 0)
            {
              const double past = std::max(0.0, sign * values[l + 1 - layer.shortcut][k]);
              const double own  = std::max(0.0, sign * units[l][k].value);
              shares[l + 1 - layer.shortcut][k] += share * past / (past + own);
              share *= own / (past + own);
            }
          Vector weights(values[l].size());
          for (std::size_t i = 0; i < weights.size(); ++i)
            weights[i] = sign * layer.weights(i, k);
          split(l, share, std::move(weights));
        }
    return shares[0];
  }
} // namespace ersatz::studies
