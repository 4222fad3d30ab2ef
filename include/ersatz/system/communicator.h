#pragma once

#include <ersatz/base/matrix.h>

#include <mpi.h>

#include <functional>
#include <memory>
#include <string>

namespace ersatz
{
  /// The collective operations that ersatz needs, on an MPI communicator.
  class Communicator
  {
  public:
    /// @p communicator stays the caller's, and must outlive this object.
    Communicator(MPI_Comm communicator);

    [[nodiscard]] MPI_Comm
    get() const;
    [[nodiscard]] unsigned int
    rank() const;
    [[nodiscard]] unsigned int
    size() const;

    /// The ranks that pass the same @p color, in their order. It is freed with its last copy.
    [[nodiscard]] Communicator
    split(unsigned int color) const;

    [[nodiscard]] double
    sum(double value) const;
    [[nodiscard]] double
    min(double value) const;
    [[nodiscard]] double
    max(double value) const;

    /// In place, entry by entry. Every rank gets the same bits.
    void
    sum(double *values, std::size_t n_values) const;
    void
    sum(float *values, std::size_t n_values) const;
    void
    min(double *values, std::size_t n_values) const;
    void
    max(double *values, std::size_t n_values) const;

    /// The lowest rank among those with the largest @p value.
    [[nodiscard]] unsigned int
    rank_of_max(double value) const;

    /// These take their sizes from @p root too.
    void
    broadcast(Vector &values, unsigned int root = 0) const;
    void
    broadcast(Matrix &values, unsigned int root = 0) const;
    void
    broadcast(std::string &text, unsigned int root = 0) const;

    /// All ranks' values, one rank after another, on every rank.
    [[nodiscard]] Vector
    all_gather(const Vector &values) const;

    /// Runs @p work, which does not communicate. If it throws on any rank, the lowest such rank's
    /// exception is thrown on all.
    void
    throw_together(const std::function<void()> &work) const;

  private:
    std::shared_ptr<const MPI_Comm> handle;
  };

  /// Ranks in groups of equal size. A group shares each solve; groups solve side by side.
  struct RankGroups
  {
    /// One group.
    RankGroups(const Communicator &ranks);

    /// @throws ExcInvalidInput unless @p group_size divides the number of ranks.
    RankGroups(const Communicator &ranks, unsigned int group_size);

    Communicator all;
    Communicator group;

    /// The ranks that have the same place in their groups, and so own the same unknowns. Its rank
    /// is the number of this group.
    Communicator across;
  };
} // namespace ersatz
