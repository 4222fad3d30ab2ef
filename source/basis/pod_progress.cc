#include "basis/pod_progress.h"

#include <ersatz/basis/checkpoint.h>

#include <algorithm>

// A pass has a record for each row of the range, whose numbers are the snapshots' coefficients for
// it. Its first record is written last. It has the remainders, then the request and the shape.

namespace ersatz
{
  PodProgress::PodProgress(const SnapshotSet      &set,
                           std::size_t             max_rows,
                           const ReductionOptions &options)
    : range(0, set.layout().keys.size())
    , projected(set.summary())
    , ranks(set.ranks)
    , n_records_per_pass(max_rows + 1)
    , request{static_cast<double>(projected.points.n_rows()),
              static_cast<double>(projected.n_held_out), static_cast<double>(max_rows),
              static_cast<double>(options.seed >> 32),
              static_cast<double>(static_cast<std::uint32_t>(options.seed))}
  {
    if (!options.checkpoint)
      return;
    ranks.across.throw_together([&] {
      journal.emplace(options.checkpoint->file(Checkpoint::Part::pod),
                      projected.points.n_rows() + request.size() + 2, set.layout(), ranks.group);
    });
    while (recall_pass())
      ++n_passes;
  }

  bool
  PodProgress::recall_pass()
  {
    const std::size_t first       = n_passes * n_records_per_pass;
    const std::size_t n_snapshots = projected.points.n_rows();
    Vector            head;
    Vector            column;
    Vector            unused(range.n_columns());
    bool              is_whole = journal->read(first, head, unused.data()) &&
                    std::equal(request.begin(), request.end(), head.data() + n_snapshots);

    const auto n_rows = static_cast<std::size_t>(is_whole ? head[n_snapshots + request.size()] : 0);
    Matrix     rows(n_rows, range.n_columns());
    Matrix     columns(0, n_snapshots);
    for (std::size_t i = 0; is_whole && i < n_rows; ++i)
      {
        is_whole = journal->read(first + 1 + i, column, rows.row(i));
        if (is_whole)
          columns.append_rows({column.data(), 1, n_snapshots});
      }
    if (ranks.all.min(is_whole ? 1 : 0) == 0)
      return false;

    range                  = std::move(rows);
    projected.coefficients = {};
    projected.remainders.clear();
    if (head.back() > 0)
      {
        projected.coefficients = Matrix(columns.view().transposed());
        projected.remainders.assign(head.data(), head.data() + n_snapshots);
      }
    return true;
  }

  void
  PodProgress::finish_pass()
  {
    const std::size_t first = n_passes++ * n_records_per_pass;
    if (!journal)
      return;
    ranks.across.throw_together([&] {
      if (ranks.across.rank() > 0)
        return;
      journal->erase_from(first);
      const std::size_t n_snapshots  = projected.points.n_rows();
      const bool        is_projected = !projected.remainders.empty();
      Vector            numbers(n_snapshots);
      numbers.insert(numbers.end(), request.begin(), request.end());
      numbers.insert(numbers.end(), {static_cast<double>(range.n_rows()), is_projected ? 1. : 0.});
      for (std::size_t i = 0; i < range.n_rows(); ++i)
        {
          for (std::size_t s = 0; is_projected && s < n_snapshots; ++s)
            numbers[s] = projected.coefficients(s, i);
          journal->write(first + 1 + i, numbers, range.row(i));
        }
      std::copy(projected.remainders.begin(), projected.remainders.end(), numbers.begin());
      journal->write(first, numbers, Vector(range.n_columns()).data());
    });
  }
} // namespace ersatz
