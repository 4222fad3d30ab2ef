#include "basis/training_set.h"

#include <ersatz/parameters/formula_program.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

namespace ersatz
{
  namespace
  {
    /// The rows of the saved scores, which have a column per point.
    enum SavedRow
    {
      is_in_set,
      last_score,
      /// One more than the basis size at which it was scored, and 0 if it never was.
      age,
      n_saved_rows
    };
  } // namespace

  bool
  is_settled(const Certificate &certificate)
  {
    return certificate.residual <= 2 * certificate.rounding;
  }

  TrainingSet::TrainingSet(StepMemory &step_memory,
                           RecordKey   name,
                           std::size_t n_parameters,
                           Score       score_function)
    : memory(step_memory)
    , key(key_of(name, "scores"))
    , ranks(memory.ranks.all)
    , score(std::move(score_function))
    , points(0, n_parameters)
    , saver(memory.on_save([this] { save_scores(); }))
  {}

  void
  TrainingSet::add(ConstView new_points)
  {
    for (std::size_t index = size(); index < size() + new_points.n_rows; ++index)
      if (index % ranks.size() == ranks.rank())
        own.push_back({index, std::numeric_limits<double>::infinity(), std::nullopt});
    points.append_rows(new_points);
  }

  void
  TrainingSet::save_scores()
  {
    Matrix saved(n_saved_rows, size());
    for (const Entry &entry : own)
      {
        saved(is_in_set, entry.index)  = 1;
        saved(last_score, entry.index) = entry.score;
        saved(age, entry.index) = entry.scored_at ? static_cast<double>(*entry.scored_at + 1) : 0;
      }
    ranks.sum(saved.data(), saved.size());
    memory.write(key, {saved});
  }

  void
  TrainingSet::recall_scores(std::size_t basis_size)
  {
    const std::optional<Step> earlier = memory.read(key);
    if (!earlier)
      return;
    const Matrix &saved = earlier->numbers[0];
    for (Entry &entry : own)
      if (entry.index < saved.n_columns())
        if (const auto n = static_cast<std::size_t>(saved(age, entry.index));
            n > 0 && n <= basis_size + 1)
          entry = {entry.index, saved(last_score, entry.index), n - 1};
    for (std::size_t index = 0; index < saved.n_columns(); ++index)
      if (saved(is_in_set, index) == 0)
        retire(index);
  }

  std::size_t
  TrainingSet::size() const
  {
    return points.n_rows();
  }

  void
  TrainingSet::rescore(const ReducedModel &model, const std::vector<Entry *> &stale)
  {
    Matrix chosen(0, points.n_columns());
    for (const Entry *entry : stale)
      chosen.append_rows(points.view().rows(entry->index, 1));
    const std::vector<Certificate> certificates = model.certify(chosen);
    for (std::size_t i = 0; i < stale.size(); ++i)
      {
        // Scores that differ only by rounding become equal, so that units do not break ties.
        stale[i]->score     = static_cast<float>(score(stale[i]->index, certificates[i]));
        stale[i]->scored_at = model.basis_size();
      }
  }

  TrainingSet::Candidate
  TrainingSet::find_worst(const ReducedModel &model, double limit)
  {
    const ReducedOperators &operators = model.operators();
    if (limit == 0 || !operators.coercivity_is_proved)
      return search(model, own.size());

    // The allowances for rounding grow too.
    const double margin    = 1.5;
    const Matrix contrasts = evaluate({operators.continuity / operators.coercivity}, points);
    const auto   is_safe   = [&](const Entry &entry) {
      return margin * entry.score * std::sqrt(contrasts(entry.index, 0)) < limit;
    };
    const auto safe = std::partition(own.begin(), own.end(), std::not_fn(is_safe));
    return search(model, safe - own.begin());
  }

  TrainingSet::Candidate
  TrainingSet::find_worst_lazily(const ReducedModel &model)
  {
    return search(model, 0);
  }

  TrainingSet::Candidate
  TrainingSet::search(const ReducedModel &model, std::size_t n_needed)
  {
    const auto is_worse = [](const Entry &a, const Entry &b) {
      return a.score > b.score || (a.score == b.score && a.index < b.index);
    };
    const auto optional = own.begin() + static_cast<std::ptrdiff_t>(n_needed);
    std::sort(optional, own.end(), is_worse);

    Entry                worst{size(), -1, std::nullopt};
    std::vector<Entry *> stale;
    auto                 next     = own.begin();
    const auto           has_more = [&] {
      return next != own.end() && (next < optional || is_worse(*next, worst));
    };
    while (ranks.max(has_more() ? 1 : 0) > 0)
      {
        for (unsigned int block = 0; block < 4 && has_more(); ++block)
          {
            const auto first = next;
            for (stale.clear(); next != own.end() && stale.size() < 32; ++next)
              if (next->scored_at != model.basis_size())
                stale.push_back(&*next);
            rescore(model, stale);
            worst = std::min(worst, *std::min_element(first, next, is_worse), is_worse);
          }
        memory.pause();
      }

    const double highest = ranks.max(worst.score);
    const auto   index   = static_cast<std::size_t>(
      ranks.min(static_cast<double>(worst.score == highest ? worst.index : size())));
    if (index == size())
      return {};
    return {index, Vector(points.row(index), points.row(index + 1)), highest};
  }

  double
  TrainingSet::share_above(double limit, std::size_t first) const
  {
    const auto count = std::count_if(own.begin(), own.end(), [&](const Entry &entry) {
      return entry.index >= first && entry.score > limit;
    });
    return ranks.sum(static_cast<double>(count)) / static_cast<double>(size() - first);
  }

  void
  TrainingSet::retire(std::size_t index)
  {
    own.erase(std::remove_if(own.begin(), own.end(),
                             [&](const Entry &entry) { return entry.index == index; }),
              own.end());
  }
} // namespace ersatz
