#include <ersatz/base/exceptions.h>
#include <ersatz/system/communicator.h>

#include <fmt/core.h>

#include <numeric>

namespace ersatz
{
  namespace
  {
    template <typename Number>
    void
    reduce_in_place(Number             *values,
                    std::size_t         n_values,
                    MPI_Op              operation,
                    const Communicator &ranks)
    {
      if (ranks.size() > 1 && n_values > 0)
        MPI_Allreduce(MPI_IN_PLACE, values, static_cast<int>(n_values),
                      std::is_same_v<Number, float> ? MPI_FLOAT : MPI_DOUBLE, operation,
                      ranks.get());
    }

    /// In pieces, since MPI counts in int.
    void
    broadcast_bytes(void *data, std::size_t n_bytes, unsigned int root, MPI_Comm communicator)
    {
      const std::size_t piece = std::size_t(1) << 30;
      for (std::size_t first = 0; first < n_bytes; first += piece)
        MPI_Bcast(static_cast<char *>(data) + first,
                  static_cast<int>(std::min(piece, n_bytes - first)), MPI_BYTE,
                  static_cast<int>(root), communicator);
    }

    template <typename Container>
    void
    broadcast_container(Container &values, unsigned int root, MPI_Comm communicator)
    {
      std::size_t size = values.size();
      broadcast_bytes(&size, sizeof(size), root, communicator);
      values.resize(size);
      broadcast_bytes(values.data(), size * sizeof(*values.data()), root, communicator);
    }

    Communicator
    split_into_groups(const Communicator &ranks, unsigned int group_size)
    {
      if (group_size == 0 || ranks.size() % group_size != 0)
        throw ExcInvalidInput(fmt::format("{} ranks cannot be shared out in groups of {}. Choose a "
                                          "group size that divides the number of ranks.",
                                          ranks.size(), group_size));
      return ranks.split(ranks.rank() / group_size);
    }
  } // namespace

  Communicator::Communicator(MPI_Comm communicator)
    : handle(std::make_shared<MPI_Comm>(communicator))
  {}

  MPI_Comm
  Communicator::get() const
  {
    return *handle;
  }

  unsigned int
  Communicator::rank() const
  {
    int result = 0;
    MPI_Comm_rank(get(), &result);
    return result;
  }

  unsigned int
  Communicator::size() const
  {
    int result = 0;
    MPI_Comm_size(get(), &result);
    return result;
  }

  Communicator
  Communicator::split(unsigned int color) const
  {
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(get(), static_cast<int>(color), static_cast<int>(rank()), &part);
    Communicator result(part);
    result.handle = std::shared_ptr<MPI_Comm>(new MPI_Comm(part), [](MPI_Comm *owned) {
      int finalized = 0;
      MPI_Finalized(&finalized);
      if (finalized == 0)
        MPI_Comm_free(owned);
      delete owned;
    });
    return result;
  }

  double
  Communicator::sum(double value) const
  {
    sum(&value, 1);
    return value;
  }

  double
  Communicator::min(double value) const
  {
    min(&value, 1);
    return value;
  }

  double
  Communicator::max(double value) const
  {
    max(&value, 1);
    return value;
  }

  void
  Communicator::sum(double *values, std::size_t n_values) const
  {
    reduce_in_place(values, n_values, MPI_SUM, *this);
  }

  void
  Communicator::sum(float *values, std::size_t n_values) const
  {
    reduce_in_place(values, n_values, MPI_SUM, *this);
  }

  void
  Communicator::min(double *values, std::size_t n_values) const
  {
    reduce_in_place(values, n_values, MPI_MIN, *this);
  }

  void
  Communicator::max(double *values, std::size_t n_values) const
  {
    reduce_in_place(values, n_values, MPI_MAX, *this);
  }

  unsigned int
  Communicator::rank_of_max(double value) const
  {
    struct
    {
      double value;
      int    rank;
    } best = {value, static_cast<int>(rank())};

    MPI_Allreduce(MPI_IN_PLACE, &best, 1, MPI_DOUBLE_INT, MPI_MAXLOC, get());
    return best.rank;
  }

  void
  Communicator::broadcast(Vector &values, unsigned int root) const
  {
    broadcast_container(values, root, get());
  }

  void
  Communicator::broadcast(Matrix &values, unsigned int root) const
  {
    std::size_t shape[2] = {values.n_rows(), values.n_columns()};
    broadcast_bytes(shape, sizeof(shape), root, get());
    if (rank() != root)
      values = Matrix(shape[0], shape[1]);
    broadcast_bytes(values.data(), values.size() * sizeof(double), root, get());
  }

  void
  Communicator::broadcast(std::string &text, unsigned int root) const
  {
    broadcast_container(text, root, get());
  }

  Vector
  Communicator::all_gather(const Vector &values) const
  {
    const int        count = static_cast<int>(values.size());
    std::vector<int> counts(size());
    MPI_Allgather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, get());
    std::vector<int> offsets(size() + 1, 0);
    std::partial_sum(counts.begin(), counts.end(), offsets.begin() + 1);
    Vector result(offsets.back());
    MPI_Allgatherv(values.data(), count, MPI_DOUBLE, result.data(), counts.data(), offsets.data(),
                   MPI_DOUBLE, get());
    return result;
  }

  void
  Communicator::throw_together(const std::function<void()> &work) const
  {
    if (size() == 1)
      return work();

    // The first character tells the kind of exception.
    std::string failure;
    try
      {
        work();
      }
    catch (const ExcInvalidInput &error)
      {
        failure = std::string("i") + error.what();
      }
    catch (const ExcSolverFailure &error)
      {
        failure = std::string("s") + error.what();
      }
    catch (const std::exception &error)
      {
        failure = std::string("e") + error.what();
      }

    broadcast(failure, rank_of_max(failure.empty() ? 0 : 1));
    if (failure.empty())
      return;
    if (failure[0] == 'i')
      throw ExcInvalidInput(failure.substr(1));
    if (failure[0] == 's')
      throw ExcSolverFailure(failure.substr(1));
    throw Exception(failure.substr(1));
  }

  RankGroups::RankGroups(const Communicator &ranks)
    : all(ranks)
    , group(ranks)
    , across(MPI_COMM_SELF)
  {}

  RankGroups::RankGroups(const Communicator &ranks, unsigned int group_size)
    : all(ranks)
    , group(split_into_groups(ranks, group_size))
    , across(ranks.split(ranks.rank() % group_size))
  {}
} // namespace ersatz
