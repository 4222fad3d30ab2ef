#pragma once

#include <ersatz/parameters/formula.h>

#include <map>
#include <string>

namespace ersatz::internal
{
  /// The functions that are one operation, by the names that formulas use.
  inline const std::map<std::string, Operation> &
  basic_functions()
  {
    static const std::map<std::string, Operation> functions = {
      {"sin", Operation::sin},   {"cos", Operation::cos},  {"tan", Operation::tan},
      {"tanh", Operation::tanh}, {"exp", Operation::exp},  {"log", Operation::log},
      {"sqrt", Operation::sqrt}, {"abs", Operation::abs},  {"floor", Operation::floor},
      {"min", Operation::min},   {"max", Operation::max},  {"atan2", Operation::atan2},
      {"pow", Operation::power}, {"if", Operation::choose}};
    return functions;
  }
} // namespace ersatz::internal
