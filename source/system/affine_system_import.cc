#include <ersatz/base/exceptions.h>

#include "system/affine_system_state.h"
#include "system/checks.h"

#include <fmt/core.h>

#include <algorithm>

namespace ersatz
{
  namespace
  {
    SparseRows
    without_fixed_rows(const SparseRows &rows, const std::vector<bool> &fixed)
    {
      SparseRows result;
      for (std::size_t i = 0; i < fixed.size(); ++i)
        {
          for (std::size_t k = rows.starts[i]; k < rows.starts[i + 1] && !fixed[i]; ++k)
            {
              result.columns.push_back(rows.columns[k]);
              result.values.push_back(rows.values[k]);
            }
          result.starts.push_back(result.columns.size());
        }
      return result;
    }
  } // namespace

  void
  AffineSystem::State::check_condensed_terms() const
  {
    if (condensed_term && !fixed_values.empty())
      throw ExcInvalidInput(fmt::format(
        "The matrix with the coefficient {} was assembled through the constraints, which removed "
        "its coupling to the fixed values, and these are not zero. Assemble it and the loads "
        "without constraints, or cell by cell with ersatz::assemble().",
        *condensed_term));
  }

  AffineSystem::AffineSystem(ParameterSpace       space,
                             const DofMap        &map,
                             const SolverOptions &solver_options)
    : AffineSystem(
        std::move(space), map.partition(), map.fixed(), map.layout(), map.complete(solver_options))
  {
    state->dof_map = map;
  }

  const DofMap &
  AffineSystem::dof_map() const
  {
    if (!state->dof_map)
      throw ExcInvalidInput("This system was not made from a DoFHandler, so it neither takes nor "
                            "gives deal.II's matrices and vectors.");
    return *state->dof_map;
  }

  Formula
  AffineSystem::parse(std::string_view coefficient) const
  {
    return parse_formula(coefficient, space().symbols());
  }

  void
  AffineSystem::import_operator(std::string_view coefficient, SparseRows rows, Condensed condensed)
  {
    const Formula     formula = parse(coefficient);
    const std::string what    = fmt::format("The matrix with the coefficient {}", coefficient);
    rows                      = dof_map().renumber(std::move(rows));
    const std::optional<bool> is_condensed = condensed == Condensed::detect
                                               ? dof_map().looks_condensed(rows)
                                               : condensed == Condensed::yes;
    if (!is_condensed)
      throw ExcInvalidInput(
        fmt::format("{} is diagonal, or seems to be assembled through some of the constraints "
                    "alone. Assemble it through all or none, and say which with Condensed::yes or "
                    "Condensed::no as the third argument.",
                    what));
    if (*is_condensed)
      {
        state->condensed_term = coefficient;
        state->check_condensed_terms();
      }

    const SparseMatrix matrix =
      *is_condensed ? SparseMatrix(state->partition, without_fixed_rows(rows, fixed()))
                    : dof_map().condense(std::move(rows));
    check_symmetry(matrix, what);
    add_operator(formula, matrix);
  }

  void
  AffineSystem::import_fixed_values(std::string_view coefficient, const ConstraintRows &constraints)
  {
    const Formula formula = parse(coefficient);
    Vector        values  = dof_map().fixed_values(constraints);
    const auto   &earlier = state->fixed_values;
    const bool    repeats =
      !earlier.empty() && earlier[0].coefficient == Formula(1) && earlier[0].vector == values;
    if (partition().communicator.min(repeats ? 1 : 0) > 0)
      throw ExcInvalidInput(fmt::format(
        "The system has these fixed values already, so they would count 1 + ({}) times. Give its "
        "constructor constraints whose values are zero.",
        coefficient));
    add_fixed_values(formula, std::move(values));
  }

  void
  AffineSystem::add_compliance(const std::string &name)
  {
    using Kind    = ReducedOutput::Kind;
    Output output = {name, state->fixed_values.empty() ? Kind::compliance : Kind::linear, {}};
    for (const VectorTerm &load : state->loads)
      output.terms.push_back(sparse_functional(load.coefficient, load.vector));
    add_output(std::move(output));
    state->has_added_compliance = true;
  }

  void
  AffineSystem::add_output_term(const std::string &name,
                                const Formula     &coefficient,
                                const Vector      &functional)
  {
    state->check_term(fmt::format("the output \"{}\"", name), coefficient, functional);
    auto      &outputs = state->outputs;
    const auto found   = std::find_if(outputs.begin(), outputs.end(),
                                      [&](const Output &output) { return output.name == name; });
    if (found != outputs.end() && found->kind == ReducedOutput::Kind::linear)
      found->terms.push_back(sparse_functional(coefficient, functional));
    else
      add_output({name, ReducedOutput::Kind::linear, {sparse_functional(coefficient, functional)}});
  }
} // namespace ersatz
