#include <ersatz/base/exceptions.h>
#include <ersatz/neural/constructed_surrogate.h>
#include <ersatz/neural/surrogate.h>
#include <ersatz/neural/trained_surrogate.h>

namespace ersatz
{
  std::string
  NeuralSurrogate::add_to(OnnxGraph &, const std::string &) const
  {
    throw ExcInvalidInput("This kind of network cannot be exported. Export a trained one.");
  }

  std::shared_ptr<const NeuralSurrogate>
  NeuralSurrogate::load(const ArchiveReader &archive, std::size_t n_parameters)
  {
    const std::string kind = archive.text("kind");
    if (kind == TrainedSurrogate::kind)
      return TrainedSurrogate::load(archive, n_parameters);
    if (kind == ConstructedSurrogate::kind)
      return ConstructedSurrogate::load(archive, n_parameters);
    archive.require(false, "its network is of an unknown kind");
    return nullptr;
  }
} // namespace ersatz
