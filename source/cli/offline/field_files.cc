#include "cli/offline/field_files.h"

#include "cli/offline/ranks.h"

#include <fmt/core.h>

#include <cstdlib>

namespace ersatz::cli
{
  namespace fs = std::filesystem;

  namespace
  {
    void
    refuse_if(const std::error_code &error, const fs::path &path)
    {
      if (error)
        throw ExcInvalidInput(
          fmt::format("Cannot write \"{}\": {}. Name a file in a folder that you may write to.",
                      path.string(), error.message()));
    }
  } // namespace

  FieldFiles::FieldFiles(fs::path path, std::size_t n_table_rows)
    : name(std::move(path))
    , n_rows(n_table_rows)
  {
    if (name.empty())
      return;
    if (name.extension() != ".vtu")
      throw ExcInvalidInput(fmt::format(
        "--field: \"{}\" would be a VTU file. Give it the ending .vtu.", name.string()));
    on_first_rank(world(), [&] {
      const AtomicFile trial(name);
      if (n_rows <= 1)
        return;
      waiting_folder = name.parent_path() / ".ersatz-XXXXXX";
      if (::mkdtemp(waiting_folder.data()) == nullptr)
        refuse_if({errno, std::generic_category()}, name);
    });
    world().broadcast(waiting_folder);
  }

  FieldFiles::~FieldFiles()
  {
    std::error_code ignored;
    if (!waiting_folder.empty() && is_speaker())
      fs::remove_all(waiting_folder, ignored);
  }

  std::string
  FieldFiles::numbered_name(std::size_t row) const
  {
    const std::size_t n_digits = std::max<std::size_t>(4, std::to_string(n_rows).size());
    return fmt::format("{}-{:0{}}.vtu", name.stem().string(), row + 1, n_digits);
  }

  FieldPaths
  FieldFiles::paths() const
  {
    if (name.empty())
      return {};
    return [this](std::size_t row) {
      return waiting_folder.empty() ? name : fs::path(waiting_folder) / numbered_name(row);
    };
  }

  void
  FieldFiles::commit() const
  {
    on_first_rank(world(), [&] {
      for (std::size_t row = 0; !waiting_folder.empty() && row < n_rows; ++row)
        {
          const fs::path  target = name.parent_path() / numbered_name(row);
          std::error_code error;
          fs::rename(paths()(row), target, error);
          refuse_if(error, target);
        }
    });
  }
} // namespace ersatz::cli
