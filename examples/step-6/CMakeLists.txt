cmake_minimum_required(VERSION 3.20)
project(step-6 LANGUAGES C CXX)

# With this component alone, neither deal.II nor MPI is looked for.
find_package(ersatz REQUIRED COMPONENTS online)

add_executable(step-6 step-6.cc)
add_executable(step-6-c step-6.c)
set(programs step-6 step-6-c)

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  add_executable(step-6-fortran step-6.f90 ${ERSATZ_FORTRAN_MODULE})
  list(APPEND programs step-6-fortran)
endif()

foreach(program IN LISTS programs)
  target_link_libraries(${program} PRIVATE ersatz::online)
endforeach()

# Only building the model needs deal.II, and that may happen on another machine.
enable_testing()
if(ERSATZ_CAN_BUILD_MODELS)
  ersatz_add_mpi_test(step-6/model 1
    $<TARGET_FILE:ersatz::cli> build ${CMAKE_CURRENT_SOURCE_DIR}/plate.prm)
  set_tests_properties(step-6/model PROPERTIES FIXTURES_SETUP plate)
  foreach(program IN LISTS programs)
    add_test(NAME step-6/${program} COMMAND ${program} plate.ersatz plate.basis)
    set_tests_properties(step-6/${program} PROPERTIES FIXTURES_REQUIRED plate)
  endforeach()
endif()
