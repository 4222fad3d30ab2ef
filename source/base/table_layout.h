#pragma once

#include "base/table_cells.h"
#include "base/text_input.h"

#include <ersatz/base/table.h>

namespace ersatz
{
  /// No row is longer, so that a lost quote or a file that is no table cannot fill the memory.
  constexpr std::size_t max_row_bytes = std::size_t(4) << 20;

  /// Rows are read together until there are so many, or so many bytes of them.
  constexpr std::size_t max_chunk_rows  = 1024;
  constexpr std::size_t max_chunk_bytes = std::size_t(1) << 20;

  /// What is done with a column.
  struct TableColumn
  {
    enum class Role
    {
      number,
      text,
      copied
    };

    Role role = Role::copied;

    /// The position in the list of TableColumns that belongs to the role.
    std::size_t index = 0;
  };

  /// What the top of a table says about the rest.
  struct TableLayout
  {
    TableDialect             dialect;
    std::vector<std::string> header;
    std::vector<TableColumn> columns;

    /// The lines up to the header's end.
    std::size_t n_header_lines = 0;
  };

  /// The layout of a table with the columns @p names. @p place starts any message.
  [[nodiscard]] TableLayout
  match_columns(const std::vector<std::string> &names,
                const TableColumns             &wanted,
                const std::string              &place);

  /// Consumes @p input up to its header's end, and looks at the first rows for the decimal mark.
  [[nodiscard]] TableLayout
  read_layout(TextInput &input, const TableColumns &wanted);
} // namespace ersatz
