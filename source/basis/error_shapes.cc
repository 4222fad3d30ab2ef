#include "basis/error_shapes.h"

#include "basis/calibration.h"
#include "basis/network_features.h"
#include "neural/size_fit.h"
#include "parameters/formula_utilities.h"

#include <ersatz/base/slices.h>
#include <ersatz/parameters/formula_program.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ersatz
{
  namespace
  {
    using Kind = ReducedOutput::Kind;

    /// @p value where @p size is positive, and otherwise zero.
    Formula
    where_positive(const Formula &size, const Formula &value)
    {
      return Formula::apply(Operation::choose,
                            {Formula::apply(Operation::less, {0, size}), value, 0});
    }

    /// The squared norm of the lifting. Its terms may cancel, as two temperatures in kelvins do;
    /// only many terms are taken for orthogonal, to keep the formula short.
    Formula
    lifting_square(const std::vector<Formula> &coefficients, const Matrix &products)
    {
      Formula sum;
      for (std::size_t i = 0; i < coefficients.size(); ++i)
        {
          Formula row = products(i, i) * coefficients[i];
          for (std::size_t j = 0; j < i && coefficients.size() <= 12; ++j)
            row = row + 2 * products(i, j) * coefficients[j];
          sum = sum + coefficients[i] * row;
        }
      return sum;
    }

    /// The largest of @p terms. Errors do not show the part of a load that is never the largest,
    /// which may yet act alone, so each term is made as large as they allow. Where the others add
    /// up to less than a quarter of it, they no longer make up for its misfit, and it grows to
    /// triple.
    Formula
    largest_term(const std::vector<Formula> &terms, ConstView arguments, const Vector &errors)
    {
      std::vector<Formula> sizes = neural::balanced(terms, arguments, errors);
      for (Formula &size : sizes)
        size = Formula::apply(Operation::abs, {size});
      if (sizes.size() <= 1)
        return sizes.empty() ? 0 : sizes[0];
      const Formula largest = fold(Operation::max, sizes);
      const Formula others  = fold(Operation::add, sizes) - largest;
      return Formula::apply(Operation::max, {largest, 3 * largest - 8 * others});
    }

    /// The mean of the multiple of @p shape that covers @p errors, in units of @p plain.
    double
    mean_estimate(const Formula &shape,
                  const Formula &plain,
                  ConstView      arguments,
                  const Vector  &errors)
    {
      const Matrix sizes = evaluate({shape, plain}, arguments);
      Vector       ratios;
      double       sum = 0;
      for (std::size_t i = 0; i < errors.size(); ++i)
        if (sizes(i, 0) > 0 && sizes(i, 1) > 0)
          {
            ratios.push_back(errors[i] / sizes(i, 0));
            sum += sizes(i, 0) / sizes(i, 1);
          }
      return ratios.empty() ? 0 : covering_value(ratios) * sum / ratios.size();
    }

    Formula
    fit_shape(const std::vector<Formula> &terms,
              const std::vector<Formula> &features,
              ConstView                   arguments,
              const Vector               &errors)
    {
      const Formula plain  = largest_term(terms, arguments, errors);
      const Formula fitted = largest_term(
        neural::fit_sizes(terms, neural::standardised(features, arguments), arguments, errors),
        arguments, errors);

      // A smooth fit overshoots errors that jump, and then less of it is better.
      Formula best     = plain;
      double  smallest = mean_estimate(plain, plain, arguments, errors);
      for (const Formula &shape : {Formula::apply(Operation::sqrt, {plain * fitted}), fitted})
        if (const double size = mean_estimate(shape, plain, arguments, errors); size < smallest)
          {
            smallest = size;
            best     = shape;
          }
      return best;
    }

    /// The coefficients of those terms of @p output that read the solution.
    std::vector<Formula>
    functional_coefficients(const ReducedOutput &output)
    {
      std::vector<Formula> result;
      for (const Quantity &quantity : output.quantities)
        for (const QuantityTerm &term : quantity)
          if (!term.functional.empty())
            result.push_back(term.coefficient);
      return result;
    }

    /// About how much a unit of error in the basis vectors' coefficients changes @p quantity.
    Formula
    sensitivity_of(const Quantity &quantity, std::size_t n_liftings)
    {
      std::vector<Formula> parts;
      for (const auto &[coefficient, functional, constant] : quantity)
        if (functional.size() > n_liftings)
          parts.push_back(coefficient * std::sqrt(std::inner_product(
                                          functional.begin() + n_liftings, functional.end(),
                                          functional.begin() + n_liftings, 0.)));
      const Formula norm = euclidean_norm(parts);
      return norm.is_zero() ? 1 : norm;
    }
  } // namespace

  ErrorShapes::ErrorShapes(const ModelContents &model_,
                           const Encoding      &encoding_,
                           const Matrix        &lifting_products)
    : model(model_)
    , encoding(encoding_)
    , field_terms(encoding.factors.empty() ? model.lifting_coefficients : encoding.factors)
    , features(encoding.inputs)
  {
    // The liftings are not orthonormal, so their coefficients are weighed anew.
    const Formula norm   = Formula::parameter(model.space.size());
    Formula       square = norm * norm;
    for (const Formula &coefficient : model.lifting_coefficients)
      square = square - coefficient * coefficient;
    square =
      where_positive(square, square) + lifting_square(model.lifting_coefficients, lifting_products);
    solution_norm = where_positive(square, Formula::apply(Operation::sqrt, {square}));

    // Errors grow towards the corners, and where the solution is larger than its loads suggest.
    if (features.empty())
      return;
    const Formula radius = euclidean_norm(features), expected = euclidean_norm(field_terms);
    features.push_back(radius);
    features.push_back(
      where_positive(expected, Formula::apply(Operation::log, {solution_norm / expected + 0.1})));
  }

  Formula
  ErrorShapes::of_field(ConstView arguments, const Vector &errors) const
  {
    std::vector<Formula> terms = field_terms;
    for (Formula &term : terms)
      term = where_positive(Formula::apply(Operation::abs, {term}), term / solution_norm);
    return fit_shape(terms, features, arguments, errors);
  }

  Formula
  ErrorShapes::of_output(std::size_t index, ConstView arguments, const Vector &errors) const
  {
    const ReducedOutput &output = model.outputs[index];
    if (output.kind == Kind::learned)
      return fit_shape(terms_of_learned_output(index), features, arguments, errors);

    // A norm, such as the von Mises stress, is its own measure of size.
    if (output.n_components > 1)
      return fit_shape({Formula::parameter(model.space.size() + 1)}, features, arguments, errors);

    std::vector<Formula> terms = field_terms, own_features = features;
    if (output.kind == Kind::linear || output.kind == Kind::compliance)
      {
        const Formula sensitivity =
          sensitivity_of(output.quantities[0], model.lifting_coefficients.size());
        for (Formula &term : terms)
          term = sensitivity * term;
      }
    else
      // A stress grows with a modulus that the network need not know.
      for (const unsigned int j : parameters_of(functional_coefficients(output)))
        own_features.push_back(model.space.parameters()[j].lower > 0
                                 ? Formula::apply(Operation::log, {Formula::parameter(j)})
                                 : Formula::parameter(j));
    return fit_shape(terms, own_features, arguments, errors);
  }

  Formula
  ErrorShapes::nonlinear_size(std::size_t index, ConstView arguments) const
  {
    const ReducedOutput &output = model.outputs[index];
    if (output.kind != Kind::maximum && output.kind != Kind::weighted_sum &&
        output.n_components == 1)
      return 0;

    // A reference temperature has no error.
    Formula size = Formula::parameter(model.space.size() + 1);
    if (output.n_components == 1 && !output.quantities.empty())
      for (const QuantityTerm &term : output.quantities[0])
        size = size - term.constant * term.coefficient;

    // A peak far from all the sites that were kept shows in the solution's norm, not in the value.
    std::vector<Formula> sizes =
      neural::balanced({solution_norm}, arguments, column_of(evaluate({size}, arguments), 0));
    sizes.push_back(Formula::apply(Operation::abs, {size}));
    return fold(Operation::max, sizes);
  }

  std::vector<Formula>
  ErrorShapes::terms_of_learned_output(std::size_t index) const
  {
    const LearnedOutput &output = encoding.outputs[std::count_if(
      model.outputs.begin(), model.outputs.begin() + index,
      [](const ReducedOutput &earlier) { return earlier.kind == Kind::learned; })];
    if (output.logarithmic)
      return {Formula::parameter(model.space.size() + 1)};
    return output.factors;
  }
} // namespace ersatz
