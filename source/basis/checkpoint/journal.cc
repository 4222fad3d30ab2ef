#include "basis/checkpoint/journal.h"

#include "basis/side_by_side.h"

#include <ersatz/base/exceptions.h>

#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <cstring>

namespace ersatz
{
  namespace
  {
    /// Network file systems lose writes from two machines to one page.
    constexpr std::size_t page_size = 4096;
  } // namespace

  Journal::Journal(std::filesystem::path file,
                   std::size_t           n_numbers_per_record,
                   const FieldLayout    &layout,
                   const Communicator   &group)
    : path(std::move(file))
    , n_numbers(n_numbers_per_record)
    , ranks(group)
    , order(layout, group)
  {
    on_first_rank(ranks, [&] { open(); });
  }

  Journal::~Journal()
  {
    if (descriptor >= 0)
      ::close(descriptor);
  }

  void
  Journal::open()
  {
    buffer.resize(1 + n_numbers + order.size());
    if (path.empty())
      {
        std::string name = std::filesystem::temp_directory_path() / "ersatz-XXXXXX";
        descriptor       = ::mkstemp(name.data());
        path             = name;
        if (descriptor >= 0)
          ::unlink(name.c_str());
      }
    else
      descriptor = ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0)
      fail();
  }

  void
  Journal::fail() const
  {
    throw ExcInvalidInput(fmt::format("{}: cannot keep the solves there: {}. Free some space, or "
                                      "choose another folder.",
                                      path.string(), std::strerror(errno)));
  }

  std::uint64_t
  Journal::checksum(std::size_t index) const
  {
    return XXH3_64bits_withSeed(buffer.data() + 1, (buffer.size() - 1) * sizeof(double), index);
  }

  std::size_t
  Journal::place_of(std::size_t index) const
  {
    return index * ((buffer.size() * sizeof(double) + page_size - 1) / page_size * page_size);
  }

  void
  Journal::erase_from(std::size_t index)
  {
    on_first_rank(ranks, [&] {
      if (::ftruncate(descriptor, static_cast<off_t>(place_of(index))) != 0)
        fail();
    });
  }

  template <typename Transfer>
  bool
  Journal::move_buffer(std::size_t index, Transfer transfer)
  {
    const std::size_t n_bytes = buffer.size() * sizeof(double);
    const std::size_t place   = place_of(index);
    for (std::size_t done = 0; done < n_bytes;)
      {
        const ssize_t moved = transfer(descriptor, reinterpret_cast<char *>(buffer.data()) + done,
                                       n_bytes - done, static_cast<off_t>(place + done));
        if (moved > 0)
          done += moved;
        else if (moved == 0 || errno != EINTR)
          return false;
      }
    return true;
  }

  void
  Journal::write(std::size_t index, const Vector &numbers, const double *owned)
  {
    const bool is_root = ranks.rank() == 0;
    order.gather(owned, is_root ? buffer.data() + 1 + n_numbers : nullptr);
    on_first_rank(ranks, [&] {
      std::copy(numbers.begin(), numbers.end(), buffer.begin() + 1);
      const std::uint64_t sum = checksum(index);
      std::memcpy(buffer.data(), &sum, sizeof(sum));
      if (!move_buffer(index, ::pwrite))
        fail();
    });
  }

  bool
  Journal::read(std::size_t index, Vector &numbers, double *owned)
  {
    const bool is_root  = ranks.rank() == 0;
    bool       is_whole = is_root && move_buffer(index, ::pread);
    if (is_whole)
      {
        const std::uint64_t sum = checksum(index);
        is_whole                = std::memcmp(buffer.data(), &sum, sizeof(sum)) == 0;
      }
    if (ranks.max(is_whole ? 1 : 0) == 0)
      return false;

    if (is_root)
      numbers.assign(buffer.data() + 1, buffer.data() + 1 + n_numbers);
    ranks.broadcast(numbers);
    order.scatter(is_root ? buffer.data() + 1 + n_numbers : nullptr, owned);
    return true;
  }
} // namespace ersatz
