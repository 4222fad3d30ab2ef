#include "basis/checkpoint/step_memory.h"

#include "basis/checkpoint/fingerprint.h"
#include "basis/checkpoint/notes.h"
#include "basis/side_by_side.h"

#include <ersatz/base/slices.h>
#include <ersatz/basis/checkpoint.h>

#include <algorithm>
#include <random>

namespace ersatz
{
  namespace
  {
    /// Each matrix as its two sizes and then its entries.
    Vector
    flattened(const std::vector<ConstView> &matrices)
    {
      std::size_t size = 0;
      for (const ConstView &matrix : matrices)
        size += 2 + matrix.n_rows * matrix.n_columns;
      Vector  flat(size);
      double *next = flat.data();
      for (const ConstView &matrix : matrices)
        {
          *next++ = static_cast<double>(matrix.n_rows);
          *next++ = static_cast<double>(matrix.n_columns);
          for (std::size_t i = 0; i < matrix.n_rows; ++i)
            for (std::size_t j = 0; j < matrix.n_columns; ++j)
              *next++ = matrix(i, j);
        }
      return flat;
    }

    std::vector<Matrix>
    unflattened(const Vector &flat)
    {
      std::vector<Matrix> matrices;
      for (std::size_t place = 0; place < flat.size(); place += 2 + matrices.back().size())
        matrices.emplace_back(ConstView{flat.data() + place + 2,
                                        static_cast<std::size_t>(flat[place]),
                                        static_cast<std::size_t>(flat[place + 1])});
      return matrices;
    }

    RecordKey
    vector_key(RecordKey stamp, std::size_t row)
    {
      return key_of(stamp, "row", {static_cast<double>(row)});
    }
  } // namespace

  StepMemory::StepMemory(AffineSystem &system, const ReductionOptions &options)
    : ranks(options.ranks.value_or(system.partition().communicator))
    , is_on(options.checkpoint != nullptr)
    , n_owned(system.fixed().size())
    , interval(notes_of(options).seconds_between_saves() / 2)
  {
    if (!is_on)
      return;
    if (ranks.across.rank() == 0)
      order.emplace(system.layout(), ranks.group);
    on_first_rank(ranks.all,
                  [&] { file.emplace(options.checkpoint->file(Checkpoint::Part::greedy)); });
    has_earlier_steps = ranks.all.max(file && !file->was_empty() ? 1 : 0) > 0;

    std::random_device entropy;
    Vector             seed = {1. * entropy(), 1. * entropy()};
    ranks.all.broadcast(seed);
    last_stamp = key_of(0, "run", seed);
    system_key = key_of(identify("equation", Fingerprint::of_equation(system)), "solver",
                        {system.solver_options().tolerance});
    outputs_key =
      key("outputs", {static_cast<double>(identify("outputs", Fingerprint::of_outputs(system)))});
  }

  RecordKey
  StepMemory::identify(std::string_view name, const Fingerprint &prints)
  {
    const std::optional<Step> earlier = read(key_of(0, name));
    const bool                is_same =
      earlier && prints.matches(row_of(earlier->numbers[0], 0), Fingerprint::same_terms);
    return ranks.all.min(is_same ? 1 : 0) > 0 ? earlier->stamp
                                              : write(key_of(0, name), {as_row(prints.values())});
  }

  RecordKey
  StepMemory::output_key(std::string_view name, std::size_t index) const
  {
    return key_of(outputs_key, name, {static_cast<double>(index)});
  }

  RecordKey
  StepMemory::key(std::string_view name, const Vector &details) const
  {
    return key_of(system_key, name, details);
  }

  std::optional<Step>
  StepMemory::read(RecordKey key)
  {
    Vector flat;
    if (!has_earlier_steps)
      return std::nullopt;
    if (file)
      flat = file->find(key).value_or(Vector());
    ranks.all.broadcast(flat);
    if (flat.empty())
      return std::nullopt;

    Step step{unflattened(flat)};
    step.stamp   = static_cast<RecordKey>(step.numbers.back()(0, 0));
    step.vectors = Matrix(static_cast<std::size_t>(step.numbers.back()(0, 1)), n_owned);
    step.numbers.pop_back();
    bool is_whole = true;
    for (std::size_t i = 0; order && i < step.vectors.n_rows(); ++i)
      {
        Vector whole = file ? file->find(vector_key(step.stamp, i)).value_or(Vector()) : Vector();
        if (file && whole.size() != order->size())
          {
            is_whole = false;
            whole.resize(order->size());
          }
        order->scatter(whole.data(), step.vectors.row(i));
      }
    if (ranks.all.min(is_whole ? 1 : 0) == 0)
      return std::nullopt;
    ranks.across.broadcast(step.vectors);
    return step;
  }

  RecordKey
  StepMemory::write(RecordKey key, const std::vector<ConstView> &numbers, ConstView vectors)
  {
    if (!is_on)
      return 0;
    last_stamp = key_of(last_stamp, "next");
    ranks.across.throw_together([&] {
      if (!order)
        return;
      Vector whole(file && vectors.n_rows > 0 ? order->size() : 0);
      for (std::size_t i = 0; i < vectors.n_rows; ++i)
        {
          order->gather(vectors.rows(i, 1).data, whole.data());
          on_first_rank(ranks.group, [&] { file->append(vector_key(last_stamp, i), whole); });
        }
      const Vector trailer = {static_cast<double>(last_stamp), static_cast<double>(vectors.n_rows)};
      std::vector<ConstView> all = numbers;
      all.push_back(as_row(trailer));
      on_first_rank(ranks.group, [&] { file->append(key, flattened(all)); });
    });
    return last_stamp;
  }

  void
  StepMemory::keep(RecordKey key, const Step &result)
  {
    if (!is_on || (save_count == 0 && !is_due()))
      return;
    write(key, {result.numbers.begin(), result.numbers.end()}, result.vectors);
    save();
  }

  Step
  StepMemory::recall_or(RecordKey key, const std::function<Step()> &compute)
  {
    if (!is_on)
      return compute();
    if (std::optional<Step> earlier = read(key))
      return std::move(*earlier);
    Step result;
    ranks.across.throw_together([&] { result = compute(); });
    for (Matrix &matrix : result.numbers)
      ranks.across.broadcast(matrix);
    ranks.across.broadcast(result.vectors);
    keep(key, result);
    return result;
  }

  Matrix
  StepMemory::recall_or(RecordKey key, const std::function<Matrix()> &compute)
  {
    return std::move(recall_or(key, [&] { return Step{{compute()}}; }).numbers[0]);
  }

  StepMemory::Saver
  StepMemory::on_save(std::function<void()> save)
  {
    savers.erase(std::remove_if(savers.begin(), savers.end(),
                                [](const Saver::weak_type &saver) { return saver.expired(); }),
                 savers.end());
    Saver handle = std::make_shared<Saver::element_type>(std::move(save));
    savers.emplace_back(handle);
    return handle;
  }

  void
  StepMemory::pause()
  {
    if (is_on && is_due())
      save();
  }

  void
  StepMemory::save()
  {
    for (const Saver::weak_type &handle : savers)
      if (const Saver saver = handle.lock())
        (*saver)();
    ++save_count;
    last_save = Clock::now();
  }

  bool
  StepMemory::is_due() const
  {
    return ranks.all.max(Clock::now() - last_save >= interval ? 1 : 0) > 0;
  }

  std::size_t
  StepMemory::n_saves() const
  {
    return save_count;
  }

  bool
  StepMemory::is_overdue() const
  {
    return Clock::now() - last_save >= 2 * interval;
  }
} // namespace ersatz
