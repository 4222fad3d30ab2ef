#pragma once

#include <ersatz/base/progress.h>
#include <ersatz/neural/trained_surrogate.h>
#include <ersatz/parameters/parameter_space.h>

#include <functional>

namespace ersatz
{
  /// Solutions in an orthonormal basis, a row each.
  struct LabelledPoints
  {
    Matrix points;
    Matrix coefficients;

    /// The norm that errors are relative to, and that of the part outside the basis.
    Vector norms;
    Vector remainders;

    /// A column per learned output.
    Matrix outputs;
  };

  /// Labels without end, such as reduced solves.
  struct LabelSource
  {
    /// Labels @p first to @p first + @p count - 1, from the leading @p n_vectors basis vectors.
    /// Any that cannot be made are left out.
    std::function<LabelledPoints(std::size_t first, std::size_t count, std::size_t n_vectors)> make;

    /// The arithmetic that one such label costs, from which the number that pays is chosen.
    std::function<double(std::size_t n_vectors)> n_operations;
  };

  /// For each point and row c of `coefficients`: the derivative by c of the energy
  /// a(v, v) / 2 - f(v) in `slopes`, and a(v, v) in the one column of `energies`.
  using EnergyFunctional =
    std::function<void(ConstView points, ConstView coefficients, View slopes, View energies)>;

  /// The processes that train together. Each takes its share of every batch and of the layers.
  struct TrainingTeam
  {
    unsigned int rank = 0;
    unsigned int size = 1;

    /// Sums in place over all of them, and gives each the same bits.
    std::function<void(float *, std::size_t)> sum = [](float *, std::size_t) {};
  };

  /// How far a run of train() has come.
  struct TrainingState
  {
    std::size_t n_steps = 0;
    double      seconds = 0;
    Matrix      history = Matrix(0, 4);
  };

  /// What to learn. It is the same on every process of a team.
  struct TrainingProblem
  {
    ParameterSpace space;

    /// The coefficients are taken to be sum_j factors[j](y) v_j(inputs(y)), with unknown v_j.
    /// Neither needs any scaling.
    std::vector<Formula> inputs;
    std::vector<Formula> factors = {1};

    /// `training` also sets all scales; `validation` only picks the best network.
    LabelledPoints training;
    LabelledPoints validation;

    /// If set, the network learns from these labels and not from `training`.
    std::optional<LabelSource> more_labels;

    /// If set, it learns from no labels, but minimises the energy at fresh points.
    EnergyFunctional energy;

    /// The network to go on from, with its inputs, factors and shape; may be null.
    std::shared_ptr<const TrainedSurrogate> start;

    /// If `start` is from a run that was stopped: the part of the budget that it has used.
    TrainingState resumed;

    /// If set, it is called on the whole team every few seconds, with what a later run can resume.
    std::function<void(const TrainedSurrogate &, const TrainingState &)> keep_state;

    std::uint64_t    seed = 1;
    TrainingTeam     team;
    ProgressCallback progress;

    /// Learned output k is taken to be sum_j output_factors[k][j](y) v_j(inputs(y)). Where this is
    /// empty, it is any function of the inputs.
    std::vector<std::vector<Formula>> output_factors = {};
  };

  /// The best network seen, and how training went.
  struct TrainingResult
  {
    std::shared_ptr<const TrainedSurrogate> network;

    /// Its mean relative error on the validation points.
    double validation_error = 0;

    /// A row per validation: step, seconds, error on training labels, error on validation labels.
    Matrix history;

    std::size_t n_steps  = 0;
    std::size_t n_labels = 0;

    /// Processor time of the steps, and of making and encoding the labels before them.
    double seconds       = 0;
    double label_seconds = 0;

    /// Whether training ended early because the weights were no longer finite.
    bool diverged = false;
  };

  /**
   * Minimises the mean relative error $\|u - \tilde u\| / \|u\|$, starting from a least-squares
   * fit. A step costs about 6 W operations per point of its batch.
   *
   * Without a time limit, the same problem, options, team size and instruction set give the same
   * network, bit for bit.
   *
   * @throws ExcInvalidInput if an option is out of range or either set of labels is empty.
   * @throws ExcSolverFailure if no network seen was finite.
   */
  [[nodiscard]] TrainingResult
  train(const TrainingProblem &problem, const TrainingOptions &options = {});
} // namespace ersatz
