#pragma once

#include <ersatz/base/exceptions.h>
#include <ersatz/system/dof_map.h>

#include <deal.II/base/index_set.h>
#include <deal.II/dofs/dof_accessor.h>
#include <deal.II/dofs/dof_handler.h>
#include <deal.II/fe/fe.h>
#include <deal.II/fe/mapping.h>
#include <deal.II/lac/affine_constraints.h>
#include <deal.II/lac/vector_operation.h>

#include <climits>
#include <type_traits>

/// Reads deal.II's objects into plain arrays, and writes its vectors.
namespace ersatz::internal
{
  /// Whether each node of @p fe has one unknown for each component.
  template <typename FiniteElement>
  bool
  has_equal_nodes(const FiniteElement &fe)
  {
    bool equal = fe.is_primitive();
    for (unsigned int b = 0; b < fe.n_base_elements(); ++b)
      equal = equal && fe.base_element(b).n_components() == 1 &&
              fe.base_element(b).get_name() == fe.base_element(0).get_name();
    return equal;
  }

  /// The coarse cell, then three bits for each level of refinement.
  inline std::array<std::uint64_t, 3>
  name_of(const dealii::CellId &id)
  {
    const unsigned int           levels_per_word = 21;
    std::array<std::uint64_t, 3> name            = {id.get_coarse_cell_id(), 0, 0};
    unsigned int                 level           = 0;
    for (const std::uint64_t child : id.get_child_indices())
      {
        name[1 + level / levels_per_word] |= child
                                             << 3 * (levels_per_word - 1 - level % levels_per_word);
        ++level;
      }
    return name;
  }

  template <int dim, int spacedim>
  Partition
  read_partition(const dealii::DoFHandler<dim, spacedim> &dof_handler)
  {
    if (dof_handler.n_dofs() == 0 || dof_handler.n_dofs() > INT_MAX)
      throw ExcInvalidInput("The DoFHandler has " + std::to_string(dof_handler.n_dofs()) +
                            " unknowns. Call distribute_dofs() first, and stay below 2^31.");
    Partition partition = {dof_handler.get_communicator(), dof_handler.n_dofs(), {}};
    for (const auto i : dof_handler.locally_owned_dofs())
      partition.owned.push_back(i);
    return partition;
  }

  /// Without a @p mapping the cells are taken to be straight.
  template <int dim, int spacedim>
  MeshUnknowns
  read_unknowns(const dealii::DoFHandler<dim, spacedim> &dof_handler,
                const dealii::Mapping<dim, spacedim>    *mapping = nullptr)
  {
    MeshUnknowns result     = {read_partition(dof_handler), dim};
    bool         has_nodes  = true;
    bool         has_points = true;
    for (unsigned int e = 0; e < dof_handler.get_fe_collection().size(); ++e)
      {
        const auto &fe = dof_handler.get_fe(e);
        has_nodes      = has_nodes && has_equal_nodes(fe);
        has_points     = has_points && (fe.has_support_points() || fe.n_dofs_per_cell() == 0);
      }
    result.n_components = has_nodes ? dof_handler.get_fe(0).n_components() : 1;
    result.points       = Matrix(result.partition.owned.size(), has_points ? spacedim : 0);

    const dealii::IndexSet                      &owned = dof_handler.locally_owned_dofs();
    std::vector<bool>                            placed(owned.n_elements(), !has_points);
    std::vector<dealii::types::global_dof_index> dofs;
    for (const auto &cell : dof_handler.active_cell_iterators())
      if (cell->is_locally_owned())
        {
          const auto &fe = cell->get_fe();
          const auto &cell_mapping =
            mapping ? *mapping
                    : cell->reference_cell().template get_default_linear_mapping<dim, spacedim>();
          dofs.resize(fe.n_dofs_per_cell());
          cell->get_dof_indices(dofs);
          const std::size_t first = result.cell_dofs.size();
          result.cell_dofs.resize(first + dofs.size());
          for (unsigned int i = 0; i < dofs.size(); ++i)
            {
              const auto [component, node] =
                has_nodes ? fe.system_to_component_index(i) : std::pair(0u, i);
              result.cell_dofs[first + node * result.n_components + component] = dofs[i];
              if (!owned.is_element(dofs[i]) || placed[owned.index_within_set(dofs[i])])
                continue;
              const auto local = owned.index_within_set(dofs[i]);
              const auto point =
                cell_mapping.transform_unit_to_real_cell(cell, fe.unit_support_point(i));
              for (unsigned int d = 0; d < spacedim; ++d)
                result.points(local, d) = point[d];
              placed[local] = true;
            }
          result.cell_starts.push_back(result.cell_dofs.size());
          result.cell_names.push_back(name_of(cell->id()));
        }
    return result;
  }

  template <typename Number>
  ConstraintRows
  read_constraints(const dealii::AffineConstraints<Number> &constraints, const Partition &partition)
  {
    ConstraintRows rows;
    for (const std::uint32_t i : partition.owned)
      {
        rows.constrained.push_back(constraints.is_constrained(i));
        rows.values.push_back(rows.constrained.back() ? constraints.get_inhomogeneity(i) : 0);
        if (rows.constrained.back())
          for (const auto &[column, weight] : *constraints.get_constraint_entries(i))
            {
              rows.entries.columns.push_back(column);
              rows.entries.values.push_back(weight);
            }
        rows.entries.starts.push_back(rows.entries.columns.size());
      }
    return rows;
  }

  /// Refuses, on all ranks, an object of another size or one that @p has_owned says is misplaced.
  template <typename Check>
  void
  check_fit(const char *what, std::size_t size, const Partition &partition, const Check &has_owned)
  {
    partition.communicator.throw_together([&] {
      if (size != partition.n_dofs)
        throw ExcInvalidInput(std::string("A ") + what + " has the size " + std::to_string(size) +
                              ", but the DoFHandler has " + std::to_string(partition.n_dofs) +
                              " unknowns. Make both for the same mesh.");
      if (!has_owned())
        throw ExcInvalidInput(std::string("A ") + what +
                              " is not shared out among the ranks as the "
                              "unknowns are. Make it from locally_owned_dofs().");
    });
  }

  template <typename MatrixType, typename = void>
  inline constexpr bool is_distributed_matrix = false;
  template <typename MatrixType>
  inline constexpr bool
    is_distributed_matrix<MatrixType,
                          std::void_t<decltype(std::declval<MatrixType>().local_range())>> = true;

  template <typename MatrixType>
  SparseRows
  read_matrix(const MatrixType &matrix, const Partition &partition)
  {
    check_fit("matrix", matrix.m() == partition.n_dofs ? matrix.n() : matrix.m(), partition, [&] {
      if constexpr (is_distributed_matrix<MatrixType>)
        return matrix.local_size() == partition.owned.size() &&
               (partition.owned.empty() || (matrix.in_local_range(partition.owned.front()) &&
                                            matrix.in_local_range(partition.owned.back())));
      else
        return partition.communicator.size() == 1;
    });

    SparseRows rows;
    partition.communicator.throw_together([&] {
      for (const std::uint32_t i : partition.owned)
        {
          std::size_t length = 0;
          if constexpr (is_distributed_matrix<MatrixType>)
            length = matrix.row_length(i);
          else
            length = matrix.get_row_length(i);
          // An iterator must not step past a rank's last row, so this counts instead.
          if (length > 0)
            for (auto entry = matrix.begin(i);; ++entry)
              {
                if (entry->value() != 0)
                  {
                    rows.columns.push_back(entry->column());
                    rows.values.push_back(entry->value());
                  }
                if (--length == 0)
                  break;
              }
          rows.starts.push_back(rows.columns.size());
        }
    });
    return rows;
  }

  template <typename VectorType>
  bool
  owns_the_same(const VectorType &vector, const Partition &partition)
  {
    const dealii::IndexSet owned = vector.locally_owned_elements();
    return owned.n_elements() == partition.owned.size() &&
           std::all_of(partition.owned.begin(), partition.owned.end(),
                       [&](std::uint32_t i) { return owned.is_element(i); });
  }

  /// The owned entries. @p vector may have ghost entries.
  template <typename VectorType>
  Vector
  read_vector(const VectorType &vector, const Partition &partition)
  {
    check_fit("vector", vector.size(), partition,
              [&] { return vector.has_ghost_elements() || owns_the_same(vector, partition); });
    Vector values;
    partition.communicator.throw_together([&] {
      for (const std::uint32_t i : partition.owned)
        values.push_back(vector(i));
    });
    return values;
  }

  template <typename VectorType>
  void
  write_vector(const Vector &values, const Partition &partition, VectorType &vector)
  {
    if (partition.communicator.max(vector.has_ghost_elements() ? 1 : 0) > 0)
      throw ExcInvalidInput("A vector with ghost entries cannot be written to. Give one without, "
                            "and assign that to the one with.");
    check_fit("vector", vector.size(), partition, [&] { return owns_the_same(vector, partition); });
    for (std::size_t k = 0; k < values.size(); ++k)
      vector(partition.owned[k]) = values[k];
    vector.compress(dealii::VectorOperation::insert);
  }
} // namespace ersatz::internal
