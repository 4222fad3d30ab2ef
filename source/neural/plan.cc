#include "neural/plan.h"

#include <ersatz/parameters/sampling.h>

#include "neural/kernels.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace ersatz::neural
{
  namespace
  {
    /// What a current core does in a second of training.
    constexpr double operations_per_second = 1.2e11;

    /// A budget is best spent on weights and on steps alike: both grow as its square root.
    constexpr double weights_per_root_of_budget = 0.055;
    constexpr double weights_per_step           = 14;

    double
    budget_of(const TrainingProblem &problem, const TrainingOptions &options)
    {
      if (options.time_limit)
        return *options.time_limit * operations_per_second * problem.team.size;
      if (options.n_steps)
        return std::pow(weights_per_step * *options.n_steps / weights_per_root_of_budget, 2);
      const double n_dimensions = std::min(problem.inputs.size(), problem.space.size());
      return std::clamp(1.5 * n_dimensions, 2., 40.) * operations_per_second;
    }

    bool
    has_fixed_labels(const TrainingProblem &problem)
    {
      return !problem.more_labels && !problem.energy;
    }

    std::size_t
    rounded_width(double width)
    {
      return 16 * static_cast<std::size_t>(std::max(2., std::round(width / 16)));
    }

    /// Adds layers whose sums start at a given size when their inputs have size 1.
    class LayerStack
    {
    public:
      LayerStack(std::size_t n_inputs, std::uint64_t seed)
        : width(n_inputs)
        , engine(seed)
      {}

      void
      add(std::size_t n_units, Activation activation, unsigned int shortcut, double size)
      {
        Layer &layer     = layers.emplace_back();
        layer.activation = activation;
        layer.shortcut   = shortcut;
        layer.weights    = random_matrix(n_units, size);
        if (activation == Activation::gated)
          {
            // Gates start half open, so that the layer starts close to a plain one.
            layer.gates = random_matrix(n_units, size * 0.5);
            std::fill_n(layer.gates.row(width), n_units, 0.5);
          }
        width = n_units;
      }

      std::vector<Layer> layers;

    private:
      FloatMatrix
      random_matrix(std::size_t n_units, double size)
      {
        FloatMatrix matrix(width + 1, n_units);
        if (size > 0)
          {
            const float                           limit = size * std::sqrt(3. / (width + 1));
            std::uniform_real_distribution<float> uniform(-limit, limit);
            std::generate_n(matrix.data(), matrix.size(), [&] { return uniform(engine); });
          }
        return matrix;
      }

      std::size_t     width;
      std::mt19937_64 engine;
    };
  } // namespace

  TrainingPlan::TrainingPlan(const TrainingProblem &problem_, const TrainingOptions &options_)
    : problem(problem_)
    , options(options_)
    , budget(budget_of(problem, options))
  {
    double limit = std::min(2e6, 25000. * std::max<std::size_t>(1, problem.inputs.size()));
    if (has_fixed_labels(problem))
      limit = std::min(limit, 50. * problem.training.points.n_rows());
    n_weights = std::min(limit, weights_per_root_of_budget * std::sqrt(budget));
  }

  std::size_t
  TrainingPlan::n_max_directions() const
  {
    if (problem.start)
      return std::max(problem.start->layers().back().weights.n_rows() - 1, std::size_t{1});
    if (options.width)
      return *options.width;
    return rounded_width(std::max(64., 0.7 * std::sqrt(n_weights)));
  }

  std::vector<Layer>
  TrainingPlan::make_layers(std::size_t n_inputs,
                            std::size_t n_directions,
                            std::size_t n_head_units) const
  {
    LayerStack stack(n_inputs, derive_seed(problem.seed, "network weights"));
    if (n_inputs > 0)
      {
        const Activation  activation = options.activation;
        const double      n_sums     = activation == Activation::gated ? 2 : 1;
        const std::size_t depth      = options.depth.value_or(5);
        const std::size_t width =
          options.width.value_or(rounded_width(std::sqrt(0.6 * n_weights / (n_sums * depth))));
        const std::size_t last_width =
          options.width.value_or(std::max(width, rounded_width(n_directions + 8.)));

        if (depth > 1)
          stack.add(width, activation, 0, 1);
        for (std::size_t l = 2; l < depth; ++l)
          stack.add(width, activation, 1, 1);
        stack.add(last_width, activation, 0, 1);
      }
    stack.add(n_head_units, Activation::identity, 0, 0);
    return std::move(stack.layers);
  }

  std::size_t
  TrainingPlan::batch_share() const
  {
    const std::size_t n_ranks = problem.team.size;
    if (options.batch_size)
      return (*options.batch_size + n_ranks - 1) / n_ranks;
    std::size_t batch_size = n_weights < 6e4 ? 192 : 384;
    if (has_fixed_labels(problem))
      batch_size = std::min(batch_size, problem.training.points.n_rows());
    return std::max(batch_size / n_ranks, std::min<std::size_t>(batch_size, 48));
  }

  std::size_t
  TrainingPlan::n_steps(const std::vector<Layer> &layers) const
  {
    if (options.n_steps)
      return *options.n_steps;

    // Back-propagation costs 6 operations per weight and point. The optimiser costs as much as
    // about 200 more points.
    double size = 0;
    for (const Layer &layer : layers)
      size += layer.weights.size() + layer.gates.size();
    const double batch_size = batch_share() * problem.team.size;
    double       count      = budget / (6 * std::max(size, 2e4) * (batch_size + 200));
    if (has_fixed_labels(problem))
      count = std::min(count, 4000 * problem.training.points.n_rows() / batch_size);
    return static_cast<std::size_t>(std::ceil(count));
  }

  std::size_t
  TrainingPlan::n_labels(std::size_t n_steps, double n_operations, std::size_t n_bytes) const
  {
    // Seeing a label 20 times is as good as seeing 20 labels. Solves in double precision run at
    // about a third of training's rate, and get a quarter of its time.
    const double worth_having = n_steps * batch_share() / 20.;
    const double affordable   = budget / problem.team.size / (12 * n_operations);
    const double storable     = 1e9 / n_bytes;
    return static_cast<std::size_t>(std::min({worth_having, affordable, storable}));
  }
} // namespace ersatz::neural
