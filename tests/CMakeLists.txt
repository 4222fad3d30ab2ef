find_package(GTest REQUIRED)
include(GoogleTest)
include(${PROJECT_SOURCE_DIR}/cmake/testing.cmake)

set(ERSATZ_SHARED_DIR ${PROJECT_SOURCE_DIR}/../shared CACHE PATH
  "Public meshes and reference problems; tests that need them are skipped without it")

function(ersatz_add_test_program module)
  add_executable(test_${module} ${ARGN})
  set_target_properties(test_${module} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(test_${module} PRIVATE
    ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/source)
  target_compile_definitions(test_${module} PRIVATE
    ERSATZ_SOURCE_DIR="${PROJECT_SOURCE_DIR}" ERSATZ_SHARED_DIR="${ERSATZ_SHARED_DIR}")
  # Tests take far longer to optimise than to run.
  target_compile_options(test_${module} PRIVATE -O0)
  target_link_libraries(test_${module} PRIVATE GTest::gmock GTest::gtest)
  target_precompile_headers(test_${module} PRIVATE <gmock/gmock.h> <filesystem> <random>)
  ersatz_set_warnings(test_${module})
endfunction()

foreach(module IN LISTS ERSATZ_ONLINE_MODULES)
  ersatz_find_sources(sources ${module})
  if(sources)
    ersatz_add_test_program(${module} ${sources})
    target_link_libraries(test_${module} PRIVATE ersatz::online GTest::gtest_main)
    gtest_discover_tests(test_${module} TEST_PREFIX ${module}/ DISCOVERY_MODE PRE_TEST
      PROPERTIES ENVIRONMENT OPENBLAS_NUM_THREADS=1)
  endif()
endforeach()

# The kernels are tested with each instruction set of the processor.
target_link_libraries(test_reduced PRIVATE hwy::hwy)
target_link_libraries(test_neural PRIVATE hwy::hwy)

add_subdirectory(performance)
add_subdirectory(project)

if(ERSATZ_ONLINE_ONLY)
  return()
endif()

# These run the real programs, and share the models that they build.
ersatz_find_sources(sources cli)
ersatz_add_test_program(cli ${sources})
target_compile_definitions(test_cli PRIVATE ERSATZ_PROGRAM_DIR="$<TARGET_FILE_DIR:ersatz_cli>"
  ERSATZ_MPIEXEC="${ERSATZ_MPIEXEC}")
target_link_libraries(test_cli PRIVATE ersatz::online GTest::gtest_main)
ersatz_add_mpi_test(cli 1 $<TARGET_FILE:test_cli>)
# It starts several ranks itself, and those crawl beside any other work.
set_tests_properties(cli PROPERTIES RUN_SERIAL ON)

# Loading deal.II takes longer than most tests, so each file is one CTest. A file with a line such
# as "// Ranks: 1 3" runs on each of those numbers of ranks.
add_library(test_mpi_main OBJECT support/mpi_main.cc)
target_link_libraries(test_mpi_main PRIVATE ersatz::deal_ii GTest::gtest)

foreach(module IN LISTS ERSATZ_OFFLINE_MODULES)
  ersatz_find_sources(sources ${module})
  if(sources)
    ersatz_add_test_program(${module} ${sources})
    target_link_libraries(test_${module} PRIVATE ersatz::ersatz test_mpi_main)
  endif()
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    file(STRINGS ${source} ranks_line REGEX "^// Ranks:")
    string(REGEX MATCHALL "[0-9]+" rank_counts "${ranks_line}")
    if(NOT rank_counts)
      set(rank_counts 1)
    endif()
    foreach(n_ranks IN LISTS rank_counts)
      ersatz_add_mpi_test(${module}/${name} ${n_ranks} $<TARGET_FILE:test_${module}> ${name}.cc)
    endforeach()
  endforeach()
endforeach()

add_subdirectory(deal_ii)
