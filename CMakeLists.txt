cmake_minimum_required(VERSION 3.20)
project(ersatz VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Certified reduced-basis and neural surrogates of finite-element models")

if(PROJECT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  set(ERSATZ_IS_TOP_LEVEL ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug or Release" FORCE)
  endif()
else()
  set(ERSATZ_IS_TOP_LEVEL OFF)
endif()

option(ERSATZ_ONLINE_ONLY "Build only what evaluates models: needs no deal.II or MPI" OFF)
option(ERSATZ_WITH_CHOLMOD "Use CHOLMOD (GPL) for direct solves on one rank" ON)
option(ERSATZ_BUILD_TESTS "Build the tests and tutorials" ${ERSATZ_IS_TOP_LEVEL})
option(ERSATZ_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Each module includes only those before it.
set(ERSATZ_ONLINE_MODULES base parameters reduced neural model studies)
set(ERSATZ_OFFLINE_MODULES system basis fem workflow)

include(cmake/targets.cmake)
include(cmake/online_dependencies.cmake)
if(NOT ERSATZ_ONLINE_ONLY)
  include(cmake/offline_dependencies.cmake)
endif()

add_subdirectory(source)
include(cmake/install.cmake)
if(ERSATZ_IS_TOP_LEVEL)
  include(cmake/packaging.cmake)
  include(cmake/api_reference.cmake)
endif()

if(ERSATZ_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
