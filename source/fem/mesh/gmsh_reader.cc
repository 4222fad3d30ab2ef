#include "fem/mesh/gmsh_reader.h"

#include <ersatz/base/text.h>

#include "fem/mesh/gmsh_element_types.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cmath>

namespace ersatz
{
  namespace
  {
    constexpr std::size_t n_max_groups_per_entity = 1000;
    constexpr double      largest_coordinate      = 1e50;

    /// Finds nodes by their tags, which may be few and far between.
    class NodeTags
    {
    public:
      static constexpr std::uint32_t absent = UINT32_MAX;

      void
      add(std::uint64_t tag)
      {
        sorted.emplace_back(tag, sorted.size());
      }

      /// Call between add() and find().
      void
      prepare(const GmshScanner &scanner)
      {
        if (!std::is_sorted(sorted.begin(), sorted.end()))
          std::sort(sorted.begin(), sorted.end());
        for (std::size_t n = 1; n < sorted.size(); ++n)
          if (sorted[n].first == sorted[n - 1].first)
            scanner.refuse(fmt::format("node {} is defined twice. Give each node its own number.",
                                       sorted[n].first));
        if (sorted.empty() || sorted.back().first > 4 * sorted.size())
          return;
        by_tag.assign(sorted.back().first + 1, absent);
        for (const auto &[tag, index] : sorted)
          by_tag[tag] = index;
      }

      [[nodiscard]] std::uint32_t
      find(std::uint64_t tag) const
      {
        if (tag < by_tag.size())
          return by_tag[tag];
        const auto found = std::lower_bound(sorted.begin(), sorted.end(), Entry(tag, 0));
        return found != sorted.end() && found->first == tag ? found->second : absent;
      }

    private:
      using Entry = std::pair<std::uint64_t, std::uint32_t>;
      std::vector<Entry>         sorted;
      std::vector<std::uint32_t> by_tag;
    };

    class GmshReader
    {
    public:
      GmshReader(std::string_view contents, const std::string &file_name)
        : in(contents, file_name)
      {
        list.origin = file_name;
      }

      ElementList
      read()
      {
        read_format();
        for (std::string_view word = in.word(); !word.empty(); word = in.word())
          if (word[0] == '$')
            read_section(word.substr(1));
          else
            in.rest_of_line();

        for (const auto &[key, index] : block_of_type_and_owner)
          {
            ElementBlock &block = list.blocks[index];
            if (is_version_4)
              block.groups = entity_groups[{shape_of(block.kind).dimension, key.second}];
            else if (key.second != 0)
              block.groups = {key.second};
          }
        return std::move(list);
      }

    private:
      void
      read_format()
      {
        std::string_view first = in.word();
        for (; first == "$Comments"; first = in.word())
          in.skip_past("$EndComments");
        if (first.empty())
          in.refuse("the file is empty. Write the mesh again with Gmsh.");
        if (first != "$MeshFormat")
          in.refuse(fmt::format(
            "this is not a Gmsh mesh of format 2.2 or 4.1, which begins with $MeshFormat. Convert "
            "a mesh in one of Gmsh's other formats (UNV, Medit, Nastran, VTK), or mesh a geometry, "
            "with\n  {}\n"
            "Gmsh does not read Abaqus or Exodus files; meshio converts them:\n  "
            "meshio convert {} converted.msh --output-format gmsh22",
            in.gmsh_command("-3"), in.file_as_word()));

        const auto version = in.text_number<double>();
        is_version_4       = version == 4.1;
        if (!is_version_4 && !(version >= 2 && version <= 2.2))
          in.refuse(fmt::format("the format is {}, not 2.2 or 4.1. Convert the file:\n  {}",
                                version, in.gmsh_command("-save")));
        const bool binary = in.text_number<int>() != 0;
        const int  width  = in.text_number<int>();
        if (binary)
          {
            in.rest_of_line();
            in.switch_to_binary();
            if (width != 8 || in.number<int>() != 1)
              in.refuse(fmt::format("the binary numbers are of another kind of processor. Write "
                                    "the file as text, on the machine that made it:\n  {}",
                                    in.gmsh_command("-save")));
          }
        end_section("MeshFormat");
      }

      void
      read_section(std::string_view name)
      {
        in.rest_of_line();
        if (name == "PhysicalNames")
          read_names();
        else if (is_version_4 && (name == "Entities" || name == "PartitionedEntities"))
          read_entities(name != "Entities");
        else if (name == "Nodes" || name == "ParametricNodes")
          read_nodes(name != "Nodes");
        else if (name == "Elements")
          is_version_4 ? read_elements_4() : read_elements_2();
        else
          return in.skip_past("$End" + std::string(name.substr(0, 100)));
        end_section(name);
      }

      void
      end_section(std::string_view name)
      {
        const std::string expected = "$End" + std::string(name);
        if (const std::string_view found = in.word(); found != expected)
          in.refuse_word(found, expected);
      }

      /// Version 2 gives the size of a section as a line of text, also in binary files.
      std::size_t
      count_line(unsigned int n_numbers, std::string_view things)
      {
        const auto announced = in.text_number<std::uint64_t>();
        const auto result    = in.checked_count(announced, n_numbers, things);
        in.rest_of_line();
        return result;
      }

      std::size_t
      count(unsigned int n_numbers, std::string_view things)
      {
        return in.checked_count(in.number<std::uint64_t>(), n_numbers, things);
      }

      std::uint64_t
      tag()
      {
        return is_version_4 || !in.is_binary() ? in.number<std::uint64_t>()
                                               : in.number<std::uint32_t>();
      }

      template <typename Number>
      void
      skip(std::size_t n_numbers)
      {
        for (std::size_t n = 0; n < n_numbers; ++n)
          in.number<Number>();
      }

      /// The sign only says that the group has the entity reversed.
      static int
      group_number(int physical_tag)
      {
        return std::abs(std::max(physical_tag, -INT_MAX));
      }

      void
      read_names()
      {
        for (std::size_t n = count_line(2, "names"); n > 0; --n)
          {
            const auto       dimension = in.text_number<unsigned int>();
            const int        number    = group_number(in.text_number<int>());
            std::string_view name      = trim(in.rest_of_line());
            if (name.size() >= 2 && name.front() == '"' && name.back() == '"')
              name = name.substr(1, name.size() - 2);
            list.group_names[{dimension, number}] = name;
          }
      }

      void
      read_entities(bool partitioned)
      {
        if (partitioned)
          {
            skip<std::uint64_t>(1);
            skip<int>(2 * count(2, "ghost entities"));
          }
        std::array<std::size_t, 4> counts = {};
        for (std::size_t &n_entities : counts)
          n_entities = count(5, "entities");
        for (unsigned int dimension = 0; dimension < counts.size(); ++dimension)
          for (std::size_t n = 0; n < counts[dimension]; ++n)
            read_entity(dimension, partitioned);
      }

      void
      read_entity(unsigned int dimension, bool partitioned)
      {
        const int entity = in.number<int>();

        // A cut between partitions repeats the groups of the entity that it cuts.
        bool is_cut = false;
        if (partitioned)
          {
            is_cut = in.number<unsigned int>() != dimension;
            skip<int>(1);
            skip<int>(count(1, "partitions"));
          }
        skip<double>(dimension == 0 ? 3 : 6);

        const std::size_t n_groups = count(1, "physical groups");
        if (n_groups > n_max_groups_per_entity)
          in.refuse(fmt::format("entity {} is in {} physical groups, and the limit is {}. Remove "
                                "those that the problem does not name.",
                                entity, n_groups, n_max_groups_per_entity));
        std::vector<int> groups(n_groups);
        for (int &group : groups)
          group = group_number(in.number<int>());
        std::sort(groups.begin(), groups.end());
        groups.erase(std::unique(groups.begin(), groups.end()), groups.end());
        if (!is_cut)
          entity_groups[{dimension, entity}] = groups;
        if (dimension > 0)
          skip<int>(count(1, "bounding entities"));
      }

      void
      read_nodes(bool parametric)
      {
        if (!list.points.empty())
          in.refuse(fmt::format("there is a second section of nodes. Join them:\n  {}",
                                in.gmsh_command("-save")));
        is_version_4 ? read_nodes_4() : read_nodes_2(parametric);
        node_tags.prepare(in);
      }

      void
      read_point()
      {
        for (double &coordinate : list.points.emplace_back())
          {
            coordinate = in.number<double>();
            if (!(std::abs(coordinate) <= largest_coordinate))
              in.refuse(fmt::format("a node has the coordinate {}. Coordinates must be numbers "
                                    "below {}: mesh the geometry again.",
                                    coordinate, largest_coordinate));
          }
      }

      void
      read_nodes_2(bool parametric)
      {
        for (std::size_t n = count_line(4, "nodes"); n > 0; --n)
          {
            node_tags.add(tag());
            read_point();
            if (parametric)
              {
                const auto dimension = in.number<unsigned int>();
                skip<int>(1);
                skip<double>(dimension % 3);
              }
          }
      }

      /// Returns the number of blocks.
      std::size_t
      read_header_4(unsigned int n_numbers, std::string_view things)
      {
        const std::size_t n_blocks = count(4, "blocks");
        count(n_numbers, things);
        skip<std::uint64_t>(2);
        return n_blocks;
      }

      void
      read_nodes_4()
      {
        for (std::size_t n_blocks = read_header_4(4, "nodes"); n_blocks > 0; --n_blocks)
          {
            const auto dimension = in.number<unsigned int>();
            skip<int>(1);
            const bool        parametric = in.number<int>() != 0;
            const std::size_t n_nodes    = count(4, "nodes");
            for (std::size_t n = 0; n < n_nodes; ++n)
              node_tags.add(tag());
            for (std::size_t n = 0; n < n_nodes; ++n)
              {
                read_point();
                skip<double>(parametric ? dimension : 0);
              }
          }
      }

      /// Reads the nodes of an element. Its @p owner is its entity, or in version 2 its group.
      void
      read_element(std::uint64_t label, int type_number, int owner)
      {
        const GmshElementType &type = gmsh_element_type(type_number, in);
        const auto [entry, is_new] =
          block_of_type_and_owner.try_emplace({type_number, owner}, list.blocks.size());
        if (is_new)
          list.blocks.push_back(
            {type.kind, static_cast<unsigned int>(type.places.size()), {}, {}, {}});

        ElementBlock     &block = list.blocks[entry->second];
        const std::size_t first = block.nodes.size();
        block.labels.push_back(label);
        block.nodes.resize(first + block.n_nodes);
        for (const std::uint8_t place : type.places)
          {
            const std::uint64_t node   = tag();
            block.nodes[first + place] = node_tags.find(node);
            if (block.nodes[first + place] == NodeTags::absent)
              in.refuse(fmt::format("element {} has node {}, which is not among the nodes before "
                                    "it. Write the file again with Gmsh.",
                                    label, node));
          }
      }

      void
      read_elements_2()
      {
        // Text has the type and the number of tags in every element, binary once for a run of them.
        int           type   = 0;
        unsigned int  n_tags = 0;
        std::uint32_t in_run = 0;
        for (std::size_t n = count_line(2, "elements"); n > 0; --n)
          {
            while (in.is_binary() && in_run == 0)
              {
                type   = in.number<int>();
                in_run = in.number<std::uint32_t>();
                n_tags = in.number<unsigned int>();
              }
            const std::uint64_t label = tag();
            if (in.is_binary())
              --in_run;
            else
              {
                type   = in.number<int>();
                n_tags = in.number<unsigned int>();
              }
            const int group = n_tags > 0 ? group_number(in.number<int>()) : 0;
            skip<int>(std::max(n_tags, 1U) - 1);
            read_element(label, type, group);
          }
      }

      void
      read_elements_4()
      {
        for (std::size_t n_blocks = read_header_4(2, "elements"); n_blocks > 0; --n_blocks)
          {
            skip<int>(1);
            const int entity = in.number<int>();
            const int type   = in.number<int>();
            for (std::size_t n = count(2, "elements"); n > 0; --n)
              read_element(tag(), type, entity);
          }
      }

      GmshScanner in;
      bool        is_version_4 = false;
      ElementList list;
      NodeTags    node_tags;

      std::map<std::pair<unsigned int, int>, std::vector<int>> entity_groups;
      std::map<std::pair<int, int>, std::size_t>               block_of_type_and_owner;
    };
  } // namespace

  ElementList
  read_gmsh(std::string_view contents, const std::string &file_name)
  {
    return GmshReader(contents, file_name).read();
  }
} // namespace ersatz
