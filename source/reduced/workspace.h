#pragma once

#include <ersatz/base/matrix.h>

#include <array>

namespace ersatz
{
  /// Points are answered in blocks: matrices with a row per quantity and a column, or lane, per
  /// point. A block is 1 lane wide, or a multiple of lane_group up to max_lanes.
  inline constexpr std::size_t lane_group = 16;
  inline constexpr std::size_t max_lanes  = 32;

  /// A value for each lane.
  template <typename Value>
  using PerLane = std::array<Value, max_lanes>;

  /// The width of a block for @p n_points out of a batch of @p batch_size. Only a batch of one gets
  /// one lane, so that an answer does not depend on its place in a batch.
  [[nodiscard]] inline std::size_t
  block_width(std::size_t n_points, std::size_t batch_size)
  {
    return batch_size == 1 ? 1 : (n_points + lane_group - 1) / lane_group * lane_group;
  }

  /**
   * Lends memory of this thread until it is destroyed. The thread keeps that memory, so a repeated
   * job allocates nothing. Only the newest workspace of a thread may lend.
   */
  class Workspace
  {
  public:
    explicit Workspace(std::size_t n_lanes);
    Workspace(const Workspace &) = delete;
    ~Workspace();

    /// Not initialised, and aligned for any SIMD width.
    template <typename Number>
    [[nodiscard]] Number *
    numbers(std::size_t count)
    {
      return static_cast<Number *>(bytes(count * sizeof(Number)));
    }

    [[nodiscard]] View
    block(std::size_t n_rows)
    {
      return {numbers<double>(n_rows * width), n_rows, width};
    }

    [[nodiscard]] View
    zeros(std::size_t n_rows);

    /// A lane for each row of @p source. Spare lanes repeat the last row.
    [[nodiscard]] View
    gather(const ConstView &source);

    const std::size_t width;

  private:
    void *
    bytes(std::size_t count);

    struct Buffers;
    Buffers    &buffers;
    std::size_t first_buffer;
  };

  /// Copies between blocks of the same size.
  void
  copy_block(const ConstView &source, const View &target);

  /// Adds @p source to the block @p target of the same size.
  void
  add_block(const ConstView &source, const View &target);
} // namespace ersatz
