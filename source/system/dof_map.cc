#include <ersatz/base/exceptions.h>

#include "system/matrix_builder.h"
#include "system/numbering.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ersatz
{
  namespace
  {
    template <typename Value>
    std::vector<Value>
    in_order(const std::vector<Value> &values, const std::vector<std::uint32_t> &order)
    {
      std::vector<Value> result;
      for (const std::uint32_t i : order)
        result.push_back(values[i]);
      return result;
    }

    std::vector<std::uint32_t>
    rising_order(const std::vector<std::uint64_t> &keys)
    {
      std::vector<std::uint32_t> order(keys.size());
      std::iota(order.begin(), order.end(), 0);
      std::sort(order.begin(), order.end(),
                [&](std::uint32_t a, std::uint32_t b) { return keys[a] < keys[b]; });
      return order;
    }

    /// Adds the transpose of @p left times @p right.
    void
    add_transposed_product(const SparseRows &left, const SparseRows &right, MatrixBuilder &sum)
    {
      for (std::size_t i = 0; i + 1 < left.starts.size(); ++i)
        for (std::size_t l = left.starts[i]; l < left.starts[i + 1]; ++l)
          for (std::size_t r = right.starts[i]; r < right.starts[i + 1]; ++r)
            sum.add(left.columns[l], right.columns[r], left.values[l] * right.values[r]);
    }
  } // namespace

  struct DofMap::Data
  {
    Partition    program_partition;
    unsigned int dimension;

    /// The program's local number of each of the model's unknowns.
    std::vector<std::uint32_t> order;
    Numbering                  numbering;
    FieldLayout                layout = {};
    std::vector<bool>          fixed  = {};

    /// H - I.
    SparseRows constraints = {};
  };

  DofMap::DofMap(const MeshUnknowns &unknowns, const std::optional<ConstraintRows> &constraints)
  {
    const Communicator              &ranks = unknowns.partition.communicator;
    const std::vector<std::uint64_t> keys  = keys_from_cells(unknowns);
    const std::vector<std::uint32_t> order = rising_order(keys);
    const auto                       made =
      std::make_shared<Data>(Data{unknowns.partition, unknowns.dimension, order,
                                  Numbering(in_order(unknowns.partition.owned, order), ranks)});
    data = made;

    made->layout.keys         = in_order(keys, order);
    made->layout.n_components = unknowns.n_components;
    made->layout.nodes        = Matrix(0, unknowns.points.n_columns());
    for (std::size_t i = 0; i < order.size(); i += unknowns.n_components)
      made->layout.nodes.append_rows(unknowns.points.view().rows(order[i], 1));

    made->fixed.resize(order.size());
    made->constraints.starts.resize(order.size() + 1);
    if (!constraints)
      return;
    made->fixed       = in_order(constraints->constrained, order);
    made->constraints = renumber(constraints->entries);
    if (ranks.max(made->constraints.columns.size()) == 0)
      return;

    const SparseMatrix &matrix = made->layout.constraints.emplace(partition(), made->constraints);
    const Matrix        chained =
      matrix.apply_absolute(as_row(Vector(made->fixed.begin(), made->fixed.end())));
    if (ranks.sum(std::accumulate(chained.data(), chained.data() + chained.size(), 0.)) != 0)
      throw ExcInvalidInput("A constraint refers to an unknown that is constrained itself. Call "
                            "close() on the constraints, and in parallel give them all the locally "
                            "relevant unknowns.");
  }

  const Partition &
  DofMap::program_partition() const
  {
    return data->program_partition;
  }

  const std::shared_ptr<const Partition> &
  DofMap::partition() const
  {
    return data->numbering.partition;
  }

  const FieldLayout &
  DofMap::layout() const
  {
    return data->layout;
  }

  const std::vector<bool> &
  DofMap::fixed() const
  {
    return data->fixed;
  }

  SolverOptions
  DofMap::complete(SolverOptions options) const
  {
    options.dimension    = data->dimension;
    options.n_components = layout().n_components;
    if (options.n_components > 1 && options.n_components == layout().nodes.n_columns())
      options.near_null_space = rigid_body_modes(layout().nodes, partition()->communicator);
    return options;
  }

  std::vector<std::uint32_t>
  DofMap::model_numbers(std::vector<std::uint32_t> numbers) const
  {
    return data->numbering.translate(std::move(numbers));
  }

  Vector
  DofMap::renumber(const Vector &vector) const
  {
    return in_order(vector, data->order);
  }

  SparseRows
  DofMap::renumber(SparseRows rows) const
  {
    rows.columns = model_numbers(std::move(rows.columns));
    MatrixBuilder result(*partition());
    for (std::size_t i = 0; i < data->order.size(); ++i)
      for (std::size_t k = rows.starts[data->order[i]]; k < rows.starts[data->order[i] + 1]; ++k)
        result.add(partition()->owned[i], rows.columns[k], rows.values[k]);
    rows = {};
    return result.finish();
  }

  Vector
  DofMap::condense(Vector functional) const
  {
    const SparseRows        &constraints = data->constraints;
    std::vector<MatrixEntry> shares;
    for (std::size_t i = 0; i < functional.size(); ++i)
      for (std::size_t k = constraints.starts[i]; k < constraints.starts[i + 1]; ++k)
        shares.push_back({constraints.columns[k], 0, constraints.values[k] * functional[i]});
    for (const MatrixEntry &share : send_to_owners(std::move(shares), *partition()))
      functional[share.row] += share.value;
    return functional;
  }

  SparseMatrix
  DofMap::condense(SparseRows rows) const
  {
    if (!layout().constraints)
      return {partition(), rows};

    // With C = H - I, the terms C^T A, A C and C^T A C come from the constrained rows alone.
    MatrixBuilder left(*partition());
    add_transposed_product(data->constraints, rows, left);
    const SparseRows left_product = left.finish();
    MatrixBuilder    right(*partition());
    right.add(left_product, true);
    const SparseRows right_product = right.finish();

    MatrixBuilder sum(*partition());
    sum.add(std::exchange(rows, {}));
    sum.add(left_product);
    sum.add(right_product);
    add_transposed_product(data->constraints, right_product, sum);
    return {partition(), sum.finish()};
  }

  std::optional<bool>
  DofMap::looks_condensed(const SparseRows &rows) const
  {
    enum Finding
    {
      free_row_couples,
      fixed_row_couples,
      fixed_row_is_diagonal,
      hanging_row_is_diagonal,
      n_findings
    };

    double found[n_findings] = {};
    for (std::size_t i = 0; i < fixed().size(); ++i)
      {
        const std::size_t length = rows.starts[i + 1] - rows.starts[i];
        if (length > 1 || (length == 1 && rows.columns[rows.starts[i]] != partition()->owned[i]))
          found[fixed()[i] ? fixed_row_couples : free_row_couples] = 1;
        else if (length == 1 && fixed()[i])
          {
            found[fixed_row_is_diagonal] = 1;
            if (data->constraints.starts[i + 1] > data->constraints.starts[i])
              found[hanging_row_is_diagonal] = 1;
          }
      }
    partition()->communicator.max(found, n_findings);

    if (found[fixed_row_is_diagonal] == 0)
      return false;
    if (found[fixed_row_couples] > 0)
      return std::nullopt;
    if (found[free_row_couples] > 0)
      return true;
    // A diagonal matrix: only at unknowns that follow others does it matter what it is.
    return found[hanging_row_is_diagonal] > 0 ? std::nullopt : std::optional(false);
  }

  Vector
  DofMap::fixed_values(const ConstraintRows &constraints) const
  {
    const SparseRows  rows = renumber(constraints.entries);
    const SparseRows &own  = data->constraints;
    const bool        same =
      in_order(constraints.constrained, data->order) == fixed() && rows.starts == own.starts &&
      rows.columns == own.columns &&
      std::equal(rows.values.begin(), rows.values.end(), own.values.begin(),
                 [](double a, double b) { return !(std::abs(a - b) > 1e-12 * std::abs(b)); });
    if (partition()->communicator.min(same ? 1 : 0) == 0)
      throw ExcInvalidInput("The constraints with the fixed values constrain other unknowns, or in "
                            "another way, than the system's. Make both alike, with the hanging "
                            "nodes and all fixed boundaries, so that only the values differ.");
    return renumber(constraints.values);
  }

  Vector
  DofMap::program_vector(Vector unknowns) const
  {
    partition()->communicator.throw_together([&] {
      if (unknowns.size() != data->order.size())
        throw ExcInvalidInput("The solution has another size than the system. Load the reduction "
                              "with this system's layout.");
    });
    distribute_constraints(layout(), as_row(unknowns));
    Vector result(unknowns.size());
    for (std::size_t i = 0; i < unknowns.size(); ++i)
      result[data->order[i]] = unknowns[i];
    return result;
  }
} // namespace ersatz
