// The blocks that share one matrix. Each keeps the same rows throughout, so all that they exchange
// is sums over rows. A team of one block exchanges nothing.

#pragma once

#include <ballast/core/threads.cuh>
#include <ballast/qr/matrix_ref.cuh>
#include <ballast/qr/tuning.hpp>

namespace ballast::detail::qr {

inline constexpr int team_block_warps = team_block_threads / warp_threads;

/// Shared arrays' lines are this much longer, which spreads a fragment over all the banks.
inline constexpr int bank_padding = 4;

/// `strip_width` values in shared memory.
using line = double[strip_width + bank_padding];

/// A block's part of the exchange, in global memory.
struct mailbox {
  static constexpr int lines = strip_width + chunk_width;

  double partial[lines * strip_width];
};

/// A team's part.
struct team_totals {
  double sums[mailbox::lines * strip_width];
};

struct team_layout {
  int size = 1;
  int tile_rows = 0;  // a multiple of `strip_width`
  mailbox* mailboxes = nullptr;
  team_totals* totals = nullptr;
  unsigned* barriers = nullptr;  // zero, but for the top bit
};

class team {
public:
  __device__ explicit team(const team_layout& layout)
      : layout_(layout), rank_(static_cast<int>(blockIdx.x % layout.size)) {}

  __device__ int id() const { return static_cast<int>(not_hoisted(blockIdx.x) / layout_.size); }
  __device__ int count() const { return static_cast<int>(gridDim.x) / layout_.size; }
  __device__ int rank() const { return rank_; }
  __device__ int size() const { return layout_.size; }
  __device__ int tile_rows() const { return layout_.tile_rows; }

  /// Whether a matrix is short enough for each block to keep its rows in shared memory.
  __device__ bool holds(index rows) const { return rows <= index{size()} * tile_rows(); }

  __device__ bool owns(index row) const {
    return static_cast<unsigned>(row) / tile_rows() % size() == rank();
  }

  /// Calls `body(first row, rows)` for this block's tiles of the rows from `begin` up to `end`.
  template <class Body>
  __device__ void for_each_tile(index begin, index end, Body body) const {
    const index step = index{size()} * tile_rows();
    for (index start = index{rank()} * tile_rows(); start < end; start += step) {
      const index first = max(start, begin);
      const index last = min(start + tile_rows(), end);
      if (first < last) {
        body(first, static_cast<int>(last - first));
      }
    }
  }

  /// Sums the lines from `begin` up to `end` over the team, in a fixed order. The `copied` lines
  /// after them come from the one block that `is_source`. Starts and ends with a block barrier.
  __device__ void all_reduce(line* lines, int begin, int end, int copied = 0,
                             bool is_source = false) const {
    __syncthreads();
    if (size() == 1) {
      return;
    }
    double* const sums = layout_.totals[id()].sums;
    send(lines, begin, end, layout_.mailboxes[not_hoisted(blockIdx.x)].partial);
    barrier();
    add_partials(begin * strip_width, end * strip_width, sums);
    if (is_source) {
      send(lines, end, end + copied, sums);
    }
    barrier();
    receive(sums, begin, end + copied, lines);
    __syncthreads();
  }

private:
  /// The first `strip_width` lines are a Gram matrix, of which only the upper triangle is used.
  __device__ static bool is_used(int at, int lane) { return at >= strip_width || lane >= at; }

  __device__ static void send(const line* lines, int begin, int end, double* to) {
    const int lane = lane_index();
#pragma unroll 4
    for (int at = begin + warp_index(); at < end; at += team_block_warps) {
      if (is_used(at, lane)) {
        to[at * strip_width + lane] = lines[at][lane];
      }
    }
  }

  __device__ static void receive(const double* from, int begin, int end, line* lines) {
    constexpr int most = mailbox::lines / team_block_warps;
    const int first = begin + warp_index();
    const int lane = lane_index();
    double values[most];
#pragma unroll
    for (int i = 0; i < most; ++i) {
      const int at = first + i * team_block_warps;
      values[i] = at < end && is_used(at, lane) ? __ldcg(&from[at * strip_width + lane]) : 0;
    }
#pragma unroll
    for (int i = 0; i < most; ++i) {
      if (const int at = first + i * team_block_warps; at < end) {
        lines[at][lane] = values[i];
      }
    }
  }

  /// The team's warps share out the sums. In a large team up to 8 lanes share each, which keeps
  /// one round of loads enough and every sector full.
  __device__ void add_partials(int begin, int end, double* sums) const {
    constexpr int loads = 16;
    int sharers = 1;
    while (sharers < 8 && sharers * loads < size()) {
      sharers *= 2;
    }
    const int per_warp = warp_threads / sharers;
    const mailbox* const boxes = layout_.mailboxes + (blockIdx.x - rank());
    for (int first = begin + (warp_index() * size() + rank()) * per_warp; first < end;
         first += team_block_warps * size() * per_warp) {
      const int item = first + lane_index() % per_warp;
      const int terms = is_used(item / strip_width, item % strip_width) ? size() : 0;
      double sum = 0;
#pragma unroll 1
      for (int box = lane_index() / per_warp; box < terms; box += loads * sharers) {
        double values[loads];
#pragma unroll
        for (int i = 0; i < loads; ++i) {
          const int from = box + i * sharers;
          values[i] = from < size() ? __ldcg(&boxes[from].partial[item]) : 0;
        }
#pragma unroll
        for (const double value : values) {
          sum += value;
        }
      }
      sum = over_lanes(sum, [](double a, double b) { return a + b; }, warp_threads, per_warp);
      if (lane_index() < per_warp && terms > 0) {
        sums[item] = sum;
      }
    }
  }

  /// The blocks' additions come to 2^31, so the last one flips the top bit and clears the rest.
  __device__ void barrier() const {
    constexpr unsigned top_bit = 1U << 31;
    __syncthreads();
    if (threadIdx.x == 0) {
      const auto word = device_atomic(layout_.barriers[id()]);
      const unsigned share = rank() == 0 ? top_bit - (size() - 1) : 1;
      const unsigned before = word.fetch_add(share, cuda::memory_order_release);
      while (((word.load(cuda::memory_order_acquire) ^ before) & top_bit) == 0) {
      }
    }
    __syncthreads();
  }

  const team_layout& layout_;
  int rank_;
};

}  // namespace ballast::detail::qr
