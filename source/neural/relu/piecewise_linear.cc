#include <ersatz/base/dense_algebra.h>
#include <ersatz/base/exceptions.h>
#include <ersatz/neural/relu_blocks.h>

#include <algorithm>
#include <cmath>

// With the barycentric coordinates l of a cell at node v, rho(l_v - K sum of rho(-l_a) over a != v)
// is v's hat function on the cell. Elsewhere it is below it, if K is at least 1 + the cell's
// diameter times the hat's Lipschitz constant. So the hat is the largest of these over v's cells.

namespace ersatz::relu
{
  namespace
  {
    constexpr double max_detour = 256;

    /// For each node, sums of units of which its hat function is the largest. None is negative.
    using Candidates = std::vector<std::vector<std::vector<Term>>>;

    /// Units 2 k and 2 k + 1 are rho(l) and rho(-l), for entry k of the list of simplices.
    struct Coordinates
    {
      AffineMap layer;

      /// Of each cell a bound of its diameter, and of each node its hat's largest slope.
      Vector diameters;
      Vector slopes;
    };

    Coordinates
    barycentric_coordinates(ConstView nodes, const std::vector<std::size_t> &simplices)
    {
      const std::size_t dimension = nodes.n_columns;
      Coordinates       result    = {AffineMap(dimension), {}, Vector(nodes.n_rows)};
      Matrix            edges(dimension, dimension), rises(dimension, dimension + 1);
      for (std::size_t a = 0; a < dimension; ++a)
        {
          rises(a, 0)     = -1;
          rises(a, a + 1) = 1;
        }
      for (std::size_t first = 0; first < simplices.size(); first += dimension + 1)
        {
          const std::size_t *cell    = &simplices[first];
          double             squares = 0;
          for (std::size_t a = 0; a < dimension; ++a)
            for (std::size_t d = 0; d < dimension; ++d)
              {
                edges(a, d) = nodes(cell[a + 1], d) - nodes(cell[0], d);
                squares += edges(a, d) * edges(a, d);
              }
          result.diameters.push_back(std::sqrt(2 * squares));

          const Matrix gradients = least_squares(edges, rises);
          for (std::size_t a = 0; a <= dimension; ++a)
            for (const double sign : {1, -1})
              {
                std::vector<Term> terms;
                double            bias = a == 0 ? 1 : 0, slope = 0;
                for (std::size_t d = 0; d < dimension; ++d)
                  {
                    terms.push_back({d, sign * gradients(d, a)});
                    bias -= gradients(d, a) * nodes(cell[0], d);
                    slope = std::hypot(slope, gradients(d, a));
                  }
                result.layer.add_row(terms, sign * bias);
                result.slopes[cell[a]] = std::max(result.slopes[cell[a]], slope);
              }
        }
      return result;
    }

    /// A unit for each entry of @p simplices.
    AffineMap
    cell_hats(const Coordinates &coordinates, const std::vector<std::size_t> &simplices)
    {
      const std::size_t n_corners = coordinates.layer.n_inputs + 1;
      AffineMap         layer(coordinates.layer.n_rows());
      for (std::size_t k = 0; k < simplices.size(); ++k)
        {
          const std::size_t cell = k / n_corners;
          const double      steepness =
            1 + max_detour * coordinates.diameters[cell] * coordinates.slopes[simplices[k]];
          std::vector<Term> terms;
          for (std::size_t a = cell * n_corners; a < (cell + 1) * n_corners; ++a)
            terms.push_back(a == k ? Term{2 * a, 1} : Term{2 * a + 1, -steepness});
          layer.add_row(terms);
        }
      return layer;
    }

    /// Halves each node's @p candidates, by max(a, b) = rho(a) + rho(b - a).
    AffineMap
    pairwise_maxima(std::size_t n_inputs, Candidates &candidates)
    {
      AffineMap layer(n_inputs);
      for (std::vector<std::vector<Term>> &list : candidates)
        {
          std::vector<std::vector<Term>> maxima;
          for (std::size_t k = 0; k < list.size(); k += 2)
            {
              maxima.push_back({Term{layer.n_rows(), 1}});
              layer.add_row(list[k]);
              if (k + 1 == list.size())
                break;
              for (const Term &term : list[k])
                list[k + 1].push_back({term.input, -term.weight});
              maxima.back().push_back({layer.n_rows(), 1});
              layer.add_row(list[k + 1]);
            }
          list = std::move(maxima);
        }
      return layer;
    }
  } // namespace

  Network
  piecewise_linear(ConstView nodes, const std::vector<std::size_t> &simplices, ConstView values)
  {
    if (nodes.n_columns == 0 || values.n_columns != nodes.n_rows ||
        simplices.size() % (nodes.n_columns + 1) != 0 ||
        std::any_of(simplices.begin(), simplices.end(),
                    [&](std::size_t node) { return node >= nodes.n_rows; }))
      throw ExcInvalidInput("The nodes, simplices and values do not fit together. Give each node "
                            "coordinates and a column of values, and each simplex one node more "
                            "than there are coordinates.");

    const Coordinates      coordinates = barycentric_coordinates(nodes, simplices);
    std::vector<AffineMap> maps        = {coordinates.layer, cell_hats(coordinates, simplices)};
    Candidates             candidates(nodes.n_rows);
    for (std::size_t k = 0; k < simplices.size(); ++k)
      candidates[simplices[k]].push_back({Term{k, 1}});
    while (std::any_of(candidates.begin(), candidates.end(),
                       [](const auto &list) { return list.size() > 1; }))
      maps.push_back(pairwise_maxima(maps.back().n_rows(), candidates));

    AffineMap hats(maps.back().n_rows());
    for (const std::vector<std::vector<Term>> &list : candidates)
      hats.add_row(list.empty() ? std::vector<Term>() : list[0]);
    maps.push_back(std::move(hats));
    maps.emplace_back(values);
    return Network(std::move(maps));
  }
} // namespace ersatz::relu
