#include "base/input_file.h"

#include <ersatz/base/exceptions.h>

#include <fmt/core.h>

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace ersatz
{
  InputFile::InputFile(const std::filesystem::path &path)
    : name('"' + path.string() + '"')
    , descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC))
  {
    if (descriptor < 0)
      refuse(errno);
  }

  InputFile::InputFile()
    : name("standard input")
    , descriptor(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0))
  {
    if (descriptor < 0)
      refuse(errno);
  }

  InputFile::~InputFile()
  {
    if (mapping != nullptr)
      ::munmap(mapping, mapping_size);
    ::close(descriptor);
  }

  bool
  InputFile::append_to(std::string &bytes, std::size_t n_max_bytes)
  {
    const std::size_t old_size = bytes.size();
    bytes.resize(old_size + n_max_bytes);
    ssize_t n_read = 0;
    while ((n_read = ::read(descriptor, bytes.data() + old_size, n_max_bytes)) < 0)
      if (errno != EINTR)
        refuse(errno);
    bytes.resize(old_size + n_read);
    return n_read > 0;
  }

  bool
  InputFile::wait_for_bytes(int milliseconds) const
  {
    pollfd request = {descriptor, POLLIN, 0};
    return ::poll(&request, 1, milliseconds) != 0;
  }

  std::size_t
  InputFile::size() const
  {
    struct stat status;
    if (::fstat(descriptor, &status) != 0)
      refuse(errno);
    if (S_ISDIR(status.st_mode))
      refuse(EISDIR);
    return S_ISREG(status.st_mode) ? status.st_size : 0;
  }

  std::string_view
  InputFile::map()
  {
    if (mapping == nullptr && (mapping_size = size()) > 0)
      {
        void *address = ::mmap(nullptr, mapping_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (address == MAP_FAILED)
          refuse(errno);
        mapping = address;
      }
    return {static_cast<const char *>(mapping), mapping_size};
  }

  void
  InputFile::refuse(int error) const
  {
    throw ExcInvalidInput(fmt::format("Cannot read {}: {}. Check the file's name and permissions.",
                                      name, std::generic_category().message(error)));
  }
} // namespace ersatz
