cmake_minimum_required(VERSION 3.20)
project(step-5 LANGUAGES C CXX)

# ersatz::ersatz brings along the deal.II that it was built with, which has MPI, p4est and Trilinos.
find_package(ersatz REQUIRED)

add_executable(step-5 step-5.cc)
target_link_libraries(step-5 PRIVATE ersatz::ersatz)

enable_testing()
ersatz_add_mpi_test(step-5/run 2 $<TARGET_FILE:step-5>)

# Taking the README's diff back must leave a whole program that knows nothing of ersatz.
find_program(PATCH_PROGRAM patch)
if(PATCH_PROGRAM)
  add_custom_command(OUTPUT plain.cc DEPENDS step-5.cc README.md
    COMMAND ${PATCH_PROGRAM} --reverse --force --fuzz=0 --quiet --output=plain.cc
      ${CMAKE_CURRENT_SOURCE_DIR}/step-5.cc ${CMAKE_CURRENT_SOURCE_DIR}/README.md)
  add_executable(step-5-plain plain.cc)
  target_compile_options(step-5-plain PRIVATE -O0)
  target_link_libraries(step-5-plain PRIVATE ersatz::deal_ii)
  ersatz_add_mpi_test(step-5/plain 1 $<TARGET_FILE:step-5-plain>)
  set_tests_properties(step-5/plain step-5/run.ranks=2 PROPERTIES RESOURCE_LOCK solution.vtu)
  add_test(NAME step-5/diff_adds_under_40_lines COMMAND sh -c
    "test $(diff plain.cc \"$0\" | grep -c '^>') -lt 40 && ! grep ersatz plain.cc"
    ${CMAKE_CURRENT_SOURCE_DIR}/step-5.cc)
endif()
