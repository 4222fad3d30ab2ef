#pragma once

#include "basis/checkpoint/step_memory.h"

#include <ersatz/reduced/reduced_model.h>

namespace ersatz
{
  /// Whether a residual is mostly rounding, so that no basis could improve on it.
  [[nodiscard]] bool
  is_settled(const Certificate &certificate);

  /// The points among which a greedy search looks for the worst. All ranks hold all points, and
  /// each scores its share. The functions that score are collective.
  class TrainingSet
  {
  public:
    /// How badly the point of this number needs a new vector.
    using Score = std::function<double(std::size_t, const Certificate &)>;

    /// The scores are saved in @p step_memory, under a @p name that stands for the points and the
    /// function.
    TrainingSet(StepMemory &step_memory,
                RecordKey   name,
                std::size_t n_parameters,
                Score       score_function);
    TrainingSet(const TrainingSet &) = delete;

    void
    add(ConstView new_points);

    /// Takes up the scores that an earlier run gave the points with up to @p basis_size vectors.
    void
    recall_scores(std::size_t basis_size);

    struct Candidate
    {
      std::size_t index = 0;
      Vector      point;
      double      score = 0;
    };

    /**
     * The point with the highest score, if that is above @p limit. Scores must be in proportion to
     * the residual. The energy error cannot rise as the basis grows, so a score can rise only by
     * sqrt(gamma / alpha), and points that would even then stay below the limit are not scored
     * again.
     */
    [[nodiscard]] Candidate
    find_worst(const ReducedModel &model, double limit = 0);

    /// The same as if scores never rose: it stops at the points whose earlier scores are below the
    /// best new one.
    [[nodiscard]] Candidate
    find_worst_lazily(const ReducedModel &model);

    /// The share of the points from number @p first on whose latest scores exceed @p limit.
    [[nodiscard]] double
    share_above(double limit, std::size_t first = 0) const;

    /// Gives a point the score zero for good.
    void
    retire(std::size_t index);

    [[nodiscard]] std::size_t
    size() const;

  private:
    struct Entry
    {
      std::size_t index;
      double      score;

      /// The basis size at which the score was found.
      std::optional<std::size_t> scored_at;
    };

    /// Scores the first @p n_needed of this rank's points, and the others lazily.
    [[nodiscard]] Candidate
    search(const ReducedModel &model, std::size_t n_needed);

    void
    rescore(const ReducedModel &model, const std::vector<Entry *> &stale);

    void
    save_scores();

    StepMemory        &memory;
    RecordKey          key;
    Communicator       ranks;
    Score              score;
    Matrix             points;
    std::vector<Entry> own;
    StepMemory::Saver  saver;
  };
} // namespace ersatz
