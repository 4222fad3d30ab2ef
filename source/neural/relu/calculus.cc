#include <ersatz/base/exceptions.h>
#include <ersatz/neural/relu_network.h>

#include <fmt/core.h>

#include <algorithm>

namespace ersatz::relu
{
  namespace
  {
    /// outer(inner(x)).
    AffineMap
    fused(const AffineMap &outer, const AffineMap &inner)
    {
      AffineMap         result(inner.n_inputs);
      std::vector<Term> terms;
      for (std::size_t row = 0; row < outer.n_rows(); ++row)
        {
          double bias = outer.biases[row];
          terms.clear();
          for (std::size_t k = outer.starts[row]; k < outer.starts[row + 1]; ++k)
            {
              const std::size_t middle = outer.columns[k];
              bias += outer.weights[k] * inner.biases[middle];
              for (std::size_t m = inner.starts[middle]; m < inner.starts[middle + 1]; ++m)
                terms.push_back({inner.columns[m], outer.weights[k] * inner.weights[m]});
            }
          result.add_row(terms, bias);
        }
      return result;
    }

    /// Layer @p l of all @p parts, along the diagonal.
    AffineMap
    diagonal(const std::vector<const Network *> &parts, std::size_t l)
    {
      std::size_t n_rows = 0, n_entries = 0;
      for (const Network *part : parts)
        {
          n_rows += part->layers()[l].n_rows();
          n_entries += part->layers()[l].weights.size();
        }
      AffineMap result;
      result.starts.reserve(n_rows + 1);
      result.biases.reserve(n_rows);
      result.columns.reserve(n_entries);
      result.weights.reserve(n_entries);
      for (const Network *part : parts)
        {
          const AffineMap &block = part->layers()[l];
          for (std::size_t row = 0; row < block.n_rows(); ++row)
            result.starts.push_back(result.weights.size() + block.starts[row + 1]);
          for (const std::uint32_t column : block.columns)
            result.columns.push_back(result.n_inputs + column);
          result.weights.insert(result.weights.end(), block.weights.begin(), block.weights.end());
          result.biases.insert(result.biases.end(), block.biases.begin(), block.biases.end());
          result.n_inputs += block.n_inputs;
        }
      return result;
    }

    Network
    diagonal_network(const std::vector<const Network *> &parts, std::size_t depth)
    {
      std::vector<AffineMap> maps;
      for (std::size_t l = 0; l < depth; ++l)
        maps.push_back(diagonal(parts, l));
      return Network(std::move(maps));
    }

    void
    require_equal(std::size_t size, std::size_t expected, const char *what)
    {
      if (size != expected)
        throw ExcInvalidInput(fmt::format(
          "These networks cannot be joined: {} is {}, and must be {}.", what, size, expected));
    }
  } // namespace

  Network
  identity(std::size_t size, std::size_t depth)
  {
    if (depth == 0)
      throw ExcInvalidInput("A network cannot have depth 0. Choose at least 1.");
    const auto unit_map = [](std::size_t width) {
      AffineMap map(width);
      for (std::size_t i = 0; i < width; ++i)
        map.add_row({{i, 1}});
      return map;
    };
    if (depth == 1)
      return unit_map(size);

    AffineMap split(size), merge(2 * size);
    for (std::size_t i = 0; i < size; ++i)
      {
        split.add_row({{i, 1}});
        split.add_row({{i, -1}});
        merge.add_row({{2 * i, 1}, {2 * i + 1, -1}});
      }
    std::vector<AffineMap> maps(depth, unit_map(2 * size));
    maps.front() = std::move(split);
    maps.back()  = std::move(merge);
    return Network(std::move(maps));
  }

  Network
  compose(Network outer, Network inner)
  {
    require_equal(outer.n_inputs(), inner.n_outputs(), "the outer one's number of inputs");
    std::vector<AffineMap> maps = std::move(inner).layers(), later = std::move(outer).layers();
    maps.back() = fused(later.front(), maps.back());
    std::move(later.begin() + 1, later.end(), std::back_inserter(maps));
    return Network(std::move(maps));
  }

  Network
  chain(Network outer, Network inner)
  {
    Network joint = identity(inner.n_outputs(), 2);
    return compose(compose(std::move(outer), std::move(joint)), std::move(inner));
  }

  Network
  side_by_side(std::vector<Network> parts)
  {
    std::size_t depth = 1;
    for (const Network &part : parts)
      depth = std::max(depth, part.depth());
    std::vector<const Network *> addresses;
    for (Network &part : parts)
      {
        if (part.depth() < depth)
          {
            Network delay = identity(part.n_outputs(), depth - part.depth() + 1);
            part          = compose(std::move(delay), std::move(part));
          }
        addresses.push_back(&part);
      }
    return diagonal_network(addresses, depth);
  }

  Network
  repeat(const Network &part, std::size_t count)
  {
    return diagonal_network(std::vector<const Network *>(count, &part), part.depth());
  }

  Network
  parallel(std::vector<Network> parts)
  {
    AffineMap copies(parts.empty() ? 0 : parts[0].n_inputs());
    for (const Network &part : parts)
      {
        require_equal(part.n_inputs(), copies.n_inputs, "a part's number of inputs");
        for (std::size_t j = 0; j < copies.n_inputs; ++j)
          copies.add_row({{j, 1}});
      }
    return compose(side_by_side(std::move(parts)), std::move(copies));
  }

  Network
  sum(std::vector<Network> parts, const Vector &factors)
  {
    require_equal(factors.size(), parts.size(), "the number of factors");
    const std::size_t size = parts.empty() ? 0 : parts[0].n_outputs();
    for (const Network &part : parts)
      require_equal(part.n_outputs(), size, "a part's number of outputs");

    AffineMap         total(size * parts.size());
    std::vector<Term> terms(parts.size());
    for (std::size_t i = 0; i < size; ++i)
      {
        for (std::size_t k = 0; k < parts.size(); ++k)
          terms[k] = {k * size + i, factors[k]};
        total.add_row(terms);
      }
    return compose(std::move(total), parallel(std::move(parts)));
  }
} // namespace ersatz::relu
