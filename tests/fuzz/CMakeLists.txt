# Adds the libFuzzer program fuzz_NAME from NAME.cc and any further sources. In an ordinary build
# the harness is only compiled, so that it keeps up with the library.
function(ersatz_add_fuzzer name)
  if(ERSATZ_BUILD_FUZZERS)
    add_executable(fuzz_${name} ${name}.cc ${ARGN})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.cc)
    target_compile_options(fuzz_${name} PRIVATE -O0)
  endif()
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/source)
  target_include_directories(fuzz_${name} SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
  target_link_libraries(fuzz_${name} PRIVATE ersatz::online fmt::fmt nlohmann_json::nlohmann_json)
  ersatz_set_warnings(fuzz_${name})
endfunction()

ersatz_add_fuzzer(formula)
ersatz_add_fuzzer(model_file)
