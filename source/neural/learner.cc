#include "neural/learner.h"

#include <algorithm>
#include <cmath>

namespace ersatz::neural
{
  namespace
  {
    /// The entries before the row of biases.
    std::size_t
    n_plain_weights(const FloatMatrix &matrix)
    {
      return matrix.size() - matrix.n_columns();
    }
  } // namespace

  Learner::Learner(std::vector<Layer>     layers,
                   const Head            &head_,
                   const ExampleLayout   &layout_,
                   const TrainingOptions &options_,
                   const TrainingTeam    &team_)
    : head(head_)
    , layout(layout_)
    , options(options_)
    , team(team_)
    , current(std::move(layers))
    , gradients(current)
  {
    const std::vector<FloatMatrix *> weights = matrices_of(current);
    const std::vector<FloatMatrix *> slopes  = matrices_of(gradients);
    parts.resize(weights.size());

    // From the last matrix, which is the largest, each goes to the process with the least work.
    std::vector<std::size_t> loads(team.size);
    for (std::size_t k = parts.size(); k-- > 0;)
      {
        const std::size_t n_rows    = weights[k]->n_rows();
        const std::size_t n_columns = weights[k]->n_columns();
        const auto        owner     = std::min_element(loads.begin(), loads.end());
        *owner += n_rows * n_rows * n_columns;
        parts[k].weights  = weights[k];
        parts[k].gradient = slopes[k];
        if (owner == loads.begin() + team.rank)
          parts[k].descent = Descent::create(options.optimizer, n_rows, n_columns);
      }
    commit();
  }

  Floats
  Learner::predict(ConstFloats examples, bool for_backward)
  {
    convert(examples.columns(0, layout.n_inputs), trace.inputs(examples.n_rows, layout.n_inputs));
    const Floats units = network.forward(trace, for_backward);
    head.predict(examples, units,
                 predictions.reshape(examples.n_rows, layout.n_directions + layout.n_outputs));
    return units;
  }

  const std::vector<Layer> &
  Learner::differentiate(Objective &objective, std::size_t batch_share)
  {
    const Floats examples = batch.reshape(batch_share, layout.size);
    objective.draw(examples);
    const Floats units = predict(examples, true);
    objective.differentiate(examples, predictions.view(), 1.F / (batch_share * team.size));
    head.pull_back(examples, predictions.view(), units);
    network.backward(trace, units, &gradients);
    for (const Part &part : parts)
      {
        team.sum(part.gradient->data(), part.gradient->size());
        add_penalties(part);
        part.mask.apply(*part.gradient);
      }
    return gradients;
  }

  void
  Learner::add_penalties(const Part &part) const
  {
    if (options.l1_penalty == 0 && options.l2_penalty == 0)
      return;
    for (std::size_t i = 0; i < n_plain_weights(*part.weights); ++i)
      {
        const float weight = part.weights->data()[i];
        const int   sign   = (weight > 0) - (weight < 0);
        part.gradient->data()[i] +=
          static_cast<float>(options.l1_penalty * sign + 2 * options.l2_penalty * weight);
      }
  }

  bool
  Learner::descend(double rate, double decay)
  {
    // Far enough below the largest float for the optimisers to sum squares.
    double squares = 0;
    for (const Part &part : parts)
      squares += dot(part.gradient->size(), part.gradient->data(), part.gradient->data());
    if (!(squares < 1e30))
      return false;
    limit_gradient(std::sqrt(squares));

    for (const Part &part : parts)
      if (part.descent)
        part.descent->make_direction(*part.gradient);
      else
        std::fill_n(part.gradient->data(), part.gradient->size(), 0.F);

    for (const Part &part : parts)
      {
        team.sum(part.gradient->data(), part.gradient->size());
        combine(n_plain_weights(*part.weights), static_cast<float>(decay), part.weights->data(), 1,
                part.gradient->data());
        combine(part.weights->size(), static_cast<float>(-rate), part.gradient->data(), 1,
                part.weights->data());
      }
    commit();
    return true;
  }

  void
  Learner::limit_gradient(double size)
  {
    // One batch with an outlier would otherwise fill the optimisers' memory for hundreds of steps.
    const double allowed = usual_size > 0 ? std::min(size, 2 * usual_size) : size;
    usual_size           = usual_size > 0 ? 0.95 * usual_size + 0.05 * allowed : size;
    if (allowed < size && options.optimizer != TrainingOptions::Optimizer::sgd)
      for (const Part &part : parts)
        combine(part.gradient->size(), 0, part.weights->data(), static_cast<float>(allowed / size),
                part.gradient->data());
  }

  void
  Learner::restart(std::vector<Layer> layers)
  {
    const std::vector<FloatMatrix *> weights = matrices_of(layers);
    for (std::size_t k = 0; k < parts.size(); ++k)
      {
        *parts[k].weights = *weights[k];
        if (parts[k].descent)
          parts[k].descent =
            Descent::create(options.optimizer, weights[k]->n_rows(), weights[k]->n_columns());
      }
    usual_size = 0;
    commit();
  }

  void
  Learner::prune(double density)
  {
    for (Part &part : parts)
      part.mask.keep_largest(*part.weights, density);
    commit();
  }

  void
  Learner::mask_at_random(double density, std::uint64_t seed)
  {
    for (Part &part : parts)
      part.mask.keep_random(*part.weights, density, seed++);
    commit();
  }

  void
  Learner::commit()
  {
    for (const Part &part : parts)
      part.mask.apply(*part.weights);
    network.pack(current);
  }

  double
  Learner::mean_error(ConstFloats examples)
  {
    constexpr std::size_t block_size = 96;
    double                sum        = 0;
    for (std::size_t first = team.rank * block_size; first < examples.n_rows;
         first += team.size * block_size)
      {
        const ConstFloats block =
          examples.rows(first, std::min(block_size, examples.n_rows - first));
        predict(block, false);
        sum += relative_errors(layout, block, predictions.view(), 0);
      }
    auto mean = static_cast<float>(sum / examples.n_rows);
    team.sum(&mean, 1);
    return mean;
  }

  const std::vector<Layer> &
  Learner::layers() const
  {
    return current;
  }
} // namespace ersatz::neural
