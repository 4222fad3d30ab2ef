#pragma once

#include <ersatz/studies/study.h>

#include <array>

namespace ersatz
{
  /// A way to give each parameter a relevance for an output at a point.
  enum class Technique
  {
    /// The gradient times each range, on the logarithmic scale where the parameter has one.
    sensitivity,
    /// Layer-wise relevance propagation through a trained network, by the epsilon rule.
    lrp,
    /// Deep Taylor decomposition of a trained ReLU network, by the z+ rule and the box rule.
    deep_taylor,
    /// The s in [0, 1]^p that minimises E (f(y) - f(s y + (1 - s) n))^2 + lambda |s|_1.
    rate_distortion
  };

  inline constexpr std::array all_techniques = {Technique::sensitivity, Technique::lrp,
                                                Technique::deep_taylor, Technique::rate_distortion};

  /// "sensitivity", "lrp", "deep-taylor" or "rate-distortion".
  [[nodiscard]] const char *
  to_string(Technique technique);

  /// What explain() explains. Parameters are redrawn from the distributions.
  struct ExplanationOptions : StudyOptions
  {
    std::string output;

    /// By default all that the model allows.
    std::vector<Technique> techniques;

    /// The draws in each expectation.
    std::size_t n_samples = 256;

    /// Lambda, as a share of the distortion with nothing held. By default 0.1 / p, or 1.5 / p
    /// where the first ranks poorly and the second better.
    std::optional<double> lambda;
  };

  /// The expected squared change of the output when all but some parameters are redrawn.
  struct DistortionCurve
  {
    /// For each of Explanation::n_held.
    Vector distortions;

    /// Their mean over the number held, relative to the first. Lower is better.
    double area = 0;
  };

  /// One technique's result.
  struct Relevance
  {
    Technique technique = Technique::sensitivity;

    /// By parameter.
    Vector values;

    /// The parameters from the most to the least relevant, by magnitude.
    std::vector<std::size_t> ranking;

    /// Of layer-wise propagation: what the root point, biases and constant terms take. With the
    /// values it adds up to the network's output.
    std::optional<double> absorbed;

    DistortionCurve curve;

    /// Of rate-distortion: the price that was used.
    std::optional<double> lambda;
  };

  /// What explain() found.
  struct Explanation
  {
    Method        method = Method::reduced;
    std::uint64_t seed   = 0;
    std::size_t   output = 0;
    Vector        point;

    /// The output and its bound, which is an estimate unless the output is certified.
    double value = 0;
    double bound = 0;

    /// An estimate of the change of the output that the surrogate's error could fake or hide: of
    /// how far the root of a distortion could move.
    double change_estimate = 0;

    /// The network's output and bound, if a propagation rule has explained it.
    std::optional<std::pair<double, double>> network_answer;

    std::vector<Relevance>   relevances;
    std::vector<std::size_t> n_held;
    DistortionCurve          random_order;

    /// A sentence for each technique that was left out.
    std::vector<std::string> notes;
  };

  /**
   * Which parameters decide an output at @p point. The two propagation rules explain the network,
   * whatever the method; the others, and the curves that compare them all, use the method.
   *
   * @throws ExcInvalidPoint if the point is out of range.
   * @throws ExcInvalidInput for an unknown output, or a technique that the model does not allow.
   */
  [[nodiscard]] Explanation
  explain(const Model &model, const Vector &point, const ExplanationOptions &options);

  /// Tables for people.
  [[nodiscard]] std::string
  describe(const Model &model, const std::vector<Explanation> &results);

  /// One object, which make_report() takes too. What is infinite is null.
  [[nodiscard]] std::string
  describe_as_json(const Model &model, const std::vector<Explanation> &results);
} // namespace ersatz
