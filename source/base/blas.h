#pragma once

#include <cstddef>

namespace ersatz
{
  template <typename Number>
  using SymmetricEigensolver = void(const char *,
                                    const char *,
                                    const int *,
                                    Number *,
                                    const int *,
                                    Number *,
                                    Number *,
                                    const int *,
                                    int *,
                                    const int *,
                                    int *,
                                    std::size_t,
                                    std::size_t);
} // namespace ersatz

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

  ersatz::SymmetricEigensolver<double> dsyevd_;
  ersatz::SymmetricEigensolver<float>  ssyevd_;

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
