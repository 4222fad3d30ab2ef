find_program(ERSATZ_MPIEXEC NAMES mpiexec mpirun)

# Adds a CTest that runs the remaining arguments as a command on N_RANKS ranks.
function(ersatz_add_mpi_test name n_ranks)
  # Lets Open MPI run as root and on fewer cores than ranks, and keeps BLAS threads out of the way.
  set(environment
    OMPI_ALLOW_RUN_AS_ROOT=1
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_hwloc_base_binding_policy=none
    OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_pml=ob1
    OMPI_MCA_rmaps_base_oversubscribe=1
    OMP_THREAD_LIMIT=1
    OPENBLAS_NUM_THREADS=1)

  set(launcher)
  if(n_ranks GREATER 1)
    set(name ${name}.ranks=${n_ranks})
    set(launcher ${ERSATZ_MPIEXEC} -n ${n_ranks})
  endif()
  add_test(NAME ${name} COMMAND ${launcher} ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment}" PROCESSORS ${n_ranks} SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()
