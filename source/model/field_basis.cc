#include "reduced/block_algebra.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/base/threads.h>
#include <ersatz/model/field_basis.h>
#include <ersatz/model/model_contents.h>

#include <fmt/core.h>

#include <algorithm>

namespace ersatz
{
  namespace
  {
    /// fields = coefficients basis. BLAS would spend more on repacking than a few rows cost.
    void
    combine_vectors(const ConstView &coefficients, const ConstView &basis, const View &fields)
    {
      constexpr std::size_t most_few_rows = 16;
      if (fields.n_rows > most_few_rows || fields.column_stride != 1)
        return multiply(coefficients, basis, fields);
      for (std::size_t i = 0; i < fields.n_rows; ++i)
        std::fill_n(&fields(i, 0), fields.n_columns, 0.0);
      add_combinations(coefficients, basis, fields);
    }
  } // namespace

  std::filesystem::path
  basis_path(const std::filesystem::path &model_path)
  {
    std::filesystem::path path = model_path;
    return path.extension() == ".ersatz" ? path.replace_extension(".basis") : path += ".basis";
  }

  ArchiveReader
  open_basis_file(const std::filesystem::path &path, const Model &model)
  {
    std::error_code error;
    if (!std::filesystem::exists(path, error) && !error)
      throw ExcInvalidInput(fmt::format("{}: there is no such file. It holds the model's mesh and "
                                        "basis: put it beside the model file, or build the model "
                                        "again.",
                                        path.string()));
    ArchiveReader file(path, "basis");
    if (file.text("id") != model.contents().record.basis_id)
      throw ExcInvalidInput(fmt::format("{}: this basis belongs to another model. Use the basis "
                                        "file that was written with this model, or build the model "
                                        "again.",
                                        path.string()));
    const ConstView   basis        = file.view("basis");
    const std::size_t n_components = file.count("n_components");
    file.require(basis.n_rows == model.n_coefficients(), "the basis does not fit the model");
    file.require(file.view("keys").n_columns == basis.n_columns, "the keys do not fit the basis");
    file.require(n_components > 0 && basis.n_columns % n_components == 0 &&
                   file.view("coordinates").n_columns == basis.n_columns / n_components,
                 "the nodes do not fit the basis");
    return file;
  }

  // In the file the mesh point follows the parameters, since saved programs know no positions.
  void
  FieldSurface::save(ArchiveWriter archive, std::size_t n_parameters) const
  {
    std::vector<Formula> formulas;
    for (const Formula &coordinate : shape)
      formulas.push_back(substitute(coordinate, [&](const Formula &node) -> std::optional<Formula> {
        if (node.operation() != Operation::position)
          return std::nullopt;
        return Formula::parameter(n_parameters + node.index());
      }));
    archive.put("triangles", triangles);
    FormulaProgram(formulas).save(archive.section("shape"));
  }

  FieldSurface
  FieldSurface::load(const ArchiveReader &file, std::size_t n_parameters)
  {
    FieldSurface surface;
    if (!file.has("triangles"))
      return surface;
    surface.triangles = file.matrix("triangles");
    file.require(surface.triangles.size() == 3 * surface.triangles.n_rows(), "a triangle is none");
    for (const Formula &formula :
         FormulaProgram::load(file.section("shape"), n_parameters + 3).formulas())
      surface.shape.push_back(
        substitute(formula, [&](const Formula &node) -> std::optional<Formula> {
          if (node.operation() != Operation::parameter || node.index() < n_parameters)
            return std::nullopt;
          return Formula::position(node.index() - n_parameters);
        }));
    return surface;
  }

  FieldBasis::FieldBasis(const std::filesystem::path &path, const Model &field_model)
    : model(field_model)
    , file(open_basis_file(path, model))
    , basis(file.view("basis"))
    , coordinates(file.view("coordinates"))
    , n_node_values(file.count("n_components"))
    , physical_map(FormulaProgram::load(file.section("physical_map"), model.space().size()))
  {
    const std::size_t n_results = physical_map.n_results();
    file.require(n_results == 1 || n_results == 1 + n_node_values * n_node_values,
                 "the transform does not fit the field");
  }

  std::size_t
  FieldBasis::n_nodes() const
  {
    return coordinates.n_columns;
  }

  ConstView
  FieldBasis::vectors() const
  {
    return basis;
  }

  std::vector<Formula>
  FieldBasis::map() const
  {
    return physical_map.formulas();
  }

  std::size_t
  FieldBasis::n_components() const
  {
    return n_node_values;
  }

  ConstView
  FieldBasis::nodes() const
  {
    return coordinates.transposed();
  }

  Matrix
  FieldBasis::physical_nodes(const Vector &point) const
  {
    const std::vector<Formula> shape = FieldSurface::load(file, model.space().size()).shape;
    if (shape.empty())
      return Matrix(nodes());
    file.require(shape.size() == coordinates.n_rows && shape.size() <= 3, "the shape is unsound");
    Matrix in_space(coordinates), result(n_nodes(), shape.size());
    in_space.resize_rows(3);
    FormulaProgram(shape).evaluate(point, in_space.view().transposed(), result);
    return result;
  }

  std::vector<std::array<std::size_t, 3>>
  FieldBasis::triangles() const
  {
    const Matrix corners = FieldSurface::load(file, model.space().size()).triangles;
    const Vector keys    = file.vector("keys");
    std::vector<std::array<std::size_t, 3>> result(corners.n_rows());
    for (std::size_t i = 0; i < corners.size(); ++i)
      {
        const std::size_t place =
          std::lower_bound(keys.begin(), keys.end(), corners.data()[i]) - keys.begin();
        file.require(place < basis.n_columns && place < keys.size(), "a triangle has no node");
        result[i / 3][i % 3] = place / n_node_values;
      }
    return result;
  }

  void
  FieldBasis::evaluate_into(ConstView points, View fields, const EvaluationOptions &options) const
  {
    if (fields.n_rows != points.n_rows || fields.n_columns != basis.n_columns)
      throw ExcInvalidInput(fmt::format("The fields need {} rows of {} values, not {} rows of {}.",
                                        points.n_rows, basis.n_columns, fields.n_rows,
                                        fields.n_columns));
    const Matrix coefficients = field_coefficients(model, points, options);
    Matrix       maps(points.n_rows, physical_map.n_results());
    physical_map.evaluate(points, maps);

    // Starting a thread costs as much as a million multiplications.
    const bool is_large = coefficients.size() * basis.n_columns > 10000000;
    for_each_chunk(basis.n_columns, 2048 * n_node_values, is_large ? options.n_threads : 1,
                   [&](std::size_t first, std::size_t count) {
                     const View part = fields.columns(first, count);
                     combine_vectors(coefficients, basis.columns(first, count), part);
                     for (std::size_t i = 0; i < points.n_rows; ++i)
                       to_physical_field(maps.view().rows(i, 1), n_node_values, part.rows(i, 1));
                   });
  }

  Vector
  FieldBasis::evaluate(const Vector &point, const EvaluationOptions &options) const
  {
    Vector field(basis.n_columns);
    evaluate_into(as_row(point), as_row(field), options);
    return field;
  }

  Matrix
  field_coefficients(const Model &model, ConstView points, const EvaluationOptions &options)
  {
    Matrix      coefficients(points.n_rows, model.n_coefficients());
    AnswerViews answers;
    answers.coefficients = coefficients;
    model.evaluate_into(points, answers, options);
    return coefficients;
  }

  void
  to_physical_field(ConstView map, std::size_t n_components, View unknowns)
  {
    const double offset = map(0, 0);
    if (map.n_columns == 1)
      {
        for (std::size_t k = 0; k < unknowns.n_columns; ++k)
          unknowns(0, k) += offset;
        return;
      }
    Vector node(n_components);
    for (std::size_t first = 0; first < unknowns.n_columns; first += n_components)
      {
        for (std::size_t i = 0; i < n_components; ++i)
          node[i] = unknowns(0, first + i);
        for (std::size_t i = 0; i < n_components; ++i)
          {
            double value = 0;
            for (std::size_t j = 0; j < n_components; ++j)
              value += map(0, 1 + i * n_components + j) * node[j];
            unknowns(0, first + i) = value + offset;
          }
      }
  }
} // namespace ersatz
