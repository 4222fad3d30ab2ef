#include "fem/physics/form.h"

#include <ersatz/base/exceptions.h>

#include "fem/physics/formula_tools.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ersatz::fem
{
  PointQuantity
  PointQuantity::of_slot(unsigned int slot, const Formula &factor)
  {
    PointQuantity result = {std::vector<Formula>(slot + 1)};
    result.factors[slot] = factor;
    return result;
  }

  PointQuantity
  PointQuantity::from_inside(const Domain &domain) const
  {
    PointQuantity result = *this;
    for (Formula &factor : result.factors)
      factor = domain.from_inside(factor);
    return result;
  }

  PointQuantity
  operator+(PointQuantity a, const PointQuantity &b)
  {
    a.factors.resize(std::max(a.factors.size(), b.factors.size()));
    for (std::size_t slot = 0; slot < b.factors.size(); ++slot)
      a.factors[slot] = a.factors[slot] + b.factors[slot];
    return a;
  }

  PointQuantity
  operator-(const PointQuantity &a, const PointQuantity &b)
  {
    return a + -1 * b;
  }

  PointQuantity
  operator*(const Formula &factor, PointQuantity quantity)
  {
    for (Formula &own : quantity.factors)
      if (!own.is_zero())
        own = factor * own;
    return quantity;
  }

  void
  add_linear(Form                &form,
             const DomainPointer &domain,
             const PointQuantity &density,
             const std::string   &origin)
  {
    for (unsigned int slot = 0; slot < density.factors.size(); ++slot)
      if (!density.factors[slot].is_zero())
        form.push_back(
          {domain->with_inner_indices(density.factors[slot]), domain, {{slot, 0, 1}}, origin, {}});
  }

  void
  add_bilinear(Form                               &form,
               const DomainPointer                &domain,
               const Formula                      &modulus,
               const std::vector<QuantityProduct> &products,
               const std::string                  &origin)
  {
    std::map<std::pair<unsigned int, unsigned int>, Formula> upper_triangle;
    for (const auto &[test, trial] : products)
      for (unsigned int a = 0; a < test.factors.size(); ++a)
        for (unsigned int b = a; b < trial.factors.size(); ++b)
          upper_triangle[{a, b}] = upper_triangle[{a, b}] + test.factors[a] * trial.factors[b];

    // Entries that share a formula share an integrand: without a map, all do.
    std::map<Formula, std::vector<Coupling>> by_formula;
    for (const auto &[slots, entry] : upper_triangle)
      if (!entry.is_zero())
        {
          std::vector<Coupling> &couplings = by_formula[entry.is_constant() ? 1 : entry];
          const double           weight    = entry.is_constant() ? entry.value() : 1;
          couplings.push_back({slots.first, slots.second, weight});
          if (slots.first != slots.second)
            couplings.push_back({slots.second, slots.first, weight});
        }
    for (const auto &[entry, couplings] : by_formula)
      form.push_back({domain->with_inner_indices(modulus * entry), domain, couplings, origin, {}});
  }

  FormProgram::FormProgram(const Form &given_form)
    : form(given_form)
  {
    // The formulas of one domain have much in common, so they run as one program.
    for (std::size_t first = 0, end = 0; first < form.size(); first = end)
      {
        std::vector<Formula> formulas;
        for (; end < form.size() && form[end].domain == form[first].domain; ++end)
          formulas.push_back(form[end].formula);
        programs.emplace_back(form[first].domain, std::move(formulas));
      }
  }

  FormValues
  FormProgram::operator()(const Vector &point)
  {
    FormValues values;
    for (DomainProgram &program : programs)
      {
        const Matrix rows = program(point);
        for (std::size_t i = 0; i < rows.n_rows(); ++i)
          values.emplace_back(rows.row(i), rows.row(i + 1));
      }
    return values;
  }

  FormValues
  FormProgram::checked(const Vector         &point,
                       const FunctionSpace  &space,
                       const ParameterSpace &parameters)
  {
    FormValues values = (*this)(point);
    space.ranks().throw_together([&] {
      for (std::size_t i = 0; i < form.size(); ++i)
        for (std::size_t p = 0; p < values[i].size(); ++p)
          if (!std::isfinite(values[i][p]))
            throw ExcInvalidInput(
              fmt::format("{}: the formula has no finite value{}. Look for a division by zero, a "
                          "root or logarithm of a negative number, or an index outside its array.",
                          form[i].origin,
                          describe_place(form[i].formula, form[i].domain->position(p),
                                         space.dimension, parameters, point)));
    });
    return values;
  }

  std::string
  describe_place(const Formula        &formula,
                 const Vector         &position,
                 unsigned int          dimension,
                 const ParameterSpace &parameters,
                 const Vector         &point)
  {
    std::string text;
    if (formula.depends_on_position())
      text = " at " + describe_position(position, dimension);

    std::vector<Parameter> used;
    Vector                 values;
    for (const unsigned int index :
         variables_of(at_position(formula, position), Operation::parameter))
      {
        used.push_back(parameters.parameters()[index]);
        values.push_back(point[index]);
      }
    return used.empty() ? text : text + " for " + ParameterSpace(used).describe(values);
  }
} // namespace ersatz::fem
