cmake_minimum_required(VERSION 3.20)
project(step-3 LANGUAGES C CXX)

find_package(ersatz REQUIRED)

add_executable(step-3 step-3.cc)
target_link_libraries(step-3 PRIVATE ersatz::ersatz)
configure_file(fin.prm fin.prm COPYONLY)

enable_testing()
ersatz_add_mpi_test(step-3/run 1 $<TARGET_FILE:step-3> Mesh/Refinements=0)
