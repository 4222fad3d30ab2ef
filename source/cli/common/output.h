#pragma once

#include <ersatz/base/atomic_file.h>

#include <optional>
#include <string>

namespace ersatz::cli
{
  /// Writes to standard output. @throws ExcInvalidInput if that fails, as on a full disk.
  void
  print(std::string_view text);

  /// The same, and ends the last line unless @p text does.
  void
  print_line(std::string_view text);

  /// Writes `ersatz: ` and a line to standard error.
  void
  print_message(std::string_view text);

  /// @throws ExcInvalidInput if writing to @p output would replace the file @p input.
  void
  refuse_to_overwrite(const std::string &output, const std::string &input);

  /// The same for the file @p model and for its basis file.
  void
  refuse_to_overwrite_model(const std::string &output, const std::string &model);

  /// Where a verb's result goes: standard output, or a file that appears whole at commit().
  class Output
  {
  public:
    /// An empty @p path or `-` stands for standard output.
    explicit Output(const std::string &path);
    ~Output();

    void
    write(std::string_view text);
    void
    commit();

  private:
    std::optional<AtomicFile> file;
  };
} // namespace ersatz::cli
