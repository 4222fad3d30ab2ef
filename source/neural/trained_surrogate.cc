#include <ersatz/base/exceptions.h>
#include <ersatz/neural/trained_surrogate.h>
#include <ersatz/parameters/formula_program.h>

#include "neural/learned_outputs.h"
#include "neural/propagation.h"

#include <algorithm>
#include <cmath>

namespace ersatz
{
  using namespace neural;

  namespace
  {
    /// The points that go through all layers together: enough to reuse each weight, and few enough
    /// for their values to stay in the cache.
    constexpr std::size_t block_size = 96;

    struct Workspace
    {
      Trace  trace;
      Buffer head_slopes;
      Vector formula_values;
      Vector formula_slopes;
      Vector row;
    };

    Workspace &
    workspace()
    {
      thread_local Workspace memory;
      return memory;
    }

    View
    column_major(Vector &memory, std::size_t n_rows, std::size_t n_columns)
    {
      memory.resize(std::max(memory.size(), n_rows * n_columns));
      return {memory.data(), n_rows, n_columns, 1, n_rows};
    }

    bool
    fit_together(const Encoding &encoding, const std::vector<Layer> &layers)
    {
      std::vector<std::size_t> widths = {encoding.inputs.size()};
      for (const Layer &layer : layers)
        {
          const std::size_t width = layer.weights.n_columns();
          const bool        gates_fit =
            layer.activation == Activation::gated
                     ? layer.gates.n_rows() == layer.weights.n_rows() && layer.gates.n_columns() == width
                     : layer.gates.size() == 0;
          const bool shortcut_fits =
            layer.shortcut == 0 || (layer.shortcut <= std::min<std::size_t>(2, widths.size()) &&
                                    widths[widths.size() - layer.shortcut] == width);
          if (layer.weights.n_rows() != widths.back() + 1 || !gates_fit || !shortcut_fits)
            return false;
          widths.push_back(width);
        }
      return !layers.empty() && encoding.n_coefficients <= widths.back() &&
             widths.back() == encoding.n_head_units();
    }
  } // namespace

  std::size_t
  Encoding::n_head_units() const
  {
    std::size_t count = factors.size() * (n_coefficients + 1);
    for (const LearnedOutput &output : outputs)
      count += output.factors.size();
    return count;
  }

  struct TrainedSurrogate::Parts
  {
    Encoding           encoding;
    std::vector<Layer> layers;
    PackedNetwork      network;

    /// The inputs, the factors, and then the learned outputs' formulas.
    FormulaProgram program;

    /// The last layer's values, and those of the formulas after the inputs, at a block of points.
    std::pair<ConstFloats, ConstView>
    forward(ConstView points, bool for_backward) const
    {
      Workspace        &memory   = workspace();
      const std::size_t n_inputs = encoding.inputs.size();
      const View values = column_major(memory.formula_values, points.n_rows, program.n_results());
      program.evaluate(points, values);
      convert(values.columns(0, n_inputs), memory.trace.inputs(points.n_rows, n_inputs));
      return {network.forward(memory.trace, for_backward),
              values.columns(n_inputs, values.n_columns - n_inputs)};
    }

    /// One point's results from its @p head and @p factors, which the outputs' formulas follow.
    void
    decode(const float *head, ConstView factors, double *results) const
    {
      const std::size_t n_coefficients = encoding.n_coefficients;
      const std::size_t n_factors      = encoding.factors.size();
      const float      *sizes          = head + n_factors * n_coefficients;
      std::fill_n(results, n_coefficients, 0.);
      for (std::size_t j = 0; j < n_factors; ++j)
        {
          const double weight = factors(0, j) * std::exp(double{sizes[j]});
          for (std::size_t k = 0; k < n_coefficients; ++k)
            results[k] += weight * head[j * n_coefficients + k];
        }
      if (!encoding.outputs.empty())
        decode_outputs(encoding.outputs, sizes + n_factors,
                       factors.columns(n_factors, factors.n_columns - n_factors),
                       results + n_coefficients);
    }

    /// The derivatives of @p weights . decode() by the head and by the factors.
    void
    decode_backward(const float *head,
                    ConstView    factors,
                    ConstView    weights,
                    double      *head_slopes,
                    View         factor_slopes) const
    {
      const std::size_t n_coefficients = encoding.n_coefficients;
      const std::size_t n_factors      = encoding.factors.size();
      const std::size_t first_size     = n_factors * n_coefficients;
      for (std::size_t j = 0; j < n_factors; ++j)
        {
          const double size = std::exp(double{head[first_size + j]});
          double       sum  = 0;
          for (std::size_t k = 0; k < n_coefficients; ++k)
            {
              sum += weights(0, k) * head[j * n_coefficients + k];
              head_slopes[j * n_coefficients + k] = factors(0, j) * size * weights(0, k);
            }
          factor_slopes(0, j)         = size * sum;
          head_slopes[first_size + j] = factors(0, j) * size * sum;
        }
      const std::size_t unit = first_size + n_factors, n_others = factors.n_columns - n_factors;
      decode_outputs_backward(encoding.outputs, head + unit, factors.columns(n_factors, n_others),
                              weights.columns(n_coefficients, encoding.outputs.size()),
                              head_slopes + unit, factor_slopes.columns(n_factors, n_others));
    }

    void
    pull_back_block(ConstView points, ConstView weights, View gradients) const
    {
      Workspace        &memory   = workspace();
      const std::size_t n_inputs = encoding.inputs.size();
      const auto [head, factors] = forward(points, true);
      const Floats head_slopes   = memory.head_slopes.reshape(head.n_rows, head.n_columns);
      const View   slopes = column_major(memory.formula_slopes, head.n_rows, program.n_results());

      // Each row goes back at unit size, since physical units can leave the range of a float.
      double scales[block_size];
      memory.row.resize(head.n_columns);
      for (std::size_t i = 0; i < head.n_rows; ++i)
        {
          decode_backward(&head(i, 0), factors.rows(i, 1), weights.rows(i, 1), memory.row.data(),
                          slopes.rows(i, 1).columns(n_inputs, factors.n_columns));
          scales[i] = 1e-300;
          for (const double slope : memory.row)
            scales[i] = std::max(scales[i], std::abs(slope));
          const double inverse = 1 / scales[i];
          for (std::size_t k = 0; k < head.n_columns; ++k)
            head_slopes(i, k) = static_cast<float>(memory.row[k] * inverse);
        }

      const ConstFloats input_slopes = network.backward(memory.trace, head_slopes, nullptr);
      for (std::size_t i = 0; i < head.n_rows; ++i)
        for (std::size_t k = 0; k < n_inputs; ++k)
          slopes(i, k) = scales[i] * input_slopes(i, k);
      program.pull_back(points, slopes, gradients);
    }
  };

  TrainedSurrogate::TrainedSurrogate(Encoding encoding, std::vector<Layer> layers)
  {
    if (!fit_together(encoding, layers))
      throw ExcInvalidInput("TrainedSurrogate: the layers do not fit each other or the encoding. "
                            "Each needs a row per input and one of biases.");
    const std::vector<Formula> formulas = formulas_of(encoding);
    PackedNetwork              network;
    network.pack(layers);
    parts = std::make_unique<Parts>(
      Parts{std::move(encoding), std::move(layers), std::move(network), FormulaProgram(formulas)});
  }

  TrainedSurrogate::~TrainedSurrogate() = default;

  const Encoding &
  TrainedSurrogate::encoding() const
  {
    return parts->encoding;
  }

  const std::vector<Layer> &
  TrainedSurrogate::layers() const
  {
    return parts->layers;
  }

  std::size_t
  TrainedSurrogate::n_results() const
  {
    return parts->encoding.n_coefficients + parts->encoding.outputs.size();
  }

  std::size_t
  TrainedSurrogate::n_weights() const
  {
    std::size_t count = 0;
    for (const Layer &layer : parts->layers)
      for (const FloatMatrix *matrix : {&layer.weights, &layer.gates})
        count += matrix->size() - std::count(matrix->data(), matrix->data() + matrix->size(), 0.F);
    return count;
  }

  void
  TrainedSurrogate::evaluate(ConstView points, View results) const
  {
    Vector &row = workspace().row;
    row.resize(n_results());
    for (std::size_t first = 0; first < points.n_rows && !row.empty(); first += block_size)
      {
        const std::size_t count    = std::min(block_size, points.n_rows - first);
        const auto [head, factors] = parts->forward(points.rows(first, count), false);
        for (std::size_t i = 0; i < count; ++i)
          {
            const bool in_place = results.column_stride == 1;
            parts->decode(&head(i, 0), factors.rows(i, 1),
                          in_place ? &results(first + i, 0) : row.data());
            if (!in_place)
              convert(as_row(row), results.rows(first + i, 1));
          }
      }
  }

  void
  TrainedSurrogate::pull_back(ConstView points, ConstView weights, View gradients) const
  {
    for (std::size_t first = 0; first < points.n_rows; first += block_size)
      {
        const std::size_t count = std::min(block_size, points.n_rows - first);
        parts->pull_back_block(points.rows(first, count), weights.rows(first, count),
                               gradients.rows(first, count));
      }
  }

  void
  TrainedSurrogate::save(ArchiveWriter archive) const
  {
    const Encoding &code = parts->encoding;
    archive.put_text("kind", kind);
    parts->program.save(archive.section("formulas"));
    archive.put_number("n_inputs", code.inputs.size());
    archive.put_number("n_coefficients", code.n_coefficients);
    save_outputs(code.outputs, archive);

    archive.put_number("n_layers", parts->layers.size());
    for (std::size_t l = 0; l < parts->layers.size(); ++l)
      {
        const Layer  &layer   = parts->layers[l];
        ArchiveWriter section = archive.section("layer" + std::to_string(l));
        section.put("weights", layer.weights);
        section.put("gates", layer.gates);
        section.put_number("activation", static_cast<int>(layer.activation));
        section.put_number("shortcut", layer.shortcut);
      }
  }

  std::shared_ptr<const TrainedSurrogate>
  TrainedSurrogate::load(const ArchiveReader &archive, std::size_t n_parameters)
  {
    std::vector<Formula> formulas =
      FormulaProgram::load(archive.section("formulas"), n_parameters).formulas();
    Encoding code;
    code.outputs               = load_outputs(archive, formulas);
    const std::size_t n_inputs = archive.count("n_inputs");
    archive.require(n_inputs <= formulas.size(), "the network's encoding is not whole");
    code.inputs.assign(formulas.begin(), formulas.begin() + n_inputs);
    code.factors.assign(formulas.begin() + n_inputs, formulas.end());
    code.n_coefficients = archive.count("n_coefficients");

    std::vector<Layer> layers;
    for (std::size_t l = 0; l < archive.count("n_layers"); ++l)
      {
        const ArchiveReader section    = archive.section("layer" + std::to_string(l));
        const std::size_t   activation = section.count("activation");
        const std::size_t   shortcut   = section.count("shortcut");
        archive.require(activation <= static_cast<std::size_t>(Activation::gated) && shortcut <= 2,
                        "a layer is of an unknown kind");
        layers.push_back({section.matrix<float>("weights"), section.matrix<float>("gates"),
                          static_cast<Activation>(activation),
                          static_cast<unsigned int>(shortcut)});
      }
    archive.require(fit_together(code, layers), "the network's layers do not fit together");
    return std::make_shared<TrainedSurrogate>(std::move(code), std::move(layers));
  }
} // namespace ersatz
