#pragma once

#include <ersatz/studies/distribution.h>
#include <ersatz/studies/study.h>

namespace ersatz::studies
{
  /// The place of the output @p name. @throws ExcInvalidInput if there is none.
  [[nodiscard]] std::size_t
  output_named(const Model &model, const std::string &name);

  /// @throws ExcInvalidInput unless @p value, which is @p what, lies in the closed range.
  void
  check_option(const char *what, double value, double least, double most);

  /// The unit cube, to draw points from.
  [[nodiscard]] ParameterSpace
  unit_cube(std::size_t dimension);

  /// What Subject::answer() computes beside the outputs.
  enum class With
  {
    nothing,
    bounds,
    gradients
  };

  /// A row per point.
  struct Values
  {
    Matrix outputs;
    Matrix bounds;

    /// By the fractions: output i and free parameter j are in column i * n_free() + j.
    Matrix gradients;
  };

  /// A model as a smooth function of the fractions of its free parameters: those that are not
  /// fixed. Matrices of fractions have a row per point.
  class Subject
  {
  public:
    /// @throws ExcInvalidInput if a distribution is refused, or the model lacks the method.
    Subject(const Model &studied_model, const StudyOptions &options);

    [[nodiscard]] std::size_t
    n_free() const;
    [[nodiscard]] std::size_t
    n_outputs() const;

    /// Of free parameter @p j.
    [[nodiscard]] const Distribution &
    distribution(std::size_t j) const;

    /// Turns uniform points into fractions that follow the distributions.
    void
    distribute(View uniform) const;

    /// Part of a scrambled Sobol sequence that follows the distributions.
    [[nodiscard]] Matrix
    draw(std::size_t n_points, std::uint64_t seed, std::size_t first = 0) const;

    [[nodiscard]] Matrix
    points_at(ConstView fractions) const;
    [[nodiscard]] Matrix
    fractions_of(ConstView points) const;

    /// With @p n_threads threads, which large batches share.
    [[nodiscard]] Values
    answer(ConstView fractions, With extra = With::nothing, unsigned int n_threads = 1) const;

    Model                     model;
    std::vector<Distribution> distributions;

    /// The places of the free parameters among all.
    std::vector<std::size_t> free;

    /// Smooth, on one thread, and with the method set.
    EvaluationOptions evaluation;

  private:
    ParameterSpace cube;
  };
} // namespace ersatz::studies
