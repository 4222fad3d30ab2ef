ersatz_find_sources(online_sources ${ERSATZ_ONLINE_MODULES})
list(FILTER online_sources EXCLUDE REGEX "/neural/onnx_file\\.cc$")
add_library(ersatz_online SHARED ${online_sources})
add_library(ersatz::online ALIAS ersatz_online)
target_compile_features(ersatz_online PUBLIC cxx_std_17)
target_compile_options(ersatz_online PRIVATE -fno-math-errno -fno-semantic-interposition)
target_compile_definitions(ersatz_online PRIVATE ERSATZ_VERSION="${PROJECT_VERSION}")
target_include_directories(ersatz_online
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(ersatz_online SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(ersatz_online PRIVATE
  Boost::headers Eigen3::Eigen fmt::fmt hwy::hwy LAPACK::LAPACK nlohmann_json::nlohmann_json
  Threads::Threads)
target_include_directories(ersatz_online SYSTEM PRIVATE ${NLOPT_INCLUDE_DIR})
target_link_libraries(ersatz_online PRIVATE ${NLOPT_LIBRARY})
# Calls within the library go straight to their target, which counts for one small point.
target_link_options(ersatz_online PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-Bsymbolic-functions>)
ersatz_set_warnings(ersatz_online)

# The one function that needs Protobuf has a library of its own.
if(ONNX_FOUND)
  add_library(ersatz_onnx SHARED neural/onnx_file.cc)
  add_library(ersatz::onnx ALIAS ersatz_onnx)
  target_compile_definitions(ersatz_onnx PRIVATE ERSATZ_VERSION="${PROJECT_VERSION}")
  target_link_libraries(ersatz_onnx PUBLIC ersatz::online PRIVATE onnx)
  ersatz_set_warnings(ersatz_onnx)
endif()

# These only write text, and take long to optimise.
file(GLOB text_sources CONFIGURE_DEPENDS studies/pages/*.cc)
set_source_files_properties(${text_sources} PROPERTIES COMPILE_OPTIONS -O1)

if(NOT ERSATZ_ONLINE_ONLY)
  ersatz_find_sources(offline_sources ${ERSATZ_OFFLINE_MODULES})
  add_library(ersatz_offline SHARED ${offline_sources})
  add_library(ersatz::ersatz ALIAS ersatz_offline)
  set_target_properties(ersatz_offline PROPERTIES OUTPUT_NAME ersatz)
  target_include_directories(ersatz_offline PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_include_directories(ersatz_offline SYSTEM PRIVATE
    ${MUMPS_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
  target_link_libraries(ersatz_offline
    PUBLIC ersatz::online ersatz::deal_ii
    PRIVATE Eigen3::Eigen fmt::fmt hwy::hwy nlohmann_json::nlohmann_json ${MUMPS_LIBRARY})
  if(ERSATZ_WITH_CHOLMOD)
    target_compile_definitions(ersatz_offline PRIVATE ERSATZ_WITH_CHOLMOD)
    target_include_directories(ersatz_offline SYSTEM PRIVATE ${CHOLMOD_INCLUDE_DIR})
    target_link_libraries(ersatz_offline PRIVATE ${CHOLMOD_LIBRARY})
  endif()
  ersatz_set_warnings(ersatz_offline)
endif()

add_subdirectory(cli)
