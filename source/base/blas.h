#pragma once

#include <cstddef>

// The Fortran interface, since deal.II links GSL, whose slow cblas_* would win those symbols. The
// trailing arguments are the lengths of the character arguments.
#define ERSATZ_DECLARE_FOR(prefix, Number)                                                         \
  void prefix##gemm_(const char *, const char *, const int *, const int *, const int *,            \
                     const Number *, const Number *, const int *, const Number *, const int *,     \
                     const Number *, Number *, const int *, std::size_t, std::size_t);             \
  void prefix##syevd_(const char *, const char *, const int *, Number *, const int *, Number *,    \
                      Number *, const int *, int *, const int *, int *, std::size_t, std::size_t)

extern "C"
{
  ERSATZ_DECLARE_FOR(d, double);
  ERSATZ_DECLARE_FOR(s, float);

  void
  dgesdd_(const char *,
          const int *,
          const int *,
          double *,
          const int *,
          double *,
          double *,
          const int *,
          double *,
          const int *,
          double *,
          const int *,
          int *,
          int *,
          std::size_t);

  void
  dgelsd_(const int *,
          const int *,
          const int *,
          double *,
          const int *,
          double *,
          const int *,
          double *,
          const double *,
          int *,
          double *,
          const int *,
          int *,
          int *);
}

#undef ERSATZ_DECLARE_FOR

namespace ersatz
{
  /**
   * Keeps OpenBLAS on the calling thread while any such object lives, and then gives the program
   * its setting back. Work is shared out by threads and ranks of our own: OpenBLAS's pool would
   * fight them for cores, and make the rounding depend on the machine.
   */
  class SerialBlas
  {
  public:
    SerialBlas();
    SerialBlas(const SerialBlas &) = delete;
    ~SerialBlas();
  };
} // namespace ersatz
