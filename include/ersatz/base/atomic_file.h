#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace ersatz
{
  /**
   * A file that is replaced whole or not at all. The bytes go to a temporary file in the same
   * folder, which commit() syncs and renames, and which is removed if commit() is never reached.
   * A symbolic link is followed. A device or a pipe cannot be replaced, and is written directly.
   *
   * Every function throws ExcInvalidInput with the system's reason, such as a full disk.
   */
  class AtomicFile
  {
  public:
    explicit AtomicFile(const std::filesystem::path &path);
    AtomicFile(const AtomicFile &) = delete;
    ~AtomicFile();

    AtomicFile &
    operator=(const AtomicFile &) = delete;

    /// Appends @p bytes. Nothing is buffered, so pass large pieces.
    void
    write(std::string_view bytes);

    /// Where another library may write by name instead. It has the final name's ending.
    [[nodiscard]] const std::filesystem::path &
    temporary_path() const;

    void
    commit();

    /// Replaces all of @p files, in order. If one fails, those before it get their old contents
    /// back, where the file system has hard links.
    static void
    commit_together(const std::vector<AtomicFile *> &files);

  private:
    void
    create_temporary();
    void
    sync();
    [[noreturn]] void
    refuse(int error) const;

    std::filesystem::path name;
    std::filesystem::path target;
    std::filesystem::path temporary;
    int                   descriptor = -1;
    bool                  is_pending = false;
  };

  /// Replaces @p path by @p bytes through an AtomicFile.
  void
  write_file(const std::filesystem::path &path, std::string_view bytes);
} // namespace ersatz
