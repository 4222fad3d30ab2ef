#include "neural/relu/layer_kernel.h"

#include <ersatz/base/exceptions.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace ersatz::relu
{
  namespace
  {
    constexpr double no_floor = -std::numeric_limits<double>::infinity();

    /// Takes up to n_lanes points through the layers, forwards or backwards.
    class Passage
    {
    public:
      /// The calling thread's, with room for @p network.
      static Passage &
      of(const Network &network)
      {
        thread_local Passage passage;
        std::size_t          width = std::max(network.n_inputs(), passage.units.size());
        for (const AffineMap &map : network.layers())
          width = std::max(width, map.n_rows());
        passage.units.resize(width);
        passage.next.resize(width);
        return passage;
      }

      void
      put(ConstView rows)
      {
        for (std::size_t j = 0; j < rows.n_columns; ++j)
          for (std::size_t lane = 0; lane < n_lanes; ++lane)
            units[j].values[lane] = lane < rows.n_rows ? rows(lane, j) : 0;
      }

      void
      get(View rows) const
      {
        for (std::size_t lane = 0; lane < rows.n_rows; ++lane)
          for (std::size_t j = 0; j < rows.n_columns; ++j)
            rows(lane, j) = units[j].values[lane];
      }

      void
      forward(const AffineMap &map, double floor)
      {
        apply_layer(map, units.data(), 1, floor, next.data());
        units.swap(next);
      }

      /// Goes through the hidden layers, and notes which units are active. Where one is exactly at
      /// its kink, a direction that is in no way special decides, so that all agree on one piece.
      void
      find_active_units(const Network &network)
      {
        tangents.resize(units.size());
        for (std::size_t j = 0; j < network.n_inputs(); ++j)
          std::fill_n(tangents[j].values, n_lanes, 1 / std::sqrt(static_cast<double>(j) + M_PI));
        is_active.clear();
        for (std::size_t l = 0; l + 1 < network.depth(); ++l)
          {
            const AffineMap &map = network.layers()[l];
            forward(map, no_floor);
            apply_layer(map, tangents.data(), 0, no_floor, next.data());
            tangents.swap(next);
            for (std::size_t j = 0; j < map.n_rows(); ++j)
              for (std::size_t lane = 0; lane < n_lanes; ++lane)
                {
                  double &value = units[j].values[lane], &tangent = tangents[j].values[lane];
                  is_active.push_back(value > 0 || (value == 0 && tangent > 0));
                  if (!is_active.back())
                    value = tangent = 0;
                }
          }
      }

      /// Uses up the last @p width units that find_active_units() noted.
      void
      clear_inactive_units(std::size_t width)
      {
        const std::size_t first = is_active.size() - width * n_lanes;
        for (std::size_t j = 0; j < width; ++j)
          for (std::size_t lane = 0; lane < n_lanes; ++lane)
            if (!is_active[first + j * n_lanes + lane])
              units[j].values[lane] = 0;
        is_active.resize(first);
      }

      void
      backward(const AffineMap &map)
      {
        std::fill_n(next.begin(), map.n_inputs, Lanes());
        for (std::size_t row = 0; row < map.n_rows(); ++row)
          for (std::size_t k = map.starts[row]; k < map.starts[row + 1]; ++k)
            for (std::size_t lane = 0; lane < n_lanes; ++lane)
              next[map.columns[k]].values[lane] += map.weights[k] * units[row].values[lane];
        units.swap(next);
      }

    private:
      std::vector<Lanes> units;
      std::vector<Lanes> next;
      std::vector<Lanes> tangents;

      /// For each hidden unit and lane.
      std::vector<bool> is_active;
    };

    void
    check_shape(ConstView view, std::size_t n_rows, std::size_t n_columns)
    {
      if (view.n_rows != n_rows || view.n_columns != n_columns)
        throw ExcInvalidInput(fmt::format("A matrix of {} x {} does not fit the network. Give one "
                                          "of {} x {}, with a row per point.",
                                          view.n_rows, view.n_columns, n_rows, n_columns));
    }
  } // namespace

  void
  Network::evaluate(ConstView points, View results) const
  {
    check_shape(points, points.n_rows, n_inputs());
    check_shape(results, points.n_rows, n_outputs());
    Passage &passage = Passage::of(*this);
    for (std::size_t first = 0; first < points.n_rows; first += n_lanes)
      {
        const std::size_t count = std::min(n_lanes, points.n_rows - first);
        passage.put(points.rows(first, count));
        for (std::size_t l = 0; l < depth(); ++l)
          passage.forward(maps[l], l + 1 < depth() ? 0 : no_floor);
        passage.get(results.rows(first, count));
      }
  }

  Matrix
  Network::evaluate(ConstView points) const
  {
    Matrix results(points.n_rows, n_outputs());
    evaluate(points, results);
    return results;
  }

  void
  Network::pull_back(ConstView points, ConstView weights, View gradients) const
  {
    check_shape(points, points.n_rows, n_inputs());
    check_shape(weights, points.n_rows, n_outputs());
    check_shape(gradients, points.n_rows, n_inputs());
    Passage &passage = Passage::of(*this);
    for (std::size_t first = 0; first < points.n_rows; first += n_lanes)
      {
        const std::size_t count = std::min(n_lanes, points.n_rows - first);
        passage.put(points.rows(first, count));
        passage.find_active_units(*this);
        passage.put(weights.rows(first, count));
        for (std::size_t l = depth(); l-- > 0;)
          {
            passage.backward(maps[l]);
            if (l > 0)
              passage.clear_inactive_units(maps[l].n_inputs);
          }
        passage.get(gradients.rows(first, count));
      }
  }
} // namespace ersatz::relu
