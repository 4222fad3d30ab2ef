#include "fem/mesh/parallel_text_file.h"

#include <ersatz/base/exceptions.h>

#include <fmt/core.h>

namespace ersatz
{
  ParallelTextFile::ParallelTextFile(const std::filesystem::path &path,
                                     const Communicator          &communicator)
    : name(path)
    , ranks(communicator)
  {
    std::string temporary;
    ranks.throw_together([&] {
      if (ranks.rank() == 0)
        temporary = std::filesystem::absolute(file.emplace(path).temporary_path());
    });
    if (ranks.size() == 1)
      return;
    ranks.broadcast(temporary);
    check(
      MPI_File_open(ranks.get(), temporary.c_str(), MPI_MODE_WRONLY, MPI_INFO_NULL, &shared_file));
  }

  ParallelTextFile::~ParallelTextFile()
  {
    if (shared_file != MPI_FILE_NULL)
      MPI_File_close(&shared_file);
  }

  void
  ParallelTextFile::append(std::string_view text)
  {
    if (ranks.size() == 1)
      return file->write(text);

    const std::uint64_t offset = n_bytes + sum_before(text.size(), ranks);
    n_bytes += static_cast<std::uint64_t>(ranks.sum(static_cast<double>(text.size())));

    // In pieces, since MPI counts in int.
    const std::size_t piece  = std::size_t(1) << 30;
    int               status = MPI_SUCCESS;
    for (std::size_t first = 0; first < text.size() && status == MPI_SUCCESS; first += piece)
      {
        const int  size      = static_cast<int>(std::min(piece, text.size() - first));
        int        n_written = 0;
        MPI_Status outcome;
        status = MPI_File_write_at(shared_file,
                                   static_cast<MPI_Offset>(offset) + static_cast<MPI_Offset>(first),
                                   text.data() + first, size, MPI_CHAR, &outcome);
        if (status == MPI_SUCCESS &&
            (MPI_Get_count(&outcome, MPI_CHAR, &n_written), n_written != size))
          status = MPI_ERR_NO_SPACE;
      }
    check(status);
  }

  void
  ParallelTextFile::append_once(std::string_view text)
  {
    append(ranks.rank() == 0 ? text : "");
  }

  void
  ParallelTextFile::commit()
  {
    if (ranks.size() > 1)
      {
        check(MPI_File_sync(shared_file));
        check(MPI_File_close(&shared_file));
      }
    ranks.throw_together([&] {
      if (file)
        file->commit();
    });
  }

  void
  ParallelTextFile::check(int status) const
  {
    ranks.throw_together([&] {
      if (status == MPI_SUCCESS)
        return;
      char reason[MPI_MAX_ERROR_STRING];
      int  length = 0;
      MPI_Error_string(status, reason, &length);
      throw ExcInvalidInput(fmt::format("{}: rank {} cannot write the file ({}). Choose a folder "
                                        "that all ranks see, on a disk with room.",
                                        name, ranks.rank(), std::string_view(reason, length)));
    });
  }

  std::uint64_t
  sum_before(std::uint64_t count, const Communicator &ranks)
  {
    std::uint64_t sum = 0;
    MPI_Scan(&count, &sum, 1, MPI_UINT64_T, MPI_SUM, ranks.get());
    return sum - count;
  }
} // namespace ersatz
