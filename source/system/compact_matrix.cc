#include "system/compact_matrix.h"

#include <cmath>
#include <numeric>

namespace ersatz
{
  namespace
  {
    unsigned int
    group_height(std::size_t n_rows, unsigned int rows_per_node)
    {
      const std::size_t common = std::gcd(n_rows, rows_per_node);
      if (common % 3 == 0)
        return 3;
      return common % 2 == 0 ? 2 : 1;
    }
  } // namespace

  CompactMatrix::CompactMatrix(std::size_t   n_rows,
                               std::size_t   n_columns,
                               unsigned int  rows_per_node,
                               double        magnitude,
                               const GetRow &get_row)
    : width(n_columns)
    , height(group_height(n_rows, rows_per_node))
    // With a power of two, an entry and its mirror on another rank are rounded alike.
    , unit(std::isnormal(magnitude) ? std::ldexp(1., std::ilogb(magnitude)) : 1)
  {
    const double       inverse_unit = 1 / unit;
    std::vector<int>   places(n_columns, -1);
    std::vector<int>   row_columns;
    Vector             row_values;
    std::vector<float> group;
    for (std::size_t first = 0; first < n_rows; first += height)
      {
        const int start = starts.back();
        group.clear();
        for (unsigned int r = 0; r < height; ++r)
          {
            get_row(first + r, row_columns, row_values);
            group.resize((columns.size() - start + row_columns.size()) * height);
            for (std::size_t k = 0; k < row_columns.size(); ++k)
              {
                int &place = places[row_columns[k]];
                if (place < start)
                  {
                    place = static_cast<int>(columns.size());
                    columns.push_back(row_columns[k]);
                  }
                group[(place - start) * height + r] +=
                  static_cast<float>(row_values[k] * inverse_unit);
              }
          }
        values.insert(values.end(), group.data(), group.data() + (columns.size() - start) * height);
        starts.push_back(static_cast<int>(columns.size()));
      }
  }

  CompactMatrix
  CompactMatrix::transposed(unsigned int columns_per_node) const
  {
    // For each column, the groups that have it and its place in each.
    const std::size_t n_padded =
      (width + columns_per_node - 1) / columns_per_node * columns_per_node;
    std::vector<int> ends(n_padded + 1);
    for (const int column : columns)
      ++ends[column + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    std::vector<std::pair<std::uint32_t, std::uint32_t>> uses(columns.size());
    for (std::size_t g = 0; g + 1 < starts.size(); ++g)
      for (int k = starts[g]; k < starts[g + 1]; ++k)
        uses[ends[columns[k]]++] = {g, k};

    const auto get_column = [&](std::size_t column, std::vector<int> &rows, Vector &entries) {
      rows.clear();
      entries.clear();
      for (int use = column > 0 ? ends[column - 1] : 0; use < ends[column]; ++use)
        for (std::size_t r = 0; r < height; ++r)
          {
            rows.push_back(static_cast<int>(std::size_t(uses[use].first) * height + r));
            entries.push_back(unit * values[std::size_t(uses[use].second) * height + r]);
          }
    };
    return {n_padded, n_rows(), columns_per_node, unit, get_column};
  }

  void
  CompactMatrix::add_product(const Interleave &interleave,
                             ConstView         vectors,
                             double            factor,
                             View              results) const
  {
    add_products({starts.size() - 1, height, starts.data(), columns.data(), values.data()},
                 interleave, vectors, factor * unit, results);
  }
} // namespace ersatz
