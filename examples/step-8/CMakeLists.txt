cmake_minimum_required(VERSION 3.20)
project(step-8 LANGUAGES C CXX)

find_package(ersatz REQUIRED)

add_executable(step-8 step-8.cc)
target_link_libraries(step-8 PRIVATE ersatz::ersatz)
configure_file(shelf.geo shelf.geo COPYONLY)
configure_file(shelf.prm shelf.prm COPYONLY)

enable_testing()
add_test(NAME step-8/mesh COMMAND gmsh -2 -v 2 shelf.geo)
ersatz_add_mpi_test(step-8/run 1 $<TARGET_FILE:step-8> Mesh/Degree=1)
set_tests_properties(step-8/mesh PROPERTIES FIXTURES_SETUP shelf)
set_tests_properties(step-8/run PROPERTIES FIXTURES_REQUIRED shelf)
