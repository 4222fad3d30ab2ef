#include "model/model_file.h"

#include "model/prepared_model.h"
#include "reduced/checked_reading.h"

#include <ersatz/reduced/reduced_model.h>

namespace ersatz
{
  namespace
  {
    using Counts = std::vector<std::int64_t>;

    /// The columns of the table that has a row per output.
    enum OutputColumn
    {
      kind,
      n_quantities,
      n_components,
      n_site_weights,
      n_output_columns
    };

    /// All outputs' lists, one output after another: a thousand outputs cost a few arrays.
    struct OutputLists
    {
      std::vector<std::string>  names;
      BasicMatrix<std::int64_t> sizes;
      Vector                    site_errors;
      std::vector<Formula>      site_weights;

      /// Per quantity.
      Counts n_terms;

      /// Per term.
      std::vector<Formula>      coefficients;
      Vector                    constants;
      std::vector<std::uint8_t> has_functional;

      Matrix functionals;
    };

    OutputLists
    flatten(const std::vector<ReducedOutput> &outputs, std::size_t n_coefficients)
    {
      OutputLists lists;
      lists.sizes       = {outputs.size(), n_output_columns};
      lists.functionals = {0, n_coefficients};
      for (const ReducedOutput &output : outputs)
        {
          std::int64_t *sizes   = lists.sizes.row(lists.names.size());
          sizes[kind]           = static_cast<std::int64_t>(output.kind);
          sizes[n_quantities]   = static_cast<std::int64_t>(output.quantities.size());
          sizes[n_components]   = output.n_components;
          sizes[n_site_weights] = static_cast<std::int64_t>(output.site_weights.size());
          lists.names.push_back(output.name);
          lists.site_errors.push_back(output.site_error);
          lists.site_weights.insert(lists.site_weights.end(), output.site_weights.begin(),
                                    output.site_weights.end());
          for (const Quantity &quantity : output.quantities)
            {
              lists.n_terms.push_back(static_cast<std::int64_t>(quantity.size()));
              for (const QuantityTerm &term : quantity)
                {
                  lists.coefficients.push_back(term.coefficient);
                  lists.constants.push_back(term.constant);
                  lists.has_functional.push_back(term.functional.empty() ? 0 : 1);
                  if (!term.functional.empty())
                    lists.functionals.append_rows(as_row(term.functional));
                }
            }
        }
      return lists;
    }

    void
    save_outputs(const OutputLists &lists, ArchiveWriter archive)
    {
      archive.put_texts("names", lists.names);
      archive.put("sizes", lists.sizes);
      archive.put("site_errors", lists.site_errors);
      write_formulas(archive, "site_weights", lists.site_weights);
      archive.put("n_terms", lists.n_terms);
      write_formulas(archive, "coefficients", lists.coefficients);
      archive.put("constants", lists.constants);
      archive.put("has_functional", lists.has_functional);
      archive.put("functionals", lists.functionals);
    }

    OutputLists
    load_lists(const ArchiveReader &archive, std::size_t n_parameters, std::size_t n_coefficients)
    {
      OutputLists lists;
      lists.names          = archive.texts("names");
      lists.sizes          = archive.matrix<std::int64_t>("sizes");
      lists.site_errors    = read_magnitudes(archive, "site_errors", lists.names.size());
      lists.site_weights   = read_formulas(archive, "site_weights", n_parameters);
      lists.n_terms        = archive.vector<std::int64_t>("n_terms");
      lists.coefficients   = read_formulas(archive, "coefficients", n_parameters);
      lists.constants      = read_vector(archive, "constants", lists.coefficients.size());
      lists.has_functional = archive.vector<std::uint8_t>("has_functional");
      lists.functionals    = read_matrix(archive, "functionals", n_coefficients);
      archive.require(lists.sizes.n_rows() == lists.names.size() &&
                        lists.sizes.n_columns() == n_output_columns &&
                        lists.has_functional.size() == lists.constants.size(),
                      "the outputs' lists differ in length");
      return lists;
    }

    std::vector<ReducedOutput>
    unflatten(const OutputLists &lists, const ArchiveReader &archive)
    {
      const auto take = [&](std::size_t &next, std::size_t n_listed) {
        archive.require(next < n_listed, "an output's list is cut short");
        return next++;
      };
      std::size_t next_weight = 0, next_quantity = 0, next_term = 0, next_functional = 0;
      const auto  take_term = [&] {
        const std::size_t t = take(next_term, lists.constants.size());
        QuantityTerm      term{lists.coefficients[t], {}, lists.constants[t]};
        if (lists.has_functional[t] != 0)
          {
            const std::size_t row = take(next_functional, lists.functionals.n_rows());
            term.functional.assign(lists.functionals.row(row), lists.functionals.row(row + 1));
          }
        return term;
      };

      std::vector<ReducedOutput> outputs(lists.names.size());
      for (std::size_t i = 0; i < outputs.size(); ++i)
        {
          const std::int64_t *sizes  = lists.sizes.row(i);
          ReducedOutput      &output = outputs[i];
          output.name                = lists.names[i];
          output.kind                = static_cast<ReducedOutput::Kind>(sizes[kind]);
          output.n_components        = static_cast<unsigned int>(sizes[n_components]);
          output.site_error          = lists.site_errors[i];
          for (std::int64_t s = 0; s < sizes[n_site_weights]; ++s)
            output.site_weights.push_back(
              lists.site_weights[take(next_weight, lists.site_weights.size())]);
          for (std::int64_t q = 0; q < sizes[n_quantities]; ++q)
            {
              Quantity &quantity = output.quantities.emplace_back();
              for (auto t = lists.n_terms[take(next_quantity, lists.n_terms.size())]; t > 0; --t)
                quantity.push_back(take_term());
            }
          archive.require(output.n_components <= std::max<std::size_t>(output.quantities.size(), 9),
                          "an output has too many components");
        }
      return outputs;
    }

    /// The keys and the values of @p map.
    template <typename Value>
    std::pair<std::vector<std::string>, std::vector<Value>>
    split(const std::map<std::string, Value> &map)
    {
      std::pair<std::vector<std::string>, std::vector<Value>> lists;
      for (const auto &[key, value] : map)
        {
          lists.first.push_back(key);
          lists.second.push_back(value);
        }
      return lists;
    }

    template <typename Value>
    std::map<std::string, Value>
    join(const ArchiveReader      &archive,
         const std::string        &keys_name,
         const std::vector<Value> &values)
    {
      const std::vector<std::string> keys = archive.texts(keys_name);
      archive.require(keys.size() == values.size(), "the build record's lists differ in length");
      std::map<std::string, Value> map;
      for (std::size_t i = 0; i < keys.size(); ++i)
        map[keys[i]] = values[i];
      return map;
    }

    void
    save_record(const BuildRecord &record, ArchiveWriter archive)
    {
      archive.put_text("basis_id", record.basis_id);
      const auto [text_names, texts] = split(record.texts);
      archive.put_texts("text_names", text_names);
      archive.put_texts("texts", texts);
      const auto [number_names, numbers] = split(record.numbers);
      archive.put_texts("number_names", number_names);
      archive.put("numbers", numbers);
      archive.put_texts("history_names", split(record.histories).first);
      for (const auto &[name, history] : record.histories)
        archive.put("histories/" + name, history);
    }

    BuildRecord
    load_record(const ArchiveReader &archive)
    {
      BuildRecord record;
      record.basis_id = archive.text("basis_id");
      record.texts    = join(archive, "text_names", archive.texts("texts"));
      record.numbers  = join(archive, "number_names", archive.vector("numbers"));
      for (const std::string &name : archive.texts("history_names"))
        {
          const Matrix &history = record.histories[name] = archive.matrix("histories/" + name);
          archive.require(history.n_rows() <= history.size(), "a history has no columns");
        }
      return record;
    }
  } // namespace

  void
  Model::save(const std::filesystem::path &path) const
  {
    const ModelContents &parts = contents();
    ArchiveWriter        archive("model");
    parts.space.save(archive.section("space"));
    archive.put_number("basis_size", static_cast<double>(parts.basis_size));
    write_formulas(archive, "lifting_coefficients", parts.lifting_coefficients);
    write_formulas(archive, "admissibility", {parts.admissibility});
    save_outputs(flatten(parts.outputs, n_coefficients()), archive.section("outputs"));
    if (parts.reduced)
      parts.reduced->operators().save(archive.section("reduced"));
    if (parts.network)
      parts.network->save(archive.section("network"));
    if (parts.estimates)
      write_formulas(archive, "estimates", estimate_formulas(*parts.estimates, parts.space.size()));
    save_record(parts.record, archive.section("record"));
    archive.save(path);
  }

  Model
  Model::load(const std::filesystem::path &path)
  {
    return load_model(path, ResidualRows::all);
  }

  Model
  load_model(const std::filesystem::path &path, ResidualRows rows)
  {
    const ArchiveReader archive(path, "model");
    ModelContents       parts;
    parts.space                    = ParameterSpace::load(archive.section("space"));
    const std::size_t n_parameters = parts.space.size();
    parts.basis_size               = archive.count("basis_size");
    parts.lifting_coefficients     = read_formulas(archive, "lifting_coefficients", n_parameters);
    parts.admissibility            = read_formulas(archive, "admissibility", n_parameters, 1)[0];

    const std::size_t n_all = parts.lifting_coefficients.size() + parts.basis_size;
    parts.outputs = unflatten(load_lists(archive.section("outputs"), n_parameters, n_all), archive);
    if (archive.has("reduced"))
      parts.reduced = std::make_shared<const ReducedModel>(std::make_shared<const ReducedOperators>(
        load_operators(archive.section("reduced"), n_parameters, rows)));
    if (archive.has("network"))
      parts.network = NeuralSurrogate::load(archive.section("network"), n_parameters);
    if (archive.has("estimates"))
      {
        const std::size_t n_estimates = 1 + parts.outputs.size();
        parts.estimates               = estimates_from_formulas(
                        read_formulas(archive, "estimates", n_parameters + n_estimates, n_estimates),
                        n_parameters);
      }
    parts.record = load_record(archive.section("record"));

    const char *misfit = find_misfit(parts);
    archive.require(misfit == nullptr, misfit);
    return Model(std::move(parts));
  }
} // namespace ersatz
