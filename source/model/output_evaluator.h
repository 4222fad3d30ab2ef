#pragma once

#include "reduced/formula_table.h"

#include <ersatz/model/model_contents.h>

#include <limits>

namespace ersatz
{
  /// The relative error allowed for an output's constant, which a full solve may have summed up.
  inline constexpr double constant_rounding = 256 * std::numeric_limits<double>::epsilon();

  /// Outputs as functions of the coefficients, for blocks of points. Learned outputs are not its
  /// business.
  class OutputEvaluator
  {
  public:
    /// For the outputs of @p contents whose numbers are @p chosen. Their formulas join @p table.
    OutputEvaluator(const ModelContents            &contents,
                    const std::vector<std::size_t> &chosen,
                    FormulaTable                   &table);

    /// What all outputs are made of at one block.
    struct State
    {
      ConstView table;
      ConstView functionals;
    };

    [[nodiscard]] State
    prepare(const ConstView &table, const ConstView &coefficients, Workspace &workspace) const;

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
    pull_back(std::size_t  output,
              const State &state,
              const View  &by_table,
              const View  &by_coefficients) const;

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
    weigh_sites(const Place &place, const ConstView &sites, const State &state, Workspace &memory);

    void
    pull_back_quantity(std::size_t   quantity,
                       const Place  &place,
                       const State  &state,
                       const double *weights,
                       const View   &by_table,
                       const View   &by_functionals) const;

    static constexpr std::size_t no_functional = -1;

    Matrix                   functionals;
    std::vector<Term>        terms;
    std::vector<std::size_t> first_terms = {0};
    std::vector<Place>       places;
  };
} // namespace ersatz
