#include "basis/field_order.h"
#include "basis/side_by_side.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/basis/reduction.h>
#include <ersatz/model/field_basis.h>
#include <ersatz/model/model_contents.h>

#include <fmt/core.h>

#include <cmath>

namespace ersatz
{
  namespace
  {
    /// Row 0 holds each owned unknown's key, and row 1 + d coordinate d of its node.
    Matrix
    describe_unknowns(const FieldLayout &layout, const Communicator &group)
    {
      const auto dimension = static_cast<std::size_t>(group.max(layout.nodes.n_columns()));
      Matrix     rows(1 + dimension, layout.keys.size());
      for (std::size_t i = 0; i < layout.keys.size(); ++i)
        {
          rows(0, i) = static_cast<double>(layout.keys[i]);
          for (std::size_t d = 0; d < dimension; ++d)
            rows(1 + d, i) = layout.nodes(i / layout.n_components, d);
        }
      return rows;
    }

    /// Lets rank 0 fetch whole rows of distributed matrices as it writes, while the others serve.
    class RowServer
    {
    public:
      RowServer(const Reduction &reduction)
        : group(reduction.ranks.group)
        , order(reduction.layout, group)
        , unknowns(describe_unknowns(reduction.layout, group))
        , basis(reduction.basis)
        , layout(reduction.layout)
      {}

      /// On rank 0. The rows are fetched when @p archive is written.
      void
      put(ArchiveWriter &archive)
      {
        archive.put_rows("keys", 1, order.size(),
                         [this](std::size_t, double *row) { fetch(0, row); });
        archive.put_rows("coordinates", unknowns.n_rows() - 1, order.size() / layout.n_components,
                         [this](std::size_t axis, double *row) {
                           Vector repeated(order.size());
                           fetch(1 + axis, repeated.data());
                           for (std::size_t i = 0; i < repeated.size(); i += layout.n_components)
                             row[i / layout.n_components] = repeated[i];
                         });
        archive.put_rows("basis", basis.n_rows(), order.size(),
                         [this](std::size_t i, double *row) { fetch(unknowns.n_rows() + i, row); });
      }

      /// Collective: runs @p write on rank 0. If that fails half-way, no rank is left waiting.
      void
      serve(const std::function<void()> &write)
      {
        if (group.rank() > 0)
          {
            for (double row = group.max(stop); row != stop; row = group.max(stop))
              order.gather(owned_part(static_cast<std::size_t>(row)).data(), nullptr);
            return;
          }
        try
          {
            write();
          }
        catch (...)
          {
            static_cast<void>(group.max(stop));
            throw;
          }
        static_cast<void>(group.max(stop));
      }

    private:
      void
      fetch(std::size_t row, double *whole)
      {
        static_cast<void>(group.max(static_cast<double>(row)));
        order.gather(owned_part(row).data(), whole);
      }

      /// Collective. The file holds the basis with its constraints distributed.
      [[nodiscard]] Matrix
      owned_part(std::size_t row) const
      {
        if (row < unknowns.n_rows())
          return Matrix(unknowns.view().rows(row, 1));
        Matrix vector(basis.view().rows(row - unknowns.n_rows(), 1));
        distribute_constraints(layout, vector);
        return vector;
      }

      static constexpr double stop = -1;

      Communicator       group;
      FieldOrder         order;
      Matrix             unknowns;
      const Matrix      &basis;
      const FieldLayout &layout;
    };

    void
    put_snapshots(const Snapshots &snapshots, ArchiveWriter archive)
    {
      archive.put("points", snapshots.points);
      archive.put("coefficients", snapshots.coefficients);
      archive.put("norms", snapshots.norms);
      archive.put("remainders", snapshots.remainders);
      archive.put("outputs", snapshots.outputs);
      archive.put_number("n_held_out", static_cast<double>(snapshots.n_held_out));
    }

    Snapshots
    read_snapshots(const ArchiveReader &archive, const Model &model)
    {
      Snapshots snapshots = {archive.matrix("points"),  archive.matrix("coefficients"),
                             archive.vector("norms"),   archive.vector("remainders"),
                             archive.matrix("outputs"), archive.count("n_held_out")};

      const std::size_t count = snapshots.norms.size();
      const auto        fits  = [&](const Matrix &matrix, std::size_t n_columns) {
        return matrix.n_rows() == count && (count == 0 || matrix.n_columns() == n_columns);
      };
      archive.require(fits(snapshots.points, model.space().size()) &&
                        fits(snapshots.coefficients, model.basis_size()) &&
                        fits(snapshots.outputs, model.output_names().size()) &&
                        snapshots.remainders.size() == count && snapshots.n_held_out <= count,
                      "the snapshots do not fit the model");
      return snapshots;
    }

    /// The basis file, but for its vectors.
    ArchiveWriter
    small_parts(const Reduction &reduction)
    {
      ArchiveWriter archive("basis");
      archive.put_text("id", reduction.model.contents().record.basis_id);
      archive.put_number("n_components", reduction.layout.n_components);
      archive.put_number("reached_tolerance", reduction.reached_tolerance ? 1 : 0);
      FormulaProgram(physical_map(reduction.layout)).save(archive.section("physical_map"));
      put_snapshots(reduction.snapshots, archive.section("snapshots"));
      reduction.surface.save(archive, reduction.model.space().size());

      std::vector<std::string> names;
      for (const auto &[name, bytes] : reduction.attachments)
        {
          archive.section("attachments").put_text(std::to_string(names.size()), bytes);
          names.push_back(name);
        }
      archive.put_texts("attachment_names", names);
      return archive;
    }

    /// The model and all that is the same on every rank. Only a group's first rank opens @p file.
    Reduction
    read_small_parts(const std::filesystem::path  &path,
                     const RankGroups             &ranks,
                     std::optional<ArchiveReader> &file)
    {
      std::optional<Model> model;
      ranks.all.throw_together([&] { model = Model::load(path); });
      Reduction result = {*model, {}, {}, ranks, {}, {}};

      Snapshots               &snapshots = result.snapshots;
      std::vector<std::string> names_and_bytes;
      Vector                   numbers;
      ranks.all.throw_together([&] {
        if (ranks.group.rank() > 0)
          return;
        file           = open_basis_file(basis_path(path), *model);
        snapshots      = read_snapshots(file->section("snapshots"), *model);
        result.surface = FieldSurface::load(*file, model->space().size());
        for (const std::string &name : file->texts("attachment_names"))
          {
            const std::string number = std::to_string(names_and_bytes.size() / 2);
            names_and_bytes.push_back(name);
            names_and_bytes.push_back(file->section("attachments").text(number));
          }
        numbers = {file->number("reached_tolerance"), static_cast<double>(snapshots.n_held_out),
                   static_cast<double>(names_and_bytes.size())};
      });

      for (Vector *vector : {&numbers, &snapshots.norms, &snapshots.remainders})
        ranks.group.broadcast(*vector);
      for (Matrix *matrix : {&snapshots.points, &snapshots.coefficients, &snapshots.outputs})
        ranks.group.broadcast(*matrix);
      result.reached_tolerance = numbers[0] != 0;
      snapshots.n_held_out     = static_cast<std::size_t>(numbers[1]);
      names_and_bytes.resize(static_cast<std::size_t>(numbers[2]));
      for (std::string &text : names_and_bytes)
        ranks.group.broadcast(text);
      for (std::size_t i = 0; i < names_and_bytes.size(); i += 2)
        result.attachments[names_and_bytes[i]] = std::move(names_and_bytes[i + 1]);
      return result;
    }

    /// Whether the whole @p row of describe_unknowns() is the file's, up to rounding of
    /// coordinates.
    bool
    matches(const ArchiveReader &file, std::size_t row, const Vector &whole)
    {
      if (row == 0)
        return file.vector("keys") == whole;
      const ConstView   coordinates  = file.view("coordinates");
      const std::size_t n_components = file.count("n_components");
      double            extent       = 0;
      double            difference   = 0;
      for (std::size_t i = 0; i < whole.size(); ++i)
        {
          for (std::size_t d = 0; d < coordinates.n_rows; ++d)
            extent = std::max(extent, std::abs(coordinates(d, i / n_components)));
          difference =
            std::max(difference, std::abs(whole[i] - coordinates(row - 1, i / n_components)));
        }
      return difference <= 1e-10 * extent;
    }

    /// Whether the file, which the group's first rank holds, was written for @p layout.
    bool
    has_layout(const std::optional<ArchiveReader> &file,
               const FieldLayout                  &layout,
               const FieldOrder                   &order,
               const Communicator                 &group)
    {
      const Matrix unknowns = describe_unknowns(layout, group);
      bool         fits     = !file || (file->view("basis").n_columns == order.size() &&
                            file->count("n_components") == layout.n_components &&
                            file->view("coordinates").n_rows + 1 == unknowns.n_rows());
      Vector       whole(file ? order.size() : 0);
      for (std::size_t row = 0; row < unknowns.n_rows(); ++row)
        {
          order.gather(unknowns.row(row), whole.data());
          fits = fits && (!file || matches(*file, row, whole));
        }
      return fits;
    }
  } // namespace

  std::vector<Formula>
  physical_map(const FieldLayout &layout)
  {
    std::vector<Formula> map = {layout.offset};
    map.insert(map.end(), layout.transform.begin(), layout.transform.end());
    return map;
  }

  void
  Reduction::save(const std::filesystem::path &path) const
  {
    ranks.all.throw_together([&] {
      if (ranks.across.rank() > 0)
        return;
      RowServer server(*this);
      server.serve([&] {
        AtomicFile model_file(path);
        AtomicFile basis_file(basis_path(path));
        model.save(model_file.temporary_path());
        ArchiveWriter archive = small_parts(*this);
        server.put(archive);
        archive.write(basis_file);
        AtomicFile::commit_together({&basis_file, &model_file});
      });
    });
  }

  Reduction
  Reduction::load_without_basis(const std::filesystem::path &path, const RankGroups &ranks)
  {
    std::optional<ArchiveReader> file;
    return read_small_parts(path, ranks, file);
  }

  Reduction
  Reduction::load(const std::filesystem::path &path,
                  const FieldLayout           &layout,
                  const RankGroups            &ranks)
  {
    std::optional<ArchiveReader> file;
    Reduction                    result = read_small_parts(path, ranks, file);
    const FieldOrder             order(layout, ranks.group);
    if (ranks.all.min(has_layout(file, layout, order, ranks.group) ? 1 : 0) == 0)
      throw ExcInvalidInput(fmt::format("{}: this basis was made on another mesh, or with other "
                                        "elements. Use the mesh that it was made on, or build the "
                                        "model again.",
                                        basis_path(path).string()));

    result.layout        = layout;
    result.basis         = Matrix(result.model.n_coefficients(), layout.keys.size());
    const ConstView rows = file ? file->view("basis") : ConstView();
    for (std::size_t i = 0; i < result.basis.n_rows(); ++i)
      order.scatter(rows.rows(i, 1).data, result.basis.row(i));
    undistribute_constraints(layout, result.basis);
    return result;
  }

  Vector
  Reduction::reconstruct(const Vector &point, const EvaluationOptions &options) const
  {
    Vector solution(basis.n_columns());
    multiply(field_coefficients(model, as_row(point), options), basis, as_row(solution));
    return solution;
  }
} // namespace ersatz
