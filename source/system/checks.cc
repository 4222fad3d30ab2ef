#include "system/checks.h"

#include "system/solver_backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace ersatz
{
  Matrix
  probe_vectors(const Partition &partition, std::size_t n_vectors)
  {
    std::mt19937_64                        random(partition.communicator.rank());
    std::uniform_real_distribution<double> uniform(-1, 1);
    Matrix                                 vectors(n_vectors, partition.owned.size());
    std::generate_n(vectors.data(), vectors.size(), [&] { return uniform(random); });
    return vectors;
  }

  void
  check_symmetry(const SparseMatrix &matrix, const std::string &what)
  {
    const Communicator &ranks   = matrix.partition()->communicator;
    const Matrix        probes  = probe_vectors(*matrix.partition(), 4);
    const Matrix        images  = matrix.apply(probes);
    const Matrix        forms   = dot_products(probes, images, ranks);
    const double        size    = std::sqrt(row_dot_products(images, images, ranks)[0]);
    double              largest = 0;
    for (std::size_t i = 0; i < forms.n_rows(); ++i)
      for (std::size_t j = 0; j < i; ++j)
        largest = std::max(largest, std::abs(forms(i, j) - forms(j, i)));
    if (largest > 1e-11 * size)
      throw ExcInvalidInput(fmt::format(
        "{} is not symmetric: it differs from its transpose by about {:.1e} of its norm. If the "
        "problem is symmetric, call compress() on the matrix and do not apply boundary values to "
        "it. If not, it has no energy norm to certify in: reduce it as a BlackBox.",
        what, largest / size));
  }

  void
  check_partition(const SparseMatrix &matrix, const Partition &partition)
  {
    partition.communicator.throw_together([&] {
      if (matrix.partition().get() != &partition && matrix.partition()->owned != partition.owned)
        throw ExcInvalidInput("A matrix is shared out among the ranks in another way than the "
                              "system. Make both from the same partition.");
    });
  }

  void
  check_output_name(const std::string         &name,
                    const std::vector<Output> &outputs,
                    const ParameterSpace      &space)
  {
    const auto has_name = [&](const auto &entry) { return entry.name == name; };
    if (name.empty() || std::any_of(outputs.begin(), outputs.end(), has_name) ||
        std::any_of(space.parameters().begin(), space.parameters().end(), has_name))
      throw ExcInvalidInput(fmt::format("The name \"{}\" of an output is empty, or that of another "
                                        "output or a parameter. Choose another.",
                                        name));
  }
} // namespace ersatz
