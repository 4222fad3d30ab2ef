#include <ersatz/base/exceptions.h>

#include "system/affine_system_state.h"
#include "system/checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ersatz
{
  void
  AffineSystem::State::check_no_compliance() const
  {
    if (has_added_compliance)
      throw ExcInvalidInput("A load or fixed value came after add_compliance(). Call that last.");
  }

  void
  AffineSystem::State::check_term(const std::string &what,
                                  const Formula     &coefficient,
                                  const double      *values,
                                  std::size_t        n_values) const
  {
    partition->communicator.throw_together([&] {
      if (coefficient.depends_on_position() ||
          (coefficient.is_constant() && !std::isfinite(coefficient.value())))
        throw ExcInvalidInput(
          fmt::format("The coefficient {} of {} must be a finite formula of the parameters alone.",
                      to_string(coefficient, space.symbols()), what));
      if (!std::all_of(values, values + n_values, [](double v) { return std::isfinite(v); }))
        throw ExcInvalidInput(
          fmt::format("An entry of {} with the coefficient {} is not finite. Check its assembly.",
                      what, to_string(coefficient, space.symbols())));
    });
  }

  void
  AffineSystem::State::check_term(const std::string &what,
                                  const Formula     &coefficient,
                                  const Vector      &vector) const
  {
    partition->communicator.throw_together([&] {
      if (vector.size() != fixed.size())
        throw ExcInvalidInput(fmt::format("There are {} entries in {}, but the rank owns {} "
                                          "unknowns. Give the owned entries alone.",
                                          vector.size(), what, fixed.size()));
    });
    check_term(what, coefficient, vector.data(), vector.size());
  }

  AffineSystem::AffineSystem(ParameterSpace                   space,
                             std::shared_ptr<const Partition> partition,
                             std::vector<bool>                fixed,
                             FieldLayout                      layout,
                             SolverOptions                    solver_options)
    : state(std::make_unique<State>())
  {
    partition->communicator.throw_together([&] {
      if (fixed.size() != partition->owned.size())
        throw ExcInvalidInput("A system needs a flag `fixed` for each unknown that the rank owns.");
    });
    state->space          = std::move(space);
    state->partition      = std::move(partition);
    state->fixed          = std::move(fixed);
    state->layout         = std::move(layout);
    state->solver_options = std::move(solver_options);
  }

  AffineSystem::~AffineSystem() = default;

  void
  AffineSystem::add_operator(const Formula &coefficient, const SparseMatrix &matrix)
  {
    if (state->sum)
      throw ExcInvalidInput("add_operator() came after the system was used. Add all matrices "
                            "before the first solve or reduction.");
    check_partition(matrix, partition());
    const SparseEntries entries = matrix.entries();
    state->check_term("a matrix", coefficient, entries.values, entries.n_entries);
    state->operators.push_back({coefficient, matrix});
    state->known_semidefinite.push_back(false);
  }

  void
  AffineSystem::add_semidefinite_operator(const Formula &coefficient, const SparseMatrix &matrix)
  {
    add_operator(coefficient, matrix);
    state->known_semidefinite.back() = true;
  }

  void
  AffineSystem::add_load(const Formula &coefficient, Vector load)
  {
    state->check_no_compliance();
    state->check_term("a load", coefficient, load);
    state->loads.push_back({coefficient, std::move(load)});
  }

  void
  AffineSystem::add_fixed_values(const Formula &coefficient, Vector values)
  {
    for (std::size_t i = 0; i < std::min(values.size(), state->fixed.size()); ++i)
      if (!state->fixed[i])
        values[i] = 0;
    state->check_no_compliance();
    state->check_term("the fixed values", coefficient, values);
    const bool any = std::any_of(values.begin(), values.end(), [](double v) { return v != 0; });
    if (partition().communicator.max(any ? 1 : 0) > 0 && !coefficient.is_zero())
      state->fixed_values.push_back({coefficient, std::move(values)});
    state->check_condensed_terms();
  }

  void
  AffineSystem::add_output(Output output)
  {
    check_output_name(output.name, state->outputs, space());
    const std::string what = fmt::format("the output \"{}\"", output.name);
    for (const FunctionalTerm &term : output.terms)
      {
        partition().communicator.throw_together([&] {
          if (term.indices.size() != term.values.size() ||
              std::any_of(term.indices.begin(), term.indices.end(),
                          [&](std::uint32_t i) { return i >= state->fixed.size(); }))
            throw ExcInvalidInput(fmt::format(
              "Each value of {} needs an index, which counts the owned unknowns.", what));
        });
        state->check_term(what, term.coefficient, term.values.data(), term.values.size());
      }
    state->outputs.push_back(std::move(output));
  }

  void
  AffineSystem::set_inner_product(const SparseMatrix &matrix, Coercivity coercivity)
  {
    check_partition(matrix, partition());
    state->check_term("the inner product", 1, matrix.entries().values, matrix.entries().n_entries);
    state->inner_product = matrix;
    state->coercivity    = std::move(coercivity);
    state->riesz_solver.reset();
    state->liftings.clear();
  }

  void
  AffineSystem::set_coercivity(Coercivity coercivity)
  {
    state->coercivity = std::move(coercivity);
  }

  void
  AffineSystem::try_to_prove_coercivity()
  {
    state->wants_proof = true;
  }

  void
  AffineSystem::ignore_constants()
  {
    state->ignores_constants = true;
  }

  void
  AffineSystem::set_interpolation_error(double error)
  {
    state->interpolation_error = error;
  }

  const std::vector<OperatorTerm> &
  AffineSystem::operators() const
  {
    return state->operators;
  }

  bool
  AffineSystem::is_known_semidefinite(std::size_t operator_index) const
  {
    return state->known_semidefinite[operator_index];
  }

  const std::vector<VectorTerm> &
  AffineSystem::loads() const
  {
    return state->loads;
  }

  const std::vector<bool> &
  AffineSystem::fixed() const
  {
    return state->fixed;
  }

  const SolverOptions &
  AffineSystem::solver_options() const
  {
    return state->solver_options;
  }

  bool
  AffineSystem::ignores_constants() const
  {
    return state->ignores_constants;
  }

  double
  AffineSystem::interpolation_error() const
  {
    return state->interpolation_error;
  }

  const ParameterSpace &
  AffineSystem::space() const
  {
    return state->space;
  }

  const Partition &
  AffineSystem::partition() const
  {
    return *state->partition;
  }

  const FieldLayout &
  AffineSystem::layout() const
  {
    return state->layout;
  }

  const std::vector<Output> &
  AffineSystem::outputs() const
  {
    return state->outputs;
  }

  SolutionStructure
  AffineSystem::structure() const
  {
    return {coefficients_of(state->operators), true, coefficients_of(state->loads)};
  }

  AffineSystem *
  AffineSystem::affine_system()
  {
    return this;
  }
} // namespace ersatz
