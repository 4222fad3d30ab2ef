#pragma once

#include <ersatz/parameters/formula.h>

#include <unordered_map>

namespace ersatz::internal
{
  /**
   * Gives each distinct node of @p root that @p results lacks an entry there: that of
   * @p shortcut(node) if it has one, and else, once the operands have theirs, @p combine(node).
   * It does not recurse, so that formulas may be of any depth.
   */
  template <typename Result, typename Shortcut, typename Combine>
  const Result &
  map_from_below(const Formula                       &root,
                 std::unordered_map<Formula, Result> &results,
                 const Shortcut                      &shortcut,
                 const Combine                       &combine)
  {
    struct Visit
    {
      const Formula *node;
      std::size_t    n_operands_entered;
    };

    std::vector<Visit> path;
    const auto         enter = [&](const Formula &node) {
      if (results.count(node) > 0)
        return;
      if (std::optional<Result> result = shortcut(node))
        results.emplace(node, std::move(*result));
      else
        path.push_back({&node, 0});
    };

    enter(root);
    while (!path.empty())
      {
        const Formula &node = *path.back().node;
        if (path.back().n_operands_entered < node.operands().size())
          enter(node.operands()[path.back().n_operands_entered++]);
        else
          {
            results.emplace(node, combine(node));
            path.pop_back();
          }
      }
    return results.at(root);
  }
} // namespace ersatz::internal
