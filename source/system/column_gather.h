#pragma once

#include <ersatz/system/sparse_matrix.h>

#include "system/product_kernel.h"

class Epetra_Import;

namespace ersatz
{
  /// Fetches the entries of distributed vectors that a matrix's columns stand for, and sends sums
  /// the other way. All is collective.
  class ColumnGather
  {
  public:
    /// @p columns are the global numbers of this rank's columns, each at most once.
    ColumnGather(const Partition &partition, const std::vector<std::uint32_t> &columns);

    /// For add_products(). It refers to this object.
    [[nodiscard]] Interleave
    interleave() const;

    /// Adds entry j of each row of @p sums to the entry of that row of @p vectors for which column
    /// j stands, on whichever rank that is.
    void
    add_to_owners(ConstView sums, View vectors) const;

    [[nodiscard]] std::size_t
    n_columns() const
    {
      return sources.size();
    }

  private:
    [[nodiscard]] Matrix
    fetch_ghosts(ConstView vectors) const;

    /// Per column its local number or, with all bits flipped, its number among the ghosts.
    std::vector<int> sources;

    /// Null if no rank has ghosts.
    std::shared_ptr<const Epetra_Import> import;
  };
} // namespace ersatz
