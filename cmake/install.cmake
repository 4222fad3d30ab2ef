# Installs a tree that can be moved: all that it holds finds the rest by relative paths.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ersatz)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})

function(ersatz_install target public_name export)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${public_name}
    INSTALL_RPATH "$ORIGIN/${bin_to_lib};$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} EXPORT ${export} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endfunction()

ersatz_install(ersatz_online online ersatzOnline)
ersatz_install(ersatz_cli cli ersatzOnline)
if(TARGET ersatz_onnx)
  ersatz_install(ersatz_onnx onnx ersatzOnline)
  ersatz_install(ersatz_cli_onnx cli_onnx ersatzOnline)
endif()
install(EXPORT ersatzOnline NAMESPACE ersatz:: DESTINATION ${package_folder})
set(installed_modules ${ERSATZ_ONLINE_MODULES})

# The libraries for deal.II's two flavours have different names, and can share a prefix.
if(NOT ERSATZ_ONLINE_ONLY)
  if(ERSATZ_DEAL_II_FLAVOUR STREQUAL "DEBUG")
    set_target_properties(ersatz_offline PROPERTIES OUTPUT_NAME ersatz.g)
  endif()
  set(export ersatzOffline${ERSATZ_DEAL_II_FLAVOUR})
  ersatz_install(ersatz_offline ersatz ${export})
  if(TARGET ersatz_cli_offline)
    ersatz_install(ersatz_cli_offline cli_offline ${export})
  endif()
  install(EXPORT ${export} NAMESPACE ersatz:: DESTINATION ${package_folder})
  list(APPEND installed_modules ${ERSATZ_OFFLINE_MODULES})
endif()

foreach(module IN LISTS installed_modules)
  install(DIRECTORY include/ersatz/${module} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ersatz OPTIONAL)
endforeach()
file(GLOB top_headers CONFIGURE_DEPENDS include/ersatz/*.*)
install(FILES ${top_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ersatz)
# The manual goes beside the tutorials, so that the links between them hold.
install(DIRECTORY doc DESTINATION ${CMAKE_INSTALL_DATADIR}/ersatz)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/ersatz)
install(DIRECTORY examples/ DESTINATION ${CMAKE_INSTALL_DATADIR}/ersatz/examples
  REGEX "/build$|/examples/CMakeLists.txt$" EXCLUDE)

configure_package_config_file(cmake/ersatzConfig.cmake.in package/ersatzConfig.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(package/ersatzConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/package/ersatzConfig.cmake
  ${PROJECT_BINARY_DIR}/package/ersatzConfigVersion.cmake
  cmake/deal_ii.cmake cmake/testing.cmake
  DESTINATION ${package_folder})

# `pip install .` takes this component alone.
install(TARGETS ersatz_online LIBRARY DESTINATION ersatz COMPONENT python EXCLUDE_FROM_ALL)
