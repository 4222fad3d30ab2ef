#pragma once

#include <cstddef>

// The Fortran interface, since deal.II links GSL, whose slow cblas_* would win those symbols. The
// trailing arguments are the lengths of the character arguments.
extern "C"
{
  void
  dgemm_(const char *,
         const char *,
         const int *,
         const int *,
         const int *,
         const double *,
         const double *,
         const int *,
         const double *,
         const int *,
         const double *,
         double *,
         const int *,
         std::size_t,
         std::size_t);

  void
  dsyevd_(const char *,
          const char *,
          const int *,
          double *,
          const int *,
          double *,
          double *,
          const int *,
          int *,
          const int *,
          int *,
          std::size_t,
          std::size_t);

  /// The same in single precision.
  void
  ssyevd_(const char *,
          const char *,
          const int *,
          float *,
          const int *,
          float *,
          float *,
          const int *,
          int *,
          const int *,
          int *,
          std::size_t,
          std::size_t);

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
