// Miners, which find bicliques in one chunk: sets of columns that many of its rows have in full.
//
//     template <class Chunk>
//     __device__ static void mine(Chunk& chunk);
//
// One whole warp calls it, and it passes each set to `chunk.share`. It is called once to measure
// and once to store, and must do the same both times.

#pragma once

#include <ballast/aggregate/plan/chunk_sets.cuh>

#include <cuda/std/type_traits>

namespace ballast {
namespace detail::aggregation {

template <class Miner, int Rows, class = void>
inline constexpr bool is_miner = false;

template <class Miner, int Rows>
inline constexpr bool
    is_miner<Miner, Rows, cuda::std::void_t<decltype(&Miner::template mine<mined_chunk<Rows>>)>> =
        true;

/// A row and a count of columns in one number, of which the greatest has the most columns.
struct row_score {
  static constexpr int row_bits = 8;

  __device__ void offer(int row, int count) {
    packed = max(packed, count << row_bits | (255 - row));
  }
  __device__ void take_best_of_warp() {
    packed = over_warp(packed, [](int a, int b) { return max(a, b); });
  }
  __device__ int count() const { return packed >> row_bits; }
  __device__ int row() const { return 255 - (packed & 255); }

  int packed = 0;
};

}  // namespace detail::aggregation

/// Starts from the longest row, and narrows its columns to those of the likest other row, again and
/// again. Of the sets on the way it shares the best, if that saves `LeastSaving` additions. It ends
/// when `MostFailures` rows have had no such set.
template <int LeastSaving = 3, int MostFailures = 16>
struct greedy_miner {
  static_assert(LeastSaving >= 1, "LeastSaving must be at least 1");
  static_assert(MostFailures >= 1, "MostFailures must be at least 1");

  template <class Chunk>
  __device__ static void mine(Chunk& chunk) {
    unsigned failed_rows = 0;  // bit i is this lane's row i
    for (int failures = 0; failures < MostFailures && !chunk.is_full();) {
      const auto seed = longest_row(chunk, failed_rows);
      if (seed.count() < 2) {
        return;
      }
      if (!share_best_subset(chunk, chunk.columns_of(seed.row()))) {
        const bool is_mine = seed.row() % detail::warp_threads == detail::lane_index();
        failed_rows |= is_mine ? 1U << (seed.row() / detail::warp_threads) : 0;
        ++failures;
      }
    }
  }

private:
  template <class Chunk>
  __device__ static auto longest_row(const Chunk& chunk, unsigned skipped) {
    detail::aggregation::row_score longest;
    for (int row = detail::lane_index(); row < Chunk::rows;
         row += detail::warp_threads, skipped >>= 1) {
      longest.offer(row, (skipped & 1) != 0 ? 0 : chunk.columns_of(row).size());
    }
    longest.take_best_of_warp();
    return longest;
  }

  template <class Chunk>
  __device__ static bool share_best_subset(Chunk& chunk, column_set columns) {
    column_set best{};
    int best_saving = LeastSaving - 1;
    for (int size = columns.size(); size >= 2;) {
      int users = 0;
      detail::aggregation::row_score likest;
#pragma unroll
      for (int i = 0; i < Chunk::rows / detail::warp_threads; ++i) {
        const int row = i * detail::warp_threads + detail::lane_index();
        const int common = (chunk.columns_of(row) & columns).size();
        users += __popc(__ballot_sync(detail::whole_warp, common == size));
        likest.offer(row, common == size ? 0 : common);
      }
      likest.take_best_of_warp();
      if (const int saving = Chunk::saving(users, size); saving > best_saving) {
        best = columns;
        best_saving = saving;
      }
      columns = columns & chunk.columns_of(likest.row());
      size = likest.count();
    }
    chunk.share(best);
    return best_saving >= LeastSaving;
  }
};

/// Bins with no virtual nodes.
struct no_miner {
  template <class Chunk>
  __device__ static void mine(Chunk& /*chunk*/) {}
};

}  // namespace ballast
