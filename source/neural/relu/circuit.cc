#include "neural/relu/circuit.h"

#include "neural/relu/quadratic_map.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ersatz::relu
{
  double
  Wire::summed_error() const
  {
    return error + static_cast<double>(weights.size() + 1) * roundoff * size;
  }

  Wire
  combine(double a, const Wire &x, double b, const Wire &z)
  {
    Wire result;
    for (const auto &[factor, wire] : {std::pair(a, &x), std::pair(b, &z)})
      {
        for (const auto &[signal, weight] : wire->weights)
          result.weights[signal] += factor * weight;
        result.constant += factor * wire->constant;
        result.size += std::abs(factor) * wire->size;
        result.error += std::abs(factor) * wire->error;
      }
    result.error += 2 * roundoff * result.size;
    return result;
  }

  Circuit::Circuit(std::size_t input_size)
    : n_inputs(input_size)
    , rounds(input_size)
  {}

  std::size_t
  Circuit::add_gate(Network gate, std::vector<Wire> operands)
  {
    std::size_t latest = 0;
    for (const Wire &operand : operands)
      for (const auto &term : operand.weights)
        latest = std::max(latest, rounds[term.first]);
    gates.push_back({std::move(gate), std::move(operands)});
    rounds.push_back(latest + 1);
    return rounds.size() - 1;
  }

  Network
  Circuit::build(const std::vector<Wire> &results) const
  {
    const std::size_t n_rounds =
      gates.empty() ? 0 : *std::max_element(rounds.begin(), rounds.end());
    std::vector<std::size_t> last_uses(rounds.size());
    const auto               use = [&](const std::vector<Wire> &wires, std::size_t round) {
      for (const Wire &wire : wires)
        for (const auto &term : wire.weights)
          last_uses[term.first] = std::max(last_uses[term.first], round);
    };
    use(results, n_rounds + 1);
    for (std::size_t g = 0; g < gates.size(); ++g)
      use(gates[g].operands, rounds[n_inputs + g]);

    // Where each signal is among the results of the network so far.
    std::vector<std::size_t> places(rounds.size());
    std::iota(places.begin(), places.end(), 0);
    const auto add_rows = [&](AffineMap &map, const std::vector<Wire> &wires) {
      for (const Wire &wire : wires)
        {
          std::vector<Term> terms;
          for (const auto &[signal, weight] : wire.weights)
            terms.push_back({places[signal], weight});
          map.add_row(terms, wire.constant);
        }
    };

    Network network = identity(n_inputs);
    for (std::size_t round = 1; round <= n_rounds; ++round)
      {
        AffineMap                operands(network.n_outputs());
        std::vector<Network>     parts;
        std::vector<std::size_t> new_places(rounds.size());
        for (std::size_t signal = 0; signal < rounds.size(); ++signal)
          {
            new_places[signal] = parts.size();
            if (rounds[signal] == round)
              {
                add_rows(operands, gates[signal - n_inputs].operands);
                parts.push_back(gates[signal - n_inputs].network);
              }
            else if (rounds[signal] < round && round < last_uses[signal])
              {
                operands.add_row({{places[signal], 1}});
                parts.push_back(identity(1));
              }
          }
        network = chain(side_by_side(std::move(parts)), chain(operands, std::move(network)));
        places  = new_places;
      }
    AffineMap last(network.n_outputs());
    add_rows(last, results);
    return chain(last, std::move(network));
  }
} // namespace ersatz::relu
