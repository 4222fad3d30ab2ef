#include "fem/affine/patches.h"

#include <ersatz/fem/problem.h>

#include "fem/physics/formula_tools.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <unordered_map>

namespace ersatz::fem
{
  namespace
  {
    constexpr std::size_t n_max_patches = 4096;

    /// More normals than this belong to a curved face, which is better interpolated.
    constexpr std::size_t n_max_normals = 24;

    /// The two ends of a bar, or the sides of a few steps.
    constexpr std::size_t n_max_planes = 4;

    /// The largest parts of @p formula that are in the position alone.
    std::vector<Formula>
    position_parts(const Formula &formula)
    {
      std::set<Formula> parts;
      visit(formula, [&](const Formula &node) {
        if (node.depends_on_position() && !node.depends_on_parameters())
          parts.insert(node);
        return node.depends_on_position() && node.depends_on_parameters();
      });
      return {parts.begin(), parts.end()};
    }

    bool
    is_step_function(const Formula &part)
    {
      bool varies = false;
      visit(part, [&](const Formula &node) {
        varies = varies || node.operation() == Operation::position;
        return !jumps(node.operation());
      });
      return !varies;
    }

    bool
    is_in_normal_alone(const Formula &part)
    {
      const std::set<unsigned int> used = variables_of(part, Operation::position);
      return *used.begin() >= position::first_normal && *used.rbegin() < position::first_mode;
    }

    /// The first of each run of @p values that differ by rounding alone, but at most @p n_max + 1.
    Vector
    distinct_levels(Vector values, double rounding, std::size_t n_max)
    {
      std::sort(values.begin(), values.end());
      Vector levels;
      for (const double value : values)
        if (levels.size() <= n_max && (levels.empty() || value > levels.back() + rounding))
          levels.push_back(value);
      return levels;
    }

    /// If @p values have at most @p n_max_levels but for rounding, sets each to its level.
    bool
    snap_to_levels(Vector             &values,
                   std::size_t         n_max_levels,
                   double              least_scale,
                   const Communicator &ranks)
    {
      double scale = least_scale;
      for (const double value : values)
        scale = std::max(scale, std::abs(value));
      const double rounding = 1e-12 * ranks.max(scale);
      const Vector levels =
        distinct_levels(ranks.all_gather(distinct_levels(values, rounding, n_max_levels)),
                        2 * rounding, n_max_levels);
      if (levels.size() > n_max_levels || !std::isfinite(rounding))
        return false;
      for (double &value : values)
        {
          value = *std::prev(std::upper_bound(levels.begin(), levels.end(), value));
          if (std::abs(value) <= rounding)
            value = 0;
        }
      return true;
    }

    /// Parts of a formula that take few values, and those values at each point.
    struct Levels
    {
      std::vector<Formula> parts;
      std::vector<Vector>  values;
    };

    Levels
    find_levels(const Formula      &formula,
                const Domain       &domain,
                PatchKind           kind,
                const Communicator &ranks)
    {
      Levels levels;
      if (kind == PatchKind::none || !formula.depends_on_parameters())
        return levels;
      for (const Formula &part : position_parts(formula))
        {
          const bool is_step = is_step_function(part);
          if (!is_step && kind == PatchKind::steps)
            continue;
          const Matrix row = domain.evaluate({part}, {});
          Vector       values(row.data(), row.data() + row.size());
          // NaN cannot be sorted.
          std::replace_if(
            values.begin(), values.end(), [](double value) { return std::isnan(value); },
            std::numeric_limits<double>::infinity());
          const bool is_normal = is_in_normal_alone(part);
          if (is_step || snap_to_levels(values, is_normal ? n_max_normals : n_max_planes,
                                        is_normal ? 1 : 0, ranks))
            {
              levels.parts.push_back(part);
              levels.values.push_back(std::move(values));
            }
        }
      return levels;
    }
  } // namespace

  std::optional<std::vector<Patch>>
  find_patches(const Formula      &formula,
               const Domain       &domain,
               PatchKind           kind,
               const Communicator &ranks)
  {
    const Levels      levels  = find_levels(formula, domain, kind, ranks);
    const std::size_t n_parts = levels.parts.size();
    if (n_parts == 0)
      {
        Patch whole = {formula, std::vector<std::uint32_t>(domain.n_points())};
        std::iota(whole.points.begin(), whole.points.end(), 0);
        return std::vector<Patch>{whole};
      }

    std::map<Vector, std::vector<std::uint32_t>> points_by_key;
    Vector                                       key(n_parts), keys;
    for (std::uint32_t point = 0;
         point < domain.n_points() && points_by_key.size() <= n_max_patches; ++point)
      {
        for (std::size_t part = 0; part < n_parts; ++part)
          key[part] = levels.values[part][point];
        points_by_key[key].push_back(point);
      }
    for (const auto &patch : points_by_key)
      keys.insert(keys.end(), patch.first.begin(), patch.first.end());
    keys = ranks.all_gather(keys);
    for (std::size_t first = 0; first < keys.size(); first += n_parts)
      points_by_key.try_emplace(Vector(&keys[first], &keys[first] + n_parts));
    if (points_by_key.size() > n_max_patches)
      return std::nullopt;

    std::unordered_map<Formula, std::size_t> index_of_part;
    for (std::size_t part = 0; part < n_parts; ++part)
      index_of_part[levels.parts[part]] = part;
    std::vector<Patch> patches;
    for (auto &patch : points_by_key)
      patches.push_back({substitute(formula,
                                    [&](const Formula &node) -> std::optional<Formula> {
                                      if (const auto found = index_of_part.find(node);
                                          found != index_of_part.end())
                                        return Formula(patch.first[found->second]);
                                      return std::nullopt;
                                    }),
                         std::move(patch.second)});
    return patches;
  }
} // namespace ersatz::fem
