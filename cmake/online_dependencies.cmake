# What ersatz::online needs. None of it is under the GPL, and none shows in a public header.
find_package(Threads REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(Eigen3 3.3 REQUIRED NO_MODULE)
find_package(fmt 9 REQUIRED)
find_package(hwy 1.0 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(CLI11 2 REQUIRED)
find_package(LAPACK REQUIRED)

# Debian's NLopt is under the LGPL, so it stays a shared library that users can replace.
find_path(NLOPT_INCLUDE_DIR nlopt.h REQUIRED)
find_library(NLOPT_LIBRARY ${CMAKE_SHARED_LIBRARY_PREFIX}nlopt${CMAKE_SHARED_LIBRARY_SUFFIX}
  REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# Only ersatz::onnx and the verb `export` need these, and are left out without them.
find_package(Protobuf QUIET)
if(Protobuf_FOUND)
  find_package(ONNX 1.12 QUIET CONFIG)
endif()
if(NOT ONNX_FOUND)
  message(STATUS "ONNX or Protobuf was not found: `ersatz export` will not be built.")
endif()
