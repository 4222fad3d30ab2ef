#pragma once

#include <stdexcept>

namespace ersatz
{
  /// The base of all that ersatz throws. what() is written for the user.
  class Exception : public std::runtime_error
  {
  public:
    using std::runtime_error::runtime_error;
  };

  /// Bad input: the message names the place, the cause and the remedy. Exit status 2.
  class ExcInvalidInput : public Exception
  {
  public:
    using Exception::Exception;
  };

  /// A solver or an optimiser failed on input that looked sound. Exit status 1.
  class ExcSolverFailure : public Exception
  {
  public:
    using Exception::Exception;
  };
} // namespace ersatz
