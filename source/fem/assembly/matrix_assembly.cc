#include "fem/assembly/matrix_assembly.h"

#include "fem/assembly/element_shapes.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace ersatz::fem
{
  /// A coupling with its slots taken apart, and its integrand's values.
  struct MatrixAssembler::Summand
  {
    unsigned int  test_component;
    unsigned int  test_derivative;
    unsigned int  trial_component;
    unsigned int  trial_derivative;
    double        weight;
    const double *values;

    /// Summands with the same key share one outer product.
    [[nodiscard]] auto
    key() const
    {
      return std::tie(test_component, trial_component, test_derivative);
    }
  };

  MatrixAssembler::MatrixAssembler(const FunctionSpace &function_space)
    : space(function_space)
  {
    const Discretization             &mesh    = *space.mesh;
    const std::vector<std::uint32_t> &global  = mesh.global_nodes();
    const std::size_t                 n_cells = mesh.cells().elements.size();

    // For each owned node, its cells and its number in each.
    std::vector<std::vector<std::pair<std::uint32_t, std::uint32_t>>> cells_of_node(
      mesh.n_owned_nodes());
    for (std::uint32_t cell = 0; cell < n_cells; ++cell)
      {
        const NodeRange range = mesh.cell_nodes(cell);
        cell_starts.push_back(cell_starts.back() + std::size_t(range.n_nodes) * range.n_nodes);
        for (unsigned int m = 0; m < range.n_nodes; ++m)
          if (range.nodes[m] < cells_of_node.size())
            cells_of_node[range.nodes[m]].emplace_back(cell, m);
      }

    offsets.resize(cell_starts.back());
    const std::uint32_t        unseen = -1;
    std::vector<std::uint32_t> offset_of_node(global.size(), unseen), row;
    for (const auto &cells : cells_of_node)
      {
        row.clear();
        for (const auto &[cell, m] : cells)
          {
            const NodeRange range = mesh.cell_nodes(cell);
            for (unsigned int n = 0; n < range.n_nodes; ++n)
              if (std::exchange(offset_of_node[range.nodes[n]], 0) == unseen)
                row.push_back(range.nodes[n]);
          }
        std::sort(row.begin(), row.end(),
                  [&](std::uint32_t a, std::uint32_t b) { return global[a] < global[b]; });
        for (std::uint32_t offset = 0; offset < row.size(); ++offset)
          {
            offset_of_node[row[offset]] = offset;
            neighbors.push_back(global[row[offset]]);
          }
        row_starts.push_back(neighbors.size());
        for (const auto &[cell, m] : cells)
          {
            const NodeRange range = mesh.cell_nodes(cell);
            for (unsigned int n = 0; n < range.n_nodes; ++n)
              offsets[cell_starts[cell] + m * range.n_nodes + n] = offset_of_node[range.nodes[n]];
          }
        for (const std::uint32_t node : row)
          offset_of_node[node] = unseen;
      }
  }

  std::size_t
  MatrixAssembler::index(std::size_t node, unsigned int i, std::size_t offset) const
  {
    const std::size_t n_neighbors = row_starts[node + 1] - row_starts[node];
    return (row_starts[node] * space.n_components + i * n_neighbors + offset) * space.n_components;
  }

  std::size_t
  MatrixAssembler::diagonal_index(std::size_t dof) const
  {
    const std::size_t    node      = dof / space.n_components;
    const unsigned int   component = dof % space.n_components;
    const std::uint32_t *first     = neighbors.data() + row_starts[node],
                        *end       = neighbors.data() + row_starts[node + 1];
    return index(node, component,
                 std::lower_bound(first, end, space.mesh->global_nodes()[node]) - first) +
           component;
  }

  template <unsigned int n_nodes>
  void
  MatrixAssembler::add_element(const Domain               &domain,
                               std::size_t                 item,
                               const std::vector<Summand> &summands,
                               Vector                     &entries) const
  {
    const Tabulation          &table        = *domain.table;
    const Tabulation::Element &element      = table.elements[domain.items[item]];
    const unsigned int         n_components = space.n_components;

    std::array<std::array<double, n_nodes * n_nodes>, 9> blocks;
    for (unsigned int b = 0; b < n_components * n_components; ++b)
      blocks[b].fill(0);

    PointShapes<n_nodes> shapes;
    for (std::size_t point = domain.starts[item], q = 0; point < domain.starts[item + 1];
         ++point, ++q)
      {
        compute_shapes<n_nodes>(table, element, q, space.dimension, shapes);
        const double measure = table.weights[element.first_point + q];
        for (auto first = summands.begin(), end = first; first != summands.end(); first = end)
          {
            std::array<double, n_nodes> trial = {};
            for (; end != summands.end() && end->key() == first->key(); ++end)
              {
                const double factor = end->values[point] * end->weight * measure;
                for (unsigned int n = 0; n < n_nodes; ++n)
                  trial[n] += factor * shapes[end->trial_derivative][n];
              }
            auto &block = blocks[first->test_component * n_components + first->trial_component];
            for (unsigned int m = 0; m < n_nodes; ++m)
              for (unsigned int n = 0; n < n_nodes; ++n)
                block[m * n_nodes + n] += shapes[first->test_derivative][m] * trial[n];
          }
      }

    const std::uint32_t *nodes        = space.mesh->cell_nodes(element.cell).nodes;
    const std::uint32_t *cell_offsets = offsets.data() + cell_starts[element.cell];
    for (unsigned int m = 0; m < n_nodes; ++m)
      if (nodes[m] + 1 < row_starts.size())
        for (unsigned int i = 0; i < n_components; ++i)
          for (unsigned int k = 0; k < n_components; ++k)
            {
              double *row = entries.data() + index(nodes[m], i, 0) + k;
              for (unsigned int n = 0; n < n_nodes; ++n)
                row[cell_offsets[m * n_nodes + n] * n_components] +=
                  blocks[i * n_components + k][m * n_nodes + n];
            }
  }

  Vector
  MatrixAssembler::assemble(const Form &form, const FormValues &values) const
  {
    Vector             entries(neighbors.size() * space.n_components * space.n_components);
    const unsigned int n_derivatives = space.dimension + 1;
    for (std::size_t first = 0, end = 0; first < form.size(); first = end)
      {
        const Domain        &domain = *form[first].domain;
        std::vector<Summand> summands;
        std::vector<bool>    is_active(domain.items.size());
        for (; end < form.size() && form[end].domain == form[first].domain; ++end)
          if (const Vector &own = values[end]; !own.empty())
            {
              for (const auto &[test, trial, weight] : form[end].couplings)
                summands.push_back({test / n_derivatives, test % n_derivatives,
                                    trial / n_derivatives, trial % n_derivatives, weight,
                                    own.data()});
              for (std::size_t item = 0; item < is_active.size(); ++item)
                if (std::any_of(own.begin() + domain.starts[item],
                                own.begin() + domain.starts[item + 1],
                                [](double value) { return value != 0; }))
                  is_active[item] = true;
            }
        std::stable_sort(summands.begin(), summands.end(),
                         [](const Summand &a, const Summand &b) { return a.key() < b.key(); });

        for (std::size_t item = 0; item < is_active.size(); ++item)
          if (is_active[item])
            {
              const ShapeTable &shapes =
                domain.table->shapes[domain.table->elements[domain.items[item]].shape];
              with_n_nodes(shapes.values.n_columns(), [&](auto n_nodes) {
                add_element<n_nodes()>(domain, item, summands, entries);
              });
            }
      }
    return entries;
  }

  SparseRows
  MatrixAssembler::pattern(const std::vector<bool> &kept_pairs) const
  {
    const unsigned int n_components = space.n_components;
    SparseRows         rows;
    rows.columns.reserve(std::count(kept_pairs.begin(), kept_pairs.end(), true) * n_components *
                         n_components);
    for (std::size_t node = 0; node + 1 < row_starts.size(); ++node)
      for (unsigned int i = 0; i < n_components; ++i)
        {
          for (std::size_t pair = row_starts[node]; pair < row_starts[node + 1]; ++pair)
            for (unsigned int k = 0; kept_pairs[pair] && k < n_components; ++k)
              rows.columns.push_back(neighbors[pair] * n_components + k);
          rows.starts.push_back(rows.columns.size());
        }
    return rows;
  }

  SparseMatrix
  MatrixAssembler::to_matrix(Vector entries) const
  {
    SparseRows rows = pattern(std::vector<bool>(neighbors.size(), true));
    rows.values     = std::move(entries);
    return {space.partition, rows};
  }

  SparseRows
  MatrixAssembler::to_thin_rows(const Vector &entries) const
  {
    const auto for_each_entry = [&](const auto &work) {
      const double *entry = entries.data();
      for (std::size_t node = 0; node + 1 < row_starts.size(); ++node)
        for (unsigned int i = 0; i < space.n_components; ++i)
          for (std::size_t pair = row_starts[node]; pair < row_starts[node + 1]; ++pair)
            for (unsigned int k = 0; k < space.n_components; ++k)
              work(pair, *entry++);
    };

    std::vector<bool> kept_pairs(neighbors.size());
    for_each_entry([&](std::size_t pair, double entry) {
      if (entry != 0)
        kept_pairs[pair] = true;
    });
    SparseRows rows = pattern(kept_pairs);
    rows.values.reserve(rows.columns.size());
    for_each_entry([&](std::size_t pair, double entry) {
      if (kept_pairs[pair])
        rows.values.push_back(entry);
    });
    return rows;
  }
} // namespace ersatz::fem
