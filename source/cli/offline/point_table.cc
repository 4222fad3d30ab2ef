#include "cli/offline/point_table.h"

#include "cli/common/points.h"
#include "cli/offline/ranks.h"

namespace ersatz::cli
{
  PointTable::PointTable(const std::vector<std::string> &words,
                         const ParameterSpace           &space,
                         const std::string              &output,
                         const ResultColumns            &columns)
    : numbers(0, space.size())
  {
    on_first_rank(world(), [&] {
      TableReader reader = open_points(words, space.names());
      results.emplace(output, reader.header(), columns);
      for (TableRows rows; reader.read(rows);)
        {
          numbers.append_rows(rows.numbers());
          chunks.push_back(rows);
        }
    });
    world().broadcast(numbers);
  }

  const Matrix &
  PointTable::points() const
  {
    return numbers;
  }

  void
  PointTable::naming_rows(const std::function<void()> &work) const
  {
    try
      {
        work();
      }
    catch (const ExcInvalidPoint &error)
      {
        std::size_t row = error.row;
        for (const TableRows &rows : chunks)
          {
            if (row < rows.size())
              throw ExcInvalidInput(rows.place(row) + ": " + error.what());
            row -= rows.size();
          }
        throw;
      }
  }

  void
  PointTable::write(const Answerer &answer)
  {
    on_first_rank(world(), [&] {
      std::size_t first = 0;
      for (const TableRows &rows : chunks)
        {
          std::string text;
          results->format(rows, answer(rows, first), text);
          results->write(text);
          first += rows.size();
        }
    });
  }

  void
  PointTable::commit()
  {
    on_first_rank(world(), [&] { results->commit(); });
  }
} // namespace ersatz::cli
