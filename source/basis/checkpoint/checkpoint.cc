#include "basis/checkpoint/fingerprint.h"
#include "basis/checkpoint/kept_rows.h"
#include "basis/side_by_side.h"

#include <ersatz/base/archive.h>
#include <ersatz/basis/checkpoint.h>
#include <ersatz/basis/reduce.h>
#include <ersatz/system/affine_system.h>

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace ersatz
{
  namespace fs = std::filesystem;

  namespace
  {
    /// In the order of Checkpoint::Part, and then what comes with them.
    constexpr std::array<const char *, 7> file_names = {
      "greedy", "solves", "snapshots", "untrained.ersatz", "training", "notes", "untrained.basis"};
    constexpr const char *identity_name = "identity";
    constexpr const char *label_mark    = ".part-";

    constexpr const char *snapshots_name =
      file_names[static_cast<std::size_t>(Checkpoint::Part::snapshots)];

    using NameTest = bool (*)(const std::string &);

    bool
    is_of_snapshots(const std::string &name)
    {
      return name.substr(0, name.find(label_mark)) == snapshots_name;
    }

    /// Notes always have a label, so a plain "notes" is somebody else's.
    bool
    is_of_any_part(const std::string &name)
    {
      return name != file_names[static_cast<std::size_t>(Checkpoint::Part::notes)] &&
             std::count(file_names.begin(), file_names.end(),
                        name.substr(0, name.find(label_mark))) > 0;
    }

    /// A kill can leave an AtomicFile's temporary behind.
    bool
    is_temporary(const std::string &name)
    {
      return name.rfind(".ersatz-", 0) == 0;
    }

    std::vector<fs::path>
    files_in(const fs::path &folder, NameTest is_wanted)
    {
      std::vector<fs::path> files;
      std::error_code       missing;
      for (const fs::directory_entry &entry : fs::directory_iterator(folder, missing))
        if (is_wanted(entry.path().filename().string()))
          files.push_back(entry.path());
      return files;
    }

    double
    bytes_of_snapshots(const fs::path &folder)
    {
      double          n_bytes = 0;
      std::error_code missing;
      for (const fs::path &file : files_in(folder, is_of_snapshots))
        if (const std::uintmax_t size = fs::file_size(file, missing); !missing)
          n_bytes += static_cast<double>(size);
      return n_bytes;
    }

    /// A forgotten `--resume` must not cost hours.
    void
    refuse_to_discard_long_work(const fs::path &folder)
    {
      std::error_code          missing;
      const fs::file_time_type start = fs::last_write_time(folder / identity_name, missing);
      if (missing)
        return;
      for (const fs::path &file : files_in(folder, is_of_any_part))
        if (const fs::file_time_type last = fs::last_write_time(file, missing);
            !missing && last > start + std::chrono::minutes(10))
          throw ExcInvalidInput(
            fmt::format("{}: this holds over ten minutes' work of a build that was stopped. Go on "
                        "with --resume, or remove the folder to start afresh.",
                        folder.string()));
    }

    bool
    exists_for_all(const fs::path &path, const Communicator &ranks)
    {
      std::error_code ignored;
      return ranks.max(ranks.rank() == 0 && fs::exists(path, ignored) ? 1 : 0) > 0;
    }

    /// Leaves whatever ersatz did not write.
    void
    remove_files(const fs::path &folder, NameTest is_ours)
    {
      std::error_code ignored;
      fs::remove(folder / identity_name, ignored);
      for (const NameTest is_wanted : {is_ours, &is_temporary})
        for (const fs::path &file : files_in(folder, is_wanted))
          fs::remove(file, ignored);
    }

    void
    remove_folder(const fs::path &folder, NameTest is_ours)
    {
      remove_files(folder, is_ours);
      std::error_code ignored;
      if (fs::is_directory(fs::symlink_status(folder, ignored)))
        fs::remove(folder, ignored);
    }

    /// What ersatz wrote about @p folder, if it did and the file is whole.
    std::optional<ArchiveReader>
    identity_in(const fs::path &folder, const char *kind)
    {
      try
        {
          return ArchiveReader(folder / identity_name, kind);
        }
      catch (const ExcInvalidInput &)
        {
          return std::nullopt;
        }
    }
  } // namespace

  /// Its functions are for the first rank alone.
  struct Checkpoint::State
  {
    State(fs::path checkpoint_folder, Communicator communicator, std::string problem_identity)
      : folder(std::move(checkpoint_folder))
      , snapshot_folder(folder)
      , ranks(std::move(communicator))
      , identity(std::move(problem_identity))
    {}

    State(const State &) = delete;

    ~State()
    {
      notes.close();
    }

    [[noreturn]] void
    refuse(const char *cause) const
    {
      throw ExcInvalidInput(
        fmt::format("{}: {}, or remove the folder to start afresh.", folder.string(), cause));
    }

    void
    read_identity()
    {
      const std::optional<ArchiveReader> found = identity_in(folder, "checkpoint");
      if (!found)
        refuse("its file \"identity\" is damaged or of a later version, so nothing shows which "
               "problem the work is for. Restore that file");
      const ArchiveReader &earlier = *found;
      if (earlier.text("identity") != identity)
        refuse("this checkpoint was made for another problem or mesh, or by another version of "
               "ersatz. Undo the change");
      if (earlier.has("fingerprint"))
        earlier_fingerprint = earlier.vector("fingerprint");
      was_begun_afresh = !earlier.has("was_told_to_resume");
      is_begun         = true;
    }

    /// The file keeps the time at which the work began.
    void
    write_identity()
    {
      std::error_code error;
      if (!is_begun)
        {
          remove_files(folder, is_of_any_part);
          if (fs::create_directory(folder, error); error)
            throw ExcInvalidInput(fmt::format("Cannot create the checkpoint folder \"{}\": {}. "
                                              "Choose another name for the model.",
                                              folder.string(), error.message()));
        }
      const fs::file_time_type start = fs::last_write_time(folder / identity_name, error);
      ArchiveWriter            archive("checkpoint");
      archive.put_text("identity", identity);
      if (fingerprint)
        archive.put("fingerprint", fingerprint->values());
      if (!was_begun_afresh)
        archive.put_number("was_told_to_resume", 1);
      archive.save(folder / identity_name);
      if (!error)
        fs::last_write_time(folder / identity_name, start, error);
      is_begun = true;
    }

    /// For the notes of the set-up. What fails here is reported by attach().
    void
    try_to_begin()
    {
      try
        {
          if (!is_begun && ranks.rank() == 0)
            write_identity();
        }
      catch (const ExcInvalidInput &)
        {
          is_begun = false;
        }
    }

    [[nodiscard]] bool
    has_snapshots_in(const fs::path &store) const
    {
      const std::optional<ArchiveReader> kept = identity_in(store, "snapshots");
      return kept && kept->text("identity") == identity &&
             fingerprint->has_space_of(kept->vector("fingerprint"));
    }

    void
    move_snapshots_to(const fs::path &store) const
    {
      const auto failure = [&](const std::string &cause) {
        return ExcInvalidInput(
          fmt::format("{}: {}. Move it away to have snapshots kept.", store.string(), cause));
      };
      std::error_code error;
      if (identity_in(store, "snapshots"))
        remove_files(store, is_of_snapshots);
      else if (fs::exists(store / identity_name, error) ||
               !files_in(store, is_of_snapshots).empty())
        throw failure("this holds files that are damaged or not from ersatz");
      if (fs::create_directory(store, error); error)
        throw failure(error.message());

      ArchiveWriter archive("snapshots");
      archive.put_text("identity", identity);
      archive.put("fingerprint", fingerprint->values());
      archive.save(store / identity_name);
      for (const fs::path &file : files_in(folder, is_of_snapshots))
        {
          if (fs::rename(file, store / file.filename(), error);
              error == std::errc::cross_device_link)
            fs::copy_file(file, store / file.filename(), error);
          if (error)
            throw failure(error.message());
        }
    }

    fs::path     folder;
    fs::path     snapshot_folder;
    Communicator ranks;
    std::string  identity;
    Notes        notes;

    bool goes_on              = false;
    bool goes_on_after_set_up = false;
    bool was_begun_afresh     = true;

    std::optional<Fingerprint> fingerprint;

    // On the first rank.
    bool   is_begun = false;
    Vector earlier_fingerprint;
  };

  Checkpoint::Checkpoint(fs::path           checkpoint_folder,
                         HighFidelityModel &high_fidelity,
                         Communicator       communicator,
                         const std::string &identity,
                         bool               resume)
    : Checkpoint(std::move(checkpoint_folder), std::move(communicator), identity, resume)
  {
    attach(high_fidelity);
  }

  Checkpoint::Checkpoint(fs::path           checkpoint_folder,
                         Communicator       communicator,
                         const std::string &identity,
                         bool               resume,
                         double             seconds_between_saves)
    : state(
        std::make_shared<State>(std::move(checkpoint_folder), std::move(communicator), identity))
  {
    const Communicator &ranks = state->ranks;
    state->goes_on            = resume && exists(state->folder, ranks);
    state->was_begun_afresh   = !resume;
    on_first_rank(ranks, [&] {
      if (state->goes_on)
        state->read_identity();
      else
        refuse_to_discard_long_work(state->folder);
    });
    state->was_begun_afresh     = ranks.max(state->was_begun_afresh ? 1 : 0) > 0;
    state->goes_on_after_set_up = ranks.max(state->earlier_fingerprint.empty() ? 0 : 1) > 0;
    state->notes = Notes({file(Part::notes).string() + label_mark, seconds_between_saves,
                          state->goes_on, [own = state.get()] { own->try_to_begin(); }},
                         ranks);
  }

  void
  Checkpoint::attach(HighFidelityModel &high_fidelity)
  {
    AffineSystem *system = high_fidelity.affine_system();
    if (system != nullptr)
      solve_liftings(*system, state->notes);
    const Fingerprint &fingerprint =
      state->fingerprint.emplace(Fingerprint::of_equation(high_fidelity));
    on_first_rank(state->ranks, [&] {
      if (!state->goes_on_after_set_up)
        state->write_identity();
      else if (!fingerprint.matches(state->earlier_fingerprint, Fingerprint::same_problem))
        state->refuse(
          fingerprint.is_interpolated()
            ? "this checkpoint was made for another problem, or for another tolerance, which the "
              "interpolation depends on. Undo the change until the build has ended"
            : "this checkpoint was made for another problem or mesh. Undo the change");
    });
    // A new search on other ranks could choose other points, and all that follows rests on them.
    if (fingerprint.is_interpolated())
      state->notes.flush();
  }

  bool
  Checkpoint::goes_on() const
  {
    return state->goes_on;
  }

  bool
  Checkpoint::goes_on_after_set_up() const
  {
    return state->goes_on_after_set_up;
  }

  bool
  Checkpoint::was_begun_afresh() const
  {
    return state->was_begun_afresh;
  }

  void
  Checkpoint::use_snapshots(const fs::path &store)
  {
    bool is_usable = false;
    on_first_rank(state->ranks, [&] {
      is_usable = state->has_snapshots_in(store) &&
                  bytes_of_snapshots(store) >= bytes_of_snapshots(state->folder);
    });
    if (state->ranks.max(is_usable ? 1 : 0) > 0)
      state->snapshot_folder = store;
  }

  double
  Checkpoint::leave_snapshots(const fs::path &store, bool are_worth_keeping) const
  {
    const bool are_moved =
      are_worth_keeping && state->snapshot_folder != store && has(Part::snapshots);
    double n_bytes = 0;
    on_first_rank(state->ranks, [&] {
      if (are_moved)
        state->move_snapshots_to(store);
      if (state->has_snapshots_in(store))
        n_bytes = bytes_of_snapshots(store);
      if (n_bytes == 0 && identity_in(store, "snapshots"))
        remove_folder(store, is_of_snapshots);
    });
    return state->ranks.max(n_bytes);
  }

  const Notes &
  Checkpoint::notes() const
  {
    return state->notes;
  }

  Notes
  notes_of(const ReductionOptions &options)
  {
    return options.checkpoint ? options.checkpoint->notes() : Notes();
  }

  bool
  Checkpoint::exists(const fs::path &folder, const Communicator &communicator)
  {
    return exists_for_all(folder / identity_name, communicator);
  }

  fs::path
  Checkpoint::file(Part part, const std::string &label) const
  {
    const std::string name = file_names.at(static_cast<std::size_t>(part));
    return (part == Part::snapshots ? state->snapshot_folder : state->folder) /
           (label.empty() ? name : name + label_mark + label);
  }

  bool
  Checkpoint::has(Part part, const std::string &label) const
  {
    return exists_for_all(file(part, label), state->ranks);
  }

  void
  Checkpoint::remove() const
  {
    state->notes.close();
    // No rank may still be writing.
    static_cast<void>(state->ranks.max(0));
    on_first_rank(state->ranks, [&] {
      if (state->is_begun)
        remove_folder(state->folder, is_of_any_part);
    });
  }
} // namespace ersatz
