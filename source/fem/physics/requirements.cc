#include "fem/physics/requirements.h"

#include <ersatz/base/exceptions.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/interval.h>

#include "fem/affine/decomposition.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <numeric>

namespace ersatz::fem
{
  namespace
  {
    constexpr double infinity = std::numeric_limits<double>::infinity();

    bool
    is_met(const Requirement &requirement, double value)
    {
      return value > 0 || (requirement.allows_zero && value == 0);
    }

    [[noreturn]] void
    refuse(const Requirement &requirement,
           const Vector      &point,
           const Vector      &position,
           const Setting     &setting)
    {
      const double shown = evaluate(at_position(requirement.shown, position), point);
      throw ExcInvalidInput(fmt::format(
        "{}: {} is {}{}; {}. Change the formula{}.", requirement.origin, requirement.subject,
        std::isfinite(shown) ? fmt::format("{:.6g}", shown) : "not a finite number",
        describe_place(requirement.formula, position, setting.space.dimension,
                       setting.problem.space, point),
        requirement.rule,
        requirement.formula.depends_on_parameters() ? ", or keep the parameters away from there"
                                                    : ""));
    }

    std::vector<Interval>
    bounding_box(const Domain &domain, const std::vector<std::uint32_t> &points)
    {
      std::vector<Interval> box(domain.variables.n_rows(), {infinity, -infinity});
      for (std::size_t v = 0; v < box.size(); ++v)
        for (const std::uint32_t point : points)
          box[v] = {std::min(box[v].lower, domain.variables(v, point)),
                    std::max(box[v].upper, domain.variables(v, point))};
      return box;
    }

    std::vector<std::uint32_t>
    all_points(const Domain &domain)
    {
      std::vector<std::uint32_t> points(domain.n_points());
      std::iota(points.begin(), points.end(), 0);
      return points;
    }

    /// Halves this rank's points until the requirement is proved on each part's bounding box.
    bool
    prove_on_points(const Requirement &requirement, const Setting &setting)
    {
      const std::size_t n_max_parts = 2000, n_boxes_per_part = 40, n_boxes_per_point = 400;
      const Domain     &domain               = *requirement.domain;
      const std::vector<Interval> parameters = box_of(setting.problem.space);

      std::deque<std::vector<std::uint32_t>> parts;
      if (domain.n_points() > 0)
        parts.push_back(all_points(domain));
      bool is_proved = true;
      for (std::size_t n_parts = 0; !parts.empty() && n_parts < n_max_parts;
           ++n_parts, parts.pop_front())
        {
          std::vector<std::uint32_t> &points = parts.front();
          const std::vector<Interval> box    = bounding_box(domain, points);
          if (find_violation(requirement.formula, parameters, box, requirement.allows_zero,
                             n_boxes_per_part)
                .proved)
            continue;

          const auto    widest     = std::max_element(box.begin(), box.begin() + 3,
                                                      [](const Interval &a, const Interval &b) {
                                                 return a.upper - a.lower < b.upper - b.lower;
                                               });
          const double *coordinate = domain.variables.row(widest - box.begin());
          const auto    middle = points.begin() + static_cast<std::ptrdiff_t>(points.size() / 2);
          std::nth_element(
            points.begin(), middle, points.end(),
            [&](std::uint32_t a, std::uint32_t b) { return coordinate[a] < coordinate[b]; });

          const bool    is_last  = points.size() == 1 || !requirement.formula.depends_on_position();
          const Vector  position = domain.position(*middle);
          const Formula local    = at_position(requirement.formula, position);
          const SignSearch search =
            n_parts == 0
              ? find_violation(local, parameters, {}, requirement.allows_zero)
              : find_violation(local, parameters, {}, requirement.allows_zero, n_boxes_per_point);
          if (search.point)
            refuse(requirement, *search.point, position, setting);
          if (is_last)
            is_proved = is_proved && search.proved;
          else
            {
              parts.emplace_back(points.begin(), middle);
              parts.emplace_back(middle, points.end());
            }
        }
      return is_proved && parts.empty();
    }

    /// Refuses a coefficient that is negative in a sliver of the body that no Gauss point hits.
    void
    check_between_points(const Requirement &requirement, const Setting &setting)
    {
      const Domain                &domain = *requirement.domain;
      const Communicator          &ranks  = setting.space.ranks();
      const std::set<unsigned int> used   = variables_of(requirement.formula, Operation::position);
      if (domain.kind != Domain::Kind::cells || used.empty() || *used.rbegin() >= 3)
        return;

      std::vector<Interval> box = bounding_box(domain, all_points(domain));
      box.resize(3);
      for (Interval &range : box)
        range = {ranks.min(range.lower), ranks.max(range.upper)};
      if (box[0].lower > box[0].upper)
        return;
      const SignSearch search =
        find_violation(requirement.formula, box_of(setting.problem.space), box, true, 4000);
      if (!search.point || !(search.value < 0))
        return;

      const std::optional<Tabulation> probe = setting.space.mesh->tabulate_point(
        Vector(search.position.begin(), search.position.begin() + setting.space.dimension));
      if (!probe)
        return;
      const auto is_in_domain = [&](const Tabulation::Element &element) {
        return std::binary_search(domain.items.begin(), domain.items.end(), element.cell);
      };
      if (ranks.min(
            std::all_of(probe->elements.begin(), probe->elements.end(), is_in_domain) ? 1 : 0) > 0)
        refuse(requirement, *search.point, search.position, setting);
    }

    /// The centre, with each parameter that @p formula uses pushed far out of its range.
    Matrix
    far_points(const Formula &formula, const ParameterSpace &space)
    {
      Matrix points(0, space.size());
      for (const unsigned int index : variables_of(formula, Operation::parameter))
        for (const double direction : {-10, 10})
          {
            const Parameter &parameter = space.parameters()[index];
            Vector           point     = space.center();
            point[index] +=
              direction * (parameter.upper - parameter.lower + std::abs(point[index]));
            points.append_rows(as_row(point));
          }
      return points;
    }
  } // namespace

  Minimum
  find_minimum(const Formula      &formula,
               const Domain       &domain,
               const Vector       &point,
               const Communicator &ranks)
  {
    const std::size_t n_points = formula.depends_on_position()
                                   ? domain.n_points()
                                   : std::min<std::size_t>(domain.n_points(), 1);
    const Matrix      values =
      evaluate_at({formula}, point, domain.variables.view().columns(0, n_points));
    Minimum     result = {infinity, {}};
    std::size_t where  = 0;
    for (std::size_t p = 0; p < n_points; ++p)
      if (const double value = std::isfinite(values(0, p)) ? values(0, p) : -infinity;
          value < result.value)
        {
          result.value = value;
          where        = p;
        }
    if (n_points > 0)
      result.position = domain.position(where);
    ranks.broadcast(result.position, ranks.rank_of_max(-result.value));
    result.value = ranks.min(result.value);
    return result;
  }

  Formula
  sampled_minimum(const Formula      &formula,
                  const Domain       &domain,
                  const Matrix       &points,
                  const Communicator &ranks,
                  const Notes        &notes)
  {
    if (!formula.depends_on_position())
      return formula;
    const std::size_t n_max_places = 64;
    Formula           result       = std::numeric_limits<double>::max();
    Matrix            known(points.n_rows(), 1, result.value());
    for (std::size_t s = 0, n_places = 0; s < points.n_rows() && n_places < n_max_places; ++s)
      {
        // A note has the position and then the value.
        const Vector least = notes.recall(std::to_string(s), [&] {
          Minimum minimum = find_minimum(formula, domain, row_of(points, s), ranks);
          minimum.position.push_back(minimum.value);
          return minimum.position;
        });
        if (least.back() < known(s, 0) - 0.1 * std::abs(known(s, 0)))
          {
            result =
              call(Operation::min, result, at_position(formula, {least.begin(), least.end() - 1}));
            known = evaluate({result}, points);
            ++n_places;
          }
      }
    return result;
  }

  void
  check_at_point(const Requirement &requirement, const Vector &point, const Setting &setting)
  {
    const Minimum minimum =
      find_minimum(requirement.formula, *requirement.domain, point, setting.space.ranks());
    if (!is_met(requirement, minimum.value))
      refuse(requirement, point, minimum.position, setting);
  }

  void
  check_at_point(const Requirement &requirement,
                 DomainProgram     &program,
                 const Vector      &point,
                 const Setting     &setting)
  {
    const auto is_met_everywhere = [&](const Matrix &values) {
      const bool holds = std::all_of(values.data(), values.row(1), [&](double value) {
        return std::isfinite(value) && is_met(requirement, value);
      });
      return setting.space.ranks().min(holds ? 1 : 0) > 0;
    };
    if (!requirement.formula.depends_on_position() || !is_met_everywhere(program(point)))
      check_at_point(requirement, point, setting);
  }

  bool
  check_on_box(const Requirement &requirement, const Setting &setting, const Notes &notes)
  {
    if (const std::optional<Vector> known = notes.find("is proved"))
      return known->front() > 0;

    const bool    varies = requirement.formula.depends_on_parameters();
    const Matrix  points = trial_points(setting.problem.space, varies ? 16 : 0, varies ? 8 : 0);
    DomainProgram program(requirement.domain, {requirement.formula});
    for (std::size_t s = 0; s < points.n_rows(); ++s)
      check_at_point(requirement, program, row_of(points, s), setting);

    bool is_proved = true;
    if (varies)
      setting.space.ranks().throw_together(
        [&] { is_proved = prove_on_points(requirement, setting); });
    check_between_points(requirement, setting);
    const double on_all_ranks = setting.space.ranks().min(is_proved ? 1 : 0);
    notes.put("is proved", {on_all_ranks});
    return on_all_ranks > 0;
  }

  Formula
  admissibility_of(const std::vector<Requirement> &requirements, const Setting &setting)
  {
    std::set<Formula> conditions = {1};
    for (std::size_t r = 0; r < requirements.size(); ++r)
      if (const Requirement &requirement = requirements[r];
          requirement.formula.depends_on_parameters())
        {
          const Formula least = sampled_minimum(
            requirement.formula, *requirement.domain,
            far_points(requirement.formula, setting.problem.space), setting.space.ranks(),
            setting.space.notes.about(fmt::format("far from requirement {}", r)));
          conditions.insert(
            call(requirement.allows_zero ? Operation::less_equal : Operation::less, 0, least));
        }
    return fold(Operation::min, {conditions.begin(), conditions.end()});
  }
} // namespace ersatz::fem
