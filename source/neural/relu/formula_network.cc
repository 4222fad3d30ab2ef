#include "neural/relu/formula_network.h"

#include "neural/relu/circuit.h"
#include "neural/relu/scalar_functions.h"

#include <ersatz/base/exceptions.h>

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace ersatz::relu
{
  namespace
  {
    using O = Operation;

    Wire
    constant_wire(double value)
    {
      return {{}, value, std::abs(value), 0};
    }

    /// Turns formulas into a circuit whose gates err by a tolerance times their largest values.
    class Compiler
    {
    public:
      Compiler(const ParameterSpace &parameter_space, double gate_tolerance)
        : circuit(parameter_space.size())
        , space(parameter_space)
        , box(box_of(space))
        , tolerance(gate_tolerance)
      {}

      /// Without recursion: a long sum may be a deep tree.
      const Wire &
      wire_of(const Formula &formula)
      {
        for (std::vector<Formula> open = {formula}; !open.empty();)
          {
            const Formula     node   = open.back();
            const Formula     plain  = wires.count(node) > 0 ? node : simplified(node);
            const std::size_t n_open = open.size();
            for (const Formula &part : plain != node ? std::vector{plain} : node.operands())
              if (wires.count(node) == 0 && wires.count(part) == 0)
                open.push_back(part);
            if (open.size() > n_open)
              continue;
            if (wires.count(node) == 0)
              wires.emplace(node, plain != node ? wires.at(plain) : translate(node));
            open.pop_back();
          }
        return wires.at(formula);
      }

      /// What the network computes for @p node lies in this range, and so does its exact value.
      [[nodiscard]] Interval
      range_of(const Formula &node) const
      {
        // Once for the network, and once for the rounding in the enclosure itself.
        const double   margin = 2 * wires.at(node).summed_error() + 1e-100;
        const Interval range  = enclose(node, box);
        if (!std::isfinite(range.lower + range.upper + margin))
          refuse(node, "it could not be shown to stay finite in the box");
        return {range.lower - margin, range.upper + margin};
      }

      Circuit circuit;

    private:
      [[noreturn]] void
      refuse(const Formula &node, const char *cause) const
      {
        throw ExcInvalidInput(
          fmt::format("The coefficient {} cannot be made a network with a proved error: {}. Narrow "
                      "the parameters' ranges, or train a network instead (ersatz train).",
                      to_string(node, space.symbols()), cause));
      }

      /// @p node in the operations that translate() knows, as far as the box allows.
      [[nodiscard]] Formula
      simplified(const Formula &node) const
      {
        const O              operation = node.operation();
        std::vector<Formula> operands  = node.operands();
        if (operation == O::power && !operands[1].is_constant())
          return Formula::apply(O::exp, {operands[1] * Formula::apply(O::log, {operands[0]})});
        if (operation == O::power && operands[1].value() < 0)
          return 1 / Formula::apply(O::power, {operands[0], -operands[1]});
        if (operation == O::divide && !operands[1].is_constant() && operands[0] != 1)
          return operands[0] * (1 / operands[1]);
        if (operation != O::floor && operation < O::atan2)
          return node;

        const bool     is_choice = operation == O::choose || operation == O::select;
        const Interval range     = enclose(is_choice ? operands[0] : node, box);
        if (range.lower != range.upper)
          refuse(node, "it may jump in the box, and a network is continuous");
        operands[0] = range.lower;
        return is_choice ? Formula::apply(operation, operands) : operands[0];
      }

      Wire
      translate(const Formula &node)
      {
        const std::vector<Formula> &operands = node.operands();
        const auto wire = [&](std::size_t k) -> const Wire & { return wires.at(operands[k]); };
        switch (node.operation())
          {
            case O::constant:
              return constant_wire(node.value());
            case O::parameter:
              return {{{node.index(), 1.0}}, 0, magnitude(box.at(node.index())), 0};
            case O::position:
              refuse(node, "it depends on the position");
            case O::add:
              return combine(1, wire(0), 1, wire(1));
            case O::subtract:
              return combine(1, wire(0), -1, wire(1));
            case O::negate:
              return combine(-1, wire(0));
            case O::multiply:
              return multiply(operands[0], operands[1]);
            case O::divide:
              return operands[1].is_constant() ? combine(1 / operands[1].value(), wire(0))
                                               : invert(node);
            case O::abs:
              return combine(2, rectify(wire(0)), -1, wire(0));
            case O::max:
              return combine(1, wire(0), 1, rectify(combine(1, wire(1), -1, wire(0))));
            case O::min:
              return combine(1, wire(0), -1, rectify(combine(1, wire(0), -1, wire(1))));
            default:
              return interpolate(node);
          }
      }

      Wire
      add_gate(Network gate, std::vector<Wire> operands, double largest, double error)
      {
        const std::size_t signal = circuit.add_gate(std::move(gate), std::move(operands));
        return {{{signal, 1.0}}, 0, largest + error, error};
      }

      Wire
      rectify(const Wire &x)
      {
        const AffineMap same = identity(1).layers()[0];
        return add_gate(Network({same, same}), {x}, x.size, x.summed_error());
      }

      Wire
      multiply(const Formula &a, const Formula &b)
      {
        const Wire &x = wires.at(a), &z = wires.at(b);
        if (a.is_constant() || b.is_constant())
          return a.is_constant() ? combine(a.value(), z) : combine(b.value(), x);

        const Vector       bounds   = {magnitude(range_of(a)), magnitude(range_of(b))};
        const RowSize      size     = {1, bounds[0] * bounds[1]};
        const unsigned int n_levels = size.n_levels_for(tolerance * size.product_bound);
        return add_gate(
          quadratic_map(bounds, {QuadraticRow{{{0, 1}}}}, n_levels), {x, z}, size.product_bound,
          size.error(n_levels) + bounds[0] * z.summed_error() + bounds[1] * x.summed_error());
      }

      Wire
      invert(const Formula &node)
      {
        const Formula &divisor = node.operands()[1];
        const Interval range   = range_of(divisor);
        if (range.lower <= 0 && range.upper >= 0)
          refuse(node, "its divisor could not be shown to stay away from zero");
        const double  largest = magnitude({1 / range.lower, 1 / range.upper});
        const Wire   &x       = wires.at(divisor);
        Approximation gate    = reciprocal(range, tolerance);
        return add_gate(std::move(gate.network), {x}, largest,
                        gate.error + largest * largest * x.summed_error());
      }

      Wire
      interpolate(const Formula &node)
      {
        std::vector<Formula> operands = node.operands();
        const Wire          &x        = wires.at(operands[0]);
        const Interval       range    = range_of(operands[0]);
        operands[0]                   = Formula::parameter(0);
        const Formula function        = Formula::apply(node.operation(), operands);
        const double  largest         = magnitude(enclose(function, {range}));
        const double  slope = magnitude(enclose(derivative(function, operands[0]), {range}));
        if (!std::isfinite(largest + slope))
          refuse(node, "its slope could not be shown to stay finite in the box");
        Approximation gate = interpolant(function, range, tolerance);
        return add_gate(std::move(gate.network), {x}, largest,
                        gate.error + slope * x.summed_error());
      }

      const ParameterSpace             &space;
      std::vector<Interval>             box;
      double                            tolerance;
      std::unordered_map<Formula, Wire> wires;
    };
  } // namespace

  FormulaNetwork
  compile(const std::vector<Formula> &formulas, const ParameterSpace &space, const Vector &weights)
  {
    // The errors are nearly proportional to the gates' tolerance, so few rounds find it. It starts
    // small enough that they do not push a divisor's range across zero.
    for (double tolerance = 1e-6, excess_before = HUGE_VAL;;)
      {
        Compiler          compiler(space, tolerance);
        std::vector<Wire> results;
        Vector            errors, bounds;
        double            excess = 0;
        for (std::size_t i = 0; i < formulas.size(); ++i)
          {
            results.push_back(compiler.wire_of(formulas[i]));
            errors.push_back(results[i].summed_error());
            bounds.push_back(magnitude(compiler.range_of(formulas[i])));
            excess += weights[i] * errors[i];
          }
        if (excess <= 1 || !(excess < 0.9 * excess_before) || tolerance <= roundoff)
          return {compiler.circuit.build(results), errors, bounds};
        tolerance     = std::max(tolerance / (4 * excess), roundoff);
        excess_before = excess;
      }
  }
} // namespace ersatz::relu
