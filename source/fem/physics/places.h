#pragma once

#include "fem/physics/function_space.h"

namespace ersatz::fem
{
  /// Finds the parts of a mesh that a problem names. Whatever names nothing is refused, with the
  /// names that exist.
  class Places
  {
  public:
    explicit Places(const Discretization &discretization);

    /// What a name may stand for.
    enum class Use
    {
      regions,
      faces,
      /// Faces, curves and points.
      supports,
      anything
    };

    /// The groups that @p where names. @p origin starts any message.
    [[nodiscard]] std::vector<unsigned int>
    groups(const Where &where, Use use, const std::string &origin) const;

    /// The group sets that have any of @p named.
    [[nodiscard]] Selection
    sets_with(const std::vector<unsigned int> &named) const;

    /// The cells of each entry. An entry without names takes those that no other names; or all, if
    /// it is no `*` and @p entries_add_up.
    [[nodiscard]] std::vector<Selection>
    cells_of(const std::vector<Entry> &entries, bool entries_add_up) const;

    /// For a material: the one entry of each group set, the last that names it; -1 where there are
    /// no cells. @p title names the list in the file @p problem_name.
    [[nodiscard]] std::vector<int>
    entry_per_set(const std::vector<Entry> &entries,
                  const std::string        &problem_name,
                  const std::string        &title) const;

    /// Keeps the faces that @p entries name out of any `*`.
    void
    reserve_faces(const std::vector<Entry> &entries, Use use);

    [[nodiscard]] FaceSelection
    faces_of(const Where &where, Use use, const std::string &origin) const;

    /// The owned nodes of the faces, curves and points of @p where.
    [[nodiscard]] std::vector<std::uint32_t>
    nodes_of(const Where &where, const std::string &origin) const;

    /// The group sets that have cells.
    [[nodiscard]] const Selection &
    all_cells() const;

  private:
    [[nodiscard]] std::vector<unsigned int>
    matches(const std::string &name, Use use, const std::string &origin) const;
    [[nodiscard]] std::string
    describe(unsigned int group) const;
    [[nodiscard]] std::string
    describe_set(std::size_t set) const;

    const Discretization &mesh;
    Selection             has_cells;
    Selection             has_boundary_faces;
    Selection             reserved;
  };

  [[nodiscard]] bool
  any_of(const Selection &selection);
  [[nodiscard]] Selection
  intersection(Selection a, const Selection &b);

  /// The group sets to which Places::entry_per_set() gave @p entry.
  [[nodiscard]] Selection
  sets_of_entry(const std::vector<int> &entry_per_set, std::size_t entry);
} // namespace ersatz::fem
