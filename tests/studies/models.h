#pragma once

#include <ersatz/model/model.h>
#include <ersatz/model/model_contents.h>
#include <ersatz/reduced/reduced_model.h>

#include <cmath>

namespace ersatz::tests
{
  /// Outputs by name, each with a formula.
  using NamedFormulas = std::vector<std::pair<std::string, std::string>>;

  /**
   * Two springs, a u_1 = f and b u_2 = f, with only the first unit vector as a basis. The output
   * `sum` is f / a + f / b, of which the model misses the second term.
   */
  inline ModelContents
  two_springs(const std::string &parameters, const char *a, const char *b, const char *f)
  {
    ModelContents contents;
    contents.space        = ParameterSpace(parameters);
    const Symbols symbols = contents.space.symbols();
    const auto    row     = [](const Vector &entries) { return Matrix(as_row(entries)); };

    auto operators                   = std::make_shared<ReducedOperators>();
    operators->operator_coefficients = {parse_formula(a, symbols), parse_formula(b, symbols)};
    operators->coercivity = Formula::apply(Operation::min, operators->operator_coefficients);
    operators->continuity = Formula::apply(Operation::max, operators->operator_coefficients);
    operators->primal     = {{parse_formula(f, symbols)},
                             row({1, 1, 0}),
                             {row({1, 0, 0}), {1, 0, 0}, {1, 0}, 0, {0, 0, 0}}};
    operators->outputs    = {{std::sqrt(2.0), 0, 0, std::nullopt}};

    contents.basis_size      = 1;
    contents.outputs         = {{"sum", ReducedOutput::Kind::linear, {{{1, {1}, 0}}}, 1, {}, 0}};
    contents.reduced         = std::make_shared<ReducedModel>(operators);
    contents.record.basis_id = parameters;
    return contents;
  }

  /// A certified model whose outputs are exactly @p outputs.
  inline Model
  formula_model(const std::string &parameters, const NamedFormulas &outputs)
  {
    ModelContents contents  = two_springs(parameters, "1", "1", "0");
    auto          operators = std::make_shared<ReducedOperators>(contents.reduced->operators());
    operators->outputs.resize(outputs.size());
    contents.reduced = std::make_shared<ReducedModel>(operators);
    contents.outputs.clear();
    for (const auto &[name, text] : outputs)
      contents.outputs.push_back({name,
                                  ReducedOutput::Kind::linear,
                                  {{{parse_formula(text, contents.space.symbols()), {}, 1}}},
                                  1,
                                  {},
                                  0});
    return Model(contents);
  }

  /// Its output is 1 / a + 1 / b, and its answer 1 / a.
  inline Model
  coarse_model()
  {
    return Model(two_springs("a in [1, 4]; b in [20, 100]", "a", "b", "1"));
  }
} // namespace ersatz::tests
