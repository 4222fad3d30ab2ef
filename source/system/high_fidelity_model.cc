#include <ersatz/parameters/formula_program.h>
#include <ersatz/system/high_fidelity_model.h>

#include "system/solver_backend.h"

#include <cmath>

namespace ersatz
{
  namespace
  {
    /// This rank's share of the term's functional, applied to each row of @p vectors.
    Vector
    apply_locally(const FunctionalTerm &term, ConstView vectors)
    {
      Vector result(vectors.n_rows);
      for (std::size_t v = 0; v < vectors.n_rows; ++v)
        for (std::size_t k = 0; k < term.indices.size(); ++k)
          result[v] += term.values[k] * vectors(v, term.indices[k]);
      return result;
    }
  } // namespace

  FunctionalTerm
  sparse_functional(const Formula &coefficient, const Vector &functional)
  {
    FunctionalTerm term = {coefficient, {}, {}};
    for (std::size_t i = 0; i < functional.size(); ++i)
      if (functional[i] != 0)
        {
          term.indices.push_back(i);
          term.values.push_back(functional[i]);
        }
    return term;
  }

  void
  distribute_constraints(const FieldLayout &layout, View vectors)
  {
    if (layout.constraints)
      layout.constraints->add_product(Matrix(vectors), 1, vectors);
  }

  void
  undistribute_constraints(const FieldLayout &layout, View vectors)
  {
    for (std::size_t v = 0; layout.constraints && v < vectors.n_rows; ++v)
      {
        const Matrix values(vectors.rows(v, 1));
        const Matrix sizes = layout.constraints->apply_absolute(values);
        layout.constraints->add_product(values, -1, vectors.rows(v, 1));
        // What was exactly zero must be so again, in whatever order the ranks now sum.
        for (const std::uint32_t i : layout.constraints->entries().rows)
          if (std::abs(vectors(v, i)) <= 1e-14 * sizes(0, i))
            vectors(v, i) = 0;
      }
  }

  Vector
  sum_output_terms(const std::vector<Output> &outputs,
                   const Vector              &point,
                   const Vector              &solution,
                   const Communicator        &communicator)
  {
    std::vector<Formula> coefficients;
    Vector               functionals;
    for (const Output &output : outputs)
      for (const FunctionalTerm &term : output.terms)
        {
          coefficients.push_back(term.coefficient);
          functionals.push_back(apply_locally(term, as_row(solution))[0]);
        }
    communicator.sum(functionals.data(), functionals.size());
    const Matrix weights = evaluate(coefficients, as_row(point));

    Vector      result(outputs.size());
    std::size_t t = 0;
    for (std::size_t i = 0; i < outputs.size(); ++i)
      for (const FunctionalTerm &term : outputs[i].terms)
        {
          result[i] += weights(0, t) * (functionals[t] + term.constant);
          ++t;
        }
    return result;
  }

  Quantity
  project_terms(const std::vector<FunctionalTerm> &terms,
                ConstView                          basis,
                const Communicator                &communicator)
  {
    Quantity quantity;
    for (const FunctionalTerm &term : terms)
      {
        Vector functional = apply_locally(term, basis);
        communicator.sum(functional.data(), functional.size());
        quantity.push_back({term.coefficient, std::move(functional), term.constant});
      }
    return quantity;
  }

  std::pair<double, double>
  HighFidelityModel::energy_norms(const Vector &, const Vector &error, const Vector &solution)
  {
    Matrix both(as_row(error));
    both.append_rows(as_row(solution));
    const Vector squares =
      row_dot_products(both, inner_product().apply(both), partition().communicator);
    return {std::sqrt(std::max(squares[0], 0.)), std::sqrt(std::max(squares[1], 0.))};
  }

  ReducedOutput
  HighFidelityModel::project_output(std::size_t index, ConstView basis, const CoefficientSamples &)
  {
    const Output &output = outputs()[index];
    ReducedOutput result;
    result.name = output.name;
    if (output.kind != ReducedOutput::Kind::linear &&
        output.kind != ReducedOutput::Kind::compliance)
      {
        result.kind = ReducedOutput::Kind::learned;
        return result;
      }

    result.kind       = output.kind;
    result.quantities = {project_terms(output.terms, basis, partition().communicator)};
    return result;
  }
} // namespace ersatz
