#include "base/table_layout.h"

#include <ersatz/base/threads.h>

#include <condition_variable>
#include <mutex>

namespace ersatz
{
  namespace
  {
    /// Lets numbered jobs finish in their order, and stops them at the first failure.
    class Turns
    {
    public:
      /// Runs @p finish when the jobs before @p job have finished, unless one of them failed.
      /// @return Whether to go on.
      bool
      take(std::size_t job, const std::function<void()> &finish)
      {
        std::unique_lock<std::mutex> lock(mutex);
        changed.wait(lock, [&] { return n_finished == job; });
        try
          {
            if (!failure)
              finish();
          }
        catch (...)
          {
            failure = std::current_exception();
          }
        ++n_finished;
        changed.notify_all();
        return !failure;
      }

      std::exception_ptr failure;

    private:
      std::mutex              mutex;
      std::condition_variable changed;
      std::size_t             n_finished = 0;
    };
  } // namespace

  void
  TableReader::transform(unsigned int                                 n_threads,
                         const Transformation                        &make_text,
                         const std::function<void(std::string_view)> &write)
  {
    std::mutex  input_mutex;
    std::size_t n_chunks = 0;
    Turns       turns;

    const auto do_chunk = [&](TableRows &rows, std::string &text) {
      std::size_t        chunk = 0;
      std::exception_ptr failure;
      try
        {
          std::unique_lock<std::mutex> lock(input_mutex);
          chunk               = n_chunks++;
          const bool has_rows = take(rows);
          lock.unlock();
          text.clear();
          if (has_rows)
            {
              parse(rows);
              make_text(rows, text);
            }
        }
      catch (...)
        {
          failure = std::current_exception();
        }
      const bool go_on = turns.take(chunk, [&] {
        if (failure)
          std::rethrow_exception(failure);
        write(text);
      });
      return go_on && rows.size() > 0;
    };

    // A short table starts no thread. Nor does a dialogue through a pipe, where a thread that waits
    // for the next row would hold up the report of a bad one.
    TableRows   first_rows;
    std::string first_text;
    bool        go_on = true;
    do
      go_on = do_chunk(first_rows, first_text);
    while (go_on && first_rows.size() < max_chunk_rows && first_rows.raw.size() < max_chunk_bytes);

    const unsigned int n_workers = go_on ? resolve_n_threads(n_threads) : 0;
    for_each_chunk(n_workers, 1, n_workers, [&](std::size_t, std::size_t) {
      TableRows   rows;
      std::string text;
      while (do_chunk(rows, text))
        {}
    });
    if (turns.failure)
      std::rethrow_exception(turns.failure);
  }
} // namespace ersatz
