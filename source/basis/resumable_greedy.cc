#include "basis/resumable_greedy.h"

#include "basis/journal.h"
#include "basis/solve_memory.h"

#include <ersatz/basis/checkpoint.h>

#include <limits>

namespace ersatz
{
  namespace
  {
    /// Record n is basis vector n, with the row of the history that chose it, if one did.
    class BasisJournal
    {
    public:
      BasisJournal(const AffineSystem &system, const ReductionOptions &options)
        : ranks(*options.ranks)
        , n_numbers(2 + system.space().size())
        , n_owned(system.layout().keys.size())
        , journal(options.checkpoint->file(Checkpoint::Part::greedy),
                  n_numbers,
                  system.layout(),
                  ranks.group)
      {}

      [[nodiscard]] GreedyStart
      read(std::size_t n_max_vectors)
      {
        GreedyStart start;
        start.vectors = Matrix(0, n_owned);
        start.history = Matrix(0, n_numbers);
        Vector numbers;
        Vector vector(n_owned);
        while (n_kept < n_max_vectors &&
               ranks.across.min(journal.read(n_kept, numbers, vector.data()) ? 1 : 0) > 0)
          {
            start.vectors.append_rows(as_row(vector));
            if (numbers[0] != no_row)
              start.history.append_rows(as_row(numbers));
            ++n_kept;
          }
        return start;
      }

      /// Adds those of @p vectors that are new.
      void
      write(ConstView vectors, ConstView history)
      {
        for (; n_kept < vectors.n_rows; ++n_kept)
          {
            Vector numbers(n_numbers, no_row);
            for (std::size_t row = 0; row < history.n_rows; ++row)
              if (history(row, 0) == static_cast<double>(n_kept))
                numbers.assign(&history(row, 0), &history(row, 0) + n_numbers);
            ranks.across.throw_together([&] {
              if (ranks.across.rank() > 0)
                return;
              // Whatever an earlier run left behind this vector is not orthogonal to it.
              journal.erase_from(n_kept);
              journal.write(n_kept, numbers, vectors.rows(n_kept, 1).data);
            });
          }
      }

    private:
      static constexpr double no_row = -1;

      RankGroups  ranks;
      std::size_t n_numbers;
      std::size_t n_owned;
      Journal     journal;
      std::size_t n_kept = 0;
    };
  } // namespace

  ReducedBasis
  resumable_greedy(AffineSystem &system, const ReductionOptions &options, GreedyStart start)
  {
    if (!options.checkpoint)
      return greedy(system, options, start);

    std::optional<BasisJournal> journal;
    options.ranks->across.throw_together([&] { journal.emplace(system, options); });
    if (start.vectors.n_rows() == 0)
      start = journal->read(
        options.basis.n_max_vectors.value_or(std::numeric_limits<unsigned int>::max()));
    journal->write(start.vectors, start.history);
    if (const std::size_t n_vectors = start.vectors.n_rows(); n_vectors > 0)
      report(options.progress, {"Resuming", 1, std::to_string(n_vectors) + " basis vectors kept"});
    start.on_new_vector = [&](ConstView vectors, ConstView history) {
      journal->write(vectors, history);
    };
    report(options.progress, {"Greedy", 0, ""});
    const SolveMemory memory(system, options);
    return greedy(system, options, start);
  }
} // namespace ersatz
