# A user's project that fetches the online library, where neither deal.II nor MPI can be found.
cmake_minimum_required(VERSION 3.20)
project(consumer LANGUAGES C CXX)

set(CMAKE_DISABLE_FIND_PACKAGE_deal.II ON)
set(CMAKE_DISABLE_FIND_PACKAGE_MPI ON)
set(ERSATZ_ONLINE_ONLY ON)

include(FetchContent)
FetchContent_Declare(ersatz SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
FetchContent_MakeAvailable(ersatz)

add_executable(consumer ${ersatz_SOURCE_DIR}/examples/step-6/step-6.cc)
target_link_libraries(consumer PRIVATE ersatz::online)
