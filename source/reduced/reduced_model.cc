#include "reduced/reduced_block.h"

#include <ersatz/base/exceptions.h>

#include <fmt/core.h>

#include <algorithm>

namespace ersatz
{
  namespace
  {
    /// Calls @p work(block, first row, count, workspace) for blocks that cover @p points.
    template <typename Work>
    void
    for_each_block(const ReducedModel &model, ConstView points, const Work &work)
    {
      for (std::size_t first = 0; first < points.n_rows; first += max_lanes)
        {
          const std::size_t count = std::min(max_lanes, points.n_rows - first);
          Workspace         workspace(block_width(count, points.n_rows));
          ReducedBlock      block(model, workspace.gather(points.rows(first, count)),
                                  BoundEffort::staged, workspace);
          work(block, first, count, workspace);
        }
    }

    /// The coefficients that @p solve(block) gives at all @p points.
    template <typename Solve>
    Matrix
    collect_solutions(const ReducedModel &model, ConstView points, const Solve &solve)
    {
      Matrix result(0, model.n_liftings() + model.basis_size());
      for_each_block(model, points,
                     [&](ReducedBlock &block, std::size_t, std::size_t count, Workspace &) {
                       solve(block);
                       result.append_rows(block.coefficients().transposed().rows(0, count));
                     });
      return result;
    }
  } // namespace

  ReducedModel::ReducedModel(std::shared_ptr<const ReducedOperators> operators)
    : numbers(std::move(operators))
    , layout(std::make_unique<const Prepared>(*numbers))
  {}

  ReducedModel::~ReducedModel() = default;

  const ReducedOperators &
  ReducedModel::operators() const
  {
    return *numbers;
  }

  const ReducedModel::Prepared &
  ReducedModel::prepared() const
  {
    return *layout;
  }

  std::size_t
  ReducedModel::n_liftings() const
  {
    return layout->primal.n_liftings;
  }

  std::size_t
  ReducedModel::basis_size() const
  {
    return layout->primal.basis_size;
  }

  std::size_t
  ReducedModel::n_terms() const
  {
    return layout->primal.n_terms;
  }

  bool
  ReducedModel::is_certified() const
  {
    return numbers->coercivity_is_proved && numbers->interpolation_error == 0;
  }

  Matrix
  ReducedModel::operator_term(std::size_t q) const
  {
    if (q >= n_terms())
      throw ExcInvalidInput(
        fmt::format("There is no operator term {}: the model has {}.", q, n_terms()));
    const ConstView terms = layout->primal.terms;
    return Matrix(ConstView{terms.data + layout->primal.n_loads + q, terms.n_rows, terms.n_rows,
                            terms.row_stride, n_terms()});
  }

  Matrix
  ReducedModel::loads() const
  {
    return Matrix(layout->primal.terms.columns(0, layout->primal.n_loads).transposed());
  }

  Matrix
  ReducedModel::solve(ConstView points, std::optional<std::size_t> n_vectors) const
  {
    const std::size_t size = std::min(n_vectors.value_or(basis_size()), basis_size());
    return collect_solutions(*this, points, [&](ReducedBlock &block) { block.solve(size, false); });
  }

  Matrix
  ReducedModel::solve_quickly(ConstView points, double tolerance) const
  {
    return collect_solutions(*this, points,
                             [&](ReducedBlock &block) { block.solve_quickly(tolerance); });
  }

  std::vector<Certificate>
  ReducedModel::certify(ConstView points) const
  {
    std::vector<Certificate> result(points.n_rows);
    for_each_block(*this, points,
                   [&](ReducedBlock &block, std::size_t first, std::size_t count, Workspace &) {
                     block.solve(basis_size(), false);
                     std::copy_n(block.certify(), count, &result[first]);
                   });
    return result;
  }

  std::vector<Certificate>
  ReducedModel::certify(ConstView points, ConstView coefficients) const
  {
    if (coefficients.n_rows != points.n_rows ||
        coefficients.n_columns != n_liftings() + basis_size())
      throw ExcInvalidInput(fmt::format("The coefficients are {} x {}. Give {} for each of the {} "
                                        "points: the liftings', then the basis vectors'.",
                                        coefficients.n_rows, coefficients.n_columns,
                                        n_liftings() + basis_size(), points.n_rows));
    const ConstView          on_basis = coefficients.columns(n_liftings(), basis_size());
    std::vector<Certificate> result(points.n_rows);
    for_each_block(
      *this, points,
      [&](ReducedBlock &block, std::size_t first, std::size_t count, Workspace &workspace) {
        block.assign(workspace.gather(on_basis.rows(first, count)));
        std::copy_n(block.certify(), count, &result[first]);
      });
    return result;
  }
} // namespace ersatz
