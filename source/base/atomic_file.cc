#include <ersatz/base/atomic_file.h>
#include <ersatz/base/exceptions.h>

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>

namespace ersatz
{
  namespace fs = std::filesystem;

  namespace
  {
    /// A hidden name beside @p target that this process has not used before.
    fs::path
    fresh_name_beside(const fs::path &target)
    {
      static std::atomic<unsigned int> n_names = 0;
      return target.parent_path() /
             fmt::format(".ersatz-{}-{}{}", ::getpid(), n_names++, target.extension().string());
    }

    /// Makes a rename durable. Some file systems cannot sync a folder, which loses no data.
    void
    sync_folder_of(const fs::path &file)
    {
      const int folder = ::open(file.parent_path().c_str(), O_RDONLY | O_CLOEXEC);
      if (folder < 0)
        return;
      ::fsync(folder);
      ::close(folder);
    }

    /// Keeps a file's contents under a second name, so that replacing it can be undone.
    struct Backup
    {
      explicit Backup(const fs::path &file)
        : original(file)
        , copy(fresh_name_beside(file))
        , existed(::link(file.c_str(), copy.c_str()) == 0 || errno != ENOENT)
      {}

      void
      restore() const
      {
        if (existed)
          ::rename(copy.c_str(), original.c_str());
        else
          ::unlink(original.c_str());
      }

      fs::path original;
      fs::path copy;
      bool     existed;
    };
  } // namespace

  AtomicFile::AtomicFile(const fs::path &path)
    : name(path)
  {
    struct stat old;
    const bool  exists = ::stat(path.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
      {
        temporary  = path;
        descriptor = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
        if (descriptor < 0)
          refuse(errno);
        return;
      }
    if (exists && ::access(path.c_str(), W_OK) != 0)
      refuse(errno);
    create_temporary();
    if (exists)
      ::fchmod(descriptor, old.st_mode & 0777);
  }

  AtomicFile::~AtomicFile()
  {
    if (descriptor >= 0)
      ::close(descriptor);
    if (is_pending)
      ::unlink(temporary.c_str());
  }

  void
  AtomicFile::create_temporary()
  {
    std::error_code error;
    target = fs::weakly_canonical(fs::absolute(name, error), error);
    if (error || !target.has_filename())
      refuse(error ? error.value() : ENOENT);
    do
      {
        temporary  = fresh_name_beside(target);
        descriptor = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor < 0 && errno == EEXIST);
    if (descriptor < 0)
      refuse(errno);
    is_pending = true;
  }

  void
  AtomicFile::write(std::string_view bytes)
  {
    while (!bytes.empty())
      {
        const ssize_t n_written = ::write(descriptor, bytes.data(), bytes.size());
        if (n_written >= 0)
          bytes.remove_prefix(n_written);
        else if (errno != EINTR)
          refuse(errno);
      }
  }

  const fs::path &
  AtomicFile::temporary_path() const
  {
    return temporary;
  }

  void
  AtomicFile::sync()
  {
    if (::fsync(descriptor) != 0 && errno != EINVAL)
      refuse(errno);
  }

  void
  AtomicFile::commit()
  {
    commit_together({this});
  }

  void
  AtomicFile::commit_together(const std::vector<AtomicFile *> &files)
  {
    std::vector<AtomicFile *> pending;
    for (AtomicFile *file : files)
      if (file->is_pending)
        {
          file->sync();
          pending.push_back(file);
        }

    std::vector<Backup> backups;
    for (std::size_t i = 0; i + 1 < pending.size(); ++i)
      backups.emplace_back(pending[i]->target);

    std::size_t n_renamed = 0;
    while (n_renamed < pending.size() &&
           ::rename(pending[n_renamed]->temporary.c_str(), pending[n_renamed]->target.c_str()) == 0)
      pending[n_renamed++]->is_pending = false;
    const int  error  = errno;
    const bool failed = n_renamed < pending.size();

    for (std::size_t i = 0; i < backups.size(); ++i)
      {
        if (failed && i < n_renamed)
          backups[i].restore();
        ::unlink(backups[i].copy.c_str());
      }
    if (failed)
      pending[n_renamed]->refuse(error);
    for (const AtomicFile *file : pending)
      sync_folder_of(file->target);
  }

  void
  AtomicFile::refuse(int error) const
  {
    const bool is_full = error == ENOSPC || error == EDQUOT || error == EFBIG;
    throw ExcInvalidInput(fmt::format("Cannot write \"{}\": {}. {}", name.string(),
                                      std::generic_category().message(error),
                                      is_full ? "Free some space, or write to another disk."
                                              : "Name a file in a folder that you may write to."));
  }

  void
  write_file(const fs::path &path, std::string_view bytes)
  {
    AtomicFile file(path);
    file.write(bytes);
    file.commit();
  }
} // namespace ersatz
