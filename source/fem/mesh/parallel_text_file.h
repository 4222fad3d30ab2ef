#pragma once

#include <ersatz/base/atomic_file.h>
#include <ersatz/system/communicator.h>

#include <optional>

namespace ersatz
{
  /// An AtomicFile that all ranks write side by side, by MPI-IO. Every function is collective, and
  /// throws ExcInvalidInput on all ranks.
  class ParallelTextFile
  {
  public:
    ParallelTextFile(const std::filesystem::path &path, const Communicator &communicator);
    ParallelTextFile(const ParallelTextFile &) = delete;
    ~ParallelTextFile();

    ParallelTextFile &
    operator=(const ParallelTextFile &) = delete;

    /// Appends every rank's @p text, in the order of the ranks.
    void
    append(std::string_view text);

    /// Appends the first rank's @p text.
    void
    append_once(std::string_view text);

    void
    commit();

  private:
    void
    check(int status) const;

    std::string               name;
    Communicator              ranks;
    std::optional<AtomicFile> file;
    MPI_File                  shared_file = MPI_FILE_NULL;
    std::uint64_t             n_bytes     = 0;
  };

  /// The sum of @p count over the ranks before this one. Collective.
  [[nodiscard]] std::uint64_t
  sum_before(std::uint64_t count, const Communicator &ranks);
} // namespace ersatz
