#pragma once

#include <ersatz/fem/mesh.h>
#include <ersatz/parameters/parameter_space.h>

#include <optional>

namespace ersatz
{
  enum class Physics
  {
    diffusion,
    elasticity,
    plane_stress,
    plane_strain
  };

  /// What the position variables of a problem's formulas stand for.
  namespace position
  {
    /// x, y and z come first, then the normal of a face.
    constexpr unsigned int first_normal = 3;

    /// The modes of the random fields, one field after another, each times its standard deviation.
    constexpr unsigned int first_mode = 6;
  } // namespace position

  /// A part of the mesh, as the user named it.
  struct Where
  {
    enum class Kind
    {
      any,
      region,
      boundary
    };

    /// Names without their quotes, or numbers. With none, it is everywhere or the rest.
    std::vector<std::string> names;

    /// Set by `region` or `boundary` before the names.
    Kind kind = Kind::any;

    /// Set by `*`.
    bool rest = false;
  };

  /// One `where: formulas` of a list.
  struct Entry
  {
    Where where;

    /// Nothing stands for `free`.
    std::vector<std::optional<Formula>> formulas;

    /// For messages, such as `beam.prm, line 12, Material/Conductivity`.
    std::string origin;
  };

  /// One `name = …` of the outputs.
  struct OutputRequest
  {
    enum class Kind
    {
      mean,
      integral,
      value,
      compliance,
      flux,
      reaction,
      maximum
    };

    std::string name;
    Kind        kind = Kind::mean;

    /// Such as `u`, `u_x`, `stress_xy` or `von_mises`; for a reaction `x`, `y` or `z`.
    std::string quantity;
    Where       where;

    /// Of value().
    Vector      point;
    std::string origin;
  };

  /// A Karhunen-Loeve expansion of a Gaussian field of mean zero.
  struct RandomField
  {
    enum class Covariance
    {
      squared_exponential,
      matern
    };

    std::string name;
    Covariance  covariance = Covariance::squared_exponential;

    /// Matern's nu.
    double smoothness = 1.5;

    /// One correlation length, or one per axis.
    Vector       lengths;
    double       deviation = 1;
    unsigned int n_modes   = 0;

    /// The modes' amplitudes are the parameters from this one on.
    unsigned int first_parameter = 0;
    std::string  origin;
  };

  /// A diffusion or elasticity problem as the user stated it: parsed, but not yet held against a
  /// mesh.
  struct Problem
  {
    /// The file's name, for messages.
    std::string    name;
    Physics        physics = Physics::diffusion;
    ParameterSpace space;

    MeshSource   mesh;
    unsigned int degree = 1;

    /// The physical point as formulas of the mesh point; no formulas for the identity.
    Entry map;

    std::vector<RandomField> random_fields;

    std::vector<Entry> conductivity;
    std::vector<Entry> reaction;
    std::vector<Entry> young_modulus;
    std::vector<Entry> poisson_ratio;
    std::vector<Entry> source;
    std::vector<Entry> body_force;
    std::vector<Entry> value;
    std::vector<Entry> flux;
    std::vector<Entry> convection;
    std::vector<Entry> displacement;
    std::vector<Entry> traction;
    std::vector<Entry> pressure;

    std::vector<OutputRequest> outputs;
  };
} // namespace ersatz
