#pragma once

#include <ersatz/base/matrix.h>
#include <ersatz/parameters/formula.h>

#include <cstdint>
#include <map>
#include <string>
#include <variant>

namespace ersatz
{
  /// An ONNX graph as plain data; save_onnx() in onnx_file.h writes it. Unless said otherwise, a
  /// value is a matrix with a row per point, of which there may be any number.
  class OnnxGraph
  {
  public:
    /// The version of ONNX's operators.
    static constexpr int operator_set = 17;

    /// The name of a tensor.
    using Value      = std::string;
    using Attributes = std::map<std::string, std::int64_t>;

    /// With ONNX's own numbers.
    enum class Type
    {
      float32 = 1,
      float64 = 11
    };

    struct Port
    {
      Value       name;
      std::size_t n_columns = 0;
      Type        type      = Type::float64;
    };

    struct Constant
    {
      Value                                                               name;
      std::vector<std::size_t>                                            shape;
      std::variant<std::vector<float>, Vector, std::vector<std::int64_t>> entries;
    };

    struct Node
    {
      Value              name;
      std::string        operation;
      std::vector<Value> operands;
      Attributes         attributes;
    };

    Value
    add_input(const Port &port);
    void
    add_output(const Port &port, const Value &value);

    /// One of ONNX's operators. Its result is called @p name, or gets a number.
    Value
    apply(const std::string &operation,
          std::vector<Value> operands,
          Attributes         attributes = {},
          const std::string &name       = "");

    Value
    constant(MatrixView<const float> matrix);
    Value
    constant(ConstView matrix);

    /// A scalar in double precision.
    Value
    number(double value);

    /// A list of indices or sizes.
    Value
    integers(std::vector<std::int64_t> values);

    Value
    cast(const Value &value, Type type, const std::string &name = "");
    Value
    columns(const Value &value, std::size_t first, std::size_t count);

    /// @p row once for each point of the first input.
    Value
    repeat(const Value &row);

    /// @p parts, in double precision, side by side. There may be none.
    Value
    join(const std::vector<Value> &parts);

    /// A column for each of @p formulas at @p points, all in double precision. Only `atan2` has
    /// single precision's accuracy, since runtimes have it in no other.
    Value
    evaluate(const std::vector<Formula> &formulas, const Value &points);

    std::vector<Port>     inputs;
    std::vector<Port>     outputs;
    std::vector<Constant> constants;

    /// Each after its operands.
    std::vector<Node> nodes;

    std::map<std::string, std::string> metadata;

  private:
    template <typename Number>
    Value
    add_constant(std::vector<std::size_t> shape, std::vector<Number> entries);
  };
} // namespace ersatz
