#include "basis/checkpoint/notes.h"

#include "system/probe.h"

#include <ersatz/base/exceptions.h>

#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <limits>
#include <map>
#include <sstream>

// Each rank of each run appends to a file of its own, and later runs have higher numbers.

namespace ersatz
{
  namespace fs = std::filesystem;

  namespace
  {
    using Clock = std::chrono::steady_clock;

    constexpr std::size_t n_max_open_files = 64;

    double
    seconds_since(Clock::time_point start)
    {
      return std::chrono::duration<double>(Clock::now() - start).count();
    }
  } // namespace

  struct Notes::Book
  {
    [[nodiscard]] fs::path
    log_file(std::size_t number) const
    {
      return options.stem.string() + "log" + std::to_string(number);
    }

    [[nodiscard]] fs::path
    topic_file(RecordKey topic, unsigned int number) const
    {
      return options.stem.string() + fmt::format("rows{:014x}{}", topic, number);
    }

    /// The numbers of the earlier runs' files, in order.
    [[nodiscard]] Vector
    list_files() const
    {
      const std::string stem = options.stem.filename().string() + "log";
      std::set<double>  numbers;
      std::error_code   missing;
      for (const auto &entry : fs::directory_iterator(options.stem.parent_path(), missing))
        if (const std::string name = entry.path().filename().string(); name.rfind(stem, 0) == 0)
          if (unsigned int number = 0; std::istringstream(name.substr(stem.size())) >> number)
            numbers.insert(number);
      return {numbers.begin(), numbers.end()};
    }

    [[nodiscard]] RecordFile &
    earlier_file(std::size_t number)
    {
      if (open_files.size() >= n_max_open_files && open_files.count(number) == 0)
        open_files.clear();
      return open_files.try_emplace(number, log_file(number)).first->second;
    }

    void
    read_past(const Communicator &ranks)
    {
      Vector numbers = ranks.rank() == 0 ? list_files() : Vector();
      ranks.broadcast(numbers);
      own_number += numbers.empty() ? 0 : static_cast<std::size_t>(numbers.back()) + 1;

      // Each key, and then the number of its file.
      Vector list;
      ranks.throw_together([&] {
        for (std::size_t i = ranks.rank(); i < numbers.size(); i += ranks.size())
          for (const RecordKey key : earlier_file(static_cast<std::size_t>(numbers[i])).keys())
            list.insert(list.end(), {static_cast<double>(key), numbers[i]});
      });
      list = ranks.all_gather(list);
      for (std::size_t i = 0; i < list.size(); i += 2)
        {
          std::size_t &number = file_of_key[static_cast<RecordKey>(list[i])];
          number              = std::max(number, static_cast<std::size_t>(list[i + 1]));
        }
    }

    Options     options;
    bool        is_first_rank = false;
    std::size_t own_number    = 0;
    bool        is_open       = true;

    std::map<RecordKey, std::size_t>  file_of_key;
    std::map<std::size_t, RecordFile> open_files;

    std::map<RecordKey, Vector> waiting;
    std::optional<RecordFile>   own_file;

    Clock::time_point start     = Clock::now();
    Clock::time_point last_save = start;
  };

  Notes::Notes(Options options, const Communicator &ranks)
    : book(std::make_shared<Book>())
  {
    book->options       = std::move(options);
    book->is_first_rank = ranks.rank() == 0;
    book->own_number    = ranks.rank();
    if (book->options.has_past)
      book->read_past(ranks);
  }

  Notes
  Notes::about(const std::string &topic) const
  {
    Notes part     = *this;
    part.topic_key = key_of(topic_key, topic);
    return part;
  }

  std::optional<Vector>
  Notes::find(const std::string &key) const
  {
    if (!is_open())
      return std::nullopt;
    const auto found = book->file_of_key.find(key_of(topic_key, key));
    if (found == book->file_of_key.end())
      return std::nullopt;
    return book->earlier_file(found->second).find(found->first);
  }

  void
  Notes::put(const std::string &key, const Vector &values) const
  {
    if (is_open() && book->is_first_rank)
      put_own(key, values);
  }

  void
  Notes::put_own(const std::string &key, Vector values) const
  {
    if (!is_open())
      return;
    book->waiting[key_of(topic_key, key)] = std::move(values);
    if (seconds_since(book->last_save) >= seconds_between_saves())
      flush();
  }

  Vector
  Notes::recall(const std::string &key, const std::function<Vector()> &compute) const
  {
    if (std::optional<Vector> found = find(key))
      return std::move(*found);
    Vector values = compute();
    put(key, values);
    return values;
  }

  void
  Notes::flush() const
  {
    if (!is_open() || book->waiting.empty())
      return;
    try
      {
        book->options.prepare();
        if (!book->own_file)
          book->own_file.emplace(book->log_file(book->own_number));
        for (const auto &[key, values] : book->waiting)
          book->own_file->append(key, values);
      }
    catch (const ExcInvalidInput &)
      {
        // Other ranks cannot hear of it from here. A full disk is reported, to all, by the next
        // write that the build cannot do without.
        book->own_file.reset();
      }
    book->waiting.clear();
    book->last_save = Clock::now();
  }

  void
  Notes::close() const
  {
    if (!book)
      return;
    *book         = {};
    book->is_open = false;
  }

  bool
  Notes::is_open() const
  {
    return book && book->is_open;
  }

  double
  Notes::seconds_between_saves() const
  {
    return is_open() ? book->options.seconds_between_saves
                     : std::numeric_limits<double>::infinity();
  }

  bool
  Notes::is_long_run() const
  {
    return is_open() && seconds_since(book->start) >= seconds_between_saves();
  }

  std::optional<fs::path>
  Notes::file_to_read(unsigned int number) const
  {
    if (!is_open() || !book->options.has_past)
      return std::nullopt;
    return book->topic_file(topic_key, number);
  }

  std::optional<fs::path>
  Notes::file_to_write(unsigned int number) const
  {
    if (!is_open() || !book->is_first_rank)
      return std::nullopt;
    book->options.prepare();
    flush();
    return book->topic_file(topic_key, number);
  }

  std::string
  digest(ConstView values)
  {
    const Matrix packed(values);
    return fmt::format("{:x}", key_of(0, "", {packed.data(), packed.data() + packed.size()}));
  }

  std::string
  signature(ConstView rows, const FieldLayout &layout, const Communicator &group)
  {
    const Matrix products = dot_products(rows, probe_vector(layout), group);
    double       sum      = 0;
    for (std::size_t i = 0; i < rows.n_rows; ++i)
      sum += products(i, 0) * std::sqrt(static_cast<double>(rows.n_rows + i));
    return fmt::format("{} rows, {:.6e}", rows.n_rows, sum);
  }
} // namespace ersatz
