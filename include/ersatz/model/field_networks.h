#pragma once

#include <ersatz/model/field_basis.h>
#include <ersatz/neural/relu_network.h>

/**
 * @file
 * Single ReLU networks for the field of a model that construct() made. What they add to its network
 * is exact if it is affine in the parameters. Otherwise each lifting's coefficient, each entry of
 * the field's transform and each product errs by at most a thousandth of the guarantee, times its
 * largest value. Each function throws ExcInvalidInput if the network was not constructed, or a
 * formula cannot be compiled to that accuracy.
 */

namespace ersatz
{
  /// Parameters -> the coefficients of the liftings, then of the N leading basis vectors.
  [[nodiscard]] relu::Network
  coefficient_network(const Model &model);

  /// Parameters -> the finite-element vector, in the order of FieldBasis::evaluate(). It has 2 N
  /// more weights per unknown.
  [[nodiscard]] relu::Network
  nodal_network(const Model &model, const FieldBasis &field);

  /**
   * (parameters, mesh point x) -> u(x), with the basis functions as networks. On linear triangles
   * these are exact; on other plane cells they are linear on each of FieldBasis::triangles().
   *
   * @throws ExcInvalidInput also if the mesh is not plane.
   */
  [[nodiscard]] relu::Network
  field_network(const Model &model, const FieldBasis &field);
} // namespace ersatz
