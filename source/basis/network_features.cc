#include "basis/network_features.h"

#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/interval.h>
#include <ersatz/parameters/sampling.h>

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

    Formula
    apply(Operation operation, const Formula &operand)
    {
      return Formula::apply(operation, {operand});
    }

    Indices
    parameters_of(const std::vector<Formula> &formulas)
    {
      Indices indices;
      for (const Formula &formula : formulas)
        visit(formula, [&](const Formula &node) {
          if (node.operation() == Operation::parameter)
            indices.insert(node.index());
          return node.depends_on_parameters();
        });
      return indices;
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

    /// The Euclidean norm, with a derivative of zero where it is zero.
    Formula
    norm_of(std::vector<Formula> entries)
    {
      for (Formula &entry : entries)
        entry = entry * entry;
      const Formula sum = fold(Operation::add, entries);
      return Formula::apply(Operation::choose, {Formula::apply(Operation::less, {0, sum}),
                                                apply(Operation::sqrt, sum), 0});
    }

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
      void
      add_loads(const std::vector<Formula> &loads, const Formula &scale, std::size_t n_allowed)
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
        std::size_t n_left = loads.size();
        for (const std::vector<Formula> &family : families)
          if (n_left > n_allowed && family.size() > 2)
            {
              n_left -= family.size() - 1;
              add_parameters(parameters_of(family));
              problem.factors.push_back(norm_of(family) / scale);
            }
          else
            for (const Formula &load : family)
              problem.factors.push_back(load / scale);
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

  void
  choose_features(const SolutionStructure    &structure,
                  const std::vector<Formula> &lifting_coefficients,
                  TrainingProblem            &problem)
  {
    FeatureChooser chooser(problem);
    const bool     is_linear = structure.load_coefficients.has_value();
    const Formula  scale     = chooser.add_operator(structure, is_linear);
    problem.factors          = {1};
    if (is_linear)
      {
        const std::vector<Formula> loads    = distinct(*structure.load_coefficients);
        const std::vector<Formula> liftings = distinct(lifting_coefficients);

        // With a fixed operator, least squares finds all vectors at once, given labels enough.
        const bool is_fit =
          problem.inputs.empty() && problem.training.outputs.n_columns() == 0 &&
          2 * (loads.size() + liftings.size()) <= problem.training.points.n_rows();
        problem.factors.clear();
        chooser.add_loads(loads, scale, is_fit ? loads.size() : n_max_factors);
        chooser.add_loads(liftings, 1, is_fit ? liftings.size() : n_max_factors);
      }

    if (!is_linear || problem.training.outputs.n_columns() > 0)
      {
        Indices all;
        for (unsigned int index = 0; index < problem.space.size(); ++index)
          all.insert(index);
        chooser.add_parameters(all);
      }
  }
} // namespace ersatz
