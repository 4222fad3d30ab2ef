#pragma once

#include <ersatz/base/archive.h>
#include <ersatz/model/model.h>
#include <ersatz/parameters/formula_program.h>

#include <array>

namespace ersatz
{
  /// The basis file that belongs beside the model file @p model_path.
  [[nodiscard]] std::filesystem::path
  basis_path(const std::filesystem::path &model_path);

  /// The basis file at @p path.
  /// @throws ExcInvalidInput if it is missing or damaged, or was not written with @p model.
  [[nodiscard]] ArchiveReader
  open_basis_file(const std::filesystem::path &path, const Model &model);

  /// What is needed to draw a field.
  struct FieldSurface
  {
    /// The cells of a plane mesh, or the skin of a solid: a row per triangle, with the keys of the
    /// first unknowns of its three nodes. Empty if the model's maker gave none.
    Matrix triangles = Matrix(0, 3);

    /// The physical point, in the parameters and the mesh point; empty where the two are the same.
    std::vector<Formula> shape;

    void
    save(ArchiveWriter archive, std::size_t n_parameters) const;

    /// From the basis file @p file.
    [[nodiscard]] static FieldSurface
    load(const ArchiveReader &file, std::size_t n_parameters);
  };

  /**
   * A model's nodal field, without deal.II or MPI. The basis file is mapped into memory, not
   * copied. The object is immutable and safe to share between threads.
   */
  class FieldBasis
  {
  public:
    /// @throws ExcInvalidInput as open_basis_file() does.
    FieldBasis(const std::filesystem::path &path, const Model &field_model);

    [[nodiscard]] std::size_t
    n_nodes() const;

    /// The liftings and then the basis vectors, a row each.
    [[nodiscard]] ConstView
    vectors() const;

    /// The formulas of the map that to_physical_field() applies to their sum.
    [[nodiscard]] std::vector<Formula>
    map() const;

    /// Values per node.
    [[nodiscard]] std::size_t
    n_components() const;

    /// The coordinates of the mesh's nodes, before any map: a row per node, with a row stride of 1.
    /// It has no columns if the model's maker gave none.
    [[nodiscard]] ConstView
    nodes() const;

    /// The same on the physical shape at @p point.
    [[nodiscard]] Matrix
    physical_nodes(const Vector &point) const;

    /// FieldSurface::triangles, by the numbers of their nodes.
    [[nodiscard]] std::vector<std::array<std::size_t, 3>>
    triangles() const;

    /**
     * The physical field at each row of @p points, in the same row of @p fields: n_components()
     * values for one node after another. Costs a product with the whole basis.
     *
     * @throws ExcInvalidPoint as Model::evaluate() does.
     */
    void
    evaluate_into(ConstView points, View fields, const EvaluationOptions &options = {}) const;

    /// The same for one point.
    [[nodiscard]] Vector
    evaluate(const Vector &point, const EvaluationOptions &options = {}) const;

  private:
    Model          model;
    ArchiveReader  file;
    ConstView      basis;
    ConstView      coordinates;
    std::size_t    n_node_values;
    FormulaProgram physical_map;
  };

  /// The coefficients of the liftings and basis vectors in @p model's answers, a row per point.
  [[nodiscard]] Matrix
  field_coefficients(const Model &model, ConstView points, const EvaluationOptions &options = {});

  /**
   * Turns @p unknowns, one row with @p n_components per node, into the physical field in place.
   * @p map holds an offset and then, unless it is the identity, a node's transform by rows.
   */
  void
  to_physical_field(ConstView map, std::size_t n_components, View unknowns);
} // namespace ersatz
