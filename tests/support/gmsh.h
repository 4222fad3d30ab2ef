#pragma once

#include <ersatz/base/text.h>
#include <ersatz/system/communicator.h>

#include "support/files.h"

namespace ersatz::tests
{
  /// Runs gmsh on a file called @p name that holds @p input, and returns the bytes that it writes.
  inline std::string
  run_gmsh(const std::string &name, const std::string &input, const std::string &options)
  {
    const ScratchFolder folder;
    folder.write(name, input);

    // Debian's gmsh starts MPI, which must not take it for a rank of the test.
    const std::string command = "cd '" + folder.path.string() +
                                "' && env -i PATH=\"$PATH\" HOME=. " +
                                "OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 gmsh " + name +
                                " " + options + " -o output.msh > log 2>&1";
    if (std::system(command.c_str()) != 0)
      throw std::runtime_error("gmsh " + options + " failed:\n" + read_file(folder.path / "log"));
    return read_file(folder.path / "output.msh");
  }

  /**
   * The bytes of the mesh that Gmsh makes of the script @p geometry, for MeshSource::file_contents.
   * @p options are such as "-3 -order 2 -format msh22 -bin". Collective: the first rank runs Gmsh.
   */
  inline std::string
  mesh_with_gmsh(const std::string  &geometry,
                 const std::string  &options,
                 const Communicator &ranks = MPI_COMM_WORLD)
  {
    std::string contents;
    ranks.throw_together([&] {
      if (ranks.rank() == 0)
        contents = run_gmsh("input.geo", geometry + "\n", options);
    });
    ranks.broadcast(contents);
    return contents;
  }
} // namespace ersatz::tests
