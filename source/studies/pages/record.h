#pragma once

#include <ersatz/base/matrix.h>

#include <nlohmann/json_fwd.hpp>

#include <memory>
#include <string>

namespace ersatz::studies
{
  /// A part of a JSON text that is only read. Whatever is missing or of another type than is asked
  /// for throws ExcInvalidInput.
  class Record
  {
  public:
    explicit Record(const std::string &json_text);

    [[nodiscard]] bool
    has(const std::string &name) const;
    [[nodiscard]] Record
    operator[](const std::string &name) const;

    /// The entries of a list or an object, and the keys of an object, in their order.
    [[nodiscard]] std::vector<Record>
    entries() const;
    [[nodiscard]] std::vector<std::string>
    keys() const;

    /// Null stands for infinity.
    [[nodiscard]] double
    number() const;
    [[nodiscard]] Vector
    numbers() const;
    [[nodiscard]] bool
    flag() const;

    /// A string, `yes` or `no`, a whole number, or another number to @p n_digits digits.
    [[nodiscard]] std::string
    text(int n_digits = 6) const;

    /// Of the object that this is an entry of.
    std::string key;

  private:
    Record(const Record &parent, const nlohmann::ordered_json &child, std::string child_key);

    void
    require(bool condition, const char *kind) const;

    std::shared_ptr<const nlohmann::ordered_json> node;
  };
} // namespace ersatz::studies
