#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace ersatz
{
  /// What a node of a formula does. Model files store these numbers: add new ones at the end.
  enum class Operation : std::uint8_t
  {
    constant,
    /// Entry index() of the parameter point.
    parameter,
    /// Entry index() of what is known at a place: x, y, z, then whatever the caller tabulates.
    position,
    add,
    subtract,
    multiply,
    divide,
    negate,
    power,
    sin,
    cos,
    tan,
    tanh,
    exp,
    log,
    sqrt,
    abs,
    floor,
    min,
    max,
    atan2,
    /// Comparisons and logic give 0 or 1.
    less,
    less_equal,
    equal,
    not_equal,
    logical_and,
    logical_or,
    /// if(condition, a, b). What the branch not taken gives, even NaN, does not matter.
    choose,
    /// Operand 1 + i, where operand 0 is the whole number i; NaN if there is no such operand.
    select
  };

  /**
   * An immutable expression in the parameters and the position. Copies and subexpressions are
   * shared, and every function here takes time in proportion to the number of distinct nodes.
   *
   * Construction folds constants and drops neutral elements: 0*a is 0, 1*a and a+0 are a, and a
   * choice on a constant is its branch. Whole powers up to 16 become products. Comparisons take
   * constant time: they use a 128-bit hash of the structure.
   */
  class Formula
  {
  public:
    Formula(double value = 0);

    [[nodiscard]] static Formula
    parameter(unsigned int index);
    [[nodiscard]] static Formula
    position(unsigned int index);
    [[nodiscard]] static Formula
    apply(Operation operation, std::vector<Formula> operands);

    [[nodiscard]] Operation
    operation() const;
    [[nodiscard]] const std::vector<Formula> &
    operands() const;

    /// Of a constant.
    [[nodiscard]] double
    value() const;

    /// Of a parameter or position.
    [[nodiscard]] unsigned int
    index() const;

    [[nodiscard]] bool
    is_constant() const;
    [[nodiscard]] bool
    is_zero() const;
    [[nodiscard]] bool
    depends_on_parameters() const;
    [[nodiscard]] bool
    depends_on_position() const;

    /// Of the structure, and so the same in every process.
    [[nodiscard]] std::size_t
    hash() const;

    /// Structural equality.
    [[nodiscard]] bool
    operator==(const Formula &other) const;
    [[nodiscard]] bool
    operator!=(const Formula &other) const;

    /// A structural order, the same in every process.
    [[nodiscard]] bool
    operator<(const Formula &other) const;

  private:
    struct Node;
    explicit Formula(std::shared_ptr<const Node> root);
    std::shared_ptr<const Node> node;
  };

  [[nodiscard]] Formula
  operator+(const Formula &a, const Formula &b);
  [[nodiscard]] Formula
  operator-(const Formula &a, const Formula &b);
  [[nodiscard]] Formula
  operator*(const Formula &a, const Formula &b);
  [[nodiscard]] Formula
  operator/(const Formula &a, const Formula &b);
  [[nodiscard]] Formula
  operator-(const Formula &a);

  /// @p operands, at least one, joined by the associative @p operation in a balanced tree.
  [[nodiscard]] Formula
  fold(Operation operation, const std::vector<Formula> &operands);

  /// @p formula with each outermost node for which @p replacement gives a formula replaced by it.
  [[nodiscard]] Formula
  substitute(const Formula                                                &formula,
             const std::function<std::optional<Formula>(const Formula &)> &replacement);

  /// Calls @p visitor once on each distinct node, from the top; it returns whether to descend.
  void
  visit(const Formula &formula, const std::function<bool(const Formula &)> &visitor);

  /// The derivative by @p variable, a parameter or position. Jumps count as flat.
  [[nodiscard]] Formula
  derivative(const Formula &formula, const Formula &variable);
} // namespace ersatz

template <>
struct std::hash<ersatz::Formula>
{
  std::size_t
  operator()(const ersatz::Formula &formula) const
  {
    return formula.hash();
  }
};
