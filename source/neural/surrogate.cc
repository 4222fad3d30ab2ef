#include <ersatz/neural/surrogate.h>
#include <ersatz/neural/trained_surrogate.h>

namespace ersatz
{
  std::shared_ptr<const NeuralSurrogate>
  NeuralSurrogate::load(const ArchiveReader &archive, std::size_t n_parameters)
  {
    const std::string kind = archive.text("kind");
    if (kind == TrainedSurrogate::kind)
      return TrainedSurrogate::load(archive, n_parameters);
    archive.require(false, "its network is of an unknown kind");
    return nullptr;
  }
} // namespace ersatz
