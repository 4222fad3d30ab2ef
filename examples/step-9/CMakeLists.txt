cmake_minimum_required(VERSION 3.20)
project(step-9 LANGUAGES C CXX)

find_package(ersatz REQUIRED)

add_executable(step-9 step-9.cc)
target_link_libraries(step-9 PRIVATE ersatz::ersatz)
configure_file(slab.prm slab.prm COPYONLY)

enable_testing()
ersatz_add_mpi_test(step-9/run 1 $<TARGET_FILE:step-9> Mesh/Degree=1 Network/Steps=100)
