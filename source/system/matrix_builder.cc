#include "system/matrix_builder.h"

#include <algorithm>
#include <numeric>

namespace ersatz
{
  std::vector<MatrixEntry>
  send_to_owners(std::vector<MatrixEntry> entries, const Partition &partition)
  {
    const Communicator &ranks = partition.communicator;
    Vector              ends  = ranks.all_gather({static_cast<double>(partition.owned.size())});
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    const auto owner = [&](const MatrixEntry &entry) {
      return std::upper_bound(ends.begin(), ends.end(), entry.row) - ends.begin();
    };
    std::stable_sort(
      entries.begin(), entries.end(),
      [&](const MatrixEntry &a, const MatrixEntry &b) { return owner(a) < owner(b); });

    std::vector<int> n_sent(ranks.size());
    std::vector<int> n_received(ranks.size());
    for (const MatrixEntry &entry : entries)
      ++n_sent[owner(entry)];
    MPI_Alltoall(n_sent.data(), 1, MPI_INT, n_received.data(), 1, MPI_INT, ranks.get());
    std::vector<int> first_sent(ranks.size() + 1);
    std::vector<int> first_received(ranks.size() + 1);
    std::partial_sum(n_sent.begin(), n_sent.end(), first_sent.begin() + 1);
    std::partial_sum(n_received.begin(), n_received.end(), first_received.begin() + 1);

    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(sizeof(MatrixEntry), MPI_BYTE, &type);
    MPI_Type_commit(&type);
    std::vector<MatrixEntry> received(first_received.back());
    MPI_Alltoallv(entries.data(), n_sent.data(), first_sent.data(), type, received.data(),
                  n_received.data(), first_received.data(), type, ranks.get());
    MPI_Type_free(&type);
    for (MatrixEntry &entry : received)
      entry.row -= partition.owned.front();
    return received;
  }

  MatrixBuilder::MatrixBuilder(const Partition &row_partition)
    : partition(row_partition)
  {}

  void
  MatrixBuilder::add(std::uint32_t row, std::uint32_t column, double value)
  {
    const auto &owned = partition.owned;
    if (value == 0)
      return;
    if (!owned.empty() && owned.front() <= row && row <= owned.back())
      add_owned(row - owned.front(), column, value);
    else
      foreign.push_back({row, column, value});
  }

  void
  MatrixBuilder::add(const SparseRows &owned_rows, bool transposed)
  {
    for (std::size_t i = 0; i < partition.owned.size(); ++i)
      for (std::size_t k = owned_rows.starts[i]; k < owned_rows.starts[i + 1]; ++k)
        if (transposed)
          add(owned_rows.columns[k], partition.owned[i], owned_rows.values[k]);
        else
          add(partition.owned[i], owned_rows.columns[k], owned_rows.values[k]);
  }

  void
  MatrixBuilder::add_owned(std::size_t local_row, std::uint32_t column, double value)
  {
    if (rows.size() <= local_row)
      rows.resize(local_row + 1);
    auto      &row   = rows[local_row];
    const auto place = std::partition_point(
      row.begin(), row.end(), [&](const auto &entry) { return entry.first < column; });
    if (place != row.end() && place->first == column)
      place->second += value;
    else
      row.insert(place, {column, value});
  }

  SparseRows
  MatrixBuilder::finish()
  {
    for (const MatrixEntry &entry : send_to_owners(std::move(foreign), partition))
      add_owned(entry.row, entry.column, entry.value);
    rows.resize(partition.owned.size());

    SparseRows result;
    for (const auto &row : rows)
      result.starts.push_back(result.starts.back() + row.size());
    result.columns.reserve(result.starts.back());
    result.values.reserve(result.starts.back());
    for (const auto &row : rows)
      for (const auto &[column, value] : row)
        {
          result.columns.push_back(column);
          result.values.push_back(value);
        }
    rows = {};
    return result;
  }
} // namespace ersatz
