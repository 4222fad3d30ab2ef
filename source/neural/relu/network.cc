#include <ersatz/base/exceptions.h>
#include <ersatz/neural/relu_network.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace ersatz::relu
{
  namespace
  {
    constexpr std::size_t max_width = std::numeric_limits<std::uint32_t>::max();

    bool
    is_finite(const Vector &numbers)
    {
      return std::all_of(numbers.begin(), numbers.end(), [](double x) { return std::isfinite(x); });
    }

    /// What is wrong with @p maps as the layers of a network, or null.
    const char *
    find_flaw(const std::vector<AffineMap> &maps)
    {
      if (maps.empty())
        return "a network has no layers";
      std::size_t width = maps[0].n_inputs;
      for (const AffineMap &map : maps)
        {
          if (map.n_inputs != width || width > max_width)
            return "a network's layer does not fit the one before";
          if (map.starts.size() != map.n_rows() + 1 || map.starts[0] != 0 ||
              map.starts.back() != map.columns.size() || map.weights.size() != map.columns.size() ||
              !std::is_sorted(map.starts.begin(), map.starts.end()))
            return "the rows of a network's layer do not fit its weights";
          if (std::any_of(map.columns.begin(), map.columns.end(),
                          [&](std::size_t column) { return column >= width; }))
            return "a network's layer uses an input that it does not have";
          if (!is_finite(map.weights) || !is_finite(map.biases))
            return "a network's weight is not finite";
          width = map.n_rows();
        }
      return nullptr;
    }

    template <typename Index>
    std::vector<Index>
    read_indices(const ArchiveReader &archive, const std::string &name)
    {
      const std::vector<std::int64_t> indices = archive.vector<std::int64_t>(name);
      archive.require(std::all_of(indices.begin(), indices.end(),
                                  [](std::uint64_t index) { return index <= max_width; }),
                      "a network's index is out of range");
      return {indices.begin(), indices.end()};
    }
  } // namespace

  AffineMap::AffineMap(std::size_t input_size)
    : n_inputs(input_size)
  {}

  AffineMap::AffineMap(ConstView matrix, const Vector &offsets)
    : n_inputs(matrix.n_columns)
  {
    if (!offsets.empty() && offsets.size() != matrix.n_rows)
      throw ExcInvalidInput(fmt::format("An affine map has {} rows and {} offsets. Give one for "
                                        "each row.",
                                        matrix.n_rows, offsets.size()));
    std::vector<Term> terms(n_inputs);
    for (std::size_t i = 0; i < matrix.n_rows; ++i)
      {
        for (std::size_t j = 0; j < n_inputs; ++j)
          terms[j] = {j, matrix(i, j)};
        add_row(terms, offsets.empty() ? 0 : offsets[i]);
      }
  }

  void
  AffineMap::add_row(std::vector<Term> terms, double bias)
  {
    std::sort(terms.begin(), terms.end(),
              [](const Term &a, const Term &b) { return a.input < b.input; });
    if (!terms.empty() && terms.back().input >= n_inputs)
      throw ExcInvalidInput(fmt::format("An affine map of {} inputs has no input {}. Count from 0.",
                                        n_inputs, terms.back().input));
    for (std::size_t k = 0; k < terms.size(); ++k)
      if (k + 1 < terms.size() && terms[k + 1].input == terms[k].input)
        terms[k + 1].weight += terms[k].weight;
      else if (terms[k].weight != 0)
        {
          columns.push_back(terms[k].input);
          weights.push_back(terms[k].weight);
        }
    starts.push_back(columns.size());
    biases.push_back(bias);
  }

  Network::Network(AffineMap map)
    : Network(std::vector<AffineMap>{std::move(map)})
  {}

  Network::Network(std::vector<AffineMap> affine_maps)
    : maps(std::move(affine_maps))
  {
    if (const char *flaw = find_flaw(maps))
      throw ExcInvalidInput(fmt::format("These layers cannot be used: {}.", flaw));
  }

  const std::vector<AffineMap> &
  Network::layers() const &
  {
    return maps;
  }

  std::vector<AffineMap>
  Network::layers() &&
  {
    return std::move(maps);
  }

  std::size_t
  Network::n_inputs() const
  {
    return maps.front().n_inputs;
  }

  std::size_t
  Network::n_outputs() const
  {
    return maps.back().n_rows();
  }

  std::size_t
  Network::depth() const
  {
    return maps.size();
  }

  std::size_t
  Network::n_weights() const
  {
    std::size_t count = 0;
    for (const AffineMap &map : maps)
      for (const Vector *numbers : {&map.weights, &map.biases})
        count += numbers->size() - std::count(numbers->begin(), numbers->end(), 0.0);
    return count;
  }

  void
  Network::save(ArchiveWriter archive) const
  {
    archive.put_number("depth", static_cast<double>(depth()));
    for (std::size_t l = 0; l < depth(); ++l)
      {
        const AffineMap &map   = maps[l];
        ArchiveWriter    layer = archive.section(std::to_string(l));
        layer.put("starts", std::vector<std::int64_t>(map.starts.begin(), map.starts.end()));
        layer.put("columns", std::vector<std::int64_t>(map.columns.begin(), map.columns.end()));
        layer.put("weights", map.weights);
        layer.put("biases", map.biases);
      }
  }

  Network
  Network::load(const ArchiveReader &archive, std::size_t n_inputs)
  {
    std::vector<AffineMap> maps;
    for (std::size_t l = 0, depth = archive.count("depth"); l < depth; ++l)
      {
        const ArchiveReader layer = archive.section(std::to_string(l));
        AffineMap           map(maps.empty() ? n_inputs : maps.back().n_rows());
        map.starts  = read_indices<std::size_t>(layer, "starts");
        map.columns = read_indices<std::uint32_t>(layer, "columns");
        map.weights = layer.vector("weights");
        map.biases  = layer.vector("biases");
        maps.push_back(std::move(map));
      }
    const char *flaw = find_flaw(maps);
    archive.require(flaw == nullptr, flaw);
    return Network(std::move(maps));
  }
} // namespace ersatz::relu
