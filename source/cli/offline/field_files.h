#pragma once

#include <ersatz/workflow/simulation.h>

namespace ersatz::cli
{
  /**
   * The files of `--field OUT.vtu`: that name for one row, and `OUT-0001.vtu` and so on for
   * several. Those wait in a hidden folder until commit(), so that a bad row leaves none. All is
   * collective.
   */
  class FieldFiles
  {
  public:
    /// Makes sure that they can be written. An empty @p path asks for none.
    FieldFiles(std::filesystem::path path, std::size_t n_table_rows);
    FieldFiles(const FieldFiles &) = delete;
    ~FieldFiles();

    /// Empty if none are asked for.
    [[nodiscard]] FieldPaths
    paths() const;

    void
    commit() const;

  private:
    [[nodiscard]] std::string
    numbered_name(std::size_t row) const;

    std::filesystem::path name;
    std::size_t           n_rows;
    std::string           waiting_folder;
  };
} // namespace ersatz::cli
