#pragma once

#include <ersatz/base/exceptions.h>

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace dealii
{
  class ParameterHandler;
}

namespace ersatz::internal
{
  /// The value that a user gave an entry.
  struct Setting
  {
    std::string value;

    /// Such as `beam.prm, line 12, Material/Conductivity`.
    std::string origin;
  };

  /// What @p work returns. If it refuses its input, @p origin is put before the message.
  template <typename Work>
  auto
  at_origin(const std::string &origin, const Work &work)
  {
    try
      {
        return work();
      }
    catch (const ExcInvalidInput &refusal)
      {
        throw ExcInvalidInput(origin + ": " + refusal.what());
      }
  }

  /// The text of a problem file, less any byte-order mark, in UTF-8 if it was in UTF-16.
  [[nodiscard]] std::string
  read_problem_text(const std::filesystem::path &path);

  /// @p text without the quotes around it, if it has any.
  [[nodiscard]] std::string
  unquote(std::string_view text);

  /**
   * The entries of a problem file as text, by paths such as `Mesh/Degree`.
   *
   * A ParameterHandler declares, checks, holds and lists them. Statements reach it one by one, as
   * its own reader tells no entry's line and knows only one spelling of each name.
   */
  class ProblemEntries
  {
  public:
    ProblemEntries();
    ~ProblemEntries();

    /// Reads statements; `include` looks in @p folder. Origins cite lines if @p cite_lines.
    void
    read(std::string_view             text,
         const std::string           &name,
         const std::filesystem::path &folder,
         bool                         cite_lines = true);

    /// Applies `Section/Entry=value`.
    void
    apply(const std::string &setting);

    /// Nothing if the entry is left to its default.
    [[nodiscard]] std::optional<Setting>
    find(const std::string &path) const;

    /// The entries that are not left to their defaults, as a problem file.
    [[nodiscard]] std::string
    changes() const;

    /// All entries with their documentation, as a problem file.
    [[nodiscard]] std::string
    listing() const;

  private:
    void
    set(const std::string &path, const std::string &value, const std::string &place);

    void
    include(const std::filesystem::path &path, const std::string &place);

    std::unique_ptr<dealii::ParameterHandler> handler;
    std::map<std::string, std::string>        origins;
    std::string                               section;
    unsigned int                              n_included_files = 0;
  };
} // namespace ersatz::internal
