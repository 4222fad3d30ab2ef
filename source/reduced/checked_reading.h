#pragma once

#include <ersatz/parameters/formula_program.h>

#include <algorithm>
#include <cmath>
#include <limits>

/**
 * @file
 * Reads parts of a model file, and refuses it as damaged unless they are sound.
 */

namespace ersatz
{
  inline void
  require_finite(const ArchiveReader &archive, const double *values, std::size_t count)
  {
    archive.require(std::all_of(values, values + count, [](double x) { return std::isfinite(x); }),
                    "an array holds a number that is not finite");
  }

  /// Up to @p n_max_rows of a matrix of finite numbers with @p n_columns.
  [[nodiscard]] inline Matrix
  read_matrix(const ArchiveReader &archive,
              const std::string   &name,
              std::size_t          n_columns,
              std::size_t          n_max_rows = std::numeric_limits<std::size_t>::max())
  {
    const ConstView stored = archive.view(name);
    archive.require(stored.n_columns == n_columns, "a matrix does not fit the model");
    Matrix matrix(stored.rows(0, std::min(stored.n_rows, n_max_rows)));
    require_finite(archive, matrix.data(), matrix.size());
    return matrix;
  }

  /// @p size finite numbers.
  [[nodiscard]] inline Vector
  read_vector(const ArchiveReader &archive, const std::string &name, std::size_t size)
  {
    Vector vector = archive.vector(name);
    archive.require(vector.size() == size, "a vector does not fit the model");
    require_finite(archive, vector.data(), size);
    return vector;
  }

  /// @p size finite numbers, none of them negative.
  [[nodiscard]] inline Vector
  read_magnitudes(const ArchiveReader &archive, const std::string &name, std::size_t size)
  {
    Vector vector = read_vector(archive, name, size);
    archive.require(std::all_of(vector.begin(), vector.end(), [](double x) { return x >= 0; }),
                    "a norm or an error is negative");
    return vector;
  }

  [[nodiscard]] inline double
  read_magnitude(const ArchiveReader &archive, const std::string &name)
  {
    return read_magnitudes(archive, name, 1)[0];
  }

  inline void
  write_formulas(const ArchiveWriter        &archive,
                 const std::string          &name,
                 const std::vector<Formula> &formulas)
  {
    FormulaProgram(formulas).save(archive.section(name));
  }

  /// Formulas in the parameters alone; @p count of them, if that is given.
  [[nodiscard]] inline std::vector<Formula>
  read_formulas(const ArchiveReader       &archive,
                const std::string         &name,
                std::size_t                n_parameters,
                std::optional<std::size_t> count = {})
  {
    std::vector<Formula> formulas =
      FormulaProgram::load(archive.section(name), n_parameters).formulas();
    archive.require(formulas.size() == count.value_or(formulas.size()) &&
                      std::none_of(formulas.begin(), formulas.end(),
                                   [](const Formula &f) { return f.depends_on_position(); }),
                    "the formulas do not fit the model");
    return formulas;
  }
} // namespace ersatz
