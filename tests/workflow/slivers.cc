// What happens only in a small part of the parameter box.
// Ranks: 1 2

#include "workflow/built_problem.h"

namespace ersatz::tests
{
  namespace
  {
    const Settings    heated_plate = {"Mesh/Arguments=32, 32 : 0, 0 : 1, 1 : true",
                                      "Material/Conductivity=1", "Outputs=peak = maximum(u)"};
    const std::string near_heater  = "exp(-300*((x - 0.2)^2 + (y - 0.2)^2))";
    const std::string far_heater   = "exp(-300*((x - 0.7)^2 + (y - 0.7)^2))";

    void
    expect_the_true_peak(const Settings &settings, const Vector &point)
    {
      BuiltProblem built(plate(heated_plate + settings));
      const Answer answer = built.model.evaluate(point);
      const double peak   = built.loaded.simulation.solve(point)[0];
      EXPECT_NEAR(answer.outputs[0], peak, answer.output_bounds[0] + 1e-12 * peak);
      EXPECT_LT(answer.output_bounds[0], 0.01 * peak);
    }
  } // namespace

  TEST(Sliver, AWeakHeaterHasThePeakWhenAllOthersAreOff)
  {
    Vector point(14, 1e-4);
    point.push_back(0.9);
    expect_the_true_peak(
      {"Parameters=p[14] in [0, 1]; w in [0, 1]", "Loads/Source=sum(i, 0, 13, p[i]*exp(-300*((x - "
                                                  "0.1 - 0.06*i)^2 + (y - 0.75)^2))) + 0.02*w*" +
                                                    near_heater},
      point);
  }

  TEST(Sliver, ThePeakMovesWhereALoadDipsOrSurges)
  {
    for (const std::string strength :
         {"(1 - exp(-((a - 0.37)/1e-5)^2))", "if(abs(a - 0.37) < 1e-5, 5, 0)"})
      {
        SCOPED_TRACE(strength);
        expect_the_true_peak(
          {"Parameters=a in [0, 1]; b in [0.1, 0.5]",
           "Loads/Source=" + strength + "*" + far_heater + " + b*" + near_heater},
          {0.37, 0.3});
      }
  }

  TEST(Sliver, ThePeakMovesWhereAConductivityDips)
  {
    expect_the_true_peak(
      {"Parameters=a in [0, 1]; b in [1, 2]",
       "Loads/Source=b*" + far_heater + " + 0.2*" + near_heater,
       "Material/Conductivity=if(x < 0.4 && y < 0.4, if(abs(a - 0.37) < 1e-5, 0.01, 1), 1)"},
      {0.37, 1.2});
  }

  TEST(Sliver, APeakThatRoamsKeepsItsGround)
  {
    BuiltProblem built(
      plate(heated_plate + Settings{"Parameters=a in [0.2, 0.8]",
                                    "Loads/Source=exp(-20*((x - a)^2 + (y - a)^2))"}));
    const OutputCheck peak = built.check(40).reduced->outputs[0];
    EXPECT_EQ(peak.coverage, 1);
    EXPECT_LT(peak.max_error, 1e-5);
  }
} // namespace ersatz::tests
