#include "model/construction/stages.h"

#include <ersatz/model/construction.h>
#include <ersatz/model/model_contents.h>
#include <ersatz/parameters/sampling.h>
#include <ersatz/reduced/reduced_model.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ersatz
{
  using construction::ScaleSearch;

  namespace
  {
    /// A layer takes 12 bytes per entry and 16 per unit, and its copy for the file 16 for either.
    /// There are three units to eight weights.
    constexpr double bytes_per_weight = 40;

    /// Refuses what no choice of N can mend.
    void
    check_request(const Model &model, const ConstructionOptions &options)
    {
      if (!(options.epsilon > 0 && options.epsilon < 1))
        throw ExcInvalidInput(fmt::format("Epsilon is {}. It is a relative error: choose one above "
                                          "0 and below 1, such as 1e-3.",
                                          options.epsilon));
      if (!(options.max_bytes > 0))
        throw ExcInvalidInput("The memory allowed is not positive. Allow more.");
      if (options.basis_size > model.basis_size())
        throw ExcInvalidInput(
          fmt::format("The model has {} basis vectors, not {}. Choose fewer, or "
                      "build it with a smaller tolerance.",
                      model.basis_size(), *options.basis_size));

      const ModelContents &contents = model.contents();
      const auto           refuse   = [](const std::string &cause) {
        throw ExcInvalidInput("No network with a guarantee can be constructed: " + cause +
                                          ". Train one instead (ersatz train).");
      };
      if (!contents.reduced)
        refuse("this model has no reduced solve");
      if (!contents.reduced->is_certified())
        refuse(contents.reduced->operators().interpolation_error > 0
                 ? "this model is not certified, as its problem is interpolated"
                 : "this model is not certified, as its coercivity is only estimated");
      for (const ReducedOutput &output : contents.outputs)
        if (output.kind == ReducedOutput::Kind::learned)
          refuse(fmt::format("the output \"{}\" can only be learned", output.name));
    }

    /// The error bounds of the leading basis vectors at corners and Sobol points.
    class SampledBounds
    {
    public:
      explicit SampledBounds(const Model &model)
        : reduced(*model.contents().reduced)
        , points(corner_points(model.space(), 1024, derive_seed(1, "construction")))
      {
        points.append_rows(sobol_points(model.space(), 2048, derive_seed(1, "construction")));
      }

      /// The largest of them, or any that is above @p enough.
      [[nodiscard]] double
      largest(std::size_t size, double enough = HUGE_VAL) const
      {
        constexpr std::size_t n_at_once = 64;
        double                bound     = 0;
        for (std::size_t first = 0; first < points.n_rows() && bound <= enough; first += n_at_once)
          {
            const ConstView some =
              points.view().rows(first, std::min(n_at_once, points.n_rows() - first));
            for (const Certificate &certificate : reduced.certify(some, reduced.solve(some, size)))
              bound = std::max(bound, certificate.relative_bound);
          }
        return bound;
      }

      [[nodiscard]] std::size_t
      smallest_size(double tolerance) const
      {
        std::size_t size = 0;
        while (size < reduced.basis_size() && largest(size, tolerance) > tolerance)
          ++size;
        return size;
      }

    private:
      const ReducedModel &reduced;
      Matrix              points;
    };

    /// The next number of two digits above @p value.
    double
    rounded_up(double value)
    {
      const double unit = std::pow(10, std::floor(std::log10(value)) - 1);
      return (std::floor(value / unit) + 1) * unit;
    }

    /// Removes what the record says of the network before.
    void
    forget_training(BuildRecord &record)
    {
      for (const char *name : {"training", "training_steps", "training_seconds", "training_warning",
                               "labels", "label_seconds", "n_labels", "validation_error"})
        {
          record.numbers.erase(name);
          record.texts.erase(name);
          record.histories.erase(name);
        }
    }
  } // namespace

  struct Construction::Implementation
  {
    Implementation(const Model &source, const ConstructionOptions &wishes)
      : model(source)
      , options(wishes)
    {
      check_request(model, options);
      const double        half = options.epsilon / 2;
      const SampledBounds bounds(model);
      plan.basis_size    = options.basis_size ? *options.basis_size : bounds.smallest_size(half);
      plan.sampled_bound = bounds.largest(plan.basis_size);
      plan.reached_tolerance = plan.sampled_bound <= half;
      plan.guarantee.error   = half;
      if (plan.basis_size == 0)
        return;

      system.emplace(model, plan.basis_size);
      plan.coercivity = system->coercivity;
      plan.continuity = system->continuity;
      if (system->load_bound == 0)
        return;

      // A sharp bound takes longer to prove, and matters only where rounding does.
      construction::SolutionScale scale = find_scale(
        model, *system, options.is_relative_to_largest ? ScaleSearch::none : ScaleSearch::quick);
      if (!scale.is_largest && !can_prove(scale, options.epsilon))
        scale = find_scale(model, *system, ScaleSearch::sharp);
      const double error = plan_stages(scale) / 2;
      plan.n_squarings   = stages->n_squarings();
      plan.n_weights     = stages->n_weights(plan.basis_size);
      plan.n_bytes       = bytes_per_weight * plan.n_weights;
      plan.guarantee     = {error, scale.is_largest, stages->coefficient_bound()};
      if (plan.n_bytes > options.max_bytes)
        refuse_size(bounds);
    }

    /// Plans the stages for @p epsilon.
    bool
    can_prove(const construction::SolutionScale &scale, double epsilon)
    {
      return stages.emplace(*system, scale, model.space(), epsilon / 2).is_accurate();
    }

    /// The epsilon that the stages are made for. If rounding forbids the one that was asked for, a
    /// basis that misses it anyway gets the next power of ten that can be proved.
    double
    plan_stages(const construction::SolutionScale &scale)
    {
      if (can_prove(scale, options.epsilon))
        return options.epsilon;
      int digits = std::min<int>(-std::log10(1.001 * options.epsilon), 15);
      while (digits > 0 && !can_prove(scale, 1 / std::pow(10, digits)))
        --digits;
      if (digits > 0 && !plan.reached_tolerance)
        return 1 / std::pow(10, digits);

      std::string remedy =
        digits > 0 ? fmt::format("Epsilon = 1e-{} would do, and so may narrower ranges.", digits)
                   : "Narrow the parameters' ranges.";
      if (!scale.is_largest &&
          can_prove(find_scale(model, *system, ScaleSearch::none), options.epsilon))
        remedy += " Or take the weaker guarantee of --relative-to-largest.";
      throw ExcInvalidInput(fmt::format(
        "Epsilon = {} cannot be guaranteed in double precision: with N = {}, eigenvalues that "
        "differ by a factor of {:.3g} and solutions that may differ by one of {:.3g}, rounding and "
        "interpolation could exceed it. {}",
        options.epsilon, plan.basis_size, plan.continuity / plan.coercivity,
        system->load_bound / std::sqrt(plan.coercivity) / scale.norm, remedy));
    }

    [[noreturn]] void
    refuse_size(const SampledBounds &bounds) const
    {
      std::size_t size = plan.basis_size;
      while (size > 0 && bytes_per_weight * stages->n_weights(size) > 0.9 * options.max_bytes)
        --size;
      const double epsilon = rounded_up(std::max(2 * bounds.largest(size), options.epsilon));
      throw ExcInvalidInput(fmt::format(
        "With N = {} and epsilon = {}, the network would have {:.3g} weights and take {:.3g} GB, "
        "of "
        "{:.3g} GB allowed. N = {} would fit (--basis-size), {}. Or allow more (--memory).",
        plan.basis_size, options.epsilon, plan.n_weights, plan.n_bytes / 1e9,
        options.max_bytes / 1e9, size,
        epsilon < 1 ? fmt::format("and so would epsilon = {:.2g}", epsilon)
                    : "but reaches no epsilon below 1"));
    }

    Model               model;
    ConstructionOptions options;
    ConstructionPlan    plan;

    /// Without stages, all coefficients are zero.
    std::optional<construction::TruncatedSystem> system;
    std::optional<construction::Stages>          stages;
  };

  Construction::Construction(const Model &model, const ConstructionOptions &options)
    : implementation(std::make_shared<const Implementation>(model, options))
  {}

  const ConstructionPlan &
  Construction::plan() const
  {
    return implementation->plan;
  }

  Model
  Construction::build() const
  {
    const auto   &stages   = implementation->stages;
    ModelContents contents = implementation->model.contents();
    contents.network       = std::make_shared<const ConstructedSurrogate>(
      stages ? stages->build() : relu::AffineMap(Matrix(plan().basis_size, contents.space.size())),
      plan().guarantee);
    contents.estimates.reset();
    forget_training(contents.record);
    return Model(std::move(contents));
  }

  Model
  construct(const Model &model, const ConstructionOptions &options)
  {
    return Construction(model, options).build();
  }

  const ConstructedSurrogate &
  constructed_surrogate(const Model &model)
  {
    const auto *network =
      dynamic_cast<const ConstructedSurrogate *>(model.contents().network.get());
    if (network == nullptr)
      throw ExcInvalidInput("This model has no constructed network. Make a copy that has one with "
                            "`ersatz construct`.");
    return *network;
  }
} // namespace ersatz
