# Used by the build and by the installed package, after deal.II has been found.

# Sets RESULT to DEBUG or RELEASE: the one that suits the build type, if AVAILABLE names it.
function(ersatz_choose_flavour result available)
  string(TOUPPER "${available}" available)
  if(NOT available MATCHES "RELEASE" OR
     (CMAKE_BUILD_TYPE STREQUAL "Debug" AND available MATCHES "DEBUG"))
    set(${result} DEBUG PARENT_SCOPE)
  else()
    set(${result} RELEASE PARENT_SCOPE)
  endif()
endfunction()

# Wraps deal.II's library of FLAVOUR in the interface target ersatz::deal_ii. deal_ii_setup_target()
# is not used because it forces deal.II's flags and build type on whatever links it.
function(ersatz_wrap_deal_ii flavour)
  if(TARGET ersatz::deal_ii)
    return()
  endif()
  include(${DEAL_II_TARGET_CONFIG})
  add_library(ersatz::deal_ii INTERFACE IMPORTED GLOBAL)
  target_include_directories(ersatz::deal_ii SYSTEM INTERFACE ${DEAL_II_INCLUDE_DIRS})
  target_compile_definitions(ersatz::deal_ii INTERFACE
    ${DEAL_II_USER_DEFINITIONS} ${DEAL_II_USER_DEFINITIONS_${flavour}})
  target_link_libraries(ersatz::deal_ii INTERFACE ${DEAL_II_TARGET_${flavour}})

  # deal.II's headers refuse an instruction set below the one that it was built for.
  separate_arguments(flags UNIX_COMMAND "${DEAL_II_CXX_FLAGS} ${DEAL_II_CXX_FLAGS_${flavour}}")
  list(FILTER flags INCLUDE REGEX "^-m")
  target_compile_options(ersatz::deal_ii INTERFACE ${flags})

  # The linker that deal.II chose reads its library ten times faster than the default one.
  string(REGEX MATCH "-fuse-ld=[a-z]+" linker "${DEAL_II_LINKER_FLAGS}")
  target_link_options(ersatz::deal_ii INTERFACE ${linker})
endfunction()
