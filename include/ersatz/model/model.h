#pragma once

#include <ersatz/base/exceptions.h>
#include <ersatz/base/matrix.h>
#include <ersatz/parameters/parameter_space.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

namespace ersatz
{
  /// What answers a point.
  enum class Method
  {
    reduced,
    network,
    high_fidelity
  };

  /// "reduced", "network" or "high-fidelity".
  [[nodiscard]] const char *
  to_string(Method method);

  /// How Model::evaluate() answers.
  struct EvaluationOptions
  {
    /// By default the reduced solve, where the model has it.
    std::optional<Method> method;

    /// Without them, the answers' lists of bounds are empty and Answer::error_bound is infinite.
    bool bounds = true;

    /// Whether points outside the parameter ranges are allowed.
    bool extrapolate = false;

    /// Whether the reduced method corrects linear outputs with its dual solutions.
    bool dual_correction = true;

    /// Keeps the whole basis in double precision in batches too, as single points always do, so
    /// that the answers are smooth functions of the parameters; and makes the bounds continuous.
    bool smooth = false;

    /// If set, each point is answered by the network where its bound is at most this, else by the
    /// reduced solve, whose bound may still be larger. Unless `method` names the first stage, the
    /// network is left out if it meets the tolerance in less than a quarter of the box.
    std::optional<double> tolerance;

    /// For batches; 0 takes all cores. The answers do not depend on it.
    unsigned int n_threads = 0;
  };

  /// The answer at one point.
  struct Answer
  {
    Vector outputs;
    Vector output_bounds;

    /// Of the relative error in the energy norm.
    double error_bound = 0;
    Method method      = Method::reduced;
  };

  /// The caller's memory for a batch, a row per point. What is left empty is not computed.
  struct AnswerViews
  {
    View outputs;
    View output_bounds;

    /// One column.
    View error_bounds;

    /// The liftings' coefficients, then the basis vectors'.
    View coefficients;

    /// d(output i)/d(parameter j) in column i * n_parameters + j.
    View    gradients;
    Method *methods = nullptr;
  };

  /// The answers for a batch, a row per point.
  struct Answers
  {
    Matrix              outputs;
    Matrix              output_bounds;
    Vector              error_bounds;
    std::vector<Method> methods;
  };

  /// A point of a batch that cannot be answered. what() gives the cause and the remedy.
  class ExcInvalidPoint : public ExcInvalidInput
  {
  public:
    ExcInvalidPoint(std::size_t row_in_batch, const std::string &message)
      : ExcInvalidInput(message)
      , row(row_in_batch)
    {}

    std::size_t row;
  };

  struct ModelContents;

  /// A surrogate as users hold it. It is immutable, cheap to copy, and safe to share between
  /// threads.
  class Model
  {
  public:
    /// @throws ExcInvalidInput if the parts do not fit together.
    explicit Model(ModelContents contents);

    /// @throws ExcInvalidInput if the file is missing, damaged or of a newer format.
    [[nodiscard]] static Model
    load(const std::filesystem::path &path);

    /// @p path is either replaced whole or left as it was.
    void
    save(const std::filesystem::path &path) const;

    [[nodiscard]] const ParameterSpace &
    space() const;
    [[nodiscard]] const std::vector<std::string> &
    output_names() const;
    [[nodiscard]] bool
    has(Method method) const;
    [[nodiscard]] Method
    default_method() const;

    /// Whether error bounds are proved. If not, all that is called a bound here is an estimate.
    [[nodiscard]] bool
    is_certified() const;

    /// The same for one output's bound.
    [[nodiscard]] bool
    is_certified(std::size_t output) const;

    [[nodiscard]] std::size_t
    basis_size() const;

    /// basis_size() and the number of liftings.
    [[nodiscard]] std::size_t
    n_coefficients() const;

    /// @throws ExcInvalidPoint if @p point is not finite, out of range or not coercive.
    [[nodiscard]] Answer
    evaluate(const Vector &point, const EvaluationOptions &options = {}) const;

    /// Many points, a row each: far faster per point.
    [[nodiscard]] Answers
    evaluate_batch(ConstView points, const EvaluationOptions &options = {}) const;

    /// The same into the caller's memory. A call on one thread allocates nothing after the first.
    void
    evaluate_into(ConstView                points,
                  const AnswerViews       &answers,
                  const EvaluationOptions &options = {}) const;

    /// The parts, declared in model_contents.h.
    [[nodiscard]] const ModelContents &
    contents() const;

  private:
    struct Implementation;
    std::shared_ptr<const Implementation> implementation;
  };
} // namespace ersatz
