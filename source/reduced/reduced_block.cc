#include "reduced/reduced_block.h"

#include "reduced/block_algebra.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <new>

namespace ersatz
{
  namespace
  {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    constexpr double epsilon  = std::numeric_limits<double>::epsilon();

    /// The basis vectors lie in the span of the representers to better than this.
    constexpr double span_margin = 1.0002;

    /// a / b for a bound a and a divisor that ought to be positive.
    double
    quotient(double a, double b)
    {
      return b > 0 && a < infinity ? a / b : infinity;
    }

    /// The energies from which a relative bound is found.
    struct Energies
    {
      /// f(v), if it equals a(u, v) in the norm that counts; else zero.
      double work;
      double squared_norm;
      double rounding;
    };

    double
    relative_bound(const Certificate &certificate, const Energies &energies)
    {
      const double largest     = energies.squared_norm + energies.rounding;
      const double smallest    = std::max(0.0, energies.squared_norm - energies.rounding);
      const double work        = std::abs(energies.work) - energies.rounding;
      const double solution    = std::max(std::sqrt(smallest) - certificate.absolute_bound,
                                       work > 0 ? work / std::sqrt(largest) : 0);
      const bool   all_is_zero = smallest == 0 && certificate.absolute_bound < infinity &&
                               certificate.residual <= 3 * certificate.rounding;
      return all_is_zero ? 0 : quotient(certificate.absolute_bound, solution);
    }
  } // namespace

  ReducedModel::Prepared::Prepared(const ReducedOperators &source)
    : operators(source)
    , operator_coefficients(source.operator_coefficients)
    , stability({source.coercivity, source.continuity})
    , primal(source.primal,
             source.lifting_coefficients,
             source.lifting_sizes,
             source.operator_coefficients.size())
    , outputs(source.outputs.size())
  {
    FormulaTable table;
    for (std::size_t i = 0; i < outputs.size(); ++i)
      {
        const OutputSensitivity &output = source.outputs[i];
        outputs[i].dual_norm            = table.add(output.dual_norm);
        outputs[i].rounding             = table.add(output.rounding);
        if (output.dual)
          outputs[i].dual.emplace(output.dual->problem, std::vector<Formula>(), Vector(),
                                  primal.n_terms);
        has_duals |= output.dual.has_value();
      }
    sensitivities = table.compile();
  }

  ReducedBlock::ReducedBlock(const ReducedModel &model,
                             const ConstView    &points,
                             BoundEffort         bound_effort,
                             Workspace          &memory)
    : prepared(model.prepared())
    , workspace(memory)
    , effort(bound_effort)
    , primal(prepared.primal,
             points,
             evaluate_block(prepared.operator_coefficients, points, memory),
             memory)
  {}

  ConstView
  ReducedBlock::coefficients() const
  {
    return primal.coefficients;
  }

  ConstView
  ReducedBlock::stability()
  {
    if (stability_bounds.n_rows == 0)
      stability_bounds = evaluate_block(prepared.stability, primal.points, workspace);
    return stability_bounds;
  }

  double
  ReducedBlock::coercivity(std::size_t lane)
  {
    return stability()(0, lane);
  }

  void
  ReducedBlock::need_products()
  {
    if (!has_products)
      primal.form_all_products();
    has_products = true;
  }

  void
  ReducedBlock::assign(const ConstView &basis_coefficients)
  {
    copy_block(basis_coefficients, primal.basis_coefficients());
  }

  void
  ReducedBlock::solve(std::size_t n_vectors, bool for_derivatives)
  {
    primal.solve(n_vectors, for_derivatives);
    is_galerkin = n_vectors == prepared.primal.basis_size;
  }

  void
  ReducedBlock::remove_constants(PerLane<double> &energies) const
  {
    Workspace  memory(workspace.width);
    const View with_constant = memory.block(1), of_constant = memory.block(1);
    multiply_block(as_row(prepared.operators.constant_terms), primal.products, with_constant);
    multiply_block(as_row(prepared.operators.constant_energies), primal.theta, of_constant);
    for (std::size_t lane = 0; lane < memory.width; ++lane)
      if (of_constant(0, lane) > 0)
        energies[lane] -= with_constant(0, lane) * with_constant(0, lane) / of_constant(0, lane);
  }

  ReducedBlock::TestedResidual
  ReducedBlock::test_residual(bool with_basis)
  {
    const PreparedProblem &problem = prepared.primal;
    const std::size_t      n_all   = problem.terms.n_rows;
    const ConstView        w       = primal.coefficients;
    if (with_basis || !work_is_energy())
      need_products();

    const View tested = workspace.block(with_basis ? n_all : problem.n_liftings);
    const View load   = workspace.block(n_all);
    multiply_block(problem.terms.rows(0, tested.n_rows), primal.products, tested);
    multiply_block(problem.terms.columns(0, problem.n_loads), primal.products, load);
    const ConstView on_basis = tested.rows(problem.n_liftings, tested.n_rows - problem.n_liftings);

    TestedResidual result{sum_of_products(on_basis, on_basis),
                          sum_of_products(tested, w),
                          sum_of_products(load, w),
                          {}};
    for (std::size_t lane = 0; lane < workspace.width; ++lane)
      result.energies[lane] = result.works[lane] - result.defects[lane];
    if (!prepared.operators.constant_energies.empty())
      remove_constants(result.energies);
    return result;
  }

  bool
  ReducedBlock::work_is_energy() const
  {
    return prepared.primal.n_liftings == 0 && prepared.operators.constant_energies.empty();
  }

  const Certificate *
  ReducedBlock::certify()
  {
    need_products();
    auto [seen, defects, works, energies] = test_residual(!is_galerkin);
    const PerLane<double> sizes = sum_of_magnitudes(prepared.primal.sizes, primal.coefficients);
    for (std::size_t lane = 0; lane < workspace.width; ++lane)
      seen[lane] *= span_margin;
    residuals = primal.residual_norms(seen, effort);

    const ConstView bounds = stability();
    certificates           = workspace.numbers<Certificate>(workspace.width);
    sensitivities          = evaluate_block(prepared.sensitivities, primal.points, workspace);
    for (std::size_t lane = 0; lane < workspace.width; ++lane)
      {
        Certificate &result   = *new (certificates + lane) Certificate;
        result.residual       = residuals[lane].upper_bound;
        result.rounding       = residuals[lane].floor;
        result.coercivity     = bounds(0, lane);
        result.absolute_bound = quotient(result.residual, std::sqrt(result.coercivity));
        result.norm           = std::sqrt(std::max(0.0, energies[lane]));
        result.defect         = defects[lane];
        result.size           = sizes[lane];
        result.relative_bound =
          relative_bound(result, {work_is_energy() ? works[lane] : 0, energies[lane],
                                  2 * residuals[lane].rounding * sizes[lane] +
                                    16 * epsilon * std::abs(works[lane])});
      }
    return certificates;
  }

  double
  ReducedBlock::dual_norm(std::size_t output, std::size_t lane) const
  {
    return prepared.outputs[output].dual_norm(sensitivities, lane);
  }

  void
  ReducedBlock::bound_output(std::size_t output, bool is_compliance, double *bounds) const
  {
    for (std::size_t lane = 0; lane < workspace.width; ++lane)
      {
        const Certificate &certificate = certificates[lane];
        const double       squared     = certificate.absolute_bound * certificate.absolute_bound;
        bounds[lane] = prepared.outputs[output].rounding(sensitivities, lane) * certificate.size;
        if (is_compliance)
          bounds[lane] += std::max(std::abs(certificate.defect + squared), -certificate.defect) +
                          residuals[lane].rounding * certificate.size;
        else
          bounds[lane] +=
            quotient(dual_norm(output, lane) * certificate.residual, certificate.coercivity);
      }
  }

  void
  ReducedBlock::correct(std::size_t output, double *values, double *bounds)
  {
    need_products();
    const PreparedProblem &problem = *prepared.outputs[output].dual;
    Workspace              memory(workspace.width);
    ProblemBlock           dual(problem, primal.points, primal.theta, memory);
    dual.solve(problem.basis_size, false);

    const View tested = memory.block(problem.basis_size);
    multiply_block(prepared.operators.outputs[output].dual->coupling, primal.products, tested);
    const PerLane<double> corrections = sum_of_products(tested, dual.coefficients);
    for (std::size_t lane = 0; lane < memory.width; ++lane)
      values[lane] += corrections[lane];
    if (bounds == nullptr)
      return;

    dual.form_all_products();
    const PerLane<ResidualNorm> norms = dual.residual_norms({}, effort);
    const PerLane<double>       sizes = sum_of_magnitudes(problem.sizes, dual.coefficients);
    for (std::size_t lane = 0; lane < memory.width; ++lane)
      {
        const Certificate &certificate = certificates[lane];
        bounds[lane] =
          quotient(certificate.residual * norms[lane].upper_bound, certificate.coercivity) +
          residuals[lane].rounding * sizes[lane] +
          prepared.outputs[output].rounding(sensitivities, lane) * certificate.size;
      }
  }

  void
  ReducedBlock::pull_back_correction(std::size_t                   output,
                                     const ProblemBlock::Adjoints &adjoints,
                                     const View                   &gradient)
  {
    const PreparedProblem &problem  = *prepared.outputs[output].dual;
    const ConstView        coupling = prepared.operators.outputs[output].dual->coupling;
    Workspace              memory(workspace.width);
    ProblemBlock           dual(problem, primal.points, primal.theta, memory);
    dual.solve(problem.basis_size, true);
    primal.pull_back_products(coupling, dual.coefficients, adjoints);

    const ProblemBlock::Adjoints dual_adjoints = dual.make_adjoints(adjoints.theta, memory);
    multiply_block(coupling, primal.products, dual_adjoints.coefficients);
    dual.pull_back_solve(dual_adjoints, gradient);
  }

  void
  ReducedBlock::pull_back(const ConstView           &by_coefficients,
                          std::optional<std::size_t> corrected_output,
                          const View                &gradient)
  {
    Workspace                    memory(workspace.width);
    const ProblemBlock::Adjoints adjoints =
      primal.make_adjoints(memory.zeros(primal.theta.n_rows), memory);
    copy_block(by_coefficients, adjoints.coefficients);
    if (corrected_output)
      {
        need_products();
        pull_back_correction(*corrected_output, adjoints, gradient);
      }
    primal.pull_back_solve(adjoints, gradient);
    add_pull_back(prepared.operator_coefficients, primal.points, adjoints.theta, gradient);
  }

  ConstView
  ReducedBlock::coefficient_slopes()
  {
    const std::size_t n_all = primal.coefficients.n_rows, n_terms = primal.theta.n_rows;
    const std::size_t n_data = prepared.primal.data.n_results();
    const ConstView   of_theta =
      jacobian_block(prepared.operator_coefficients, primal.points, workspace);
    const ConstView of_data = jacobian_block(prepared.primal.data, primal.points, workspace);
    const View      slopes  = workspace.block(primal.points.n_rows * n_all);
    for (std::size_t j = 0; j < primal.points.n_rows; ++j)
      primal.push_forward(of_theta.rows(j * n_terms, n_terms), of_data.rows(j * n_data, n_data),
                          slopes.rows(j * n_all, n_all));
    return slopes;
  }
} // namespace ersatz
