#pragma once

#include <ersatz/system/affine_system.h>
#include <ersatz/system/matrix_sum.h>

#include <map>
#include <numeric>

namespace ersatz::tests
{
  /// @p n_nodes nodes in equal stretches; with more ranks than nodes, some own nothing.
  inline std::shared_ptr<const Partition>
  even_partition(const Communicator &ranks, std::size_t n_nodes, unsigned int n_components = 1)
  {
    const std::size_t          first = n_nodes * ranks.rank() / ranks.size();
    const std::size_t          end   = n_nodes * (ranks.rank() + 1) / ranks.size();
    std::vector<std::uint32_t> owned((end - first) * n_components);
    std::iota(owned.begin(), owned.end(), first * n_components);
    return std::make_shared<Partition>(Partition{ranks, n_nodes * n_components, owned});
  }

  /// Entries by global row and column.
  using EntryMap = std::map<std::uint32_t, std::map<std::uint32_t, double>>;

  /// The owned rows of @p entries.
  inline SparseMatrix
  matrix_from(const std::shared_ptr<const Partition> &partition, const EntryMap &entries)
  {
    SparseRows rows;
    for (const std::uint32_t row : partition->owned)
      {
        if (entries.count(row) > 0)
          for (const auto &[column, value] : entries.at(row))
            {
              rows.columns.push_back(column);
              rows.values.push_back(value);
            }
        rows.starts.push_back(rows.columns.size());
      }
    return {partition, rows};
  }

  /// -div(k grad u) = source on the unit square, with k = k[i] in block i, by bilinear elements.
  struct ThermalBlock
  {
    /// Along each side.
    unsigned int n_cells = 12;

    /// Numbered along x first.
    unsigned int n_blocks_x = 2;
    unsigned int n_blocks_y = 2;

    /// The conductivities come first.
    std::string parameters = "k[4] in [0.1, 10] log";

    /// A formula; empty for no load.
    std::string source = "1";

    /// If empty, u = 0 on the whole boundary. If not, u is this formula at x = 0 and 0 at x = 1,
    /// and the other sides are insulated.
    std::string left_value = {};

    /// Whether the system is given its inner product and bound, or has to find them.
    bool states_coercivity = true;

    SolverOptions::Kind solver = SolverOptions::Kind::automatic;

    /// The stiffness matrix of one block.
    [[nodiscard]] EntryMap
    stiffness(unsigned int block) const
    {
      const double by_difference[4] = {4. / 6, -1. / 6, -1. / 6, -2. / 6};
      EntryMap     entries;
      for (unsigned int j = 0; j < n_cells; ++j)
        for (unsigned int i = 0; i < n_cells; ++i)
          if (i * n_blocks_x / n_cells + n_blocks_x * (j * n_blocks_y / n_cells) == block)
            {
              const auto node = [&](unsigned int a) {
                return i + a % 2 + (n_cells + 1) * (j + a / 2);
              };
              for (unsigned int a = 0; a < 4; ++a)
                for (unsigned int b = 0; b < 4; ++b)
                  entries[node(a)][node(b)] += by_difference[a ^ b];
            }
      return entries;
    }

    /// The outputs are "mean", "probe" (the node in the middle) and, where the fixed values are
    /// zero and there is a load, "compliance". The layout has the nodes' coordinates.
    [[nodiscard]] std::unique_ptr<AffineSystem>
    make(const Communicator &ranks = MPI_COMM_WORLD) const
    {
      const unsigned int n_side    = n_cells + 1;
      const auto         partition = even_partition(ranks, std::size_t(n_side) * n_side);
      FieldLayout        layout;
      layout.keys.assign(partition->owned.begin(), partition->owned.end());
      layout.nodes = Matrix(0, 2);

      std::vector<bool> fixed;
      Vector            left;
      FunctionalTerm    mean  = {1, {}, {}};
      FunctionalTerm    probe = {1, {}, {}};
      for (const std::uint32_t node : partition->owned)
        {
          const unsigned int i = node % n_side, j = node / n_side;
          const bool         x_end = i % n_cells == 0, y_end = j % n_cells == 0;
          if (i == n_cells / 2 && j == n_cells / 2)
            probe = {1, {static_cast<std::uint32_t>(fixed.size())}, {1.}};
          mean.indices.push_back(fixed.size());
          mean.values.push_back((x_end ? 0.5 : 1) * (y_end ? 0.5 : 1) / n_cells / n_cells);
          fixed.push_back(x_end || (y_end && left_value.empty()));
          left.push_back(i == 0 ? 1 : 0);
          layout.nodes.append_rows(as_row(Vector{1. * i / n_cells, 1. * j / n_cells}));
        }

      SolverOptions options;
      options.kind      = solver;
      options.dimension = 2;
      const ParameterSpace space(parameters);
      auto system = std::make_unique<AffineSystem>(space, partition, fixed, layout, options);
      add_operators(*system, partition);
      system->add_output({"mean", ReducedOutput::Kind::linear, {mean}});
      system->add_output({"probe", ReducedOutput::Kind::linear, {probe}});
      if (!left_value.empty())
        system->add_fixed_values(parse_formula(left_value, space.symbols()), left);
      if (!source.empty())
        {
          mean.coefficient = parse_formula(source, space.symbols());
          system->add_load(mean.coefficient, mean.values);
          if (left_value.empty())
            system->add_output({"compliance", ReducedOutput::Kind::compliance, {mean}});
        }
      return system;
    }

    void
    add_operators(AffineSystem &system, const std::shared_ptr<const Partition> &partition) const
    {
      const Vector              center = system.space().center();
      std::vector<SparseMatrix> matrices;
      std::vector<Formula>      ratios;
      for (unsigned int block = 0; block < n_blocks_x * n_blocks_y; ++block)
        {
          matrices.push_back(matrix_from(partition, stiffness(block)));
          ratios.push_back(Formula::parameter(block) / center[block]);
          system.add_operator(Formula::parameter(block), matrices.back());
        }
      if (states_coercivity)
        system.set_inner_product(MatrixSum(matrices).make(center),
                                 {fold(Operation::min, ratios), fold(Operation::max, ratios)});
    }
  };
} // namespace ersatz::tests
