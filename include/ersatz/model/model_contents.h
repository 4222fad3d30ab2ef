#pragma once

#include <ersatz/neural/surrogate.h>
#include <ersatz/parameters/parameter_space.h>
#include <ersatz/reduced/outputs.h>

#include <map>
#include <memory>
#include <optional>
#include <string>

namespace ersatz
{
  class ReducedModel;

  /// How a model was made. None of it changes an answer.
  struct BuildRecord
  {
    /// Names the basis that the coefficients refer to; the basis file holds the same name.
    std::string basis_id;

    /// Such as "greedy" under "basis_method", and the problem file under "problem".
    std::map<std::string, std::string> texts;

    /// Such as "n_dofs", "tolerance" and "training_seconds".
    std::map<std::string, double> numbers;

    /// Such as "greedy" and "training": a row per step.
    std::map<std::string, Matrix> histories;
  };

  /// Error estimates of a network without reduced operators, calibrated on snapshots kept out of
  /// its training.
  struct CalibratedEstimates
  {
    /// Of the relative error of the field, as a function of the parameters.
    Formula error;

    /// Of each output's absolute error. Position 0 stands for the Euclidean norm of the
    /// coefficients, and position 1 for the output's value.
    std::vector<Formula> outputs;
  };

  /// The parts of a Model.
  struct ModelContents
  {
    ParameterSpace             space;
    std::vector<Formula>       lifting_coefficients;
    std::size_t                basis_size = 0;
    std::vector<ReducedOutput> outputs;

    /// Null where the problem neither separates nor interpolates.
    std::shared_ptr<const ReducedModel> reduced;

    /// May be null. With a reduced model it may give only the leading coefficients.
    std::shared_ptr<const NeuralSurrogate> network;

    /// Used where there is no reduced model.
    std::optional<CalibratedEstimates> estimates;

    /// Must be positive at a point for the problem to be well posed there.
    Formula admissibility = 1;

    BuildRecord record;
  };
} // namespace ersatz
