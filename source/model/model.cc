#include "model/point_shortcut.h"

#include <ersatz/base/threads.h>
#include <ersatz/parameters/sampling.h>

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <mutex>

namespace ersatz
{
  namespace
  {
    /// The rows that a thread takes at a time.
    constexpr std::size_t chunk_size = 512;

    /// Calls @p work(rows) for blocks that cover @p count rows from @p first on.
    template <typename Work>
    void
    for_each_row_set(std::size_t first, std::size_t count, const Work &work)
    {
      for (const std::size_t end = first + count; first < end;)
        {
          RowSet rows;
          while (rows.size < max_lanes && first < end)
            rows.rows[rows.size++] = first++;
          work(rows);
        }
    }

    /// Answers by the network, and again by the reduced solve where that misses the tolerance.
    void
    answer_in_stages(const Request &request, std::size_t first, std::size_t count)
    {
      std::array<std::size_t, chunk_size> missed;
      std::size_t                         n_missed = 0;
      for_each_row_set(first, count, [&](const RowSet &rows) {
        ModelBlock block(request, rows, Method::network);
        block.deliver(true);
        for (std::size_t lane = 0; lane < rows.size; ++lane)
          if (block.error_bound(lane) > *request.options.tolerance)
            missed[n_missed++] = rows.rows[lane];
      });
      for_each_row_set(0, n_missed, [&](RowSet rows) {
        for (std::size_t lane = 0; lane < rows.size; ++lane)
          rows.rows[lane] = missed[rows.rows[lane]];
        ModelBlock(request, rows, Method::reduced).deliver();
      });
    }

    [[noreturn]] void
    refuse_shape(const char *name, const View &view, std::size_t n_rows, std::size_t n_columns)
    {
      throw ExcInvalidInput(fmt::format("The memory for the {} is {} x {}. Give {} x {}.", name,
                                        view.n_rows, view.n_columns, n_rows, n_columns));
    }

    void
    check_shape(const char *name, const View &view, std::size_t n_rows, std::size_t n_columns)
    {
      if (view.data != nullptr && (view.n_rows < n_rows || view.n_columns != n_columns))
        refuse_shape(name, view, n_rows, n_columns);
    }

    void
    check_request(const Model &model, const Request &request)
    {
      const std::size_t n_rows = request.points.n_rows, n_parameters = model.space().size();
      const std::size_t n_outputs = model.output_names().size();
      if (request.points.n_columns != n_parameters)
        throw ExcInvalidInput(fmt::format("A point has {} values, but the model has {} parameters. "
                                          "Give one value for each, in their order.",
                                          request.points.n_columns, n_parameters));
      if (!(request.options.tolerance.value_or(0) >= 0))
        throw ExcInvalidInput(fmt::format("The tolerance is {}. Choose one that is not negative.",
                                          *request.options.tolerance));
      const AnswerViews &answers = request.answers;
      check_shape("outputs", answers.outputs, n_rows, n_outputs);
      check_shape("output bounds", answers.output_bounds, n_rows, n_outputs);
      check_shape("error bounds", answers.error_bounds, n_rows, 1);
      check_shape("coefficients", answers.coefficients, n_rows, model.n_coefficients());
      check_shape("gradients", answers.gradients, n_rows, n_outputs * n_parameters);
    }

    [[noreturn]] void
    refuse_method(Method method)
    {
      if (method == Method::network)
        throw ExcInvalidInput("This model has no network. Train one (ersatz train), or choose the "
                              "method \"reduced\".");
      if (method == Method::reduced)
        throw ExcInvalidInput("This model has no reduced solve, as its problem neither separates "
                              "nor interpolates. Choose the method \"network\".");
      throw ExcInvalidInput("A model does not solve the high-fidelity problem. Choose the method "
                            "\"reduced\" or \"network\", or use ersatz solve.");
    }
  } // namespace

  const char *
  to_string(Method method)
  {
    return method == Method::reduced   ? "reduced"
           : method == Method::network ? "network"
                                       : "high-fidelity";
  }

  struct Model::Implementation : PreparedModel
  {
    using PreparedModel::PreparedModel;

    /// The least tolerance at which the network is worth trying: a quarter of the points meet it.
    /// Fixed points decide, so that an answer does not depend on the rows before it.
    double
    network_reach() const
    {
      std::call_once(reach_is_known, [&] {
        const Matrix points = sobol_points(contents.space, 2 * max_lanes, 1);
        Vector       bounds(points.n_rows(), std::numeric_limits<double>::infinity());
        AnswerViews  answers;
        answers.error_bounds = as_row(bounds).transposed();
        const EvaluationOptions options;
        const Request           request{*this, points, answers, options};
        for_each_row_set(0, points.n_rows(), [&](const RowSet &rows) {
          ModelBlock(request, rows, Method::network).deliver(true);
        });
        std::sort(bounds.begin(), bounds.end());
        reach = bounds[bounds.size() / 4];
      });
      return reach;
    }

    const PointShortcut shortcut{*this};

    mutable std::once_flag reach_is_known;
    mutable double         reach = 0;
  };

  Model::Model(ModelContents contents)
    : implementation(std::make_shared<const Implementation>(std::move(contents)))
  {}

  const ModelContents &
  Model::contents() const
  {
    return implementation->contents;
  }

  const ParameterSpace &
  Model::space() const
  {
    return contents().space;
  }

  const std::vector<std::string> &
  Model::output_names() const
  {
    return implementation->output_names;
  }

  bool
  Model::has(Method method) const
  {
    return (method == Method::reduced && contents().reduced) ||
           (method == Method::network && contents().network);
  }

  Method
  Model::default_method() const
  {
    return has(Method::reduced) ? Method::reduced : Method::network;
  }

  bool
  Model::is_certified() const
  {
    return has(Method::reduced) && contents().reduced->is_certified();
  }

  bool
  Model::is_certified(std::size_t output) const
  {
    const ReducedOutput::Kind kind = contents().outputs.at(output).kind;
    return is_certified() &&
           (kind == ReducedOutput::Kind::linear || kind == ReducedOutput::Kind::compliance) &&
           contents().reduced->operators().outputs[output].interpolation_error == 0;
  }

  std::size_t
  Model::basis_size() const
  {
    return contents().basis_size;
  }

  std::size_t
  Model::n_coefficients() const
  {
    return contents().lifting_coefficients.size() + basis_size();
  }

  Answer
  Model::evaluate(const Vector &point, const EvaluationOptions &options) const
  {
    Answer answer;
    answer.outputs.resize(output_names().size());
    answer.output_bounds.resize(options.bounds ? output_names().size() : 0);
    answer.error_bound = std::numeric_limits<double>::infinity();
    AnswerViews views;
    views.outputs       = as_row(answer.outputs);
    views.output_bounds = as_row(answer.output_bounds);
    views.error_bounds  = {&answer.error_bound, 1, 1};
    views.methods       = &answer.method;
    evaluate_into(as_row(point), views, options);
    return answer;
  }

  Answers
  Model::evaluate_batch(ConstView points, const EvaluationOptions &options) const
  {
    const std::size_t n_bounded = options.bounds ? points.n_rows : 0;
    Answers           answers{Matrix(points.n_rows, output_names().size()),
                    Matrix(n_bounded, output_names().size()), Vector(n_bounded),
                    std::vector<Method>(points.n_rows)};
    AnswerViews       views;
    views.outputs       = answers.outputs;
    views.output_bounds = answers.output_bounds;
    views.error_bounds  = as_row(answers.error_bounds).transposed();
    views.methods       = answers.methods.data();
    evaluate_into(points, views, options);
    return answers;
  }

  void
  Model::evaluate_into(ConstView                points,
                       const AnswerViews       &answers,
                       const EvaluationOptions &options) const
  {
    const Method method = options.method.value_or(default_method());
    if (!has(method))
      refuse_method(method);
    if (points.n_rows == 0)
      return;
    const Request request{*implementation, points, answers, options};
    check_request(*this, request);
    if (method == Method::reduced && implementation->shortcut.answer(request))
      return;

    const bool in_stages = options.tolerance && has(Method::network) && has(Method::reduced) &&
                           (options.method ? method == Method::network
                                           : *options.tolerance >= implementation->network_reach());
    const auto answer_chunk = [&](std::size_t first, std::size_t count) {
      if (in_stages)
        answer_in_stages(request, first, count);
      else
        for_each_row_set(first, count,
                         [&](const RowSet &rows) { ModelBlock(request, rows, method).deliver(); });
    };
    if (points.n_rows <= chunk_size)
      answer_chunk(0, points.n_rows);
    else
      for_each_chunk(points.n_rows, chunk_size, options.n_threads, std::cref(answer_chunk));
  }
} // namespace ersatz
