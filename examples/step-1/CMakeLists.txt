cmake_minimum_required(VERSION 3.20)
project(step-1 LANGUAGES C CXX)

find_package(ersatz REQUIRED)

add_executable(step-1 step-1.cc)
target_link_libraries(step-1 PRIVATE ersatz::ersatz)
configure_file(block.prm block.prm COPYONLY)

enable_testing()
ersatz_add_mpi_test(step-1/run 1 $<TARGET_FILE:step-1> Mesh/Refinements=3 Network/Steps=50)
