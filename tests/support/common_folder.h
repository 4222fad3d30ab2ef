#pragma once

#include "support/files.h"

#include <ersatz/system/communicator.h>

#include <optional>

namespace ersatz::tests
{
  /// One empty folder for all ranks, removed with the object. Both ends are collective.
  class CommonFolder
  {
  public:
    CommonFolder()
    {
      const Communicator ranks(MPI_COMM_WORLD);
      std::string        name = ranks.rank() == 0 ? owned.emplace().path.string() : "";
      ranks.broadcast(name);
      path = name;
    }

    ~CommonFolder()
    {
      MPI_Barrier(MPI_COMM_WORLD);
    }

    /// Runs @p change on one rank, while the others wait.
    static void
    once(const std::function<void()> &change)
    {
      MPI_Barrier(MPI_COMM_WORLD);
      if (Communicator(MPI_COMM_WORLD).rank() == 0)
        change();
      MPI_Barrier(MPI_COMM_WORLD);
    }

    std::filesystem::path path;

  private:
    std::optional<ScratchFolder> owned;
  };
} // namespace ersatz::tests
