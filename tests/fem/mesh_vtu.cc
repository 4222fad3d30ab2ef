// Ranks: 1 3

#include <ersatz/base/text.h>

#include "fem/mesh_checks.h"
#include "support/files.h"
#include "support/refusal.h"

#include <sstream>

namespace ersatz::tests
{
  namespace
  {
    Vector
    array_of(const std::string &file, const std::string &name)
    {
      const std::size_t  start = file.find('>', file.find("Name=\"" + name + "\"")) + 1;
      std::istringstream numbers(file.substr(start, file.find('<', start) - start));
      return {std::istream_iterator<double>(numbers), {}};
    }

    std::string
    written(const Discretization          &mesh,
            const std::vector<NamedField> &fields,
            const Matrix                  &shape = {})
    {
      const ScratchFolder folder;
      std::string         path = folder.path / "field.vtu";
      mesh.communicator().broadcast(path);
      mesh.write_vtu(path, fields, shape);
      std::string file = mesh.communicator().rank() == 0 ? read_file(path) : "";
      mesh.communicator().broadcast(file);
      return file;
    }

    /// The first @p n_columns coordinates, divided by three.
    Matrix
    thirds(const Matrix &points, unsigned int n_columns)
    {
      Matrix result(points.view().columns(0, n_columns));
      std::for_each(result.data(), result.data() + result.size(), [](double &x) { x /= 3; });
      return result;
    }
  } // namespace

  TEST(Vtu, ValuesReadBackExactlyAtTheirPoints)
  {
    for (const bool has_jumps : {false, true})
      {
        const Mesh mesh = generated_mesh("subdivided_hyper_cube_with_simplices", "3", 2, 2);
        std::vector<NamedField> fields = {{"a<b", thirds(mesh->node_points(), 2)}};
        if (has_jumps)
          fields.push_back({"jumps", thirds(mesh->tabulate_nodes().points, 1), true});

        const std::string file   = written(*mesh, fields);
        const Vector      points = array_of(file, "points");
        const Vector      values = array_of(file, "a&#60;b");
        ASSERT_EQ(points.size(), 3 * (has_jumps ? 18U * 6 : 49U));
        ASSERT_EQ(values.size(), points.size());
        for (std::size_t i = 0; i < points.size(); ++i)
          EXPECT_EQ(values[i], points[i] / 3);
        const Vector jumps = has_jumps ? array_of(file, "jumps") : Vector();
        for (std::size_t i = 0; i < jumps.size(); ++i)
          EXPECT_NEAR(jumps[i], points[3 * i] / 3, 1e-15);
        EXPECT_EQ(array_of(file, "types"), Vector(18, 22));
        EXPECT_EQ(array_of(file, "offsets").back(), 18 * 6);
      }
  }

  TEST(Vtu, OneCellIsWrittenInVtksOrderAndInTheGivenShape)
  {
    const Mesh        mesh   = generated_mesh("hyper_cube", "0 : 6", 3, 2);
    const std::string file   = written(*mesh, {}, thirds(mesh->node_points(), 3));
    const Vector      points = array_of(file, "points");
    std::string       corners;
    for (const double node : array_of(file, "connectivity"))
      for (unsigned int d = 0; d < 4; ++d)
        corners += d < 3 ? std::to_string(std::lround(points.at(3 * std::lround(node) + d))) : " ";
    EXPECT_EQ(corners, "000 200 220 020 002 202 222 022 100 210 120 010 102 212 122 012 "
                       "001 201 221 021 011 211 101 121 110 112 111 ");
  }

  TEST(Vtu, RegionsAreCellData)
  {
    const Mesh mesh = generated_mesh("hyper_cross", "1, 1, 1, 1 : true", 2);
    EXPECT_THAT(array_of(written(*mesh, {}), "region"),
                testing::UnorderedElementsAre(0, 1, 2, 3, 4));
  }

  TEST(Vtu, AMissingFolderIsRefusedOnAllRanks)
  {
    const Mesh mesh = generated_mesh("hyper_cube", "", 2);
    EXPECT_THAT([&] { mesh->write_vtu("no-such-folder/field.vtu", {}, {}); },
                is_refused_with("no-such-folder"));
  }
} // namespace ersatz::tests
