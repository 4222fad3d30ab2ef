#pragma once

#include <functional>
#include <string>

namespace ersatz
{
  /// Where a long job stands.
  struct Progress
  {
    /// The stage, such as "Greedy". A new name ends the stage before.
    std::string stage;

    /// The share of the stage that is done, from 0 to 1.
    double fraction = 0;

    /// The figures of the moment, such as "N = 12, bound 3.1e-3".
    std::string detail;
  };

  /// The library never prints: it calls this instead. It may be empty.
  using ProgressCallback = std::function<void(const Progress &)>;

  inline void
  report(const ProgressCallback &callback, const Progress &progress)
  {
    if (callback)
      callback(progress);
  }
} // namespace ersatz
