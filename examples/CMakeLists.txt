# Each step-*/ is a project of its own that starts with find_package(ersatz REQUIRED), and that adds
# its test with ersatz_add_mpi_test(NAME N_RANKS COMMAND...). Here its find_package() meets a package
# that is empty, because the targets already exist.
set(ersatz_DIR ${CMAKE_CURRENT_BINARY_DIR}/package)
file(CONFIGURE OUTPUT ${ersatz_DIR}/ersatzConfig.cmake CONTENT "")
write_basic_package_version_file(${ersatz_DIR}/ersatzConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)

set(ERSATZ_FORTRAN_MODULE ${PROJECT_SOURCE_DIR}/include/ersatz/ersatz.f90)
if(NOT ERSATZ_ONLINE_ONLY)
  set(ERSATZ_CAN_BUILD_MODELS TRUE)
endif()
unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY)

file(GLOB projects CONFIGURE_DEPENDS step-*/CMakeLists.txt)
foreach(project IN LISTS projects)
  file(STRINGS ${project} needs_online_only REGEX "find_package.ersatz.* COMPONENTS online")
  if(needs_online_only OR NOT ERSATZ_ONLINE_ONLY)
    get_filename_component(folder ${project} DIRECTORY)
    add_subdirectory(${folder})
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
      get_target_property(type ${target} TYPE)
      if(type STREQUAL "EXECUTABLE")
        ersatz_set_warnings(${target})
      endif()
    endforeach()
  endif()
endforeach()
