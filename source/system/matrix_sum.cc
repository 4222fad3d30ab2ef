#include <ersatz/system/matrix_sum.h>

#include <algorithm>
#include <numeric>

namespace ersatz
{
  namespace
  {
    /// The columns of all @p terms, row by row, with repeats.
    SparseRows
    concatenate_rows(const std::vector<SparseMatrix> &terms)
    {
      SparseRows all;
      all.starts.assign(terms.front().partition()->owned.size() + 1, 0);
      for (const SparseMatrix &term : terms)
        {
          const SparseEntries entries = term.entries();
          for (std::size_t i = 0; i < entries.rows.size(); ++i)
            all.starts[entries.rows[i] + 1] += entries.starts[i + 1] - entries.starts[i];
        }
      std::partial_sum(all.starts.begin(), all.starts.end(), all.starts.begin());

      all.columns.resize(all.starts.back());
      std::vector<std::size_t> next = all.starts;
      for (const SparseMatrix &term : terms)
        {
          const SparseEntries entries = term.entries();
          for (std::size_t i = 0; i < entries.rows.size(); ++i)
            for (int k = entries.starts[i]; k < entries.starts[i + 1]; ++k)
              all.columns[next[entries.rows[i]]++] = entries.global_columns[entries.columns[k]];
        }
      return all;
    }

    SparseRows
    without_repeats(const SparseRows &all)
    {
      SparseRows                 result;
      std::vector<std::uint32_t> row;
      std::vector<std::uint32_t> merged;
      for (std::size_t i = 0; i + 1 < all.starts.size(); ++i)
        {
          row.clear();
          const auto end = all.columns.begin() + all.starts[i + 1];
          for (auto run = all.columns.begin() + all.starts[i]; run != end;)
            {
              const auto run_end = std::is_sorted_until(run, end, std::less_equal<>());
              merged.clear();
              std::set_union(row.begin(), row.end(), run, run_end, std::back_inserter(merged));
              row.swap(merged);
              run = run_end;
            }
          result.columns.insert(result.columns.end(), row.begin(), row.end());
          result.starts.push_back(result.columns.size());
        }
      return result;
    }

    SparseMatrix
    union_of(const std::vector<SparseMatrix> &terms)
    {
      const auto &partition = terms.front().partition();
      SparseRows  rows      = without_repeats(concatenate_rows(terms));

      Vector is_whole;
      for (const SparseMatrix &term : terms)
        is_whole.push_back(term.entries().n_entries == rows.columns.size() ? 1 : 0);
      partition->communicator.min(is_whole.data(), is_whole.size());
      const auto found = std::find(is_whole.begin(), is_whole.end(), 1.);
      if (found != is_whole.end())
        return terms[found - is_whole.begin()];

      rows.values.resize(rows.columns.size());
      return {partition, rows};
    }

    std::vector<std::uint32_t>
    positions_in(const SparseEntries &whole, const SparseEntries &part)
    {
      std::vector<std::uint32_t> positions(part.n_entries);
      auto                       row = whole.rows.begin();
      for (std::size_t i = 0; i < part.rows.size(); ++i)
        {
          row          = std::lower_bound(row, whole.rows.end(), part.rows[i]);
          int position = whole.starts[row - whole.rows.begin()];
          for (int k = part.starts[i]; k < part.starts[i + 1]; ++k)
            {
              while (whole.global_columns[whole.columns[position]] !=
                     part.global_columns[part.columns[k]])
                ++position;
              positions[k] = position;
            }
        }
      return positions;
    }
  } // namespace

  MatrixSum::MatrixSum(std::vector<SparseMatrix> matrices)
    : terms(std::move(matrices))
    , whole(union_of(terms))
    , positions(terms.size())
  {
    for (std::size_t q = 0; q < terms.size(); ++q)
      if (terms[q].entries().n_entries != whole.entries().n_entries)
        positions[q] = positions_in(whole.entries(), terms[q].entries());
  }

  SparseMatrix
  MatrixSum::make(const Vector &weights) const
  {
    SparseMatrix sum = whole.zeros_like();
    update(weights, sum);
    return sum;
  }

  void
  MatrixSum::update(const Vector &weights, SparseMatrix &sum) const
  {
    double *values = sum.values();
    std::fill_n(values, sum.entries().n_entries, 0.);
    for (std::size_t q = 0; q < std::min(terms.size(), weights.size()); ++q)
      {
        const SparseEntries term   = terms[q].entries();
        const double        weight = weights[q];
        if (positions[q].empty())
          for (std::size_t k = 0; k < term.n_entries; ++k)
            values[k] += weight * term.values[k];
        else
          for (std::size_t k = 0; k < term.n_entries; ++k)
            values[positions[q][k]] += weight * term.values[k];
      }
  }
} // namespace ersatz
