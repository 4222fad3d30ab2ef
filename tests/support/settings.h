#pragma once

#include <string>
#include <vector>

namespace ersatz::tests
{
  /// Entries of a problem file, each `Section/Entry=value`.
  using Settings = std::vector<std::string>;

  [[nodiscard]] inline Settings
  operator+(Settings first, const Settings &second)
  {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  }
} // namespace ersatz::tests
