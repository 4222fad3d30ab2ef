#include "reduced/checked_reading.h"
#include "reduced/operator_file.h"

namespace ersatz
{
  namespace
  {
    void
    save_problem(const ProjectedProblem &problem, ArchiveWriter archive)
    {
      write_formulas(archive, "load_coefficients", problem.load_coefficients);
      archive.put("terms", problem.terms);
      archive.put("residual/rows", problem.residual.rows);
      archive.put("residual/weights", problem.residual.weights);
      archive.put("residual/tails", problem.residual.tails);
      archive.put("residual/rounding", problem.residual.rounding);
      archive.put_number("residual/truncation", problem.residual.truncation);
    }

    ProjectedProblem
    load_problem(const ArchiveReader &archive,
                 std::size_t          n_parameters,
                 std::size_t          n_terms,
                 ResidualRows         rows)
    {
      ProjectedProblem problem;
      problem.load_coefficients = read_formulas(archive, "load_coefficients", n_parameters);
      const std::size_t n_products =
        problem.load_coefficients.size() + n_terms * archive.view("terms").n_rows;
      problem.terms = read_matrix(archive, "terms", n_products);

      ResidualFactor   &factor = problem.residual;
      const std::size_t n_rows = archive.view("residual/rows").n_rows;
      factor.rows              = read_matrix(archive, "residual/rows", n_products,
                                rows == ResidualRows::all ? n_rows : n_leading_rows);
      factor.weights           = read_magnitudes(archive, "residual/weights", n_products);
      factor.tails             = read_magnitudes(archive, "residual/tails", n_rows + 1);
      factor.rounding          = read_magnitudes(archive, "residual/rounding", n_products);
      factor.truncation        = read_magnitude(archive, "residual/truncation");
      factor.tails.resize(factor.rows.n_rows() + 1);
      return problem;
    }

    std::string
    dual_name(std::size_t output)
    {
      return "duals/" + std::to_string(output);
    }

    void
    save_outputs(const std::vector<OutputSensitivity> &outputs, ArchiveWriter archive)
    {
      std::vector<Formula> dual_norms, roundings;
      Vector               interpolation_errors;
      for (std::size_t i = 0; i < outputs.size(); ++i)
        {
          dual_norms.push_back(outputs[i].dual_norm);
          roundings.push_back(outputs[i].rounding);
          interpolation_errors.push_back(outputs[i].interpolation_error);
          if (const std::optional<DualProblem> &dual = outputs[i].dual)
            {
              save_problem(dual->problem, archive.section(dual_name(i)));
              archive.section(dual_name(i)).put("coupling", dual->coupling);
            }
        }
      write_formulas(archive, "dual_norms", dual_norms);
      write_formulas(archive, "roundings", roundings);
      archive.put("interpolation_errors", interpolation_errors);
    }

    std::vector<OutputSensitivity>
    load_outputs(const ArchiveReader    &archive,
                 std::size_t             n_parameters,
                 const ReducedOperators &operators,
                 ResidualRows            rows)
    {
      const std::vector<Formula> norms = read_formulas(archive, "dual_norms", n_parameters);
      const std::vector<Formula> roundings =
        read_formulas(archive, "roundings", n_parameters, norms.size());
      const Vector errors = read_magnitudes(archive, "interpolation_errors", norms.size());

      std::vector<OutputSensitivity> outputs;
      for (std::size_t i = 0; i < norms.size(); ++i)
        {
          outputs.push_back({norms[i], roundings[i], errors[i], std::nullopt});
          if (!archive.has(dual_name(i)))
            continue;
          const ArchiveReader section = archive.section(dual_name(i));
          DualProblem         dual{
            load_problem(section, n_parameters, operators.operator_coefficients.size(), rows),
            read_matrix(section, "coupling", operators.n_products(operators.primal))};
          archive.require(dual.coupling.n_rows() == dual.problem.terms.n_rows(),
                          "a dual problem does not fit the model");
          outputs.back().dual = std::move(dual);
        }
      return outputs;
    }
  } // namespace

  void
  ReducedOperators::save(ArchiveWriter archive) const
  {
    write_formulas(archive, "operator_coefficients", operator_coefficients);
    write_formulas(archive, "lifting_coefficients", lifting_coefficients);
    write_formulas(archive, "stability", {coercivity, continuity});
    save_problem(primal, archive.section("primal"));
    save_outputs(outputs, archive.section("outputs"));
    archive.put_number("coercivity_is_proved", coercivity_is_proved ? 1 : 0);
    archive.put_number("interpolation_error", interpolation_error);
    archive.put_number("single_precision_limit", 0); // The format has this entry, which is unused.
    archive.put("lifting_sizes", lifting_sizes);
    if (!constant_energies.empty())
      {
        archive.put("constant/terms", constant_terms);
        archive.put("constant/energies", constant_energies);
      }
  }

  ReducedOperators
  ReducedOperators::load(const ArchiveReader &archive, std::size_t n_parameters)
  {
    return load_operators(archive, n_parameters, ResidualRows::all);
  }

  ReducedOperators
  load_operators(const ArchiveReader &archive, std::size_t n_parameters, ResidualRows rows)
  {
    ReducedOperators result;
    result.operator_coefficients = read_formulas(archive, "operator_coefficients", n_parameters);
    result.lifting_coefficients  = read_formulas(archive, "lifting_coefficients", n_parameters);
    const std::size_t n_terms    = result.operator_coefficients.size();
    const std::size_t n_liftings = result.lifting_coefficients.size();
    archive.require(n_terms > 0, "the operator has no terms");

    const std::vector<Formula> stability = read_formulas(archive, "stability", n_parameters, 2);
    result.coercivity                    = stability[0];
    result.continuity                    = stability[1];
    result.primal = load_problem(archive.section("primal"), n_parameters, n_terms, rows);
    archive.require(result.primal.terms.n_rows() >= n_liftings, "there are too many liftings");

    result.outputs = load_outputs(archive.section("outputs"), n_parameters, result, rows);
    result.coercivity_is_proved = archive.count("coercivity_is_proved") == 1;
    result.interpolation_error  = read_magnitude(archive, "interpolation_error");
    result.lifting_sizes        = read_magnitudes(archive, "lifting_sizes", n_liftings);
    if (archive.has("constant"))
      {
        result.constant_terms =
          read_vector(archive, "constant/terms", result.n_products(result.primal));
        result.constant_energies = read_vector(archive, "constant/energies", n_terms);
      }
    return result;
  }
} // namespace ersatz
