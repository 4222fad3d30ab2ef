#pragma once

#include <ersatz/basis/check.h>
#include <ersatz/workflow/simulation.h>

namespace ersatz
{
  /**
   * A model that build() wrote, with its basis and its finite-element problem set up again from the
   * basis file, on any number of ranks. All functions are collective, and throw on all ranks.
   *
   * @code
   * BuiltModel built("sink.ersatz", MPI_COMM_WORLD);
   * std::cout << describe(built.check());
   * @endcode
   */
  class BuiltModel
  {
  public:
    /**
     * @p settings, each `Section/Entry=value`, may change how the problem is solved and learned,
     * but not the problem. @p n_solves is for choose_group_size().
     *
     * @throws ExcInvalidInput if a file is missing, damaged or another model's.
     */
    BuiltModel(std::filesystem::path           model_path,
               const Communicator             &communicator,
               const std::vector<std::string> &settings = {},
               std::size_t                     n_solves = 1);

    /// Errors, effectivities and times against solves at fresh points: see ersatz::check().
    [[nodiscard]] CheckReport
    check(const CheckOptions &options = {});

    /// Trains a new network or, if @p go_on, the present one further, and replaces the model file.
    void
    train(bool go_on = false, const ProgressCallback &progress = {});

    /// See ersatz::enrich(). The files stay as they are until save().
    [[nodiscard]] std::map<std::size_t, Answer>
    enrich(ConstView                points,
           const EvaluationOptions &options,
           const ProgressCallback  &progress = {});

    /// Replaces both files.
    void
    save() const;

    /// Writes the surrogate's field at each row of @p points. The groups share the rows out.
    void
    write_fields(ConstView                points,
                 const FieldPaths        &paths,
                 const EvaluationOptions &options = {}) const;

    const std::filesystem::path path;
    Simulation                  simulation;
    Reduction                   reduction;
  };
} // namespace ersatz
