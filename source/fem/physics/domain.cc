#include "fem/physics/domain.h"

#include <ersatz/parameters/formula_program.h>

#include "fem/physics/formula_tools.h"

#include <fmt/core.h>

namespace ersatz::fem
{
  namespace
  {
    Formula
    moved_inside(const Formula                        &formula,
                 unsigned int                          first_inner_variable,
                 const std::function<bool(Operation)> &is_affected)
    {
      if (first_inner_variable == 0)
        return formula;
      const auto inner_coordinate = [&](const Formula &node) -> std::optional<Formula> {
        if (node.operation() == Operation::position && node.index() < 3)
          return Formula::position(first_inner_variable + node.index());
        return std::nullopt;
      };
      return substitute(formula, [&](const Formula &node) -> std::optional<Formula> {
        if (is_affected(node.operation()))
          return substitute(node, inner_coordinate);
        return std::nullopt;
      });
    }
  } // namespace

  std::size_t
  Domain::n_points() const
  {
    return starts.back();
  }

  Vector
  Domain::position(std::size_t point) const
  {
    Vector result(variables.n_rows());
    for (std::size_t v = 0; v < result.size(); ++v)
      result[v] = variables(v, point);
    return result;
  }

  Formula
  Domain::from_inside(const Formula &formula) const
  {
    return moved_inside(formula, first_inner_variable, jumps);
  }

  Formula
  Domain::with_inner_indices(const Formula &formula) const
  {
    return moved_inside(formula, first_inner_variable,
                        [](Operation operation) { return operation == Operation::select; });
  }

  Matrix
  Domain::evaluate(const std::vector<Formula> &formulas, const Vector &point) const
  {
    return evaluate_at(formulas, point, variables);
  }

  Matrix
  evaluate_at(const std::vector<Formula> &formulas, const Vector &point, ConstView variables)
  {
    Matrix values(formulas.size(), variables.n_columns);
    if (values.size() > 0)
      FormulaProgram(formulas).evaluate(point, variables.transposed(), values.view().transposed());
    return values;
  }

  std::string
  describe_position(const Vector &position, unsigned int dimension)
  {
    std::string text;
    for (unsigned int d = 0; d < dimension; ++d)
      text += fmt::format("{}{:.6g}", d == 0 ? "(" : ", ", position[d]);
    return text + ")";
  }
} // namespace ersatz::fem
