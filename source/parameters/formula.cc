#include <ersatz/base/exceptions.h>
#include <ersatz/parameters/formula.h>

#include "parameters/operations.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace ersatz
{
  struct Formula::Node
  {
    Node(Operation node_operation, double node_number, std::vector<Formula> node_operands);
    ~Node();

    Operation operation;
    bool      has_parameters;
    bool      has_position;

    /// The value of a constant, or the index of a parameter or position.
    double number;

    /// Mutable so that the destructor of the last parent can take them.
    mutable std::vector<Formula> operands;

    /// A 128-bit hash of the structure. It stands for the structure in comparisons, which would
    /// otherwise have to walk both formulas.
    std::array<std::uint64_t, 2> fingerprint = {};
  };

  Formula::Node::Node(Operation            node_operation,
                      double               node_number,
                      std::vector<Formula> node_operands)
    : operation(node_operation)
    , has_parameters(operation == Operation::parameter)
    , has_position(operation == Operation::position)
    , number(node_number)
    , operands(std::move(node_operands))
  {
    fingerprint[0] = static_cast<std::uint64_t>(operation);
    std::memcpy(&fingerprint[1], &number, sizeof(number));
    const auto absorb = [this](const std::array<std::uint64_t, 2> &more) {
      const std::array<std::uint64_t, 4> words = {fingerprint[0], fingerprint[1], more[0], more[1]};
      const XXH128_hash_t                hash  = XXH3_128bits(words.data(), sizeof(words));
      fingerprint                              = {hash.low64, hash.high64};
    };
    absorb({operands.size(), 0});
    for (const Formula &operand : operands)
      {
        has_parameters |= operand.node->has_parameters;
        has_position |= operand.node->has_position;
        absorb(operand.node->fingerprint);
      }
  }

  // A loop, because a long chain of nodes that destroy each other would overflow the stack.
  Formula::Node::~Node()
  {
    while (!operands.empty())
      {
        const Formula last = std::move(operands.back());
        operands.pop_back();
        if (last.node.use_count() == 1)
          {
            std::vector<Formula> &orphans = last.node->operands;
            std::move(orphans.begin(), orphans.end(), std::back_inserter(operands));
            orphans.clear();
          }
      }
  }

  namespace
  {
    constexpr double largest_multiplied_power = 16;

    bool
    has_value(const Formula &formula, double value)
    {
      return formula.is_constant() && formula.value() == value;
    }

    Formula
    whole_power(const Formula &base, unsigned int exponent)
    {
      if (exponent == 0)
        return 1;
      const Formula root = whole_power(base, exponent / 2);
      return exponent % 2 == 0 ? root * root : root * root * base;
    }

    std::optional<Formula>
    simplify_power(const Formula &base, const Formula &exponent)
    {
      if (!exponent.is_constant())
        return {};
      const double size = std::abs(exponent.value());
      if (exponent.value() == 0.5)
        return Formula::apply(Operation::sqrt, {base});
      if (size > largest_multiplied_power || !internal::is_whole(size))
        return {};
      const Formula product = whole_power(base, static_cast<unsigned int>(size));
      return exponent.value() < 0 ? 1 / product : product;
    }

    std::optional<Formula>
    simplify_product(const Formula &factor, const Formula &other)
    {
      if (factor.is_zero())
        return factor;
      if (has_value(factor, 1))
        return other;
      if (has_value(factor, -1))
        return -other;
      return {};
    }

    std::optional<Formula>
    simplify_choice(Operation operation, const std::vector<Formula> &operands)
    {
      if (operands[0].is_constant())
        {
          const std::size_t picked =
            internal::picked_operand(operation, operands[0].value(), operands.size());
          return picked > 0 ? operands[picked] : internal::not_a_number;
        }
      if (operation == Operation::choose && operands[1] == operands[2])
        return operands[1];
      return {};
    }

    std::optional<Formula>
    simplify(Operation operation, const std::vector<Formula> &operands)
    {
      if (operation == Operation::choose || operation == Operation::select)
        return simplify_choice(operation, operands);

      const Formula &a = operands.front(), &b = operands.back();
      if (a.is_constant() && b.is_constant())
        return internal::compute(operation, a.value(), b.value());

      switch (operation)
        {
          case Operation::add:
            if (a.is_zero() || b.is_zero())
              return a.is_zero() ? b : a;
            return {};
          case Operation::subtract:
            if (a.is_zero() || b.is_zero())
              return a.is_zero() ? -b : a;
            return {};
          case Operation::multiply:
            return a.is_constant() ? simplify_product(a, b) : simplify_product(b, a);
          case Operation::divide:
            if (a.is_zero() || has_value(b, 1))
              return a;
            return {};
          case Operation::negate:
            if (a.operation() == Operation::negate)
              return a.operands()[0];
            return {};
          case Operation::power:
            return simplify_power(a, b);
          default:
            return {};
        }
    }

    /// Zero and NaN have several bit patterns, which must not tell formulas apart.
    double
    canonical(double value)
    {
      return std::isnan(value) ? internal::not_a_number : value + 0.;
    }
  } // namespace

  Formula::Formula(double value)
    : node(std::make_shared<Node>(Operation::constant, canonical(value), std::vector<Formula>()))
  {}

  Formula::Formula(std::shared_ptr<const Node> root)
    : node(std::move(root))
  {}

  Formula
  Formula::parameter(unsigned int index)
  {
    return Formula(std::make_shared<Node>(Operation::parameter, index, std::vector<Formula>()));
  }

  Formula
  Formula::position(unsigned int index)
  {
    return Formula(std::make_shared<Node>(Operation::position, index, std::vector<Formula>()));
  }

  Formula
  Formula::apply(Operation operation, std::vector<Formula> operands)
  {
    if (operands.empty() || !internal::accepts(operation, operands.size()))
      throw ExcInvalidInput("Formula::apply: the number of operands does not fit the operation.");
    if (const std::optional<Formula> simpler = simplify(operation, operands))
      return *simpler;
    return Formula(std::make_shared<Node>(operation, 0, std::move(operands)));
  }

  Operation
  Formula::operation() const
  {
    return node->operation;
  }

  const std::vector<Formula> &
  Formula::operands() const
  {
    return node->operands;
  }

  double
  Formula::value() const
  {
    return node->number;
  }

  unsigned int
  Formula::index() const
  {
    return is_constant() ? 0 : static_cast<unsigned int>(node->number);
  }

  bool
  Formula::is_constant() const
  {
    return node->operation == Operation::constant;
  }

  bool
  Formula::is_zero() const
  {
    return has_value(*this, 0);
  }

  bool
  Formula::depends_on_parameters() const
  {
    return node->has_parameters;
  }

  bool
  Formula::depends_on_position() const
  {
    return node->has_position;
  }

  std::size_t
  Formula::hash() const
  {
    return node->fingerprint[0];
  }

  bool
  Formula::operator==(const Formula &other) const
  {
    return node->fingerprint == other.node->fingerprint;
  }

  bool
  Formula::operator!=(const Formula &other) const
  {
    return !(*this == other);
  }

  bool
  Formula::operator<(const Formula &other) const
  {
    return node->fingerprint < other.node->fingerprint;
  }

  Formula
  operator+(const Formula &a, const Formula &b)
  {
    return Formula::apply(Operation::add, {a, b});
  }

  Formula
  operator-(const Formula &a, const Formula &b)
  {
    return Formula::apply(Operation::subtract, {a, b});
  }

  Formula
  operator*(const Formula &a, const Formula &b)
  {
    return Formula::apply(Operation::multiply, {a, b});
  }

  Formula
  operator/(const Formula &a, const Formula &b)
  {
    return Formula::apply(Operation::divide, {a, b});
  }

  Formula
  operator-(const Formula &a)
  {
    return Formula::apply(Operation::negate, {a});
  }
} // namespace ersatz
