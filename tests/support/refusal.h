#pragma once

#include <ersatz/base/exceptions.h>

#include <gmock/gmock.h>

namespace ersatz::tests
{
  /// Matches a function that throws ExcInvalidInput with all of @p parts in its message.
  template <typename... Parts>
  auto
  is_refused_with(const Parts &...parts)
  {
    return testing::ThrowsMessage<ExcInvalidInput>(testing::AllOf(testing::HasSubstr(parts)...));
  }
} // namespace ersatz::tests
