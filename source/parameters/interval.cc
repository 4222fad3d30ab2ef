#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/interval.h>

#include "parameters/interval_tape.h"

#include <algorithm>
#include <queue>

namespace ersatz
{
  namespace
  {
    using internal::Box;
    using internal::is_finite;
    using internal::is_point;

    constexpr double infinity = std::numeric_limits<double>::infinity();

    Box
    join(const std::vector<Interval> &parameters, const std::vector<Interval> &positions)
    {
      Box box = parameters;
      box.insert(box.end(), positions.begin(), positions.end());
      return box;
    }

    /// Where to cut @p range: at zero, where poles and roots gather, and by decades if it has many.
    double
    middle(Interval range)
    {
      if (range.lower < 0 && range.upper > 0)
        return 0;
      if (range.lower > 0 && range.upper > 4 * range.lower)
        return std::sqrt(range.lower) * std::sqrt(range.upper);
      return std::clamp(range.lower / 2 + range.upper / 2, range.lower, range.upper);
    }

    /// Best-first branch and bound, with monotonicity and the mean-value form to prune.
    class SignProver
    {
    public:
      SignProver(const Formula               &formula,
                 const std::vector<Interval> &parameters,
                 const std::vector<Interval> &positions,
                 bool                         zero_is_allowed)
        : tape(formula, parameters.size(), positions.size())
        , program({formula})
        , whole_box(join(parameters, positions))
        , n_parameters(parameters.size())
        , allow_zero(zero_is_allowed)
      {}

      SignSearch
      run(std::size_t n_max_boxes)
      {
        examine(whole_box);
        while (!open_boxes.empty() && !result.point && n_examined < n_max_boxes)
          {
            OpenBox next = open_boxes.top();
            open_boxes.pop();
            const Interval range = next.box[next.variable_to_cut];
            const double   cut   = middle(range);
            // Neighbouring numbers have nothing between them, and part as two points.
            const bool has_inside = range.lower < cut && cut < range.upper;
            for (const Interval half : {Interval{range.lower, has_inside ? cut : range.lower},
                                        Interval{has_inside ? cut : range.upper, range.upper}})
              {
                next.box[next.variable_to_cut] = half;
                if (!result.point)
                  examine(next.box);
              }
          }
        result.proved = open_boxes.empty() && !result.point;
        return result;
      }

    private:
      struct OpenBox
      {
        Box         box;
        std::size_t variable_to_cut;
        double      lower_bound;
        std::size_t serial_number;

        /// Among equal bounds the newest is first, so that the search dives into a sliver.
        bool
        operator<(const OpenBox &other) const
        {
          return std::tie(other.lower_bound, serial_number) <
                 std::tie(lower_bound, other.serial_number);
        }
      };

      bool
      is_allowed(Interval values) const
      {
        return is_finite(values) && (values.lower > 0 || (allow_zero && values.lower == 0));
      }

      /// The value where each variable is @p coordinate(its number); recorded if it is a violation.
      template <typename Coordinate>
      double
      probe(const Coordinate &coordinate)
      {
        Vector point, position;
        for (std::size_t i = 0; i < whole_box.size(); ++i)
          (i < n_parameters ? point : position).push_back(coordinate(i));
        double value = 0;
        program.evaluate(point, as_row(position), {&value, 1, 1});
        if (!is_allowed({value, value}) && !result.point)
          result = {false, point, position, value};
        return value;
      }

      /// Moves each variable in which the formula is monotone to the end where it is least.
      static bool
      shrink_to_least_face(Box &box, const Box &slopes)
      {
        bool has_shrunk = false;
        for (std::size_t i = 0; i < box.size(); ++i)
          if (!is_point(box[i]) && (slopes[i].lower >= 0 || slopes[i].upper <= 0))
            {
              const double end = slopes[i].lower >= 0 ? box[i].lower : box[i].upper;
              box[i]           = {end, end};
              has_shrunk       = true;
            }
        return has_shrunk;
      }

      static double
      mean_value_bound(double value_at_middle, const Box &box, const Box &slopes)
      {
        double bound = value_at_middle;
        for (std::size_t i = 0; i < box.size(); ++i)
          if (!is_point(box[i]))
            {
              const double center = middle(box[i]);
              bound +=
                internal::IntervalArithmetic()(Operation::multiply, slopes[i],
                                               {box[i].lower - center, box[i].upper - center})
                  .lower;
            }
        return std::isnan(bound) ? -infinity : bound;
      }

      /// The variable that moves the formula most. Those with no bounded slope come first, and of
      /// them the one that has been cut least.
      std::size_t
      variable_to_cut(const Box &box, const Box &slopes) const
      {
        const auto urgency = [&](std::size_t i) -> std::pair<int, double> {
          const double width = box[i].upper - box[i].lower;
          if (is_point(box[i]))
            return {0, 0};
          if (!is_finite(slopes[i]))
            return {2, width / (whole_box[i].upper - whole_box[i].lower)};
          return {1, width * std::max(-slopes[i].lower, slopes[i].upper)};
        };
        std::size_t best = 0;
        for (std::size_t i = 1; i < box.size(); ++i)
          if (urgency(best) < urgency(i))
            best = i;
        return best;
      }

      void
      examine(Box box)
      {
        ++n_examined;
        Interval values;
        Box      slopes;
        do
          {
            values = tape.enclose(box);
            if (is_allowed(values))
              return;
            slopes = tape.gradient();
        } while (is_finite(values) && shrink_to_least_face(box, slopes));

        const double value_at_middle = probe([&](std::size_t i) { return middle(box[i]); });
        if (std::all_of(box.begin(), box.end(), is_point))
          return;
        probe([&](std::size_t i) {
          return slopes[i].lower + slopes[i].upper < 0 ? box[i].upper : box[i].lower;
        });
        if (!is_finite(values))
          probe([&](std::size_t i) { return box[i].upper; });

        const double bound =
          is_finite(values) ? std::max(values.lower, mean_value_bound(value_at_middle, box, slopes))
                            : -infinity;
        if (!is_allowed({bound, bound}))
          {
            const std::size_t variable = variable_to_cut(box, slopes);
            open_boxes.push({std::move(box), variable, bound, n_examined});
          }
      }

      internal::IntervalTape       tape;
      FormulaProgram               program;
      Box                          whole_box;
      std::size_t                  n_parameters;
      bool                         allow_zero;
      std::priority_queue<OpenBox> open_boxes;
      std::size_t                  n_examined = 0;
      SignSearch                   result;
    };
  } // namespace

  std::vector<Interval>
  box_of(const ParameterSpace &space)
  {
    std::vector<Interval> box;
    for (const Parameter &parameter : space.parameters())
      box.push_back({parameter.lower, parameter.upper});
    return box;
  }

  Interval
  enclose(const Formula               &formula,
          const std::vector<Interval> &parameters,
          const std::vector<Interval> &positions)
  {
    return internal::IntervalTape(formula, parameters.size(), positions.size())
      .enclose(join(parameters, positions));
  }

  SignSearch
  find_violation(const Formula               &formula,
                 const std::vector<Interval> &parameters,
                 const std::vector<Interval> &positions,
                 bool                         allow_zero,
                 std::size_t                  n_max_boxes)
  {
    return SignProver(formula, parameters, positions, allow_zero).run(n_max_boxes);
  }
} // namespace ersatz
