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

    /// The width that makes the most of a budget grows as its sixth root: the weights as the third
    /// root, and the rest goes into steps and batches.
    constexpr double reference_width  = 64;
    constexpr double reference_budget = 4 * operations_per_second;
    constexpr double reference_steps  = 4000;

    double
    budget_of(const TrainingProblem &problem, const TrainingOptions &options)
    {
      if (options.time_limit)
        return *options.time_limit * operations_per_second * problem.team.size;
      if (options.n_steps)
        return reference_budget * std::pow(*options.n_steps / reference_steps, 1.5);
      const double n_dimensions = std::min(problem.inputs.size(), problem.space.size());
      return std::clamp(1.5 * n_dimensions, 2., 40.) * operations_per_second;
    }

    bool
    has_fixed_labels(const TrainingProblem &problem)
    {
      return !problem.more_labels && !problem.energy;
    }

    /// In whole vectors of the widest kernel.
    std::size_t
    rounded_width(double width)
    {
      return 16 * static_cast<std::size_t>(std::max(2., std::round(width / 16)));
    }

    std::size_t
    choose_width(const TrainingProblem &problem, double budget)
    {
      double width = reference_width * std::pow(budget / reference_budget, 1. / 6);
      width        = std::min({width, 32. + 16 * problem.inputs.size(), 384.});
      if (has_fixed_labels(problem))
        width = std::min(width, 2 * std::sqrt(problem.training.points.n_rows()));
      return rounded_width(width);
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
            // The second sums start off zero, so that the first ones matter from the start.
            layer.gates = random_matrix(n_units, size / 2);
            std::fill_n(layer.gates.row(width), n_units, 0.5F);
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
    , width(options.width.value_or(choose_width(problem, budget)))
  {}

  DirectionLimits
  TrainingPlan::direction_limits() const
  {
    DirectionLimits limits;
    limits.n_typical = width;
    limits.n_most    = options.width ? width : 3 * width;
    if (problem.start)
      {
        limits.n_typical = limits.n_most = problem.start->layers().back().weights.n_rows();
        limits.n_active                  = problem.start->encoding().n_coefficients;
      }
    return limits;
  }

  std::vector<Layer>
  TrainingPlan::make_layers(std::size_t n_inputs,
                            std::size_t n_directions,
                            std::size_t n_head_units) const
  {
    LayerStack        stack(n_inputs, derive_seed(problem.seed, "network weights"));
    const Activation  activation  = options.activation;
    const std::size_t depth       = options.depth.value_or(width < 112 ? 3 : 4);
    const std::size_t inner_width = options.width ? width : rounded_width(1.5 * width);
    if (n_inputs > 0 && depth > 1 && activation == Activation::gated)
      {
        // Each block adds to a running sum, which no activation touches. It starts large, so that
        // the first block sees the inputs' fine detail.
        stack.add(width, Activation::identity, 0, 2.5);
        for (std::size_t l = 1; l < depth; ++l)
          {
            stack.add(inner_width, activation, 0, 1);
            stack.add(width, Activation::identity, 2, 1. / depth);
          }
      }
    else if (n_inputs > 0)
      for (std::size_t l = 1; l < depth; ++l)
        stack.add(inner_width, activation, l > 1 ? 1 : 0, std::min(1., 2. / l));

    // The results lie in the span of the last hidden layer's weights.
    const std::size_t needed = rounded_width(std::min(n_directions + 7., 1024.));
    if (n_inputs > 0)
      stack.add(options.width ? width : std::max(inner_width, needed), activation, 0, 1);
    stack.add(n_head_units, Activation::identity, 0, 0);
    return std::move(stack.layers);
  }

  double
  TrainingPlan::peak_rate(const std::vector<Layer> &layers) const
  {
    using Optimizer = TrainingOptions::Optimizer;
    if (options.learning_rate)
      return *options.learning_rate;
    if (options.optimizer == Optimizer::sgd)
      return 0.1;
    const double actual_width = std::max<double>(layers[0].weights.n_columns(), reference_width);
    return (options.optimizer == Optimizer::soap ? 8e-3 : 3e-3) *
           std::sqrt(reference_width / actual_width);
  }

  double
  TrainingPlan::weight_decay(std::size_t n_steps) const
  {
    if (!has_fixed_labels(problem) || options.optimizer != TrainingOptions::Optimizer::soap)
      return 0;
    const double n_passes =
      1. * n_steps * batch_share() * problem.team.size / problem.training.points.n_rows();
    return 0.15 * std::min(1., n_passes / 400);
  }

  std::size_t
  TrainingPlan::batch_share() const
  {
    const std::size_t n_ranks = problem.team.size;
    if (options.batch_size)
      return (*options.batch_size + n_ranks - 1) / n_ranks;
    std::size_t batch_size = 3 * std::clamp<std::size_t>(width, 48, 256);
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
    // about 120 more points.
    double size = 0;
    for (const Layer &layer : layers)
      size += layer.weights.size() + layer.gates.size();
    const double batch_size = batch_share() * problem.team.size;
    double       count      = budget / (6 * std::max(size, 2e4) * (batch_size + 120));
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
