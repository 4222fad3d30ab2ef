#include "studies/chain_group.h"

#include "studies/statistics.h"

#include <cmath>

namespace ersatz::studies
{
  namespace
  {
    constexpr auto scores = Posterior::Coordinates::scores;

    /// Of the Student distribution.
    constexpr std::size_t n_degrees = 8;

    /**
     * With curvature G, gradient g and damping d, the step is (G + d)^-1 (L xi - g), where xi is
     * standard normal and L L^T = G + 2 d. Directions far stiffer than d are drawn afresh, while
     * the others take steps short enough for a valley's bend.
     */
    struct NewtonProposal
    {
      NewtonProposal(const Misfit &misfit, double damping)
        : gradient(misfit.gradient)
        , damped(misfit.curvature, damping)
        , spread(misfit.curvature, 2 * damping)
      {}

      [[nodiscard]] Vector
      step_for(const Vector &noise) const
      {
        Vector force = spread.times(noise);
        for (std::size_t j = 0; j < force.size(); ++j)
          force[j] -= gradient[j];
        return damped.solve(force);
      }

      [[nodiscard]] Vector
      noise_for(const Vector &step) const
      {
        Vector force = damped.times(damped.transposed_times(step));
        for (std::size_t j = 0; j < force.size(); ++j)
          force[j] += gradient[j];
        return spread.whiten(force);
      }

      [[nodiscard]] double
      log_density(const Vector &noise) const
      {
        return 2 * damped.log_determinant() - spread.log_determinant() - squared_norm(noise) / 2;
      }

      const Vector  &gradient;
      CholeskyFactor damped, spread;
    };

    double
    student_log_density(Vector place, const Tuning &tuning)
    {
      for (std::size_t j = 0; j < place.size(); ++j)
        place[j] -= tuning.mean[j];
      return -0.5 * (n_degrees + place.size()) *
             std::log1p(squared_norm(tuning.covariance.whiten(place)) / n_degrees);
    }
  } // namespace

  ChainGroup::ChainGroup(const Posterior &target, ConstView starts, std::uint64_t seed)
    : posterior(target)
    , engine(seed)
    , trials(starts)
    , log_ratios(starts.n_rows)
  {
    restart(starts);
  }

  void
  ChainGroup::restart(ConstView places)
  {
    states  = Matrix(places);
    misfits = posterior.misfits(states, scores, With::nothing);
    records.fill({0, 0, Vector(places.n_columns)});
  }

  // The standard library's distributions differ between its makers, and its engines do not.
  double
  ChainGroup::uniform()
  {
    return (static_cast<double>(engine() >> 12) + 0.5) * 0x1p-52;
  }

  Vector
  ChainGroup::normals(std::size_t count)
  {
    Vector values(count);
    for (double &value : values)
      value = normal_quantile(uniform());
    return values;
  }

  std::vector<Misfit>
  ChainGroup::try_newton(const Tuning &tuning)
  {
    if (std::any_of(misfits.begin(), misfits.end(),
                    [](const Misfit &misfit) { return misfit.gradient.empty(); }))
      misfits = posterior.misfits(states, scores, With::gradients);

    // A valley bends more in some places than in others.
    const double damping = tuning.damping * std::exp(3 * (uniform() - 0.5));
    Matrix       ways_back(states.n_rows(), states.n_columns());
    for (std::size_t i = 0; i < states.n_rows(); ++i)
      {
        const NewtonProposal forward(misfits[i], damping);
        const Vector         noise = normals(states.n_columns()), step = forward.step_for(noise);
        const bool           is_sound = std::isfinite(squared_norm(step));
        log_ratios[i]                 = is_sound ? -forward.log_density(noise) : -HUGE_VAL;
        for (std::size_t j = 0; j < step.size(); ++j)
          {
            ways_back(i, j) = is_sound ? -step[j] : 0;
            trials(i, j)    = states(i, j) - ways_back(i, j);
          }
      }
    std::vector<Misfit> tried = posterior.misfits(trials, scores, With::gradients);
    for (std::size_t i = 0; i < states.n_rows(); ++i)
      {
        const NewtonProposal backward(tried[i], damping);
        log_ratios[i] += backward.log_density(backward.noise_for(row_of(ways_back, i)));
      }
    return tried;
  }

  std::vector<Misfit>
  ChainGroup::try_difference(Move move, const Tuning &tuning)
  {
    const Matrix &earlier = tuning.states;
    for (std::size_t i = 0; i < states.n_rows(); ++i)
      {
        const double *const from = earlier.row(engine() % earlier.n_rows());
        const double *const to   = earlier.row(engine() % earlier.n_rows());

        // A whole difference carries a chain from one mode to another.
        const double factor = uniform() < 0.15 ? 1 : tuning.strides[move] * (0.5 + uniform());
        log_ratios[i]       = 0;
        for (std::size_t j = 0; j < states.n_columns(); ++j)
          if (move == difference_move)
            trials(i, j) = states(i, j) + factor * (to[j] - from[j]);
          else
            {
              const double probability =
                normal_probability(states(i, j)) +
                factor * (normal_probability(to[j]) - normal_probability(from[j]));
              const bool is_inside = probability > 0 && probability < 1;
              trials(i, j)         = is_inside ? normal_quantile(probability) : states(i, j);
              log_ratios[i] +=
                is_inside ? (std::pow(trials(i, j), 2) - std::pow(states(i, j), 2)) / 2 : -HUGE_VAL;
            }
      }
    return posterior.misfits(trials, scores, With::nothing);
  }

  std::vector<Misfit>
  ChainGroup::try_independent(const Tuning &tuning)
  {
    for (std::size_t i = 0; i < states.n_rows(); ++i)
      {
        const Vector offset = tuning.covariance.times(normals(states.n_columns()));
        const double factor = std::sqrt(n_degrees / squared_norm(normals(n_degrees)));
        for (std::size_t j = 0; j < offset.size(); ++j)
          trials(i, j) = tuning.mean[j] + factor * offset[j];
        log_ratios[i] = student_log_density(row_of(states, i), tuning) -
                        student_log_density(row_of(trials, i), tuning);
      }
    return posterior.misfits(trials, scores, With::nothing);
  }

  void
  ChainGroup::step(Move move, const Tuning &tuning)
  {
    std::vector<Misfit> tried  = move == newton_move        ? try_newton(tuning)
                                 : move == independent_move ? try_independent(tuning)
                                                            : try_difference(move, tuning);
    MoveRecord         &record = records[move];
    record.n_tried += states.n_rows();
    for (std::size_t i = 0; i < states.n_rows(); ++i)
      if (std::log(uniform()) < misfits[i].energy - tried[i].energy + log_ratios[i])
        {
          ++record.n_accepted;
          for (std::size_t j = 0; j < states.n_columns(); ++j)
            record.squared_jumps[j] += std::pow(trials(i, j) - states(i, j), 2);
          std::copy(trials.row(i), trials.row(i + 1), states.row(i));
          misfits[i] = std::move(tried[i]);
        }
  }
} // namespace ersatz::studies
