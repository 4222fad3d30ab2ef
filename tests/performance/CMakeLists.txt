# Each NAME_benchmark.cc is a program, built only on request. They hold the compiled peers, so
# they get this processor's instructions; the library that they call keeps its own flags.
file(GLOB sources CONFIGURE_DEPENDS *_benchmark.cc)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(${name} PRIVATE -march=native -ffp-contract=fast)
  target_link_libraries(${name} PRIVATE ersatz::online Eigen3::Eigen fmt::fmt)
  ersatz_set_warnings(${name})
  # GCC 12 warns of its own AVX-512 header when Eigen inlines it.
  target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
endforeach()
