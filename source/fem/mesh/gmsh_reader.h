#pragma once

#include "fem/mesh/element_list.h"

namespace ersatz
{
  /**
   * The elements and physical groups in the bytes of a Gmsh file of format 2.2 or 4.1, text or
   * binary. Time and memory are linear in the file's size, whatever its headers claim.
   *
   * @throws ExcInvalidInput, naming @p file_name and the line or byte.
   */
  [[nodiscard]] ElementList
  read_gmsh(std::string_view contents, const std::string &file_name);
} // namespace ersatz
