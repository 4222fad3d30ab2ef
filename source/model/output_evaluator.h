#pragma once

#include "reduced/formula_table.h"

#include <ersatz/reduced/outputs.h>

namespace ersatz
{
  /// Outputs as functions of the coefficients, for blocks of points. Learned outputs are not its
  /// business.
  class OutputEvaluator
  {
  public:
    /// The outputs' formulas join @p table.
    OutputEvaluator(const std::vector<ReducedOutput> &outputs,
                    std::size_t                       n_liftings,
                    std::size_t                       basis_size,
                    FormulaTable                     &table);

    /// What all outputs are made of at one block.
    struct State
    {
      ConstView table;
      ConstView functionals;
    };

    [[nodiscard]] State
    prepare(ConstView table, ConstView coefficients, Workspace &workspace) const;

    void
    evaluate(std::size_t output, const State &state, double *values) const;

    /// Adds to the @p bounds of a linear output what the rounding of its constants can cost.
    void
    add_rounding(std::size_t output, const State &state, double *bounds) const;

    /// How far a maximum or weighted sum may move if the X-norm of the error is @p field_errors.
    void
    estimate(std::size_t   output,
             const State  &state,
             const double *field_errors,
             double       *errors) const;

    /// Adds the derivatives by the table's values, and sets those by the coefficients.
    void
    pull_back(std::size_t output, const State &state, View by_table, View by_coefficients) const;

  private:
    struct Term
    {
      TableEntry  coefficient;
      std::size_t functional;
      double      constant;

      /// Of a linear output, the constant's rounding error. Else, what the functional is taken to
      /// give at most for an error of unit X-norm.
      double spread;
    };

    /// An output's place in the lists of quantities and functionals.
    struct Place
    {
      bool                    has_sites;
      bool                    is_maximum;
      std::size_t             first_quantity;
      std::size_t             n_sites;
      std::size_t             n_components;
      std::size_t             first_functional;
      std::size_t             n_functionals;
      std::vector<TableEntry> site_weights;
    };

    void
    add_quantity(const Quantity &quantity,
                 bool            has_sites,
                 std::size_t     n_liftings,
                 FormulaTable   &table);

    void
    evaluate_quantity(std::size_t quantity, const State &state, double *values) const;
    void
    spread_of_quantity(std::size_t quantity, const State &state, double *spreads) const;

    /// A row per site: its value or, for @p spreads, its spread.
    [[nodiscard]] View
    evaluate_sites(const Place &place, const State &state, bool spreads, Workspace &memory) const;

    /// A row per site: the derivative of the output by the site's value.
    [[nodiscard]] static View
    weigh_sites(const Place &place, ConstView sites, const State &state, Workspace &memory);

    void
    pull_back_quantity(std::size_t   quantity,
                       const Place  &place,
                       const State  &state,
                       const double *weights,
                       View          by_table,
                       View          by_functionals) const;

    static constexpr std::size_t no_functional = -1;

    Matrix                   functionals;
    std::vector<Term>        terms;
    std::vector<std::size_t> first_terms = {0};
    std::vector<Place>       places;
  };
} // namespace ersatz
