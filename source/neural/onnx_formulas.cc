#include <ersatz/base/exceptions.h>
#include <ersatz/neural/onnx_graph.h>

#include <cmath>
#include <unordered_map>

namespace ersatz
{
  namespace
  {
    using Value = OnnxGraph::Value;
    using Type  = OnnxGraph::Type;

    /// The operations that are one of ONNX's operators.
    const char *
    operator_name(Operation operation)
    {
      static const std::map<Operation, const char *> names = {
        {Operation::add, "Add"},    {Operation::subtract, "Sub"}, {Operation::multiply, "Mul"},
        {Operation::divide, "Div"}, {Operation::negate, "Neg"},   {Operation::power, "Pow"},
        {Operation::sin, "Sin"},    {Operation::tanh, "Tanh"},    {Operation::exp, "Exp"},
        {Operation::log, "Log"},    {Operation::sqrt, "Sqrt"},    {Operation::abs, "Abs"},
        {Operation::min, "Min"},    {Operation::max, "Max"},      {Operation::floor, "Floor"}};
      const auto found = names.find(operation);
      return found == names.end() ? nullptr : found->second;
    }

    /// Gives each distinct node of some formulas a column, or a scalar if it is constant.
    class Translator
    {
    public:
      Translator(OnnxGraph &graph_, Value points_)
        : graph(graph_)
        , points(std::move(points_))
      {}

      Value
      translate(const Formula &formula)
      {
        // Without recursion, since a long sum is a deep formula.
        for (std::vector<Formula> pending = {formula}; !pending.empty();)
          {
            const Formula      node = pending.back();
            std::vector<Value> operands;
            for (const Formula &operand : node.operands())
              if (const auto found = values.find(operand); found != values.end())
                operands.push_back(found->second);
              else
                pending.push_back(operand);
            if (operands.size() < node.operands().size())
              continue;
            if (values.count(node) == 0)
              values.emplace(node, translate_node(node, operands));
            pending.pop_back();
          }
        return values.at(formula);
      }

    private:
      Value
      translate_node(const Formula &node, const std::vector<Value> &x)
      {
        if (const char *name = operator_name(node.operation()))
          return graph.apply(name, x);
        switch (node.operation())
          {
            case Operation::constant:
              return graph.number(node.value());
            case Operation::parameter:
              return graph.columns(points, node.index(), 1);
            case Operation::cos:
              return cosine(x[0]);
            case Operation::tan:
              return graph.apply("Div", {graph.apply("Sin", x), cosine(x[0])});
            case Operation::atan2:
              return angle(x[0], x[1]);
            case Operation::less:
              return as_number(graph.apply("Less", x));
            case Operation::less_equal:
              return as_number(graph.apply("LessOrEqual", x));
            case Operation::equal:
              return as_number(graph.apply("Equal", x));
            case Operation::not_equal:
              return as_number(graph.apply("Not", {graph.apply("Equal", x)}));
            case Operation::logical_and:
              return as_number(graph.apply("And", {is_true(x[0]), is_true(x[1])}));
            case Operation::logical_or:
              return as_number(graph.apply("Or", {is_true(x[0]), is_true(x[1])}));
            case Operation::choose:
              return graph.apply("Where", {is_true(x[0]), x[1], x[2]});
            case Operation::select:
              return selection(x);
            default:
              throw ExcInvalidInput("A formula of the position cannot be exported to ONNX.");
          }
      }

      Value
      as_number(const Value &truth)
      {
        return graph.cast(truth, Type::float64);
      }

      Value
      is_true(const Value &x)
      {
        return graph.apply("Not", {graph.apply("Equal", {x, graph.number(0)})});
      }

      /// Runtimes have the sine alone in double precision.
      Value
      cosine(const Value &x)
      {
        return graph.apply("Sin", {graph.apply("Add", {x, graph.number(M_PI / 2)})});
      }

      Value
      angle(const Value &y, const Value &x)
      {
        // Adding 0 takes the sign from -0, and a slope of 0 / 0 counts as 0.
        const Value zero  = graph.number(0);
        const Value run   = graph.apply("Where", {is_true(x), x, zero});
        const Value slope = graph.apply("Where", {is_true(y), graph.apply("Div", {y, run}), zero});
        const Value right = as_number(graph.apply("Atan", {graph.cast(slope, Type::float32)}));
        const Value turn  = graph.apply(
           "Where", {graph.apply("Less", {y, zero}), graph.number(-M_PI), graph.number(M_PI)});
        return graph.apply(
          "Where", {graph.apply("Less", {x, zero}), graph.apply("Add", {right, turn}), right});
      }

      Value
      selection(const std::vector<Value> &x)
      {
        Value result = graph.number(NAN);
        for (std::size_t k = 1; k < x.size(); ++k)
          result = graph.apply("Where",
                               {graph.apply("Equal", {x[0], graph.number(k - 1.)}), x[k], result});
        return result;
      }

      OnnxGraph                         &graph;
      Value                              points;
      std::unordered_map<Formula, Value> values;
    };
  } // namespace

  OnnxGraph::Value
  OnnxGraph::evaluate(const std::vector<Formula> &formulas, const Value &points)
  {
    Translator         translator(*this, points);
    std::vector<Value> results;
    for (const Formula &formula : formulas)
      {
        const Value value = translator.translate(formula);
        results.push_back(formula.depends_on_parameters() ? value : repeat(value));
      }
    return join(results);
  }
} // namespace ersatz
