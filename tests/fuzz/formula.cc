// Any text, as a formula and as a list of parameters, must be refused or give consistent numbers.

#include <ersatz/base/exceptions.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/interval.h>
#include <ersatz/parameters/sampling.h>

#include <cmath>
#include <cstdlib>

namespace
{
  using namespace ersatz;

  void
  require(bool condition)
  {
    if (!condition)
      std::abort();
  }

  void
  try_as_formula(std::string_view text)
  {
    static const ParameterSpace space(
      "a in [0, 2]; b in [-1, 1]; x in [1e-3, 1e3] log; k[3] in [-2, 0]");
    static const Symbols symbols = space.symbols();
    static const Matrix  points  = [] {
      Matrix some = random_points(space, 5, 1);
      some.append_rows(corner_points(space, 6, 1));
      return some;
    }();

    const Formula        formula = parse_formula(text, symbols);
    const FormulaProgram program({formula});
    require(program.formulas()[0] == formula);
    require(!to_string(derivative(formula, Formula::parameter(0)), symbols).empty());

    const Interval   range = enclose(formula, box_of(space));
    const SignSearch sign  = find_violation(formula, box_of(space), {}, true, 8);
    Matrix           values(points.n_rows(), 1), gradients(points.n_rows(), space.size());
    program.evaluate(points, values);
    program.pull_back(points, values, gradients);
    for (std::size_t i = 0; i < points.n_rows(); ++i)
      {
        double alone = 0;
        program.evaluate(points.view().rows(i, 1), {&alone, 1, 1});
        require(alone == values(i, 0) || (std::isnan(alone) && std::isnan(values(i, 0))));
        require(std::isnan(range.lower) || (range.lower <= alone && alone <= range.upper));
        require(!sign.proved || std::isfinite(alone));
      }
  }

  void
  try_as_parameters(std::string_view text)
  {
    const ParameterSpace space(text);
    Matrix               points = random_points(space, 2, 1);
    points.append_rows(as_row(space.center()));
    for (std::size_t i = 0; i < points.n_rows(); ++i)
      for (std::size_t j = 0; j < space.size(); ++j)
        require(space.parameters()[j].lower <= points(i, j) &&
                points(i, j) <= space.parameters()[j].upper);
  }
} // namespace

extern "C" int
LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size)
{
  for (const auto attempt : {try_as_formula, try_as_parameters})
    try
      {
        attempt({reinterpret_cast<const char *>(data), size});
      }
    catch (const ExcInvalidInput &)
      {}
  return 0;
}
