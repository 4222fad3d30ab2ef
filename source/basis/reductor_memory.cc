// How a Reductor keeps its projections, and takes up those of an earlier run.

#include "basis/reductor.h"

#include <ersatz/base/slices.h>

#include <algorithm>

namespace ersatz
{
  namespace
  {
    /// The matrices of a saved step, and the entries of the first.
    enum Part
    {
      summary,
      projected_terms,
      factor_columns,
      representer_norms,
      representer_losses
    };

    enum SummaryEntry
    {
      basis_stamp,
      negligible_loss
    };
  } // namespace

  Matrix
  Reductor::recall_liftings(Matrix liftings)
  {
    // Another run's differ by the solver's error, and its projections belong to them.
    const RecordKey     name    = key_of(lineage, "liftings");
    std::optional<Step> earlier = context.memory.read(name);
    lineage    = earlier ? earlier->stamp : context.memory.write(name, {}, liftings);
    saved.next = key_of(lineage, "projections");
    return earlier ? std::move(earlier->vectors) : std::move(liftings);
  }

  RecordKey
  Reductor::key() const
  {
    return key_of(context.request, "basis",
                  {static_cast<double>(lineage), static_cast<double>(kept.stamp(basis_size()))});
  }

  double
  Reductor::stamp_of_rows(std::size_t n_rows) const
  {
    return static_cast<double>(kept.stamp(std::max(n_rows, n_liftings) - n_liftings));
  }

  void
  Reductor::save_projections()
  {
    const std::size_t n_rows    = n_projected - saved.n_projected;
    const std::size_t n_columns = column_norms.size() - saved.n_columns;
    if (n_rows + n_columns == 0)
      return;
    const ConstView terms = operators->primal.terms, factor = operators->primal.residual.rows;
    const Vector    facts = {stamp_of_rows(n_projected), context.negligible};
    const RecordKey stamp = context.memory.write(
      saved.next,
      {as_row(facts),
       terms.rows(saved.n_projected, n_rows).columns(loads.n_rows(), n_projected * n_terms),
       factor.columns(saved.n_columns, n_columns).transposed(),
       as_row(column_norms).columns(saved.n_columns, n_columns),
       as_row(column_losses).columns(saved.n_columns, n_columns)},
      representers.vectors().rows(saved.n_representers,
                                  representers.size() - saved.n_representers));
    mark_saved(stamp);
  }

  void
  Reductor::recall_projections()
  {
    while (const std::optional<Step> step = context.memory.read(saved.next))
      {
        const std::vector<Matrix> &parts = step->numbers;
        const Matrix              &rows  = parts[projected_terms];
        const std::size_t          end   = n_projected + rows.n_rows();

        // What a far looser tolerance left out of the representers would keep the bounds too high.
        if (end > basis.n_rows() || parts[summary](0, basis_stamp) != stamp_of_rows(end) ||
            parts[summary](0, negligible_loss) > 11 * context.negligible)
          return;
        set_terms(end, [&, first = n_projected](std::size_t n, std::size_t m, std::size_t q) {
          return rows(n - first, m * n_terms + q);
        });
        representers.append(step->vectors);
        add_columns({parts[factor_columns], row_of(parts[representer_norms], 0),
                     row_of(parts[representer_losses], 0)});
        mark_saved(step->stamp);
      }
  }

  void
  Reductor::mark_saved(RecordKey stamp)
  {
    saved = {key_of(stamp, "projections"), n_projected, column_norms.size(), representers.size()};
  }
} // namespace ersatz
