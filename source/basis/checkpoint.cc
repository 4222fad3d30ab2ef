#include "basis/side_by_side.h"
#include "basis/snapshots.h"
#include "system/probe.h"

#include <ersatz/basis/checkpoint.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/sampling.h>
#include <ersatz/system/affine_system.h>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace ersatz
{
  namespace fs = std::filesystem;

  namespace
  {
    /// In the order of Checkpoint::Part, and then what comes with them.
    constexpr std::array<const char *, 7> file_names = {
      "greedy", "solves", "snapshots", "untrained.ersatz", "training", "pod", "untrained.basis"};
    constexpr const char *identity_name = "identity";

    /// Numbers that change with a problem, but with the number of ranks only by rounding.
    class Fingerprint
    {
    public:
      explicit Fingerprint(HighFidelityModel &high_fidelity)
        : ranks(high_fidelity.partition().communicator)
        , probe(probe_vector(high_fidelity.layout()))
        , point(high_fidelity.space().size())
      {
        const Matrix points = random_points(high_fidelity.space(), 1, 0);
        point.assign(points.row(0), points.row(1));
        for (const double value : point)
          add(value, std::abs(value));
        const auto n_dofs = static_cast<double>(high_fidelity.partition().n_dofs);
        add(n_dofs, 0);

        HighFidelityModel &space = basis_space(high_fidelity);
        add(1, space.inner_product().apply(probe));
        for (const VectorTerm &term : space.liftings())
          add(term.coefficient, as_row(term.vector));
        if (const AffineSystem *system = space.affine_system())
          {
            for (const OperatorTerm &term : system->operators())
              add(term.coefficient, term.matrix.apply(probe));
            for (const VectorTerm &term : system->loads())
              add(term.coefficient, as_row(term.vector));
          }
      }

      [[nodiscard]] bool
      matches(const Vector &others) const
      {
        bool same = others.size() == values.size();
        for (std::size_t i = 0; same && i < values.size(); ++i)
          same = std::abs(values[i] - others[i]) <= 1e-7 * scales[i];
        return same;
      }

      Vector values;

    private:
      void
      add(double value, double scale)
      {
        values.push_back(value);
        scales.push_back(scale);
      }

      void
      add(const Formula &coefficient, ConstView vector)
      {
        const double factor = evaluate(coefficient, point);
        add(factor * dot_products(vector, probe, ranks)(0, 0),
            std::abs(factor) * std::sqrt(dot_products(vector, vector, ranks)(0, 0)));
      }

      Communicator ranks;
      Matrix       probe;
      Vector       point;
      Vector       scales;
    };

    constexpr const char *label_mark = ".part-";

    /// The files of all parts that are in @p folder.
    std::vector<fs::path>
    progress_files(const fs::path &folder)
    {
      std::vector<fs::path> files;
      std::error_code       missing;
      for (const fs::directory_entry &entry : fs::directory_iterator(folder, missing))
        {
          const std::string name = entry.path().filename().string();
          if (std::count(file_names.begin(), file_names.end(),
                         name.substr(0, name.find(label_mark))) > 0)
            files.push_back(entry.path());
        }
      return files;
    }

    /// A forgotten `--resume` must not cost hours.
    void
    refuse_to_discard_long_work(const fs::path &folder)
    {
      std::error_code          missing;
      const fs::file_time_type start = fs::last_write_time(folder / identity_name, missing);
      if (missing)
        return;
      for (const fs::path &file : progress_files(folder))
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
  } // namespace

  Checkpoint::Checkpoint(fs::path           checkpoint_folder,
                         HighFidelityModel &high_fidelity,
                         Communicator       communicator,
                         const std::string &identity,
                         bool               resume)
    : folder(std::move(checkpoint_folder))
    , ranks(std::move(communicator))
  {
    const Fingerprint fingerprint(high_fidelity);
    const bool        goes_on = resume && exists(folder, ranks);
    on_first_rank(ranks, [&] {
      if (goes_on)
        {
          const ArchiveReader earlier(folder / identity_name, "checkpoint");
          if (earlier.text("identity") != identity ||
              !fingerprint.matches(earlier.vector("fingerprint")))
            throw ExcInvalidInput(
              fmt::format("{}: this checkpoint was made for another problem or mesh. Undo "
                          "the change, or remove the folder to start afresh.",
                          folder.string()));
          return;
        }
      refuse_to_discard_long_work(folder);
      remove_files();
      std::error_code error;
      if (fs::create_directory(folder, error); error)
        throw ExcInvalidInput(fmt::format("Cannot create the checkpoint folder \"{}\": {}. Choose "
                                          "another name for the model.",
                                          folder.string(), error.message()));
      ArchiveWriter archive("checkpoint");
      archive.put_text("identity", identity);
      archive.put("fingerprint", fingerprint.values);
      archive.save(folder / identity_name);
    });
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
    return folder / (label.empty() ? name : name + label_mark + label);
  }

  bool
  Checkpoint::has(Part part, const std::string &label) const
  {
    return exists_for_all(file(part, label), ranks);
  }

  void
  Checkpoint::remove_files() const
  {
    std::error_code ignored;
    fs::remove(folder / identity_name, ignored);
    for (const fs::path &file : progress_files(folder))
      fs::remove(file, ignored);
    // A kill can leave an AtomicFile's temporary behind.
    for (const fs::directory_entry &entry : fs::directory_iterator(folder, ignored))
      if (entry.path().filename().string().rfind(".ersatz-", 0) == 0)
        fs::remove(entry.path(), ignored);
  }

  void
  Checkpoint::remove() const
  {
    on_first_rank(ranks, [&] {
      remove_files();
      std::error_code ignored;
      if (fs::is_directory(fs::symlink_status(folder, ignored)))
        fs::remove(folder, ignored);
    });
  }
} // namespace ersatz
