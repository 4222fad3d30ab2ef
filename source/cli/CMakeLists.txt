# What the programs share.
ersatz_find_sources(common_sources common)
add_library(ersatz_cli_common STATIC ${common_sources})
target_include_directories(ersatz_cli_common PUBLIC ${PROJECT_SOURCE_DIR}/source)
target_compile_definitions(ersatz_cli_common PRIVATE ERSATZ_VERSION="${PROJECT_VERSION}")
target_link_libraries(ersatz_cli_common PUBLIC ersatz::online fmt::fmt PRIVATE CLI11::CLI11)
ersatz_set_warnings(ersatz_cli_common)

# CLI11 runs once, and takes long to optimise.
set_source_files_properties(common/arguments.cc PROPERTIES COMPILE_OPTIONS -O1)

# `ersatz` starts without deal.II, and hands the verbs that need it to `ersatz-offline`.
ersatz_find_sources(online_sources online)
add_executable(ersatz_cli ${online_sources})
set_target_properties(ersatz_cli PROPERTIES OUTPUT_NAME ersatz)
add_executable(ersatz::cli ALIAS ersatz_cli)
target_link_libraries(ersatz_cli PRIVATE ersatz_cli_common nlohmann_json::nlohmann_json)
# See online/main.cc.
target_link_options(ersatz_cli PRIVATE
  LINKER:--export-dynamic-symbol=_ZN3hwy8platform15TimerResolutionEv)
ersatz_set_warnings(ersatz_cli)

ersatz_find_sources(offline_sources offline)
if(offline_sources AND NOT ERSATZ_ONLINE_ONLY)
  add_executable(ersatz_cli_offline ${offline_sources})
  set_target_properties(ersatz_cli_offline PROPERTIES OUTPUT_NAME ersatz-offline)
  target_link_libraries(ersatz_cli_offline PRIVATE ersatz_cli_common ersatz::ersatz)
  ersatz_set_warnings(ersatz_cli_offline)
endif()

# Likewise `export` goes to `ersatz-onnx`, since Protobuf is slow to load.
if(TARGET ersatz_onnx)
  add_executable(ersatz_cli_onnx onnx/main.cc)
  set_target_properties(ersatz_cli_onnx PROPERTIES OUTPUT_NAME ersatz-onnx)
  target_link_libraries(ersatz_cli_onnx PRIVATE ersatz_cli_common ersatz::onnx)
  ersatz_set_warnings(ersatz_cli_onnx)
  add_dependencies(ersatz_cli ersatz_cli_onnx)
endif()
