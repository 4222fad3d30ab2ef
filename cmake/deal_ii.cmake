# Wraps deal.II in the interface target ersatz::deal_ii. deal_ii_setup_target() is not used because
# it forces deal.II's flags and build type on whatever links it.
find_package(deal.II 9.4 REQUIRED HINTS ${DEAL_II_DIR} $ENV{DEAL_II_DIR})
foreach(feature MPI TRILINOS P4EST)
  if(NOT DEAL_II_WITH_${feature})
    message(FATAL_ERROR "The deal.II in ${DEAL_II_PATH} was configured without ${feature}. ersatz "
      "needs MPI, TRILINOS and P4EST. Name another deal.II with -DDEAL_II_DIR, or build the "
      "online library alone with -DERSATZ_ONLINE_ONLY=ON.")
  endif()
endforeach()

if(NOT DEAL_II_BUILD_TYPE MATCHES "Release" OR
   (CMAKE_BUILD_TYPE STREQUAL "Debug" AND DEAL_II_BUILD_TYPE MATCHES "Debug"))
  set(flavour DEBUG)
else()
  set(flavour RELEASE)
endif()

if(NOT TARGET ersatz::deal_ii)
  include(${DEAL_II_TARGET_CONFIG})
  add_library(ersatz::deal_ii INTERFACE IMPORTED GLOBAL)
  target_include_directories(ersatz::deal_ii SYSTEM INTERFACE ${DEAL_II_INCLUDE_DIRS})
  target_compile_definitions(ersatz::deal_ii INTERFACE
    ${DEAL_II_USER_DEFINITIONS} ${DEAL_II_USER_DEFINITIONS_${flavour}})
  target_link_libraries(ersatz::deal_ii INTERFACE ${DEAL_II_TARGET_${flavour}})
endif()
