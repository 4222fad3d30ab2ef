#include "studies/relevance_propagation.h"

#include "studies/layer_rules.h"
#include "studies/root_point.h"
#include "studies/statistics.h"

#include <ersatz/model/model_contents.h>
#include <ersatz/parameters/formula_program.h>

#include <fmt/core.h>

#include <cmath>

namespace ersatz::studies
{
  namespace
  {
    constexpr unsigned int n_root_corrections = 3;

    const TrainedSurrogate *
    trained_network(const Model &model)
    {
      return dynamic_cast<const TrainedSurrogate *>(model.contents().network.get());
    }

    /// @p model without its layers: the values of the last one are parameters, after the others.
    /// It has the learned outputs and @p output, whose new place is returned too.
    std::pair<Model, std::size_t>
    without_layers(const Model &model, std::size_t output)
    {
      Encoding               encoding   = trained_network(model)->encoding();
      const std::size_t      n_units    = encoding.n_head_units();
      std::vector<Parameter> parameters = model.space().parameters();
      Layer                  identity;
      identity.weights = BasicMatrix<float>(n_units + 1, n_units);
      encoding.inputs.clear();
      for (std::size_t k = 0; k < n_units; ++k)
        {
          identity.weights(k, k) = 1;
          encoding.inputs.push_back(Formula::parameter(parameters.size()));
          parameters.push_back({fmt::format("_unit_{}", k), -1e38, 1e38});
        }

      const ModelContents &whole = model.contents();
      ModelContents        contents;
      contents.space                = ParameterSpace(std::move(parameters));
      contents.lifting_coefficients = whole.lifting_coefficients;
      contents.basis_size           = whole.basis_size;
      contents.network =
        std::make_shared<TrainedSurrogate>(std::move(encoding), std::vector{identity});
      std::size_t place = 0;
      for (std::size_t k = 0; k < whole.outputs.size(); ++k)
        if (k == output || whole.outputs[k].kind == ReducedOutput::Kind::learned)
          {
            place = k == output ? contents.outputs.size() : place;
            contents.outputs.push_back(whole.outputs[k]);
          }
      return {Model(std::move(contents)), place};
    }

    class Propagation
    {
    public:
      /// @p past_layers is what without_layers() gives.
      Propagation(const Subject                       &studied,
                  const std::pair<Model, std::size_t> &past_layers,
                  const Vector                        &place,
                  const RootPoint                     &root)
        : subject(studied)
        , network(*trained_network(subject.model))
        , inputs(network.encoding().inputs)
        , end(place)
        , start(root.fractions)
        , effects(root.effects)
        , path(gauss_rule(0, 1, 1))
        , at_start(network.layers(), row_of(inputs_at(as_row(start)), 0))
        , at_end(network.layers(), row_of(inputs_at(as_row(end)), 0))
      {
        for (const double t : path.points)
          places.append_rows(as_row(between(start, end, t)));
        integrate_past_layers(past_layers.first, past_layers.second);
      }

      [[nodiscard]] Relevance
      by_epsilon_rule() const
      {
        Relevance    result;
        double       absorbed  = value_at_start - dot(multipliers, at_start.head());
        const Vector of_inputs = at_end.epsilon_rule(multipliers, absorbed);
        result.absorbed        = absorbed + dot(of_inputs, row_of(inputs_at(as_row(start)), 0));

        Matrix gradients(places.n_rows(), direct.size());
        inputs.pull_back(subject.points_at(places),
                         {of_inputs.data(), places.n_rows(), of_inputs.size(), 0}, gradients);
        result.values = direct;
        add_integrals(gradients, result.values);
        return result;
      }

      /**
       * The rule knows no negative relevance, so it shares out the sum of the effects. Each
       * parameter keeps the part of its own that bypasses the layers.
       *
       * Nor has it signs by which paths could cancel: it would credit an input that only other
       * outputs depend on. So the box is narrowed for each parameter in step with its effect.
       */
      [[nodiscard]] Relevance
      by_deep_taylor_rule() const
      {
        const Vector in_all = by_epsilon_rule().values;
        Vector       through(end.size());
        for (std::size_t j = 0; j < end.size(); ++j)
          {
            const double past = direct[subject.free[j]];
            if (const double own = std::abs(in_all[subject.free[j]] - past); own > 0)
              through[j] = effects[j] * own / (own + std::abs(past));
          }

        const Vector shares = shares_through_layers(through);
        const double total  = sum_of(shares);
        Relevance    result;
        result.values.resize(direct.size());
        for (std::size_t j = 0; j < end.size(); ++j)
          result.values[subject.free[j]] =
            effects[j] - through[j] +
            (total > 0 ? sum_of(through) * shares[j] / total : through[j]);
        return result;
      }

    private:
      static double
      dot(const Vector &a, const Vector &b)
      {
        return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
      }

      static double
      sum_of(const Vector &values)
      {
        return std::accumulate(values.begin(), values.end(), 0.0);
      }

      static Vector
      between(Vector from, const Vector &to, double t)
      {
        for (std::size_t j = 0; j < from.size(); ++j)
          from[j] += t * (to[j] - from[j]);
        return from;
      }

      [[nodiscard]] Matrix
      inputs_at(ConstView fractions) const
      {
        Matrix values(fractions.n_rows, inputs.n_results());
        inputs.evaluate(subject.points_at(fractions), values);
        return values;
      }

      /// Adds to each parameter's entry of @p sums the integral of its column along the path.
      void
      add_integrals(ConstView gradients, Vector &sums) const
      {
        for (std::size_t i = 0; i < places.n_rows(); ++i)
          for (std::size_t j = 0; j < subject.n_free(); ++j)
            sums[subject.free[j]] += path.weights[i] * gradients(i, subject.free[j]) *
                                     subject.distribution(j).slope_at(places(i, j)) *
                                     (end[j] - start[j]);
      }

      /// Moves the parameters and the head together, each on a straight line.
      void
      integrate_past_layers(const Model &model, std::size_t index)
      {
        const auto arguments_at = [&](double t) {
          Vector       arguments = row_of(subject.points_at(as_row(between(start, end, t))), 0);
          const Vector head      = between(at_start.head(), at_end.head(), t);
          arguments.insert(arguments.end(), head.begin(), head.end());
          return arguments;
        };
        const std::size_t width = model.space().size(), n_parameters = subject.distributions.size();
        Matrix            arguments(0, width);
        for (const double t : path.points)
          arguments.append_rows(as_row(arguments_at(t)));

        Matrix            all(arguments.n_rows(), model.output_names().size() * width);
        AnswerViews       views;
        EvaluationOptions options;
        views.gradients = all;
        options.bounds  = false;
        model.evaluate_into(arguments, views, options);
        value_at_start = model.evaluate(arguments_at(0), options).outputs[index];

        const ConstView gradients = all.view().columns(index * width, width);
        direct.resize(n_parameters);
        add_integrals(gradients, direct);
        for (std::size_t k = n_parameters; k < width; ++k)
          multipliers.push_back(dot(path.weights, column_of(gradients, k)));
      }

      /// The range of each input, over the point and the rows of @p samples.
      [[nodiscard]] std::vector<Interval>
      input_box(Matrix samples) const
      {
        samples.append_rows(as_row(end));
        const Matrix          values = inputs_at(samples);
        std::vector<Interval> box;
        for (std::size_t k = 0; k < values.n_columns(); ++k)
          {
            const Vector column          = column_of(values, k);
            const auto [lowest, highest] = std::minmax_element(column.begin(), column.end());
            box.push_back({*lowest, *highest});
          }
        return box;
      }

      /// The parameters' shares by the z+ and the box rule, for ranges in proportion to @p widths.
      [[nodiscard]] Vector
      shares_through_layers(Vector widths) const
      {
        if (sum_of(widths) == 0)
          return widths;
        const double widest  = *std::max_element(widths.begin(), widths.end());
        Matrix       samples = subject.draw(1024, 1);
        Matrix       moved(ConstView{end.data(), end.size(), end.size(), 0});
        for (std::size_t j = 0; j < end.size(); ++j)
          {
            widths[j] /= widest;
            moved(j, j) = start[j];
            for (std::size_t i = 0; i < samples.n_rows(); ++i)
              samples(i, j) = end[j] + widths[j] * (samples(i, j) - end[j]);
          }

        Vector direction = multipliers;
        if (dot(multipliers, at_end.head()) < dot(multipliers, at_start.head()))
          std::transform(direction.begin(), direction.end(), direction.begin(), std::negate<>());
        const Vector of_inputs = at_end.deep_taylor_rule(direction, input_box(std::move(samples)));

        // An input that is a formula of several parameters is split by how far each moves it.
        const Matrix before = inputs_at(as_row(end)), after = inputs_at(moved);
        Vector       shares(end.size()), parts(end.size());
        for (std::size_t k = 0; k < of_inputs.size(); ++k)
          {
            for (std::size_t j = 0; j < end.size(); ++j)
              parts[j] = widths[j] * std::abs(after(j, k) - before(0, k));
            const double total = sum_of(parts);
            for (std::size_t j = 0; j < end.size() && total > 0; ++j)
              shares[j] += of_inputs[k] * parts[j] / total;
          }
        return shares;
      }

      const Subject          &subject;
      const TrainedSurrogate &network;
      const FormulaProgram    inputs;
      const Vector            end, start, effects;
      const Quadrature        path;
      const LayerPass         at_start, at_end;

      /// The fractions at the points of `path`.
      Matrix places = Matrix(0, subject.n_free());

      double value_at_start = 0;

      /// What each parameter changes past the layers, and the mean derivative by each head unit.
      Vector direct, multipliers;
    };
  } // namespace

  std::string
  obstacle_to(Technique technique, const Model &model)
  {
    if (technique != Technique::lrp && technique != Technique::deep_taylor)
      return "";
    const TrainedSurrogate *network = trained_network(model);
    if (network == nullptr)
      return fmt::format("The technique {} explains a trained network, and this model has none. "
                         "Train one with `ersatz train`.",
                         to_string(technique));
    for (const Layer &layer : network->layers())
      if (technique == Technique::deep_taylor && layer.activation != Activation::relu &&
          layer.activation != Activation::identity)
        return "The technique deep-taylor needs ReLU units, and this network has others. Train it "
               "again with `ersatz train MODEL --set Network/Activation=relu`.";
    return "";
  }

  Relevance
  propagate_relevance(Technique      technique,
                      const Subject &subject,
                      std::size_t    output,
                      const Vector  &place,
                      ConstView      quantiles)
  {
    const auto past_layers = without_layers(subject.model, output);
    RootPoint  root        = find_root(subject, output, place, quantiles);
    const auto propagation = [&] { return Propagation(subject, past_layers, place, root); };
    if (technique == Technique::deep_taylor)
      return propagation().by_deep_taylor_rule();
    for (unsigned int round = 0; round < n_root_corrections; ++round)
      correct_root(root, subject, place, quantiles, propagation().by_epsilon_rule().values);
    return propagation().by_epsilon_rule();
  }
} // namespace ersatz::studies
