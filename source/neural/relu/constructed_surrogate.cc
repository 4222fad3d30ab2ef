#include <ersatz/neural/constructed_surrogate.h>

#include <fmt/core.h>

#include <cmath>

namespace ersatz
{
  ConstructedSurrogate::ConstructedSurrogate(relu::Network    coefficient_network,
                                             const Guarantee &proved)
    : network(std::move(coefficient_network))
    , guarantee(proved)
  {}

  std::shared_ptr<const ConstructedSurrogate>
  ConstructedSurrogate::load(const ArchiveReader &archive, std::size_t n_parameters)
  {
    const Guarantee proved = {archive.number("error"), archive.count("is_relative_to_largest") > 0,
                              archive.number("coefficient_bound")};
    archive.require(proved.error > 0 && proved.error < 1 && proved.coefficient_bound >= 0 &&
                      std::isfinite(proved.coefficient_bound),
                    "its network's guarantee is out of range");
    return std::make_shared<const ConstructedSurrogate>(
      relu::Network::load(archive.section("layers"), n_parameters), proved);
  }

  void
  ConstructedSurrogate::save(ArchiveWriter archive) const
  {
    archive.put_text("kind", kind);
    archive.put_number("error", guarantee.error);
    archive.put_number("is_relative_to_largest", guarantee.is_relative_to_largest ? 1 : 0);
    archive.put_number("coefficient_bound", guarantee.coefficient_bound);
    network.save(archive.section("layers"));
  }

  std::string
  ConstructedSurrogate::describe_guarantee() const
  {
    return fmt::format("for every parameter in the box, within {} of the {}-term solution in the "
                       "energy norm, relative to {}",
                       guarantee.error, n_results(),
                       guarantee.is_relative_to_largest
                         ? "the largest solution in the box, as the loads can vanish or were not "
                           "shown to stay far enough from zero"
                         : "that solution");
  }

  std::size_t
  ConstructedSurrogate::n_results() const
  {
    return network.n_outputs();
  }

  std::size_t
  ConstructedSurrogate::n_weights() const
  {
    return network.n_weights();
  }

  void
  ConstructedSurrogate::evaluate(ConstView points, View results) const
  {
    network.evaluate(points, results);
  }

  void
  ConstructedSurrogate::pull_back(ConstView points, ConstView weights, View gradients) const
  {
    network.pull_back(points, weights, gradients);
  }

  std::string
  ConstructedSurrogate::add_to(OnnxGraph &graph, const std::string &points) const
  {
    return network.add_to(graph, points);
  }
} // namespace ersatz
