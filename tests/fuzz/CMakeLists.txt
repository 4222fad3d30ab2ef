# Adds the libFuzzer program fuzz_NAME from NAME.cc and any further sources. In an ordinary build
# the harness is only compiled, so that it keeps up with the library.
function(ersatz_add_fuzzer name)
  if(ERSATZ_BUILD_FUZZERS)
    add_executable(fuzz_${name} ${name}.cc ${ARGN})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.cc)
    target_compile_options(fuzz_${name} PRIVATE -O0)
  endif()
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/source)
  target_include_directories(fuzz_${name} SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
  target_link_libraries(fuzz_${name} PRIVATE ersatz::online fmt::fmt nlohmann_json::nlohmann_json)
  ersatz_set_warnings(fuzz_${name})
endfunction()

ersatz_add_fuzzer(formula)
ersatz_add_fuzzer(model_file)

if(NOT ERSATZ_ONLINE_ONLY)
  # The steps from the bytes to the checked mesh, without the rest of the offline library.
  set(mesh_sources cell_geometry cell_shape coarse_mesh connect_cells gmsh_element_types
    gmsh_reader gmsh_scanner shape_functions)
  list(TRANSFORM mesh_sources REPLACE ".+" "${PROJECT_SOURCE_DIR}/source/fem/mesh/\\0.cc")
  ersatz_add_fuzzer(mesh_file ${mesh_sources})
  target_link_libraries(fuzz_mesh_file PRIVATE ersatz::deal_ii)
endif()
