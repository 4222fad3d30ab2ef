#include "cli/common/result_table.h"

#include <set>
#include <utility>

namespace ersatz::cli
{
  namespace
  {
    std::vector<std::string>
    in_order(const ResultColumns &columns)
    {
      std::vector<std::string> names;
      for (std::size_t i = 0; i < columns.outputs.size(); ++i)
        {
          names.push_back(columns.outputs[i]);
          if (!columns.output_bounds.empty())
            names.push_back(columns.output_bounds[i]);
        }
      if (!columns.error_bound.empty())
        names.push_back(columns.error_bound);
      names.emplace_back("method");
      names.insert(names.end(), columns.gradients.begin(), columns.gradients.end());
      return names;
    }

    std::string
    make_header(const std::vector<std::string> &inputs, const std::vector<std::string> &results)
    {
      const std::set<std::string> result_names(results.begin(), results.end());
      const std::set<std::string> input_names(inputs.begin(), inputs.end());
      std::string                 header;
      for (std::string name : inputs)
        {
          // Old results that come back as input must not be taken for the new ones.
          if (result_names.count(name) > 0)
            while (result_names.count(name) + input_names.count(name) > 0)
              name.insert(0, "input_");
          append_cell(header, name);
          header += ',';
        }
      for (const std::string &name : results)
        {
          append_cell(header, name);
          header += ',';
        }
      header.back() = '\n';
      return header;
    }
  } // namespace

  ResultTable::ResultTable(const std::string              &path,
                           const std::vector<std::string> &input_header,
                           ResultColumns                   result_columns)
    : output(path)
    , columns(std::move(result_columns))
    , has_input_columns(!input_header.empty())
    , unwritten_header(make_header(input_header, in_order(columns)))
  {}

  void
  ResultTable::format(const TableRows &rows, const RowAnswers &answers, std::string &text) const
  {
    const auto put = [&text](double number) {
      append_number(text, number);
      text += ',';
    };
    for (std::size_t row = 0; row < rows.size(); ++row)
      {
        if (has_input_columns)
          text.append(rows.cells(row)) += ',';
        for (std::size_t i = 0; i < columns.outputs.size(); ++i)
          {
            put(answers.outputs(row, i));
            if (!columns.output_bounds.empty())
              put(answers.output_bounds(row, i));
          }
        if (!columns.error_bound.empty())
          put(answers.error_bounds[row]);
        if (columns.method.empty())
          text += to_string(answers.methods[row]);
        text.append(columns.method) += ',';
        for (std::size_t i = 0; i < columns.gradients.size(); ++i)
          put(answers.gradients(row, i));
        text.back() = '\n';
      }
  }

  void
  ResultTable::write(std::string_view text)
  {
    if (!unwritten_header.empty())
      output.write(std::exchange(unwritten_header, {}));
    output.write(text);
  }

  void
  ResultTable::commit()
  {
    write("");
    output.commit();
  }
} // namespace ersatz::cli
