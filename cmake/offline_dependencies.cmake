# What ersatz::ersatz needs beyond the online library.
find_package(deal.II 9.4 QUIET HINTS ${DEAL_II_DIR} $ENV{DEAL_II_DIR})
if(NOT deal.II_FOUND)
  message(FATAL_ERROR "deal.II 9.4 or newer was not found. Name its folder with -DDEAL_II_DIR, or "
    "build the online library alone with -DERSATZ_ONLINE_ONLY=ON.")
endif()
foreach(feature MPI TRILINOS P4EST)
  if(NOT DEAL_II_WITH_${feature})
    message(FATAL_ERROR "The deal.II in ${DEAL_II_PATH} was configured without ${feature}. ersatz "
      "needs MPI, TRILINOS and P4EST. Name another deal.II with -DDEAL_II_DIR, or build the "
      "online library alone with -DERSATZ_ONLINE_ONLY=ON.")
  endif()
endforeach()

include(${CMAKE_CURRENT_LIST_DIR}/deal_ii.cmake)
ersatz_choose_flavour(ERSATZ_DEAL_II_FLAVOUR "${DEAL_II_BUILD_TYPE}")
ersatz_wrap_deal_ii(${ERSATZ_DEAL_II_FLAVOUR})

find_path(MUMPS_INCLUDE_DIR dmumps_c.h REQUIRED)
find_library(MUMPS_LIBRARY dmumps REQUIRED)
if(ERSATZ_WITH_CHOLMOD)
  find_path(CHOLMOD_INCLUDE_DIR cholmod.h PATH_SUFFIXES suitesparse REQUIRED)
  find_library(CHOLMOD_LIBRARY cholmod REQUIRED)
endif()
