cmake_minimum_required(VERSION 3.20)
project(step-7 LANGUAGES C CXX)

find_package(ersatz REQUIRED)

add_executable(step-7 step-7.cc)
target_link_libraries(step-7 PRIVATE ersatz::ersatz)
configure_file(block.prm block.prm COPYONLY)

enable_testing()
ersatz_add_mpi_test(step-7/run 1 $<TARGET_FILE:step-7> --quick)
