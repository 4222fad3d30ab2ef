#include "studies/pages/record.h"

#include "studies/pages/document.h"

#include <ersatz/base/exceptions.h>

#include <nlohmann/json.hpp>

namespace ersatz::studies
{
  namespace
  {
    using Json = nlohmann::ordered_json;

    /// Whether brackets outside strings nest deeper than any study's.
    bool
    is_too_deep(const std::string &text)
    {
      int  depth     = 0;
      bool in_string = false;
      for (std::size_t i = 0; i < text.size() && depth <= 32; ++i)
        if (text[i] == '"')
          in_string = !in_string;
        else if (in_string)
          i += text[i] == '\\' ? 1 : 0;
        else
          depth += (text[i] == '[' || text[i] == '{') - (text[i] == ']' || text[i] == '}');
      return depth > 32;
    }
  } // namespace

  Record::Record(const std::string &json_text)
  {
    if (!is_too_deep(json_text))
      node = std::make_shared<const Json>(Json::parse(json_text, nullptr, false));
    if (!node || !node->is_object())
      throw ExcInvalidInput("it is not one JSON object in UTF-8");
  }

  Record::Record(const Record &parent, const Json &child, std::string child_key)
    : key(std::move(child_key))
    , node(parent.node, &child)
  {}

  void
  Record::require(bool condition, const char *kind) const
  {
    if (!condition)
      throw ExcInvalidInput("its entry \"" + key + "\" is not " + kind);
  }

  bool
  Record::has(const std::string &name) const
  {
    return node->contains(name);
  }

  Record
  Record::operator[](const std::string &name) const
  {
    if (!has(name))
      throw ExcInvalidInput("it has no entry \"" + name + "\"");
    return {*this, node->at(name), name};
  }

  std::vector<Record>
  Record::entries() const
  {
    require(node->is_structured(), "a list");
    std::vector<Record> result;
    for (auto entry = node->begin(); entry != node->end(); ++entry)
      result.push_back({*this, *entry, node->is_object() ? entry.key() : key});
    return result;
  }

  std::vector<std::string>
  Record::keys() const
  {
    std::vector<std::string> result;
    for (const Record &entry : entries())
      result.push_back(entry.key);
    return result;
  }

  double
  Record::number() const
  {
    require(node->is_number() || node->is_null(), "a number");
    return node->is_null() ? HUGE_VAL : node->get<double>();
  }

  Vector
  Record::numbers() const
  {
    Vector result;
    for (const Record &entry : entries())
      result.push_back(entry.number());
    return result;
  }

  bool
  Record::flag() const
  {
    require(node->is_boolean(), "true or false");
    return node->get<bool>();
  }

  std::string
  Record::text(int n_digits) const
  {
    if (node->is_string())
      return node->get<std::string>();
    if (node->is_boolean())
      return flag() ? "yes" : "no";
    if (node->is_number_unsigned())
      return std::to_string(node->get<std::uint64_t>());
    return rounded(number(), n_digits);
  }
} // namespace ersatz::studies
