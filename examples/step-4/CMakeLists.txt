cmake_minimum_required(VERSION 3.20)
project(step-4 LANGUAGES C CXX)

find_package(ersatz REQUIRED)

add_executable(step-4 step-4.cc)
target_link_libraries(step-4 PRIVATE ersatz::ersatz)
configure_file(few.prm few.prm COPYONLY)
configure_file(many.prm many.prm COPYONLY)

enable_testing()
ersatz_add_mpi_test(step-4/run 1 $<TARGET_FILE:step-4>
  Mesh/Refinements=1 "Reduced basis/Maximum size=8" Network/Steps=40)
