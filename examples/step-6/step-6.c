/* The plate from C: names and ranges, a batch with bounds, derivatives, and the whole field. */

#include <ersatz/ersatz.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum
{
  n_parameters = 3,
  n_outputs    = 2,
  n_points     = 2
};

static void
require(int condition, const char *message)
{
  if (!condition)
    {
      fprintf(stderr, "%s\n", message);
      exit(1);
    }
}

static void
check(int status)
{
  require(status == 0, ersatz_last_error());
}

static void
print_ranges(const ersatz_model *model)
{
  for (size_t i = 0; i < ersatz_n_parameters(model); ++i)
    {
      double lower, upper;
      check(ersatz_parameter_range(model, i, &lower, &upper));
      printf("%s in [%g, %g]\n", ersatz_parameter_name(model, i), lower, upper);
    }
}

/* The basis file turns an answer into a value at every node. */
static double
hottest_node(const ersatz_model *model, const char *path, const double *point)
{
  ersatz_basis *basis = ersatz_load_basis(model, path);
  check(basis == NULL);
  double *field = malloc(ersatz_n_nodes(basis) * ersatz_n_components(basis) * sizeof(double));
  check(ersatz_field(basis, NULL, 1, point, field));

  double hottest = field[0];
  for (size_t node = 1; node < ersatz_n_nodes(basis); ++node)
    if (field[node] > hottest)
      hottest = field[node];
  free(field);
  ersatz_free_basis(basis);
  return hottest;
}

int
main(int argc, char **argv)
{
  require(argc == 3, "Usage: step-6-c plate.ersatz plate.basis");
  ersatz_model *model = ersatz_load(argv[1]);
  check(model == NULL);

  /* The library fills arrays of the model's sizes, so make sure that they are ours. */
  require(ersatz_n_parameters(model) == n_parameters && ersatz_n_outputs(model) == n_outputs,
          "This is not the model of the plate.");
  print_ranges(model);

  const double points[n_points * n_parameters] = {200, 50, 10, /* steel: */ 50, 50, 10};
  double       outputs[n_points * n_outputs], bounds[n_points * n_outputs];
  double       gradients[n_points * n_outputs * n_parameters];
  check(ersatz_evaluate(model, ERSATZ_REDUCED, n_points, points, outputs, bounds));
  check(ersatz_gradient(model, ERSATZ_REDUCED, n_points, points, gradients));

  for (size_t i = 0; i < n_points; ++i)
    {
      const double *point = points + i * n_parameters;
      const double *slope = gradients + i * n_outputs * n_parameters;
      const double  rise  = outputs[i * n_outputs];
      const double  peak  = hottest_node(model, argv[2], point);
      printf("k = %3g: %s %.4f +- %.1e K, %.4f K/W, hottest node %.4f K\n", point[0],
             ersatz_output_name(model, 0), rise, bounds[i * n_outputs], slope[2], peak);

      require(fabs(slope[2] * point[2] - rise) < 1e-4 * rise,
              "The rise is not linear in the power.");
      require(fabs(peak - rise) < 0.01 * rise, "The hottest node is not at the chip.");
    }
  ersatz_free(model);
  return 0;
}
