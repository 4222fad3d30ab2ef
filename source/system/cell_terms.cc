#include <ersatz/base/exceptions.h>
#include <ersatz/system/cell_terms.h>

#include "system/checks.h"
#include "system/matrix_builder.h"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <set>

namespace ersatz
{
  namespace
  {
    /// By Cholesky's method, with the diagonal raised by what rounding can cost.
    bool
    is_semidefinite(Matrix matrix)
    {
      const std::size_t n = matrix.n_rows();
      for (std::size_t i = 0; i < n; ++i)
        matrix(i, i) *= 1 + 4e-15 * static_cast<double>(n);
      for (std::size_t k = 0; k < n; ++k)
        {
          const double pivot = matrix(k, k);
          if (!(pivot >= 0))
            return false;
          for (std::size_t i = k + 1; i < n; ++i)
            if (matrix(k, i) != 0)
              {
                if (pivot == 0)
                  return false;
                const double factor = matrix(k, i) / pivot;
                for (std::size_t j = i; j < n; ++j)
                  matrix(i, j) -= factor * matrix(k, j);
              }
        }
      return true;
    }

    /// The keys of @p terms on any rank.
    template <typename Terms>
    std::set<std::string>
    all_names(const Terms &terms, const Communicator &ranks)
    {
      const double end_of_name = 1000;
      Vector       characters;
      for (const auto &term : terms)
        {
          characters.insert(characters.end(), term.first.begin(), term.first.end());
          characters.push_back(end_of_name);
        }
      std::set<std::string> names;
      std::string           name;
      for (const double character : ranks.all_gather(characters))
        if (character == end_of_name)
          names.insert(std::exchange(name, {}));
        else
          name += static_cast<char>(character);
      return names;
    }

    struct MatrixTerm
    {
      explicit MatrixTerm(const Partition &partition)
        : entries(partition)
      {}

      MatrixBuilder entries;
      bool          is_semidefinite = true;
    };

    /// Matrices of one column, by the text of their coefficients.
    using VectorTerms = std::map<std::string, MatrixBuilder>;
  } // namespace

  struct CellTerms::State
  {
    AffineSystem              &system;
    std::vector<std::uint32_t> dofs;

    /// The current cell's part of `dofs`.
    std::size_t first  = 0;
    std::size_t n_dofs = 0;

    std::map<std::string, MatrixTerm>  operators = {};
    VectorTerms                        loads     = {};
    std::map<std::string, VectorTerms> outputs   = {};

    void
    check_size(const std::string &coefficient, std::size_t size) const
    {
      if (size != n_dofs)
        throw ExcInvalidInput(fmt::format("A cell has {} unknowns, but its share of the term with "
                                          "the coefficient {} has the size {}. Make them agree.",
                                          n_dofs, coefficient, size));
    }

    /// Collective.
    [[nodiscard]] std::vector<VectorTerm>
    finish(VectorTerms &terms) const
    {
      const Partition        &partition = system.partition();
      std::vector<VectorTerm> result;
      for (const std::string &name : all_names(terms, partition.communicator))
        {
          const SparseRows rows = terms.try_emplace(name, partition).first->second.finish();
          Vector           vector(partition.owned.size());
          for (std::size_t i = 0; i < vector.size(); ++i)
            vector[i] = rows.starts[i + 1] > rows.starts[i] ? rows.values[rows.starts[i]] : 0;
          result.push_back({parse_formula(name, system.space().symbols()),
                            system.dof_map().condense(std::move(vector))});
        }
      return result;
    }
  };

  CellTerms::CellTerms(AffineSystem &affine_system, std::vector<std::uint32_t> cell_dofs)
    : state(new State{affine_system, affine_system.dof_map().model_numbers(std::move(cell_dofs))})
  {}

  CellTerms::~CellTerms() = default;

  void
  CellTerms::next_cell(std::size_t n_dofs)
  {
    state->first += state->n_dofs;
    state->n_dofs = n_dofs;
  }

  void
  CellTerms::add_matrix(const std::string &coefficient, const Matrix &matrix)
  {
    state->check_size(coefficient, matrix.n_rows());
    state->check_size(coefficient, matrix.n_columns());
    MatrixTerm &term =
      state->operators.try_emplace(coefficient, state->system.partition()).first->second;
    term.is_semidefinite      = term.is_semidefinite && is_semidefinite(matrix);
    const std::uint32_t *dofs = state->dofs.data() + state->first;
    for (std::size_t i = 0; i < matrix.n_rows(); ++i)
      for (std::size_t j = 0; j < matrix.n_columns(); ++j)
        term.entries.add(dofs[i], dofs[j], matrix(i, j));
  }

  void
  CellTerms::add_vector(const std::optional<std::string> &output,
                        const std::string                &coefficient,
                        const Vector                     &vector)
  {
    state->check_size(coefficient, vector.size());
    VectorTerms   &terms = output ? state->outputs[*output] : state->loads;
    MatrixBuilder &term  = terms.try_emplace(coefficient, state->system.partition()).first->second;
    for (std::size_t i = 0; i < vector.size(); ++i)
      term.add(state->dofs[state->first + i], 0, vector[i]);
  }

  void
  CellTerms::finish()
  {
    AffineSystem       &system = state->system;
    const Communicator &ranks  = system.partition().communicator;
    for (const std::string &name : all_names(state->operators, ranks))
      {
        MatrixTerm &term = state->operators.try_emplace(name, system.partition()).first->second;
        const SparseMatrix matrix = system.dof_map().condense(term.entries.finish());
        check_symmetry(matrix, fmt::format("The matrix with the coefficient {}", name));
        const Formula coefficient = parse_formula(name, system.space().symbols());
        if (ranks.min(term.is_semidefinite ? 1 : 0) > 0)
          system.add_semidefinite_operator(coefficient, matrix);
        else
          system.add_operator(coefficient, matrix);
      }
    for (VectorTerm &load : state->finish(state->loads))
      system.add_load(load.coefficient, std::move(load.vector));
    for (const std::string &name : all_names(state->outputs, ranks))
      for (const VectorTerm &term : state->finish(state->outputs[name]))
        system.add_output_term(name, term.coefficient, term.vector);
  }
} // namespace ersatz
