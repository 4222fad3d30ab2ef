# Tests of the project as a whole: its layers, and the ways in which users take it.
add_test(NAME project/modules_include_only_earlier_ones COMMAND ${CMAKE_COMMAND}
  -DROOT=${PROJECT_SOURCE_DIR}
  "-DONLINE_MODULES=${ERSATZ_ONLINE_MODULES}" "-DOFFLINE_MODULES=${ERSATZ_OFFLINE_MODULES}"
  -P ${CMAKE_CURRENT_SOURCE_DIR}/include_direction.cmake)

if(ERSATZ_ONLINE_ONLY)
  return()
endif()

ersatz_add_mpi_test(project/tutorials_build_against_a_moved_install 1
  ${CMAKE_CURRENT_SOURCE_DIR}/moved_install.sh ${PROJECT_BINARY_DIR}
  -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})
ersatz_add_mpi_test(project/package_runs_the_main_job 1
  ${CMAKE_CURRENT_SOURCE_DIR}/package.sh ${PROJECT_BINARY_DIR})

# The consumer runs on the model that the tutorial's test leaves behind.
add_test(NAME project/online_library_can_be_fetched_without_deal_ii COMMAND ${CMAKE_CTEST_COMMAND}
  --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/consumer ${CMAKE_CURRENT_BINARY_DIR}/consumer
  --build-generator ${CMAKE_GENERATOR} --build-target consumer --build-noclean
  --build-options -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
  --test-command consumer ${PROJECT_BINARY_DIR}/examples/step-6/plate.ersatz)
set_tests_properties(project/online_library_can_be_fetched_without_deal_ii PROPERTIES
  FIXTURES_REQUIRED plate PROCESSORS 2)

# The Python module, laid out as pip installs it.
find_program(ERSATZ_PYTHON python3 HINTS /usr/bin DOC "A Python with NumPy, for the module's tests")
execute_process(COMMAND ${ERSATZ_PYTHON} -c "import numpy" RESULT_VARIABLE lacks_numpy ERROR_QUIET)
if(NOT lacks_numpy)
  set(package ${PROJECT_BINARY_DIR}/python/ersatz)
  foreach(file __init__.py _library.py)
    configure_file(${PROJECT_SOURCE_DIR}/python/ersatz/${file} ${package}/${file} COPYONLY)
  endforeach()
  file(CREATE_LINK ../../lib/libersatz_online.so ${package}/libersatz_online.so SYMBOLIC)

  set(python ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python
    ERSATZ_PROGRAM=$<TARGET_FILE:ersatz_cli> ${ERSATZ_PYTHON})
  ersatz_add_mpi_test(python/module 1 ${python} ${PROJECT_SOURCE_DIR}/tests/python/test_module.py)
  add_test(NAME python/step-6 WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/examples/step-6
    COMMAND ${python} ${PROJECT_SOURCE_DIR}/examples/step-6/step-6.py plate.ersatz plate.basis)
  set_tests_properties(python/step-6 PROPERTIES FIXTURES_REQUIRED plate
    PASS_REGULAR_EXPRESSION "of 90000 designs are proved safe")
endif()

find_program(ERSATZ_CHROMIUM NAMES chromium chromium-browser DOC "For the test of the report")
if(ERSATZ_CHROMIUM AND ERSATZ_PYTHON)
  ersatz_add_mpi_test(project/report_is_readable_in_a_browser 1 ${ERSATZ_PYTHON}
    ${CMAKE_CURRENT_SOURCE_DIR}/report_in_browser.py $<TARGET_FILE:ersatz_cli> ${ERSATZ_CHROMIUM})
endif()
