#pragma once

#include "fem/physics/form.h"

namespace ersatz::fem
{
  /// Assembles bilinear forms into the rows that a rank owns. The place of each cell's entries is
  /// found once, since thousands of snapshots use it.
  class MatrixAssembler
  {
  public:
    explicit MatrixAssembler(const FunctionSpace &function_space);

    /// The entries of the whole pattern, row after row.
    [[nodiscard]] Vector
    assemble(const Form &form, const FormValues &values) const;

    /// A matrix of the whole pattern, which can take other entries later. Collective.
    [[nodiscard]] SparseMatrix
    to_matrix(Vector entries) const;

    /// The rows without the pairs of nodes whose entries are all zero.
    [[nodiscard]] SparseRows
    to_thin_rows(const Vector &entries) const;

    /// Where the diagonal entry of an owned unknown stands.
    [[nodiscard]] std::size_t
    diagonal_index(std::size_t dof) const;

  private:
    struct Summand;

    /// Where the entry of component @p i of the owned @p node stands, for component 0 of the node's
    /// neighbour number @p offset.
    [[nodiscard]] std::size_t
    index(std::size_t node, unsigned int i, std::size_t offset) const;

    template <unsigned int n_nodes>
    void
    add_element(const Domain               &domain,
                std::size_t                 item,
                const std::vector<Summand> &summands,
                Vector                     &entries) const;

    [[nodiscard]] SparseRows
    pattern(const std::vector<bool> &kept_pairs) const;

    const FunctionSpace &space;

    /// The global numbers of each owned node's neighbours, itself included, rising.
    std::vector<std::size_t>   row_starts = {0};
    std::vector<std::uint32_t> neighbors;

    /// For each pair of a cell's nodes, which of the first one's neighbours the second is.
    std::vector<std::size_t>   cell_starts = {0};
    std::vector<std::uint32_t> offsets;
  };
} // namespace ersatz::fem
