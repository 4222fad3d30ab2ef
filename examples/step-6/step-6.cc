// A fan controller that asks a model how much cooling a chip needs. It has no deal.II and no MPI.

#include <ersatz/model/model.h>

#include <cmath>
#include <cstdio>
#include <optional>

namespace
{
  constexpr double aluminium    = 200;
  constexpr double allowed_rise = 40;

  // The finite-element value is at most the answer plus its bound, so a decision that rests on this
  // sum holds for the finite-element model too.
  double
  highest_possible_rise(const ersatz::Model &model, double h, double power)
  {
    const ersatz::Answer answer = model.evaluate({aluminium, h, power});
    return answer.outputs[0] + answer.output_bounds[0];
  }

  // More cooling never warms the chip, so bisection finds the least that is safe. Its upper end is
  // always a value that has been proved safe.
  std::optional<double>
  least_safe_cooling(const ersatz::Model &model, double power)
  {
    const ersatz::Parameter &h     = model.space().parameters()[1];
    double                   lower = h.lower, upper = h.upper;
    if (highest_possible_rise(model, upper, power) > allowed_rise)
      return std::nullopt;
    while (upper > 1.000001 * lower)
      {
        const double middle = std::sqrt(lower * upper);
        (highest_possible_rise(model, middle, power) > allowed_rise ? lower : upper) = middle;
      }
    return upper;
  }

  // All the heat leaves through the plate's two faces, which fixes its mean temperature.
  bool
  conserves_energy(const ersatz::Answer &answer, double h, double power)
  {
    const double exact = power / (2 * h * 0.1 * 0.06);
    return std::abs(answer.outputs[1] - exact) <= answer.output_bounds[1] + 1e-9 * exact;
  }
} // namespace

int
main(int argc, char **argv)
try
  {
    const auto model = ersatz::Model::load(argc > 1 ? argv[1] : "plate.ersatz");
    std::printf("power [W]  h [W/m^2 K]  chip [K]  bound [K]\n");
    for (const double power : {2.0, 5.0, 10.0, 15.0, 20.0})
      {
        const std::optional<double> h = least_safe_cooling(model, power);
        if (!h)
          {
            std::printf("%9.0f  too much for this fan\n", power);
            continue;
          }
        const ersatz::Answer answer = model.evaluate({aluminium, *h, power});
        std::printf("%9.0f  %11.2f  %8.4f  %9.1e\n", power, *h, answer.outputs[0],
                    answer.output_bounds[0]);
        if (!conserves_energy(answer, *h, power))
          throw std::runtime_error("The plate's mean temperature misses the energy balance.");
      }
    return 0;
  }

catch (const std::exception &error)
  {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
