#pragma once

#include <mutex>
#include <optional>

namespace ersatz
{
  /// A value that is made when it is first needed, by whichever thread comes first.
  template <typename Value>
  class MadeOnDemand
  {
  public:
    /// The first call hands @p arguments to the value's constructor.
    template <typename... Arguments>
    [[nodiscard]] const Value &
    get(const Arguments &...arguments) const
    {
      std::call_once(is_made, [&] { value.emplace(arguments...); });
      return *value;
    }

  private:
    mutable std::once_flag       is_made;
    mutable std::optional<Value> value;
  };
} // namespace ersatz
