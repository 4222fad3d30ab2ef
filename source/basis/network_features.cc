#include "basis/network_features.h"

#include <ersatz/base/slices.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/interval.h>
#include <ersatz/parameters/sampling.h>

#include "neural/size_fit.h"
#include "parameters/formula_utilities.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace ersatz
{
  namespace
  {
    using Indices = std::set<unsigned int>;

    /// Each factor costs the last layer a vector of coefficients.
    constexpr std::size_t n_max_factors = 12;

    /// Each term of a learned output costs it one unit.
    constexpr std::size_t n_max_output_terms = 1500;

    Formula
    apply(Operation operation, const Formula &operand)
    {
      return Formula::apply(operation, {operand});
    }

    std::vector<Formula>
    distinct(const std::vector<Formula> &formulas)
    {
      std::set<Formula>    seen = {0};
      std::vector<Formula> result;
      for (const Formula &formula : formulas)
        if (seen.insert(formula).second)
          result.push_back(formula);
      return result;
    }

    /// Each product once, whatever the order of its two factors.
    std::vector<Formula>
    products(const std::vector<Formula> &left, const std::vector<Formula> &right)
    {
      std::vector<Formula> result;
      for (const Formula &a : left)
        for (const Formula &b : right)
          result.push_back(ordered_product(a, b));
      return distinct(result);
    }

    /// For given inputs, the solution is linear in the loads over the scale and the fixed values.
    struct LinearParts
    {
      std::vector<Formula> loads;
      std::vector<Formula> fixed_values;
      Formula              scale;

      /// What the @p weights times the solution are linear in; if @p is_force, times the scale too.
      [[nodiscard]] std::vector<Formula>
      factors(const std::vector<Formula> &weights = {1}, bool is_force = false) const
      {
        std::vector<Formula> result;
        for (const Formula &load : products(weights, loads))
          result.push_back(is_force ? load : load / scale);
        for (const Formula &value : products(weights, fixed_values))
          result.push_back(is_force ? value * scale : value);
        return result;
      }
    };

    class FeatureChooser
    {
    public:
      explicit FeatureChooser(TrainingProblem &problem_)
        : problem(problem_)
        , box(box_of(problem.space))
        , samples(random_points(problem.space, 255, derive_seed(problem.seed, "features")))
      {
        problem.inputs.clear();
      }

      /// Makes the operator known to the network, but for a common scale, which is returned.
      Formula
      add_operator(const SolutionStructure &structure, bool may_scale)
      {
        const std::vector<Formula> features = distinct(structure.operator_features);
        const Indices              indices  = parameters_of(features);

        // Many features of few parameters, as from interpolation, say no more than those.
        if (features.size() > std::max<std::size_t>(32, 2 * indices.size() + 1))
          {
            add_parameters(indices);
            return 1;
          }

        std::vector<Formula> logarithms;
        for (const Formula &feature : features)
          if (may_scale && structure.operator_is_linear && is_positive(feature))
            logarithms.push_back(apply(Operation::log, feature));
        const Formula scale =
          logarithms.empty()
            ? 1
            : apply(Operation::exp, fold(Operation::add, logarithms) * (1. / logarithms.size()));

        for (const Formula &feature : features)
          if (const Formula ratio = feature / scale; ratio.operation() == Operation::parameter)
            add_parameters({ratio.index()});
          else if (varies(ratio))
            {
              problem.inputs.push_back(is_positive(feature) ? apply(Operation::log, ratio)
                                                            : compressed(ratio));
            }
        return scale;
      }

      /// Each parameter once. One that spans orders of magnitude comes with its logarithm.
      void
      add_parameters(const Indices &indices)
      {
        for (const unsigned int index : indices)
          {
            const Parameter &parameter = problem.space.parameters()[index];
            if (parameter.lower == parameter.upper || !added.insert(index).second)
              continue;
            if (!parameter.logarithmic)
              problem.inputs.push_back(Formula::parameter(index));
            if (parameter.lower > 0 &&
                (parameter.logarithmic || parameter.upper > 2 * parameter.lower))
              problem.inputs.push_back(apply(Operation::log, Formula::parameter(index)));
          }
      }

      /// One factor per term, if that is cheap. Otherwise the largest families of terms in the same
      /// parameters become one factor each, their norm, and the network learns the rest of them.
      [[nodiscard]] std::vector<Formula>
      group_loads(const std::vector<Formula> &loads, std::size_t n_allowed)
      {
        std::map<Indices, std::vector<Formula>> by_parameters;
        for (const Formula &load : loads)
          by_parameters[parameters_of({load})].push_back(load);
        std::vector<std::vector<Formula>> families;
        for (const auto &[indices, family] : by_parameters)
          families.push_back(family);
        std::stable_sort(families.begin(), families.end(),
                         [](const auto &a, const auto &b) { return a.size() > b.size(); });
        // Independent loads can be too many too, but a network could not learn their sum better.
        std::size_t          n_left = loads.size();
        std::vector<Formula> result;
        for (const std::vector<Formula> &family : families)
          if (n_left > n_allowed && family.size() > 2)
            {
              n_left -= family.size() - 1;
              add_parameters(parameters_of(family));
              result.push_back(euclidean_norm(family));
            }
          else
            result.insert(result.end(), family.begin(), family.end());
        return result;
      }

      /// Loads that are nearly in proportion, such as two temperatures in kelvins, cancel in the
      /// solution, which a network learns badly. The later one gives way to what sets it apart.
      [[nodiscard]] std::vector<Formula>
      set_apart(std::vector<Formula> loads) const
      {
        for (std::size_t j = 1; j < loads.size(); ++j)
          for (std::size_t i = 0; i < j; ++i)
            if (const std::optional<double> ratio = near_constant(loads[j] / loads[i]))
              {
                loads[j] = loads[j] - *ratio * loads[i];
                break;
              }
        return loads;
      }

      /// Of the learned @p output that is in this @p column of the labels.
      [[nodiscard]] std::vector<Formula>
      factors_of(const OutputStructure &output, const LinearParts &solution, std::size_t column)
      {
        add_parameters(output.shape_parameters);
        std::vector<Formula> terms =
          solution.factors(group_loads(output.weights, n_max_factors), output.scales_with_operator);
        terms.insert(terms.end(), output.constants.begin(), output.constants.end());
        terms = distinct(terms);
        if (!output.is_norm && terms.size() <= n_max_output_terms)
          return terms;

        // The terms differ in their units, so each is weighed by what it adds to the output.
        const LabelledPoints &labels = problem.training;
        const Vector          values = column_of(labels.outputs, column);
        const Formula         size   = euclidean_norm(neural::fit_sizes(
                    terms, neural::standardised(problem.inputs, labels.points), labels.points, values));
        add_parameters(parameters_of(terms));
        return {size};
      }

      void
      add_all_parameters()
      {
        for (unsigned int index = 0; index < problem.space.size(); ++index)
          add_parameters({index});
      }

    private:
      [[nodiscard]] bool
      is_positive(const Formula &feature) const
      {
        return find_violation(feature, box, {}, false, 200).proved;
      }

      [[nodiscard]] bool
      varies(const Formula &formula) const
      {
        const Matrix values = evaluate({formula}, samples);
        const auto [lowest, highest] =
          std::minmax_element(values.data(), values.data() + values.size());
        return *highest - *lowest > 1e-10 * std::abs(*highest);
      }

      /// The middle of the values of @p formula, if they vary, but by less than a factor of three.
      [[nodiscard]] std::optional<double>
      near_constant(const Formula &formula) const
      {
        const Matrix values = evaluate({formula}, samples);
        const auto [lowest, highest] =
          std::minmax_element(values.data(), values.data() + values.size());
        const double middle  = (*lowest + *highest) / 2;
        const auto   is_near = [&](double value) { return std::abs(value / middle - 1) < 0.5; };
        if (varies(formula) && std::all_of(values.data(), values.data() + values.size(), is_near))
          return middle;
        return std::nullopt;
      }

      /// asinh of @p formula over its median size: like a logarithm, but defined through zero.
      [[nodiscard]] Formula
      compressed(const Formula &formula) const
      {
        Matrix  sizes  = evaluate({apply(Operation::abs, formula)}, samples);
        double *median = sizes.data() + sizes.size() / 2;
        std::nth_element(sizes.data(), median, sizes.data() + sizes.size());
        if (!(*median > 0))
          return formula;
        const Formula t = formula * (0.5 / *median);
        return apply(Operation::log, t + apply(Operation::sqrt, t * t + 1));
      }

      TrainingProblem            &problem;
      const std::vector<Interval> box;
      const Matrix                samples;
      Indices                     added;
    };
  } // namespace

  Formula
  euclidean_norm(std::vector<Formula> entries)
  {
    if (entries.empty())
      return 0;
    for (Formula &entry : entries)
      entry = entry * entry;
    const Formula sum = fold(Operation::add, entries);
    return Formula::apply(Operation::choose, {Formula::apply(Operation::less, {0, sum}),
                                              apply(Operation::sqrt, sum), 0});
  }

  void
  choose_features(const SolutionStructure          &structure,
                  const std::vector<Formula>       &lifting_coefficients,
                  const std::vector<ReducedOutput> &outputs,
                  TrainingProblem                  &problem)
  {
    FeatureChooser chooser(problem);
    LinearParts    solution;
    solution.scale  = chooser.add_operator(structure, structure.load_coefficients.has_value());
    problem.factors = {1};
    problem.output_factors.clear();
    if (!structure.load_coefficients)
      return chooser.add_all_parameters();

    chooser.add_parameters(structure.shape_parameters);
    const std::vector<Formula> loads = distinct(*structure.load_coefficients);
    std::vector<Formula>       fixed = lifting_coefficients;
    fixed.insert(fixed.end(), structure.fixed_value_coefficients.begin(),
                 structure.fixed_value_coefficients.end());
    fixed = distinct(fixed);

    // With a fixed operator, least squares finds all vectors at once, given labels enough.
    const bool is_fit = problem.inputs.empty() && problem.training.outputs.n_columns() == 0 &&
                        2 * (loads.size() + fixed.size()) <= problem.training.points.n_rows();
    const auto arrange = [&](const std::vector<Formula> &terms) {
      return is_fit ? terms : chooser.set_apart(chooser.group_loads(terms, n_max_factors));
    };
    solution.loads        = arrange(loads);
    solution.fixed_values = arrange(fixed);
    problem.factors       = solution.factors();

    for (std::size_t k = 0; k < outputs.size(); ++k)
      if (outputs[k].kind == ReducedOutput::Kind::learned)
        {
          if (structure.outputs.empty())
            return chooser.add_all_parameters();
          problem.output_factors.push_back(
            chooser.factors_of(structure.outputs.at(k), solution, problem.output_factors.size()));
        }
  }
} // namespace ersatz
