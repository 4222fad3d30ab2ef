#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>

namespace ersatz::tests
{
  /// The folder of public meshes and reference problems, which may not exist.
  inline const std::filesystem::path shared_folder = ERSATZ_SHARED_DIR;

  inline const std::filesystem::path source_folder = ERSATZ_SOURCE_DIR;

  /// An empty folder of this process that is removed with the object.
  class ScratchFolder
  {
  public:
    ScratchFolder()
    {
      std::string name = std::filesystem::temp_directory_path() / "ersatz-test-XXXXXX";
      if (::mkdtemp(name.data()) == nullptr)
        throw std::runtime_error("Cannot create " + name);
      path = name;
    }

    ScratchFolder(const ScratchFolder &) = delete;

    ~ScratchFolder()
    {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }

    std::filesystem::path
    write(const std::string &name, const std::string &contents) const
    {
      std::ofstream(path / name, std::ios::binary) << contents;
      return path / name;
    }

    std::filesystem::path path;
  };
} // namespace ersatz::tests
