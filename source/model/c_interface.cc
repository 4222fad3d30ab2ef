#include <ersatz/ersatz.h>
#include <ersatz/model/field_basis.h>
#include <ersatz/model/model.h>

#include <fmt/core.h>

#include <algorithm>

using namespace ersatz;

struct ersatz_model
{
  Model model;
};

struct ersatz_basis
{
  FieldBasis  basis;
  std::size_t n_parameters;
};

namespace
{
  enum Status
  {
    done,
    failed,
    bad_input,
    tolerance_not_reached
  };

  thread_local std::string last_error;

  /// Runs @p work, and keeps its exceptions from C. @return A status.
  template <typename Work>
  int
  guarded(const Work &work) noexcept
  {
    try
      {
        work();
        return done;
      }
    catch (const ExcInvalidPoint &error)
      {
        last_error = fmt::format("Point {} (counted from 0): {}", error.row, error.what());
        return bad_input;
      }
    catch (const std::exception &error)
      {
        last_error = error.what();
        return dynamic_cast<const ExcInvalidInput *>(&error) != nullptr ? bad_input : failed;
      }
  }

  /// The value of @p question, or zero if it throws.
  template <typename Question>
  auto
  value_of(const Question &question) noexcept
  {
    decltype(question()) value{};
    guarded([&] { value = question(); });
    return value;
  }

  template <typename Pointee>
  Pointee *
  required(Pointee *pointer, const char *name)
  {
    if (pointer == nullptr)
      throw ExcInvalidInput(fmt::format("The argument \"{}\" is NULL. Pass a valid one.", name));
    return pointer;
  }

  const Model &
  model_of(const ersatz_model *model)
  {
    return required(model, "model")->model;
  }

  const FieldBasis &
  basis_of(const ersatz_basis *basis)
  {
    return required(basis, "basis")->basis;
  }

  template <typename Entry>
  const Entry &
  entry_at(const std::vector<Entry> &entries, std::size_t index)
  {
    if (index >= entries.size())
      throw ExcInvalidInput(
        fmt::format("The index is {}. Pass one below {}.", index, entries.size()));
    return entries[index];
  }

  /// Only an array without entries may be NULL.
  template <typename Number>
  MatrixView<Number>
  required_array(Number *data, std::size_t n_rows, std::size_t n_columns, const char *name)
  {
    return {n_rows > 0 && n_columns > 0 ? required(data, name) : data, n_rows, n_columns};
  }

  View
  optional_array(double *data, std::size_t n_rows, std::size_t n_columns)
  {
    return data == nullptr ? View() : View{data, n_rows, n_columns};
  }

  std::optional<Method>
  to_method(int method)
  {
    if (method == ERSATZ_AUTOMATIC)
      return std::nullopt;
    if (method != ERSATZ_REDUCED && method != ERSATZ_NETWORK)
      throw ExcInvalidInput(
        fmt::format("The method is {}. Pass 0 (reduced), 1 (network) or -1 (automatic).", method));
    return method == ERSATZ_REDUCED ? Method::reduced : Method::network;
  }

  EvaluationOptions
  to_options(const ersatz_options *given)
  {
    EvaluationOptions options;
    if (given == nullptr)
      return options;
    if (given->n_threads < 0 || !(given->tolerance >= 0))
      throw ExcInvalidInput("The options n_threads and tolerance must be 0 or more.");
    options.method          = to_method(given->method);
    options.extrapolate     = given->extrapolate != 0;
    options.dual_correction = given->dual_correction != 0;
    options.smooth          = given->smooth != 0;
    options.n_threads       = given->n_threads;
    if (given->tolerance > 0)
      options.tolerance = given->tolerance;
    return options;
  }

  /// @return How many points miss the tolerance.
  std::size_t
  answer(const Model          &model,
         EvaluationOptions     options,
         ConstView             points,
         const ersatz_answers &answers)
  {
    const std::size_t   n_points  = points.n_rows;
    const std::size_t   n_outputs = model.output_names().size();
    std::vector<Method> methods(answers.methods != nullptr ? n_points : 0);
    Vector        spare_bounds(options.tolerance && answers.error_bounds == nullptr ? n_points : 0);
    double *const error_bounds = spare_bounds.empty() ? answers.error_bounds : spare_bounds.data();

    AnswerViews views;
    views.outputs       = optional_array(answers.outputs, n_points, n_outputs);
    views.output_bounds = optional_array(answers.bounds, n_points, n_outputs);
    views.error_bounds  = optional_array(error_bounds, n_points, 1);
    views.gradients     = optional_array(answers.gradients, n_points, n_outputs * points.n_columns);
    views.methods       = methods.empty() ? nullptr : methods.data();
    options.bounds      = answers.bounds != nullptr || error_bounds != nullptr;
    model.evaluate_into(points, views, options);

    for (std::size_t i = 0; i < methods.size(); ++i)
      answers.methods[i] = methods[i] == Method::network ? ERSATZ_NETWORK : ERSATZ_REDUCED;
    if (!options.tolerance)
      return 0;
    return std::count_if(error_bounds, error_bounds + n_points,
                         [&](double bound) { return !(bound <= *options.tolerance); });
  }

  /// ersatz_answer() for the calls that have only a method and that need the array @p needed.
  int
  answer_by_method(const ersatz_model   *model,
                   int                   method,
                   std::size_t           n_points,
                   const double         *points,
                   const ersatz_answers &answers,
                   const double         *needed,
                   const char           *name)
  {
    ersatz_options options = ersatz_default_options();
    options.method         = method;
    const int status =
      guarded([&] { required_array(needed, n_points, ersatz_n_outputs(model), name); });
    return status != done ? status : ersatz_answer(model, &options, n_points, points, &answers);
  }
} // namespace

const char *
ersatz_version(void)
{
  return ERSATZ_VERSION;
}

const char *
ersatz_last_error(void)
{
  return last_error.c_str();
}

ersatz_model *
ersatz_load(const char *path)
{
  return value_of([&] { return new ersatz_model{Model::load(required(path, "path"))}; });
}

void
ersatz_free(ersatz_model *model)
{
  delete model;
}

size_t
ersatz_n_parameters(const ersatz_model *model)
{
  return model == nullptr ? 0 : model->model.space().size();
}

size_t
ersatz_n_outputs(const ersatz_model *model)
{
  return model == nullptr ? 0 : model->model.output_names().size();
}

const char *
ersatz_parameter_name(const ersatz_model *model, size_t index)
{
  return value_of(
    [&] { return entry_at(model_of(model).space().parameters(), index).name.c_str(); });
}

const char *
ersatz_output_name(const ersatz_model *model, size_t index)
{
  return value_of([&] { return entry_at(model_of(model).output_names(), index).c_str(); });
}

int
ersatz_parameter_range(const ersatz_model *model, size_t index, double *lower, double *upper)
{
  return guarded([&] {
    const Parameter &parameter = entry_at(model_of(model).space().parameters(), index);
    *required(lower, "lower")  = parameter.lower;
    *required(upper, "upper")  = parameter.upper;
  });
}

int
ersatz_has_method(const ersatz_model *model, int method)
{
  return value_of([&] {
    return model_of(model).has(to_method(method).value_or(model_of(model).default_method()));
  });
}

int
ersatz_is_certified(const ersatz_model *model)
{
  return model != nullptr && model->model.is_certified();
}

int
ersatz_output_is_certified(const ersatz_model *model, size_t index)
{
  return index < ersatz_n_outputs(model) && model->model.is_certified(index);
}

int
ersatz_evaluate(const ersatz_model *model,
                int                 method,
                size_t              n_points,
                const double       *points,
                double             *outputs,
                double             *bounds)
{
  return answer_by_method(model, method, n_points, points,
                          {outputs, bounds, nullptr, nullptr, nullptr}, outputs, "outputs");
}

int
ersatz_gradient(
  const ersatz_model *model, int method, size_t n_points, const double *points, double *gradients)
{
  return answer_by_method(model, method, n_points, points,
                          {nullptr, nullptr, nullptr, gradients, nullptr}, gradients, "gradients");
}

ersatz_options
ersatz_default_options(void)
{
  const EvaluationOptions defaults;
  return {ERSATZ_AUTOMATIC,
          defaults.extrapolate,
          defaults.dual_correction,
          defaults.smooth,
          static_cast<int>(defaults.n_threads),
          0};
}

int
ersatz_answer(const ersatz_model   *model,
              const ersatz_options *options,
              size_t                n_points,
              const double         *points,
              const ersatz_answers *answers)
{
  std::size_t n_misses = 0;
  const int   status   = guarded([&] {
    const ConstView view = required_array(points, n_points, ersatz_n_parameters(model), "points");
    n_misses = answer(model_of(model), to_options(options), view, *required(answers, "answers"));
    if (n_misses > 0)
      last_error = fmt::format("{} of {} points miss the tolerance.", n_misses, n_points);
  });
  return n_misses > 0 ? tolerance_not_reached : status;
}

ersatz_basis *
ersatz_load_basis(const ersatz_model *model, const char *path)
{
  return value_of([&] {
    return new ersatz_basis{FieldBasis(required(path, "path"), model_of(model)),
                            ersatz_n_parameters(model)};
  });
}

void
ersatz_free_basis(ersatz_basis *basis)
{
  delete basis;
}

size_t
ersatz_n_nodes(const ersatz_basis *basis)
{
  return basis == nullptr ? 0 : basis->basis.n_nodes();
}

size_t
ersatz_n_components(const ersatz_basis *basis)
{
  return basis == nullptr ? 0 : basis->basis.n_components();
}

size_t
ersatz_dimension(const ersatz_basis *basis)
{
  return basis == nullptr ? 0 : basis->basis.nodes().n_columns;
}

int
ersatz_nodes(const ersatz_basis *basis, double *coordinates)
{
  return guarded([&] {
    const ConstView nodes = basis_of(basis).nodes();
    const View copy = required_array(coordinates, nodes.n_rows, nodes.n_columns, "coordinates");
    for (std::size_t i = 0; i < nodes.n_rows; ++i)
      for (std::size_t j = 0; j < nodes.n_columns; ++j)
        copy(i, j) = nodes(i, j);
  });
}

int
ersatz_field(const ersatz_basis   *basis,
             const ersatz_options *options,
             size_t                n_points,
             const double         *points,
             double               *fields)
{
  return guarded([&] {
    const FieldBasis &field    = basis_of(basis);
    const std::size_t n_values = field.n_nodes() * field.n_components();
    field.evaluate_into(required_array(points, n_points, basis->n_parameters, "points"),
                        required_array(fields, n_points, n_values, "fields"), to_options(options));
  });
}
