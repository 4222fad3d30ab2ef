#include <ersatz/model/model_contents.h>
#include <ersatz/model/onnx_export.h>

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace ersatz
{
  namespace
  {
    using Value = OnnxGraph::Value;
    using Kind  = ReducedOutput::Kind;

    /// Adds the outputs that are functions of the coefficients.
    class OutputTranslator
    {
    public:
      OutputTranslator(OnnxGraph &graph_, Value points_, Value coefficients_, std::size_t size)
        : graph(graph_)
        , points(std::move(points_))
        , coefficients(std::move(coefficients_))
        , n_coefficients(size)
      {}

      Value
      translate(const ReducedOutput &output)
      {
        if (output.quantities.empty())
          return graph.repeat(graph.number(0));
        Value sites = quantities(output.quantities);
        if (output.kind == Kind::linear || output.kind == Kind::compliance)
          return sites;

        if (output.n_components > 1)
          sites = graph.apply("Sqrt", {sum_groups(graph.apply("Mul", {sites, sites}),
                                                  output.quantities.size() / output.n_components,
                                                  output.n_components)});
        if (output.kind == Kind::weighted_sum)
          return graph.apply(
            "ReduceSum",
            {graph.apply("Mul", {sites, formulas(output.site_weights)}), graph.integers({1})});
        return graph.apply("GatherElements", {sites, graph.apply("ArgMax", {sites}, {{"axis", 1}})},
                           {{"axis", 1}});
      }

    private:
      /// A column each. Many are alike, and are computed once.
      Value
      formulas(const std::vector<Formula> &all)
      {
        std::unordered_map<Formula, std::int64_t> numbers;
        std::vector<Formula>                      distinct;
        std::vector<std::int64_t>                 columns;
        for (const Formula &formula : all)
          {
            const auto [place, is_new] = numbers.emplace(formula, distinct.size());
            if (is_new)
              distinct.push_back(formula);
            columns.push_back(place->second);
          }
        return graph.apply("Gather", {graph.evaluate(distinct, points), graph.integers(columns)},
                           {{"axis", 1}});
      }

      /// The sums of @p n_groups runs of @p size columns.
      Value
      sum_groups(const Value &value, std::size_t n_groups, std::size_t size)
      {
        const Value shape =
          graph.integers({0, static_cast<std::int64_t>(n_groups), static_cast<std::int64_t>(size)});
        return graph.apply("ReduceSum",
                           {graph.apply("Reshape", {value, shape}), graph.integers({2})},
                           {{"keepdims", 0}});
      }

      /// A column each. All get the same number of terms, by padding with zeros.
      Value
      quantities(const std::vector<Quantity> &all)
      {
        std::size_t n_terms = 1;
        for (const Quantity &quantity : all)
          n_terms = std::max(n_terms, quantity.size());

        Matrix               functionals(all.size() * n_terms, n_coefficients);
        Vector               constants(functionals.n_rows());
        std::vector<Formula> factors(functionals.n_rows());
        for (std::size_t q = 0; q < all.size(); ++q)
          for (std::size_t t = 0; t < all[q].size(); ++t)
            {
              const QuantityTerm &term = all[q][t];
              std::copy(term.functional.begin(), term.functional.end(),
                        functionals.row(q * n_terms + t));
              constants[q * n_terms + t] = term.constant;
              factors[q * n_terms + t]   = term.coefficient;
            }

        Value terms = graph.constant(as_row(constants));
        if (n_coefficients > 0)
          terms = graph.apply("Gemm", {coefficients, graph.constant(functionals), terms},
                              {{"transB", 1}});
        return sum_groups(graph.apply("Mul", {terms, formulas(factors)}), all.size(), n_terms);
      }

      OnnxGraph  &graph;
      Value       points;
      Value       coefficients;
      std::size_t n_coefficients;
    };

    /// One per line: no name holds a line break.
    std::string
    lines(const std::vector<std::string> &items)
    {
      std::string text;
      for (const std::string &item : items)
        text += (text.empty() ? "" : "\n") + item;
      return text;
    }

    void
    add_metadata(const Model &model, OnnxGraph &graph)
    {
      std::vector<std::string> ranges;
      for (const Parameter &parameter : model.space().parameters())
        ranges.push_back(fmt::format("{} {}", parameter.lower, parameter.upper));
      graph.metadata = {{"parameters", lines(model.space().names())},
                        {"ranges", lines(ranges)},
                        {"outputs", lines(model.output_names())}};
    }
  } // namespace

  OnnxGraph
  to_onnx(const Model &model, OnnxGraph::Type type)
  {
    const ModelContents &contents = model.contents();
    if (!contents.network)
      throw ExcInvalidInput(
        "This model has no network to export. Give it one with `ersatz train`.");

    OnnxGraph graph;
    add_metadata(model, graph);
    const Value points  = graph.cast(graph.add_input({"parameters", contents.space.size(), type}),
                                     OnnxGraph::Type::float64);
    const Value results = contents.network->add_to(graph, points);

    std::size_t n_known = contents.network->n_results();
    for (const ReducedOutput &output : contents.outputs)
      n_known -= output.kind == Kind::learned ? 1 : 0;
    std::vector<Value> parts;
    if (!contents.lifting_coefficients.empty())
      parts.push_back(graph.evaluate(contents.lifting_coefficients, points));
    if (n_known > 0)
      parts.push_back(graph.columns(results, 0, n_known));
    if (n_known < contents.basis_size)
      parts.push_back(graph.repeat(graph.constant(Matrix(1, contents.basis_size - n_known))));
    const Value coefficients = graph.join(parts);

    OutputTranslator   translator(graph, points, coefficients, model.n_coefficients());
    std::vector<Value> outputs;
    std::size_t        next_learned = n_known;
    for (const ReducedOutput &output : contents.outputs)
      outputs.push_back(output.kind == Kind::learned ? graph.columns(results, next_learned++, 1)
                                                     : translator.translate(output));
    graph.add_output({"outputs", outputs.size(), type}, graph.join(outputs));
    graph.add_output({"coefficients", model.n_coefficients(), type}, coefficients);
    return graph;
  }
} // namespace ersatz
