#pragma once

#include <ersatz/model/field_basis.h>
#include <ersatz/system/high_fidelity_model.h>

#include <map>

namespace ersatz
{
  /// High-fidelity solves, kept so that the network can be trained again. A row per solve,
  /// the same on all ranks.
  struct Snapshots
  {
    Matrix points;

    /// The X-projection of each solution, less its lifting, on the basis.
    Matrix coefficients;

    /// The X-norms of the whole solution and of what the projection leaves out.
    Vector norms;
    Vector remainders;

    Matrix outputs;

    /// The last this many rows had no part in making the basis, so that their remainders are
    /// those of fresh points. They are for calibrating estimates, not for training.
    std::size_t n_held_out = 0;
  };

  /// The offset of @p layout and then its transform, as to_physical_field() takes them.
  [[nodiscard]] std::vector<Formula>
  physical_map(const FieldLayout &layout);

  /// A model with what only its makers need. Its functions are collective over `ranks.all`.
  struct Reduction
  {
    Model model;

    /// The liftings, then the X-orthonormal basis vectors: the owned entries, a row each.
    Matrix      basis;
    FieldLayout layout;
    RankGroups  ranks;
    Snapshots   snapshots;

    /// Any bytes for the basis file to carry, such as the problem and the mesh.
    std::map<std::string, std::string> attachments;

    /// False if a tolerance that was asked for was not reached.
    bool reached_tolerance = true;

    /// For pictures of the field. It is whole on the first rank of each group.
    FieldSurface surface = {};

    /// Writes the model to @p path, and the rest beside it with the ending `.basis`. If either
    /// fails, neither is replaced.
    void
    save(const std::filesystem::path &path) const;

    /// What save() wrote, shared out as @p layout says, on any number of ranks.
    /// @throws ExcInvalidInput if the basis file is not this model's, or not of this layout.
    [[nodiscard]] static Reduction
    load(const std::filesystem::path &path, const FieldLayout &layout, const RankGroups &ranks);

    /// The same with `basis` and `layout` left empty: enough to train again, and with the
    /// attachments from which a caller can set up the layout for load().
    [[nodiscard]] static Reduction
    load_without_basis(const std::filesystem::path &path, const RankGroups &ranks);

    /// The owned unknowns of the surrogate's solution, before the layout's transform and offset.
    [[nodiscard]] Vector
    reconstruct(const Vector &point, const EvaluationOptions &options = {}) const;
  };
} // namespace ersatz
