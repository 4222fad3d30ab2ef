#include "basis/output_sensitivities.h"

#include "system/solver_backend.h"

#include <ersatz/base/slices.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace ersatz
{
  namespace
  {
    void
    expand(const FunctionalTerm &term, double *vector)
    {
      for (std::size_t k = 0; k < term.indices.size(); ++k)
        vector[term.indices[k]] += term.values[k];
    }

    Vector
    dual_norms(const ReductionContext &context, const std::vector<const FunctionalTerm *> &terms)
    {
      constexpr std::size_t block_size = 32;
      AffineSystem         &system     = context.system;
      Vector                norms;
      for (std::size_t first = 0; first < terms.size(); first += block_size)
        {
          Matrix block(std::min(block_size, terms.size() - first), system.fixed().size());
          for (std::size_t i = 0; i < block.n_rows(); ++i)
            expand(*terms[first + i], block.row(i));
          const Matrix squares =
            context.memory.recall_or(context.memory.output_key("dual norms", first), [&] {
              return Matrix(as_row(row_dot_products(system.riesz_representers(block), block,
                                                    system.partition().communicator)));
            });
          for (const double square : row_of(squares, 0))
            norms.push_back(std::sqrt(std::abs(square)) * (1 + context.roundoff.relative_error()));
        }
      return norms;
    }

    /// The rounding error of a term's value, per unit of Certificate::size.
    double
    rounding_of(const FunctionalTerm &term,
                const Matrix         &basis,
                const Vector         &lifting_sizes,
                const Communicator   &ranks)
    {
      Vector magnitudes(basis.n_rows());
      for (std::size_t m = 0; m < basis.n_rows(); ++m)
        for (std::size_t k = 0; k < term.indices.size(); ++k)
          magnitudes[m] += std::abs(term.values[k] * basis(m, term.indices[k]));
      ranks.sum(magnitudes.data(), magnitudes.size());
      double largest = 0;
      for (std::size_t m = 0; m < basis.n_rows(); ++m)
        if (const double size = m < lifting_sizes.size() ? lifting_sizes[m] : 1; size > 0)
          largest = std::max(largest, magnitudes[m] / size);
      const double n_summands = ranks.sum(static_cast<double>(term.indices.size()));
      return std::numeric_limits<double>::epsilon() * largest *
             (16 + static_cast<double>(basis.n_rows()) + 4 * std::sqrt(n_summands));
    }
  } // namespace

  bool
  is_bounded_by_duality(const Output &output, const ReducedOperators &operators)
  {
    return output.kind == ReducedOutput::Kind::linear ||
           (output.kind == ReducedOutput::Kind::compliance &&
            !operators.lifting_coefficients.empty());
  }

  std::vector<VectorTerm>
  functional_vectors(const Output &output, std::size_t n_owned)
  {
    std::vector<VectorTerm> vectors;
    for (const FunctionalTerm &term : output.terms)
      expand(term,
             vectors.emplace_back(VectorTerm{term.coefficient, Vector(n_owned)}).vector.data());
    return vectors;
  }

  std::vector<OutputSensitivity>
  find_sensitivities(const ReductionContext &context,
                     const ReducedOperators &operators,
                     const Matrix           &basis)
  {
    std::vector<const FunctionalTerm *> terms;
    for (const Output &output : context.system.outputs())
      if (is_bounded_by_duality(output, operators))
        for (const FunctionalTerm &term : output.terms)
          terms.push_back(&term);
    const Vector norms = dual_norms(context, terms);

    std::vector<OutputSensitivity> result;
    auto                           next_norm = norms.begin();
    for (const Output &output : context.system.outputs())
      {
        std::vector<Formula> norm_terms = {0}, rounding_terms = {0};
        for (const FunctionalTerm &term : output.terms)
          {
            const Formula magnitude = Formula::apply(Operation::abs, {term.coefficient});
            if (is_bounded_by_duality(output, operators))
              norm_terms.push_back(*next_norm++ * magnitude);
            rounding_terms.push_back(
              rounding_of(term, basis, operators.lifting_sizes, context.ranks.group) * magnitude);
          }
        result.push_back({fold(Operation::add, norm_terms), fold(Operation::add, rounding_terms),
                          output.interpolation_error, std::nullopt});
      }
    return result;
  }
} // namespace ersatz
