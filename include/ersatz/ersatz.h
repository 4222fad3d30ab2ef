#pragma once

/**
 * @file
 * The C interface of `libersatz_online.so`.
 *
 * Arrays have one row per point, and their columns are in the order of the names. A function that
 * returns a status gives 0 when done, 1 for an internal failure, 2 for bad input, and 3 when all is
 * answered but a tolerance was missed. Any number of threads may share a model or a basis.
 */

#include <stddef.h>

#ifdef __cplusplus
extern "C"
{
#endif

  typedef struct ersatz_model ersatz_model;
  typedef struct ersatz_basis ersatz_basis;

  /** What answers a point. */
  enum
  {
    /** The reduced solve where the model has it, else the network. */
    ERSATZ_AUTOMATIC = -1,
    ERSATZ_REDUCED   = 0,
    ERSATZ_NETWORK   = 1
  };

  /** How points are answered. Start from ersatz_default_options(). */
  typedef struct ersatz_options
  {
    int method;

    /** Whether points outside the parameter ranges are allowed. */
    int extrapolate;

    /** Whether the reduced method corrects linear outputs with its dual solutions. */
    int dual_correction;

    /** Whether batches keep to double precision, so that the answers vary smoothly. */
    int smooth;

    /** 0 takes all cores. */
    int n_threads;

    /** Unless 0, each point gets the cheapest method whose error bound is at most this. */
    double tolerance;
  } ersatz_options;

  /** The caller's memory for ersatz_answer(). What is NULL is not computed. */
  typedef struct ersatz_answers
  {
    double *outputs;

    /** Of each output's absolute error. */
    double *bounds;

    /** Of the field's relative error in the energy norm, one per point. */
    double *error_bounds;

    /** d(output i)/d(parameter j) in column i * ersatz_n_parameters() + j. */
    double *gradients;

    /** The method that answered, one per point. */
    int *methods;
  } ersatz_answers;

  const char *
  ersatz_version(void);

  /** Why the last call that failed on this thread did so. Valid until the next one fails. */
  const char *
  ersatz_last_error(void);

  /** NULL on failure. */
  ersatz_model *
  ersatz_load(const char *path);

  /** @p model may be NULL. */
  void
  ersatz_free(ersatz_model *model);

  /** 0 if @p model is NULL. */
  size_t
  ersatz_n_parameters(const ersatz_model *model);
  size_t
  ersatz_n_outputs(const ersatz_model *model);

  /** Valid as long as the model. NULL if there is no such @p index. */
  const char *
  ersatz_parameter_name(const ersatz_model *model, size_t index);
  const char *
  ersatz_output_name(const ersatz_model *model, size_t index);

  /** @return A status. */
  int
  ersatz_parameter_range(const ersatz_model *model, size_t index, double *lower, double *upper);

  /** 1 or 0. */
  int
  ersatz_has_method(const ersatz_model *model, int method);

  /** 1 if the error bounds, or one output's bounds, are proved; 0 if they are estimates. */
  int
  ersatz_is_certified(const ersatz_model *model);
  int
  ersatz_output_is_certified(const ersatz_model *model, size_t index);

  /** The outputs and, unless @p bounds is NULL, a bound for each. @return A status. */
  int
  ersatz_evaluate(const ersatz_model *model,
                  int                 method,
                  size_t              n_points,
                  const double       *points,
                  double             *outputs,
                  double             *bounds);

  /** The outputs' exact derivatives, laid out as in ersatz_answers. @return A status. */
  int
  ersatz_gradient(const ersatz_model *model,
                  int                 method,
                  size_t              n_points,
                  const double       *points,
                  double             *gradients);

  ersatz_options
  ersatz_default_options(void);

  /** All that a model can say about some points. @p options may be NULL. @return A status. */
  int
  ersatz_answer(const ersatz_model   *model,
                const ersatz_options *options,
                size_t                n_points,
                const double         *points,
                const ersatz_answers *answers);

  /** The basis file that was written with @p model, which it may outlive. NULL on failure. */
  ersatz_basis *
  ersatz_load_basis(const ersatz_model *model, const char *path);

  /** @p basis may be NULL. */
  void
  ersatz_free_basis(ersatz_basis *basis);

  /** The nodes, the values per node, and the coordinates per node; 0 if @p basis is NULL. */
  size_t
  ersatz_n_nodes(const ersatz_basis *basis);
  size_t
  ersatz_n_components(const ersatz_basis *basis);
  size_t
  ersatz_dimension(const ersatz_basis *basis);

  /** The mesh's nodes before any map, a row each. @return A status. */
  int
  ersatz_nodes(const ersatz_basis *basis, double *coordinates);

  /** A row per point, with the components of one node after another. @p options may be NULL; their
   * tolerance chooses the method, and a miss is not reported. @return A status. */
  int
  ersatz_field(const ersatz_basis   *basis,
               const ersatz_options *options,
               size_t                n_points,
               const double         *points,
               double               *fields);

#ifdef __cplusplus
}
#endif
