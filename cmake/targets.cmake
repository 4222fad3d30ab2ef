# Gives TARGET the project's warnings.
function(ersatz_set_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow
    $<$<BOOL:${ERSATZ_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# Sets RESULT to the .cc files in the folders named after it, below the current one.
function(ersatz_find_sources result)
  list(TRANSFORM ARGN APPEND "/*.cc" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  set(${result} ${sources} PARENT_SCOPE)
endfunction()
