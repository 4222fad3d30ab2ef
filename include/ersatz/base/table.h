#pragma once

#include <ersatz/base/matrix.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace ersatz
{
  /// The columns that a table must have. They are found by name, in any order and, unless that is
  /// ambiguous, in any letter case.
  struct TableColumns
  {
    /// Columns of finite numbers.
    std::vector<std::string> numbers;
    std::vector<std::string> texts = {};
  };

  /// Consecutive rows of a table, without the blank ones.
  class TableRows
  {
  public:
    [[nodiscard]] std::size_t
    size() const;

    /// A row per row and a column per name in TableColumns::numbers.
    [[nodiscard]] ConstView
    numbers() const;

    /// A cell of the column TableColumns::texts[@p column].
    [[nodiscard]] const std::string &
    text(std::size_t row, std::size_t column) const;

    /// All the cells of a row as plain CSV, as append_cell() writes them, without a line end.
    [[nodiscard]] std::string_view
    cells(std::size_t row) const;

    /// Such as `points.csv, row 3 (line 4)`, for messages.
    [[nodiscard]] std::string
    place(std::size_t row) const;

  private:
    friend class TableReader;

    struct Row
    {
      /// Where the row ends in `raw` and in `plain`.
      std::size_t raw_end   = 0;
      std::size_t plain_end = 0;

      /// Its line in the file, or 0 if it comes from no file.
      std::size_t line = 0;
    };

    std::string              source;
    std::size_t              n_earlier_rows = 0;
    std::vector<Row>         rows;
    std::string              raw;
    std::string              plain;
    Matrix                   values;
    std::size_t              n_text_columns = 0;
    std::vector<std::string> texts;
  };

  /**
   * Reads a table as spreadsheets and scripts save it, in memory that does not grow with its
   * length. The manual's page on tables lists the forms and the limits.
   *
   * Every function throws ExcInvalidInput naming the row, the column, the cause and the remedy.
   */
  class TableReader
  {
  public:
    /// Reads up to the header. The path `-` stands for standard input.
    TableReader(const std::filesystem::path &path, const TableColumns &columns);

    /// A table of the one row @p cells, which messages call @p name. It may have no columns.
    TableReader(const std::string              &name,
                const std::vector<std::string> &names,
                const std::vector<std::string> &cells,
                const TableColumns             &columns);

    TableReader(TableReader &&) noexcept;
    ~TableReader();

    /// The names of all columns in the table's order; those asked for are spelt as they were.
    [[nodiscard]] const std::vector<std::string> &
    header() const;

    /// The share of a file that has been read; 0 for a pipe.
    [[nodiscard]] double
    fraction_read() const;

    /// Fills @p rows with the next rows, up to 1024. @return False if there are no more.
    bool
    read(TableRows &rows);

    /// Makes text from some rows, by appending to its second argument.
    using Transformation = std::function<void(const TableRows &, std::string &)>;

    /**
     * Calls @p make_text for the remaining rows as read() would give them, on @p n_threads threads
     * (0 for all cores), and hands each text to @p write, one at a time and in the table's order.
     * Neither the texts nor the exception that ends the work depend on the number of threads.
     */
    void
    transform(unsigned int                                 n_threads,
              const Transformation                        &make_text,
              const std::function<void(std::string_view)> &write);

  private:
    /// read() in two steps, of which the second may run on several threads.
    bool
    take(TableRows &rows);
    void
    parse(TableRows &rows) const;

    struct Implementation;
    std::unique_ptr<Implementation> implementation;
  };

  /// Appends @p text to @p csv as one cell: in quotes if need be, and after an apostrophe if a
  /// spreadsheet would take it for a formula.
  void
  append_cell(std::string &csv, std::string_view text);

  /// Appends the shortest text that reads back as @p number.
  void
  append_number(std::string &csv, double number);
} // namespace ersatz
