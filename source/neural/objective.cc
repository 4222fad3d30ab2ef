#include "neural/objective.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/parameters/sampling.h>

#include "neural/propagation.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace ersatz::neural
{
  namespace
  {
    class LabelObjective : public Objective
    {
    public:
      LabelObjective(ExampleLayout layout_, FloatMatrix examples_, std::uint64_t seed)
        : layout(std::move(layout_))
        , examples(std::move(examples_))
        , order(examples.n_rows())
        , engine(seed)
      {
        std::iota(order.begin(), order.end(), 0);
      }

      void
      draw(Floats batch) override
      {
        for (std::size_t i = 0; i < batch.n_rows; ++i, next = (next + 1) % order.size())
          {
            if (next == 0)
              std::shuffle(order.begin(), order.end(), engine);
            std::copy_n(examples.row(order[next]), layout.size, &batch(i, 0));
          }
      }

      void
      differentiate(ConstFloats batch, Floats predictions, float weight) override
      {
        relative_errors(layout, batch, predictions, weight);
      }

    private:
      ExampleLayout            layout;
      FloatMatrix              examples;
      std::vector<std::size_t> order;
      std::size_t              next = 0;
      std::mt19937_64          engine;
    };

    class EnergyObjective : public Objective
    {
    public:
      EnergyObjective(const ExampleEncoder  &encoder_,
                      const TrainingProblem &problem_,
                      std::uint64_t          seed_)
        : encoder(encoder_)
        , problem(problem_)
        , seed(seed_)
      {}

      void
      draw(Floats batch) override
      {
        points = random_points(problem.space, batch.n_rows, seed, n_drawn);
        sizes  = encoder.encode_points(points, batch);
        n_drawn += batch.n_rows;
      }

      void
      differentiate(ConstFloats, Floats predictions, float weight) override
      {
        const std::size_t n_points = predictions.n_rows;
        Matrix            along(n_points, predictions.n_columns);
        for (std::size_t i = 0; i < n_points; ++i)
          for (std::size_t k = 0; k < along.n_columns(); ++k)
            along(i, k) = sizes[i] * predictions(i, k);

        Matrix slopes(n_points, encoder.directions.n_columns());
        Matrix energies(n_points, 1);
        problem.energy(points, product(along, encoder.directions), slopes, energies);
        multiply(slopes, encoder.directions.view().transposed(), along);

        for (std::size_t i = 0; i < n_points; ++i)
          {
            // A prediction of nearly no energy must not outweigh the rest of its batch.
            const double divisor =
              std::max(energies(i, 0), sizes[i] * length(along.view().rows(i, 1)));
            const double factor = divisor > 0 ? weight * sizes[i] / divisor : 0;
            for (std::size_t k = 0; k < along.n_columns(); ++k)
              predictions(i, k) = static_cast<float>(factor * along(i, k));
          }
      }

    private:
      const ExampleEncoder  &encoder;
      const TrainingProblem &problem;
      std::uint64_t          seed;
      std::size_t            n_drawn = 0;
      Matrix                 points;
      Vector                 sizes;
    };
  } // namespace

  double
  relative_errors(const ExampleLayout &layout,
                  ConstFloats          examples,
                  Floats               predictions,
                  float                weight)
  {
    // Together, the learned outputs count as much as the field.
    const float output_share = 1.F / std::max<std::size_t>(1, layout.n_outputs);
    double      sum          = 0;
    for (std::size_t i = 0; i < examples.n_rows; ++i)
      {
        float *field   = &predictions(i, 0);
        float *outputs = field + layout.n_directions;
        combine(predictions.n_columns, -1, &examples(i, layout.targets), 1, field);
        const float error =
          std::sqrt(examples(i, layout.remainder) + dot(layout.n_directions, field, field) +
                    output_share * dot(layout.n_outputs, outputs, outputs));
        const float slope = weight / (error + 1e-7F);
        combine(layout.n_directions, 0, &examples(i, layout.targets), slope, field);
        for (std::size_t k = 0; k < layout.n_outputs; ++k)
          outputs[k] *= output_share * slope;
        sum += error;
      }
    return sum;
  }

  std::unique_ptr<Objective>
  make_label_objective(const ExampleLayout &layout, FloatMatrix examples, std::uint64_t seed)
  {
    return std::make_unique<LabelObjective>(layout, std::move(examples), seed);
  }

  std::unique_ptr<Objective>
  make_energy_objective(const ExampleEncoder  &encoder,
                        const TrainingProblem &problem,
                        std::uint64_t          seed)
  {
    return std::make_unique<EnergyObjective>(encoder, problem, seed);
  }
} // namespace ersatz::neural
