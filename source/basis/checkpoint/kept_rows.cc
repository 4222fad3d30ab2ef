#include "basis/checkpoint/kept_rows.h"

#include "basis/checkpoint/journal.h"
#include "system/probe.h"

#include <ersatz/base/slices.h>
#include <ersatz/system/affine_system.h>

#include <algorithm>
#include <random>

// A file has a record for each row, and one more. All have the same numbers: those of the state,
// and then a head.

namespace ersatz
{
  namespace
  {
    /// The count of saves, the number of rows, and a random mark of this one save.
    constexpr std::size_t head_size = 3;

    constexpr double work_per_save = 25;

    /// The file that the first rank of @p group names, if it names one.
    std::optional<std::filesystem::path>
    shared(const std::optional<std::filesystem::path> &file, const Communicator &group)
    {
      std::string name = file ? file->string() : "";
      group.broadcast(name);
      return name.empty() ? std::nullopt : std::optional<std::filesystem::path>(name);
    }
  } // namespace

  KeptRows::KeptRows(Notes        loop_notes,
                     std::size_t  n_state_numbers,
                     LayoutSource layout_source,
                     RankGroups   rank_groups)
    : notes(std::move(loop_notes))
    , n_numbers(n_state_numbers)
    , layout(std::move(layout_source))
    , ranks(std::move(rank_groups))
  {}

  std::optional<KeptRows::State>
  KeptRows::read(unsigned int file_number) const
  {
    const std::optional<std::filesystem::path> file = notes.file_to_read(file_number);
    std::error_code                            ignored;
    if (!file || ranks.all.min(std::filesystem::exists(*file, ignored) ? 1 : 0) == 0)
      return std::nullopt;

    const FieldLayout      keys = layout();
    std::optional<Journal> journal;
    ranks.across.throw_together(
      [&] { journal.emplace(*file, n_numbers + head_size, keys, ranks.group); });
    State  state;
    Vector numbers(keys.keys.size());
    bool   is_whole = journal->read(0, state.numbers, numbers.data());
    state.rows =
      Matrix(static_cast<std::size_t>(is_whole ? state.numbers[n_numbers + 1] : 0), numbers.size());
    for (std::size_t i = 0; is_whole && i < state.rows.n_rows(); ++i)
      is_whole = journal->read(1 + i, numbers, state.rows.row(i)) && numbers == state.numbers;
    if (ranks.all.min(is_whole ? 1 : 0) == 0)
      return std::nullopt;
    return state;
  }

  std::optional<KeptRows::State>
  KeptRows::recall()
  {
    std::optional<State> last;
    for (const unsigned int file_number : {0, 1})
      if (std::optional<State> state = read(file_number);
          state && state->numbers[n_numbers] > static_cast<double>(n_saves))
        {
          n_saves = static_cast<std::size_t>(state->numbers[n_numbers]);
          state->numbers.resize(n_numbers);
          last = std::move(state);
        }
    last_save = std::chrono::steady_clock::now();
    return last;
  }

  bool
  KeptRows::is_due() const
  {
    if (!notes.is_open())
      return false;
    const double                        least = notes.seconds_between_saves();
    const std::chrono::duration<double> since = std::chrono::steady_clock::now() - last_save;
    return least == 0 ||
           ranks.all.min(since.count() - std::max(least, work_per_save * seconds_per_save)) >= 0;
  }

  void
  KeptRows::save(const Vector &numbers, ConstView rows, bool are_summands)
  {
    if (!notes.is_open())
      return;
    const auto start  = std::chrono::steady_clock::now();
    Vector     record = numbers;
    record.insert(record.end(), {static_cast<double>(++n_saves), static_cast<double>(rows.n_rows),
                                 static_cast<double>(std::random_device()())});

    // As with notes, a build goes on without what cannot be written.
    std::optional<Journal> journal;
    const auto             attempt = [&](const std::function<void()> &write) {
      try
        {
          write();
        }
      catch (const ExcInvalidInput &)
        {
          journal.reset();
        }
    };
    if (const auto file = shared(notes.file_to_write(n_saves % 2), ranks.group))
      attempt([&] { journal.emplace(*file, record.size(), layout(), ranks.group); });
    for (std::size_t i = 0; i <= rows.n_rows; ++i)
      {
        Vector row = i > 0 ? row_of(rows, i - 1) : Vector(rows.n_columns);
        if (are_summands)
          ranks.across.sum(row.data(), row.size());
        if (journal)
          attempt([&] { journal->write(i, record, row.data()); });
      }
    last_save        = std::chrono::steady_clock::now();
    seconds_per_save = std::chrono::duration<double>(last_save - start).count();
  }

  void
  solve_liftings(AffineSystem &system, const Notes &notes)
  {
    if (!notes.is_open())
      return;
    const Communicator &group  = system.partition().communicator;
    const FieldLayout  &layout = system.layout();
    const auto          before =
      system.set_solve_filter([&](const SparseMatrix &matrix, ConstView loads, const auto &solve) {
        const std::size_t block_size = 4;
        KeptRows          kept(
                   notes.about("liftings " + signature(loads, layout, group) + " " +
                               signature(matrix.apply(probe_vector(layout)), layout, group)),
                   0, [&] { return layout; }, group);
        Matrix solutions = kept.recall().value_or(KeptRows::State{{}, {0, loads.n_columns}}).rows;
        while (solutions.n_rows() < loads.n_rows)
          {
            const std::size_t first = solutions.n_rows();
            solutions.append_rows(
              solve(loads.rows(first, std::min(block_size, loads.n_rows - first))));
            if (kept.is_due())
              kept.save({}, solutions);
          }
        return solutions;
      });
    try
      {
        static_cast<void>(system.liftings());
      }
    catch (...)
      {
        system.set_solve_filter(before);
        throw;
      }
    system.set_solve_filter(before);
  }
} // namespace ersatz
