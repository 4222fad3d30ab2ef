#include "cli/common/output.h"
#include "cli/common/verbs.h"

#include <ersatz/model/construction.h>
#include <ersatz/model/field_basis.h>

#include <fmt/core.h>

namespace ersatz::cli
{
  namespace
  {
    namespace fs = std::filesystem;

    /// Writes @p model, and beside it a copy of the basis file @p basis unless that is empty.
    void
    save_with_basis(const Model &model, const fs::path &path, const fs::path &basis)
    {
      if (basis.empty())
        return model.save(path);
      AtomicFile model_file(path), basis_file(basis_path(path));
      model.save(model_file.temporary_path());
      std::error_code error;
      if (!fs::copy_file(basis, basis_file.temporary_path(), fs::copy_options::overwrite_existing,
                         error))
        throw ExcInvalidInput(fmt::format("{}: it cannot be copied to {}: {}.", basis.string(),
                                          basis_path(path).string(), error.message()));
      AtomicFile::commit_together({&basis_file, &model_file});
    }

    std::string
    describe(const ConstructionPlan &plan)
    {
      return fmt::format("N = {}, with a sampled bound of {:.1e}; eigenvalues in [{:.3g}, {:.3g}], "
                         "{} squarings\nPredicted: at most {:.0f} weights and {:.2g} GB",
                         plan.basis_size, plan.sampled_bound, plan.coercivity, plan.continuity,
                         plan.n_squarings, plan.n_weights, plan.n_bytes / 1e9);
    }
  } // namespace

  Status
  run_construct(Arguments &arguments)
  {
    std::string         source, target;
    ConstructionOptions options;
    double              gigabytes = options.max_bytes / 1e9;
    bool                only_plan = false;
    arguments.positional("MODEL", source, "The model file, NAME.ersatz");
    arguments.option("--epsilon", "E", options.epsilon, "The relative error in the energy norm");
    arguments.require_last();
    arguments.option("-o,--output", "FILE", target, "The copy to write (NAME-constructed.ersatz)");
    arguments.option("--basis-size", "N", options.basis_size,
                     "Basis vectors to use (the fewest whose bound is E/2)");
    arguments.option("--memory", "GB", gigabytes, "The memory that it may take (4)");
    arguments.flag("--relative-to-largest", options.is_relative_to_largest,
                   "Guarantee the error relative to the largest solution, not to each");
    arguments.flag("--dry-run", only_plan, "Predict the size, and build nothing");
    arguments.parse("ersatz construct sink.ersatz --epsilon 1e-3 -o proved.ersatz");
    options.max_bytes = 1e9 * gigabytes;
    if (target.empty())
      target = fs::path(source).stem().string() + "-constructed.ersatz";

    const Model     model = Model::load(source);
    std::error_code absent;
    const fs::path  basis = fs::exists(basis_path(source), absent) ? basis_path(source) : "";
    refuse_to_overwrite_model(target, source);
    if (!basis.empty() && !only_plan)
      static_cast<void>(open_basis_file(basis, model));

    const Construction      construction(model, options);
    const ConstructionPlan &plan = construction.plan();
    print_line(describe(plan));
    if (!only_plan)
      {
        const Model result = construction.build();
        save_with_basis(result, target, basis);
        const ConstructedSurrogate &surrogate = constructed_surrogate(result);
        print_line(fmt::format("Wrote {}{}\n  Network, {} weights in {} layers; use it with "
                               "--method network\n  Guaranteed: {}.",
                               target, basis.empty() ? "" : " and " + basis_path(target).string(),
                               surrogate.n_weights(), surrogate.network.depth(),
                               surrogate.describe_guarantee()));
      }
    if (plan.reached_tolerance)
      return Status::done;
    print_message(fmt::format("The basis is too short for epsilon = {}: with N = {} its sampled "
                              "bound is {:.1e}, above epsilon / 2. {}, or choose a larger epsilon.",
                              options.epsilon, plan.basis_size, plan.sampled_bound,
                              plan.basis_size < model.basis_size()
                                ? "Use more basis vectors"
                                : "Build the model with a smaller tolerance"));
    return Status::tolerance_not_reached;
  }
} // namespace ersatz::cli
