#include "fem/affine/separation.h"

#include <ersatz/parameters/formula_program.h>

#include "fem/affine/expansion.h"
#include "fem/affine/patches.h"

#include <algorithm>
#include <set>

namespace ersatz::fem
{
  namespace
  {
    /// A piece with its own function of the parameters.
    struct Contribution
    {
      Polynomial        coefficient;
      AffineTerm::Piece piece;
    };

    Vector
    values_on_patch(const Formula &of_position, const Domain &domain, const Patch &patch)
    {
      if (of_position.is_constant())
        return Vector(patch.points.size(), of_position.value());
      Matrix variables(domain.variables.n_rows(), patch.points.size());
      for (std::size_t v = 0; v < variables.n_rows(); ++v)
        for (std::size_t p = 0; p < patch.points.size(); ++p)
          variables(v, p) = domain.variables(v, patch.points[p]);
      const Matrix row = evaluate_at({of_position}, {}, variables);
      return {row.data(), row.data() + row.size()};
    }

    /// Appends the contributions of one integrand, if it separates on patches of this kind.
    bool
    separate_integrand(const Form                &form,
                       std::size_t                index,
                       PatchKind                  kind,
                       const Communicator        &ranks,
                       std::vector<Contribution> &contributions)
    {
      const Domain                           &domain = *form[index].domain;
      const std::optional<std::vector<Patch>> patches =
        find_patches(form[index].formula, domain, kind, ranks);
      if (!patches)
        return false;
      std::vector<Expansion> expansions;
      for (const Patch &patch : *patches)
        if (std::optional<Expansion> expansion = expand(patch.formula))
          expansions.push_back(std::move(*expansion));
        else
          return false;

      for (std::size_t p = 0; p < patches->size(); ++p)
        for (const auto &[of_parameters, of_position] : expansions[p])
          contributions.push_back(
            {of_parameters,
             {index, (*patches)[p].points, values_on_patch(of_position, domain, (*patches)[p])}});
      return true;
    }

    void
    drop_zeros(std::vector<Contribution> &contributions, const Communicator &ranks)
    {
      Vector is_used;
      for (const auto &[coefficient, piece] : contributions)
        is_used.push_back(std::any_of(piece.values.begin(), piece.values.end(),
                                      [](double value) { return value != 0; })
                            ? 1
                            : 0);
      ranks.max(is_used.data(), is_used.size());
      std::vector<Contribution> used;
      for (std::size_t c = 0; c < contributions.size(); ++c)
        if (is_used[c] > 0)
          used.push_back(std::move(contributions[c]));
      contributions = std::move(used);
    }

    /// `1 + a` on one patch, `2 + a` on another and `3 + a` on a third need only two terms, 1 and
    /// a.
    void
    split_sums_if_fewer(std::vector<Contribution> &contributions)
    {
      std::set<Polynomial> sums, summands;
      for (const Contribution &contribution : contributions)
        {
          sums.insert(contribution.coefficient.direction());
          for (const Polynomial &summand : contribution.coefficient.summands())
            summands.insert(summand.direction());
        }
      if (summands.size() >= sums.size())
        return;
      std::vector<Contribution> split;
      for (const auto &[coefficient, piece] : contributions)
        for (const Polynomial &summand : coefficient.summands())
          split.push_back({summand, piece});
      contributions = std::move(split);
    }

    std::vector<AffineTerm>
    merge_proportional(std::vector<Contribution> &&contributions, const Vector &center)
    {
      std::vector<AffineTerm>           terms;
      Vector                            leading_factors;
      std::map<Polynomial, std::size_t> term_of_direction;
      for (auto &[coefficient, piece] : contributions)
        {
          const auto [found, is_new] =
            term_of_direction.emplace(coefficient.direction(), terms.size());
          if (is_new)
            {
              Polynomial unit = coefficient * (1 / coefficient.leading_factor());
              if (evaluate(unit.to_formula(), center) < 0)
                unit = unit * -1;
              terms.push_back({unit.to_formula(), {}});
              leading_factors.push_back(unit.leading_factor());
            }
          const double ratio = coefficient.leading_factor() / leading_factors[found->second];
          for (double &value : piece.values)
            value *= ratio;
          terms[found->second].pieces.push_back(std::move(piece));
        }
      return terms;
    }
  } // namespace

  FormValues
  AffineTerm::values(const Form &form) const
  {
    FormValues result(form.size());
    for (const Piece &piece : pieces)
      {
        result[piece.integrand].resize(form[piece.integrand].domain->n_points());
        for (std::size_t p = 0; p < piece.values.size(); ++p)
          result[piece.integrand][piece.points.empty() ? p : piece.points[p]] += piece.values[p];
      }
    return result;
  }

  Separation
  separate(const Form &form, const Vector &center, const Communicator &ranks)
  {
    Separation                result;
    std::vector<Contribution> contributions;
    for (std::size_t i = 0; i < form.size(); ++i)
      {
        const auto separates = [&](PatchKind kind) {
          return separate_integrand(form, i, kind, ranks, contributions);
        };
        if (!separates(PatchKind::steps) && !separates(PatchKind::none) &&
            !(form[i].domain->kind != Domain::Kind::cells &&
              separates(PatchKind::steps_and_flat_faces)))
          result.inseparable.push_back(i);
      }
    drop_zeros(contributions, ranks);
    split_sums_if_fewer(contributions);
    result.terms = merge_proportional(std::move(contributions), center);
    return result;
  }
} // namespace ersatz::fem
