#pragma once

#include <ersatz/system/high_fidelity_model.h>
#include <ersatz/system/linear_solver.h>

#include <array>

namespace ersatz
{
  /// A program's unknowns and the cells that this rank owns, in the program's own numbering.
  struct MeshUnknowns
  {
    Partition partition;

    /// Of the cells.
    unsigned int dimension = 3;

    /// Unknowns per node; 1 if they do not come in equal nodes.
    unsigned int n_components = 1;

    /// Per cell a name that does not depend on the number of ranks.
    std::vector<std::array<std::uint64_t, 3>> cell_names = {};

    /// Cell c has the unknowns from cell_starts[c] to before cell_starts[c + 1], node after node.
    std::vector<std::size_t>   cell_starts = {0};
    std::vector<std::uint32_t> cell_dofs   = {};

    /// The place of each owned unknown; may have no columns.
    Matrix points = {};
  };

  /// u_i = sum_j c_ij u_j + value_i for the owned unknowns i that are constrained, where no j is.
  struct ConstraintRows
  {
    std::vector<bool> constrained;

    /// The c_ij, in any order of columns.
    SparseRows entries;
    Vector     values;
  };

  /// Whether a matrix was assembled through its constraints, which leaves artificial entries on the
  /// diagonal in place of the constrained rows and columns.
  enum class Condensed
  {
    /// Yes if the constrained rows have entries, and only on the diagonal.
    detect,
    no,
    yes
  };

  /**
   * Translates between a program's unknowns u and those of a HighFidelityModel, w. These are
   * renumbered node by node, each staying on its rank, and u = H w with H = I + (c_ij): at a
   * constrained unknown w is fixed, at the constraint's own value. A program's vectors and rows are
   * the owned ones, in its order. All that computes is collective.
   */
  class DofMap
  {
  public:
    /// @throws ExcInvalidInput on all ranks if a constraint refers to a constrained unknown.
    explicit DofMap(const MeshUnknowns                  &unknowns,
                    const std::optional<ConstraintRows> &constraints = {});

    /// In the program's numbering.
    [[nodiscard]] const Partition &
    program_partition() const;

    [[nodiscard]] const std::shared_ptr<const Partition> &
    partition() const;
    [[nodiscard]] const FieldLayout &
    layout() const;
    [[nodiscard]] const std::vector<bool> &
    fixed() const;

    /// @p options with the dimension, the nodes and the rigid-body modes filled in.
    [[nodiscard]] SolverOptions
    complete(SolverOptions options) const;

    /// The model's global numbers for any of the program's.
    [[nodiscard]] std::vector<std::uint32_t>
    model_numbers(std::vector<std::uint32_t> numbers) const;

    /// A program's vector or matrix, renumbered and otherwise as it is.
    [[nodiscard]] Vector
    renumber(const Vector &vector) const;
    [[nodiscard]] SparseRows
    renumber(SparseRows rows) const;

    /// H^T f and H^T A H, of what is renumbered. The matrix must be symmetric.
    [[nodiscard]] Vector
    condense(Vector functional) const;
    [[nodiscard]] SparseMatrix
    condense(SparseRows rows) const;

    /// Whether renumbered @p rows look condensed; nothing if they could be either.
    [[nodiscard]] std::optional<bool>
    looks_condensed(const SparseRows &rows) const;

    /// The values of @p constraints, renumbered.
    /// @throws ExcInvalidInput on all ranks if they differ from this map's in more than values.
    [[nodiscard]] Vector
    fixed_values(const ConstraintRows &constraints) const;

    /// H w in the program's order.
    [[nodiscard]] Vector
    program_vector(Vector unknowns) const;

  private:
    struct Data;
    std::shared_ptr<const Data> data;
  };
} // namespace ersatz
