#include "cli/common/points.h"
#include "cli/common/study_request.h"

#include <ersatz/studies/polynomial_chaos.h>

#include <algorithm>
#include <utility>

namespace ersatz::cli
{
  namespace
  {
    std::string
    header_for(const Model &model, const std::vector<std::string> &input_names)
    {
      std::vector<std::string> names = input_names;
      const auto               add   = [&](const std::string &name) {
        if (std::find(input_names.begin(), input_names.end(), name) != input_names.end())
          throw ExcInvalidInput("The table has a column \"" + name +
                                                "\", which the answers need. Rename or remove it.");
        names.push_back(name);
      };
      for (const std::string &name : model.output_names())
        {
          add(name);
          add(name + "_estimate");
        }
      add("method");
      std::string header;
      append_header(header, names);
      return header + '\n';
    }

    void
    append_answers(const PolynomialChaos &chaos, const TableRows &rows, std::string &text)
    try
      {
        const Matrix outputs = chaos.evaluate(rows.numbers());
        for (std::size_t i = 0; i < rows.size(); ++i)
          {
            text.append(rows.cells(i)) += rows.cells(i).empty() ? "" : ",";
            for (std::size_t k = 0; k < outputs.n_columns(); ++k)
              for (const double number : {outputs(i, k), chaos.statistics()[k].error_estimate})
                {
                  append_number(text, number);
                  text += ',';
                }
            text += "chaos\n";
          }
      }

    catch (const ExcInvalidPoint &error)
      {
        throw ExcInvalidInput(rows.place(error.row) + ": " + error.what());
      }
  } // namespace

  Status
  run_chaos(Arguments &arguments)
  {
    ChaosOptions             options;
    StudyRequest             request(arguments, options);
    std::vector<std::string> words;
    declare_points(arguments, words);
    arguments.option("--degree", "D", options.degree, "The total degree; by default up to 8");
    request.parse("ersatz chaos sink.ersatz points.csv --degree 4",
                  "Under which the expansion is fitted, as for uq");

    const Model model  = Model::load(request.model_path);
    TableReader points = open_points(words, model.space().names());
    Output      output(request.output_path);
    std::string header = header_for(model, points.header());

    const PolynomialChaos chaos(model, options);
    points.transform(
      options.n_threads,
      [&](const TableRows &rows, std::string &text) { append_answers(chaos, rows, text); },
      [&](std::string_view text) { output.write(std::exchange(header, "").append(text)); });
    output.write(header);
    output.commit();
    return Status::done;
  }
} // namespace ersatz::cli
