#pragma once

#include "basis/checkpoint/record_file.h"

#include <ersatz/system/high_fidelity_model.h>

namespace ersatz
{
  /**
   * Results that a build notes down under a key, so that a resumed build need not find them again.
   * They wait in memory and are appended to a file every few seconds, so a quick build writes none.
   *
   * A key must say all that its result depends on, beyond the problem. Only the notes of earlier
   * runs are found, and every rank finds the same. A note that was cut short, or could not be
   * written, is absent. Nothing but the constructor communicates.
   *
   * This is a handle: copies add to the same notes.
   */
  class Notes
  {
  public:
    /// Where notes are kept, and how often.
    struct Options
    {
      /// The names of the files start with this.
      std::filesystem::path stem;

      double seconds_between_saves = 0;

      /// Whether the files that are there are this build's.
      bool has_past = false;

      /// Called before anything is written, to make the folder.
      std::function<void()> prepare = [] {};
    };

    /// Notes that keep and find nothing.
    Notes() = default;

    /// Collective over all the @p ranks of a build.
    Notes(Options options, const Communicator &ranks);

    /// The same notes, with @p topic as a part of every key.
    [[nodiscard]] Notes
    about(const std::string &topic) const;

    /// The last that was noted under @p key.
    [[nodiscard]] std::optional<Vector>
    find(const std::string &key) const;

    /// For a result that all ranks have.
    void
    put(const std::string &key, const Vector &values) const;

    /// For one that this rank alone is to write.
    void
    put_own(const std::string &key, Vector values) const;

    /// What is found under @p key, or else what @p compute gives on all ranks, which is noted.
    [[nodiscard]] Vector
    recall(const std::string &key, const std::function<Vector()> &compute) const;

    /// Writes now what this rank has waiting.
    void
    flush() const;

    /// From now on nothing is kept or found.
    void
    close() const;

    [[nodiscard]] bool
    is_open() const;

    /// Infinite unless the notes are open.
    [[nodiscard]] double
    seconds_between_saves() const;

    /// Whether this run has lasted for that long.
    [[nodiscard]] bool
    is_long_run() const;

  private:
    friend class KeptRows;
    struct Book;

    /// A file for this topic's larger results, if an earlier run can have written it.
    [[nodiscard]] std::optional<std::filesystem::path>
    file_to_read(unsigned int number) const;

    /// The same file, on the one rank that is to write it.
    [[nodiscard]] std::optional<std::filesystem::path>
    file_to_write(unsigned int number) const;

    std::shared_ptr<Book> book;
    RecordKey             topic_key = 0;
  };

  struct ReductionOptions;

  /// Those of `options.checkpoint`, if that is set.
  [[nodiscard]] Notes
  notes_of(const ReductionOptions &options);

  /// For keys: a text that changes with any bit of @p values.
  [[nodiscard]] std::string
  digest(ConstView values);

  /// For keys: a text that changes with distributed @p rows, but hardly ever with their rounding or
  /// the number of ranks. Collective over @p group.
  [[nodiscard]] std::string
  signature(ConstView rows, const FieldLayout &layout, const Communicator &group);
} // namespace ersatz
