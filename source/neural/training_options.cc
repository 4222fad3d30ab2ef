#include <ersatz/base/exceptions.h>
#include <ersatz/neural/training_options.h>

#include <fmt/core.h>

namespace ersatz
{
  namespace
  {
    template <typename Number>
    void
    check_range(const char *name, std::optional<Number> value, double lowest, double highest)
    {
      if (value && !(*value >= lowest && *value <= highest))
        throw ExcInvalidInput(
          fmt::format("The network's {} is {}. Choose a value from {:g} to {:g}.", name, *value,
                      lowest, highest));
    }
  } // namespace

  void
  TrainingOptions::check() const
  {
    check_range("time limit", time_limit, 1e-3, 1e7);
    check_range("number of steps", n_steps, 1, 1e10);
    check_range("learning rate", learning_rate, 1e-12, 1e30);
    check_range("batch size", batch_size, 1, 65536);
    check_range("width", width, 1, 2048);
    check_range("depth", depth, 1, 64);
    check_range<double>("L1 penalty", l1_penalty, 0, 1e6);
    check_range<double>("L2 penalty", l2_penalty, 0, 1e6);
    check_range<double>("density", density, 1e-3, 1);
  }
} // namespace ersatz
