# These tests use deal.II's Debug library where there is one, for its assertions. The modules under
# test do not depend on deal.II's flavour, so their objects are linked as they are.
set(flavour RELEASE)
if(DEAL_II_BUILD_TYPE MATCHES "Debug")
  set(flavour DEBUG)
endif()

ersatz_add_test_program(deal_ii own_assembly.cc ../support/mpi_main.cc
  "$<FILTER:$<TARGET_OBJECTS:ersatz_offline>,INCLUDE,/(system|basis)/([^/]+/)?[^/]+$>")
target_include_directories(test_deal_ii PRIVATE ..)
include(${DEAL_II_TARGET_CONFIG})
get_target_property(instruction_set ersatz::deal_ii INTERFACE_COMPILE_OPTIONS)
if(instruction_set)
  target_compile_options(test_deal_ii PRIVATE ${instruction_set})
endif()
target_include_directories(test_deal_ii SYSTEM PRIVATE ${DEAL_II_INCLUDE_DIRS})
target_compile_definitions(test_deal_ii PRIVATE
  ${DEAL_II_USER_DEFINITIONS} ${DEAL_II_USER_DEFINITIONS_${flavour}})
target_link_libraries(test_deal_ii PRIVATE ersatz::online ${DEAL_II_TARGET_${flavour}} fmt::fmt
  hwy::hwy ${MUMPS_LIBRARY} $<$<BOOL:${ERSATZ_WITH_CHOLMOD}>:${CHOLMOD_LIBRARY}>)

foreach(n_ranks 1 4)
  ersatz_add_mpi_test(deal_ii/own_assembly ${n_ranks} $<TARGET_FILE:test_deal_ii>)
endforeach()
