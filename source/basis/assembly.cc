#include "basis/assembly.h"

#include "basis/hidden_points.h"
#include "basis/peak_search.h"
#include "basis/snapshots.h"

#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/sampling.h>

#include <fmt/core.h>

#include <algorithm>
#include <random>

namespace ersatz
{
  namespace
  {
    /// Not from the seed: two builds must never pass for each other.
    std::string
    new_basis_id(const Communicator &ranks)
    {
      std::random_device random;
      std::string        id =
        fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
      ranks.broadcast(id);
      return id;
    }

    CoefficientSamples
    sample_coefficients(const ModelContents &model, const Snapshots &snapshots, std::uint64_t seed)
    {
      const std::size_t  n_samples = 2000;
      CoefficientSamples samples;
      if (model.reduced)
        {
          // The last samples stand for fresh points in an output's estimate, so others come first.
          samples.points = hidden_points(model.reduced->operators(), model.space, seed);
          seed           = derive_seed(seed, "output samples");
          samples.points.append_rows(corner_points(model.space, 512, seed));
          samples.points.append_rows(sobol_points(model.space, n_samples, seed));
          samples.coefficients = model.reduced->solve(samples.points);
          return samples;
        }

      const std::size_t n_rows =
        std::min(n_samples, snapshots.points.n_rows() - snapshots.n_held_out);
      samples.points        = Matrix(snapshots.points.view().rows(0, n_rows));
      const Matrix liftings = evaluate(model.lifting_coefficients, samples.points);
      samples.coefficients  = Matrix(n_rows, liftings.n_columns() + model.basis_size);
      for (std::size_t i = 0; i < n_rows; ++i)
        std::copy_n(
          snapshots.coefficients.row(i), model.basis_size,
          std::copy_n(liftings.row(i), liftings.n_columns(), samples.coefficients.row(i)));
      return samples;
    }

    bool
    needs_samples(const Output &output)
    {
      return output.kind == ReducedOutput::Kind::maximum ||
             output.kind == ReducedOutput::Kind::weighted_sum;
    }
  } // namespace

  ConstView
  without_liftings(const Matrix &basis, HighFidelityModel &high_fidelity)
  {
    const std::size_t n_liftings = basis_space(high_fidelity).liftings().size();
    return basis.view().rows(n_liftings, basis.n_rows() - n_liftings);
  }

  Reduction
  assemble(HighFidelityModel      &high_fidelity,
           ReducedBasis            basis,
           Snapshots               snapshots,
           BuildRecord             record,
           const ReductionOptions &options)
  {
    StageClock    clock;
    ModelContents model;
    model.space = high_fidelity.space();
    for (const VectorTerm &lifting : basis_space(high_fidelity).liftings())
      model.lifting_coefficients.push_back(lifting.coefficient);
    model.basis_size    = without_liftings(basis.basis, high_fidelity).n_rows;
    model.reduced       = basis.reduced;
    model.admissibility = high_fidelity.admissibility();

    const RankGroups          &ranks   = *options.ranks;
    const std::vector<Output> &outputs = high_fidelity.outputs();
    CoefficientSamples         samples;
    Notes                      notes;
    if (std::any_of(outputs.begin(), outputs.end(), needs_samples))
      {
        report(options.progress, {"Outputs", 0, ""});
        samples           = sample_coefficients(model, snapshots, options.seed);
        std::string topic = signature(basis.basis, high_fidelity.layout(), ranks.group);
        ranks.all.broadcast(topic);
        notes = notes_of(options).about(fmt::format("peaks on {}, seed {}", topic, options.seed));
      }
    for (std::size_t i = 0; i < outputs.size(); ++i)
      {
        const auto project = [&](const CoefficientSamples &chosen) {
          return high_fidelity.project_output(i, basis.basis, chosen);
        };
        model.outputs.push_back(
          outputs[i].kind == ReducedOutput::Kind::maximum && model.reduced
            ? project(samples_for_maximum(project, *model.reduced, model.space, samples,
                                          options.seed, ranks.all, notes.about(outputs[i].name)))
            : project(samples));
        if (needs_samples(outputs[i]))
          report(options.progress,
                 {"Outputs", (i + 1.0) / static_cast<double>(outputs.size()), ""});
      }

    record.basis_id                     = new_basis_id(ranks.all);
    record.numbers["n_dofs"]            = static_cast<double>(high_fidelity.partition().n_dofs);
    record.numbers["n_snapshots"]       = static_cast<double>(snapshots.points.n_rows());
    record.numbers["n_ranks"]           = ranks.all.size();
    record.numbers["group_size"]        = ranks.group.size();
    record.numbers["reached_tolerance"] = basis.reached_tolerance ? 1 : 0;
    clock.lap("outputs", record);
    model.record = std::move(record);
    return {Model(std::move(model)), std::move(basis.basis),
            high_fidelity.layout(),  ranks,
            std::move(snapshots),    {},
            basis.reached_tolerance};
  }
} // namespace ersatz
