#include "fem/physics/places.h"

#include <ersatz/base/exceptions.h>
#include <ersatz/base/text.h>

#include <fmt/core.h>

#include <algorithm>

namespace ersatz::fem
{
  namespace
  {
    Selection
    on_any_rank(Vector flags, const Communicator &ranks)
    {
      ranks.max(flags.data(), flags.size());
      return {flags.begin(), flags.end()};
    }

    bool
    fits(unsigned int codimension, Places::Use use)
    {
      switch (use)
        {
          case Places::Use::regions:
            return codimension == 0;
          case Places::Use::faces:
            return codimension == 1;
          case Places::Use::supports:
            return codimension >= 1;
          default:
            return true;
        }
    }

    const char *
    noun(Places::Use use)
    {
      switch (use)
        {
          case Places::Use::regions:
            return "region";
          case Places::Use::faces:
            return "boundary";
          case Places::Use::supports:
            return "boundary, curve or point";
          default:
            return "region or boundary";
        }
    }
  } // namespace

  bool
  any_of(const Selection &selection)
  {
    return std::find(selection.begin(), selection.end(), true) != selection.end();
  }

  Selection
  intersection(Selection a, const Selection &b)
  {
    for (std::size_t set = 0; set < a.size(); ++set)
      a[set] = a[set] && b[set];
    return a;
  }

  Selection
  sets_of_entry(const std::vector<int> &entry_per_set, std::size_t entry)
  {
    Selection result;
    for (const int own : entry_per_set)
      result.push_back(own == static_cast<int>(entry));
    return result;
  }

  Places::Places(const Discretization &discretization)
    : mesh(discretization)
    , reserved(mesh.group_sets().size())
  {
    Vector cells(reserved.size()), faces(reserved.size());
    for (const Tabulation::Element &cell : mesh.cells().elements)
      cells[cell.cell_groups] = 1;
    for (const Tabulation::Element &face : mesh.faces().elements)
      if (face.on_boundary)
        faces[face.face_groups] = 1;
    has_cells          = on_any_rank(cells, mesh.communicator());
    has_boundary_faces = on_any_rank(faces, mesh.communicator());
  }

  const Selection &
  Places::all_cells() const
  {
    return has_cells;
  }

  std::string
  Places::describe(unsigned int group) const
  {
    const MeshGroup &found = mesh.groups()[group];
    return found.name.empty() ? std::to_string(found.number)
                              : fmt::format("{} ({})", found.name, found.number);
  }

  std::string
  Places::describe_set(std::size_t set) const
  {
    const GroupSet &members = mesh.group_sets()[set];
    return members.empty() ? "the cells that are in no physical group"
                           : "the region " + describe(members.front());
  }

  std::vector<unsigned int>
  Places::matches(const std::string &name, Use use, const std::string &origin) const
  {
    std::vector<unsigned int> by_name, by_letters, by_number;
    std::string               fitting, elsewhere;
    for (unsigned int g = 0; g < mesh.groups().size(); ++g)
      {
        const MeshGroup &group        = mesh.groups()[g];
        const bool       same_letters = lower_case(group.name) == lower_case(name),
                   same_number        = std::to_string(group.number) == name;
        if (!fits(mesh.dimension() - group.dimension, use))
          {
            if (same_letters || same_number)
              elsewhere =
                fmt::format(" (the group {} has dimension {})", describe(g), group.dimension);
            continue;
          }
        fitting += (fitting.empty() ? "" : ", ") + describe(g);
        if (group.name == name)
          by_name.push_back(g);
        if (same_letters)
          by_letters.push_back(g);
        if (same_number)
          by_number.push_back(g);
      }
    if (!by_name.empty())
      return by_name;
    if (!by_letters.empty())
      {
        for (const unsigned int g : by_letters)
          if (mesh.groups()[g].name != mesh.groups()[by_letters.front()].name)
            throw ExcInvalidInput(
              fmt::format("{}: \"{}\" could be {} or {}. Write it in the mesh's letter case.",
                          origin, name, describe(by_letters.front()), describe(g)));
        return by_letters;
      }
    if (by_number.empty())
      throw ExcInvalidInput(fmt::format(
        "{}: the mesh has no {} \"{}\"{}. {}", origin, noun(use), name, elsewhere,
        fitting.empty() ? "It names none: give it physical groups, or leave out the name."
                        : "Use one of: " + fitting + "."));

    // Gmsh numbers each dimension on its own, so a number means a curve or point only if no face
    // has it.
    unsigned int highest = 0;
    for (const unsigned int g : by_number)
      if (mesh.groups()[g].dimension < mesh.dimension())
        highest = std::max(highest, mesh.groups()[g].dimension);
    const auto is_hidden = [&](unsigned int g) { return mesh.groups()[g].dimension < highest; };
    by_number.erase(std::remove_if(by_number.begin(), by_number.end(), is_hidden), by_number.end());
    return by_number;
  }

  std::vector<unsigned int>
  Places::groups(const Where &where, Use use, const std::string &origin) const
  {
    if (use == Use::anything && where.kind != Where::Kind::any)
      use = where.kind == Where::Kind::region ? Use::regions : Use::supports;
    else if (where.kind != Where::Kind::any &&
             (where.kind == Where::Kind::region) != (use == Use::regions))
      throw ExcInvalidInput(fmt::format("{}: this needs a {}. Name one.", origin, noun(use)));

    std::vector<unsigned int> result;
    for (const std::string &name : where.names)
      for (const unsigned int group : matches(name, use, origin))
        result.push_back(group);
    return result;
  }

  Selection
  Places::sets_with(const std::vector<unsigned int> &named) const
  {
    Selection result;
    for (const GroupSet &set : mesh.group_sets())
      result.push_back(std::find_first_of(set.begin(), set.end(), named.begin(), named.end()) !=
                       set.end());
    return result;
  }

  std::vector<Selection>
  Places::cells_of(const std::vector<Entry> &entries, bool entries_add_up) const
  {
    std::vector<Selection> result;
    Selection              rest = has_cells;
    for (const Entry &entry : entries)
      {
        result.push_back(sets_with(groups(entry.where, Use::regions, entry.origin)));
        for (std::size_t set = 0; set < rest.size(); ++set)
          rest[set] = rest[set] && !result.back()[set];
      }
    for (std::size_t e = 0; e < entries.size(); ++e)
      if (entries[e].where.names.empty())
        result[e] = entries_add_up && !entries[e].where.rest ? has_cells : rest;
    return result;
  }

  std::vector<int>
  Places::entry_per_set(const std::vector<Entry> &entries,
                        const std::string        &problem_name,
                        const std::string        &title) const
  {
    if (entries.empty())
      throw ExcInvalidInput(
        fmt::format("{}: {} is not set. Give it a formula.", problem_name, title));

    const std::vector<Selection> cells = cells_of(entries, false);
    std::vector<int>             result(has_cells.size(), -1);
    for (std::size_t set = 0; set < result.size(); ++set)
      {
        for (std::size_t e = 0; e < entries.size(); ++e)
          if (has_cells[set] && cells[e][set])
            result[set] = static_cast<int>(e);
        if (has_cells[set] && result[set] < 0)
          {
            std::string regions;
            for (unsigned int g = 0; g < mesh.groups().size(); ++g)
              if (mesh.groups()[g].dimension == mesh.dimension())
                regions += (regions.empty() ? "" : ", ") + describe(g);
            throw ExcInvalidInput(fmt::format("{}: nothing is given for {}. Add an entry for it, "
                                              "or one for \"*\". The regions are: {}.",
                                              entries.front().origin, describe_set(set), regions));
          }
      }
    for (std::size_t e = 0; e < entries.size(); ++e)
      if (any_of(cells[e]) && !any_of(sets_of_entry(result, e)))
        throw ExcInvalidInput(fmt::format("{}: entry {} has no effect, since later entries cover "
                                          "all its cells. Remove it, or move it behind them.",
                                          entries[e].origin, e + 1));
    return result;
  }

  void
  Places::reserve_faces(const std::vector<Entry> &entries, Use use)
  {
    for (const Entry &entry : entries)
      {
        const Selection named = sets_with(groups(entry.where, use, entry.origin));
        for (std::size_t set = 0; set < named.size(); ++set)
          reserved[set] = reserved[set] || named[set];
      }
  }

  FaceSelection
  Places::faces_of(const Where &where, Use use, const std::string &origin) const
  {
    if (!where.names.empty())
      return {sets_with(groups(where, use, origin)), true};
    Selection sets = has_boundary_faces;
    if (where.rest)
      for (std::size_t set = 0; set < sets.size(); ++set)
        sets[set] = sets[set] && !reserved[set];
    return {sets, false};
  }

  std::vector<std::uint32_t>
  Places::nodes_of(const Where &where, const std::string &origin) const
  {
    std::vector<std::uint32_t> result;
    const auto                 add = [&](const std::vector<std::uint32_t> &nodes) {
      result.insert(result.end(), nodes.begin(), nodes.end());
    };
    for (const unsigned int group : groups(where, Use::supports, origin))
      add(mesh.nodes_on_group(group));
    if (where.names.empty())
      {
        const Selection sets = faces_of(where, Use::supports, origin).sets;
        for (unsigned int set = 0; set < sets.size(); ++set)
          if (sets[set])
            add(mesh.nodes_on_boundary(set));
      }
    std::sort(result.begin(), result.end());
    result.erase(std::unique(result.begin(), result.end()), result.end());
    return result;
  }
} // namespace ersatz::fem
