cmake_minimum_required(VERSION 3.20)
project(step-2 LANGUAGES C CXX)

find_package(ersatz REQUIRED)

add_executable(step-2 step-2.cc)
target_link_libraries(step-2 PRIVATE ersatz::ersatz)
configure_file(bracket.geo bracket.geo COPYONLY)
configure_file(bracket.prm bracket.prm COPYONLY)

enable_testing()
add_test(NAME step-2/mesh COMMAND gmsh -3 -v 2 bracket.geo)
ersatz_add_mpi_test(step-2/run 1 $<TARGET_FILE:step-2> Mesh/Degree=1)
set_tests_properties(step-2/mesh PROPERTIES FIXTURES_SETUP bracket)
set_tests_properties(step-2/run PROPERTIES FIXTURES_REQUIRED bracket)
