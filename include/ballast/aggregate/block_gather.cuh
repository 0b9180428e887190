// Folds the neighbours of a block's rows, with the same number of edges for every team.
//
// A team walks its share of the edges regardless of rows, so its loads overlap even where rows are
// short. Where a row or its share ends, it leaves its total in shared memory at slot row + team,
// which no other pair has, as both only rise. Each row's owner then folds its slots in order.

#pragma once

#include <ballast/aggregate/feature_tile.cuh>

namespace ballast::detail::aggregation {

inline constexpr int block_threads = 256;

template <class Row, class Real, class Index>
struct gathered_edge {
  Row source = -1;  // none
  Real factor = 0;
  Index index = 0;  // in the caller's CSR, if anything needs it
};

/// Team t owns rows t, t + teams, and so on. `Batch` loads are in flight for each lane.
template <class Fold, int Size, int RowsPerTeam, int Batch>
class block_gather {
public:
  using total_type = piece<typename Fold::state, Size>;

  struct TempStorage {
    total_type segments[(RowsPerTeam + 1) * block_threads];
    int starts[RowsPerTeam * block_threads / Batch + 1];
  };

  /// The team has at least `Batch` lanes.
  __device__ block_gather(TempStorage& storage, const Fold& fold, lane_team team, int rows)
      : storage_(storage), fold_(fold), team_(team), rows_(rows) {}

  /// Numbers the edges: row i has those from `start_of(i)` to `start_of(i + 1)`, and the first is
  /// 0. A block barrier must follow.
  template <class StartOf>
  __device__ void number_edges(StartOf start_of) {
    for (int row = static_cast<int>(threadIdx.x); row <= rows_; row += block_threads) {
      storage_.starts[row] = start_of(row);
    }
  }

  __device__ int degree(int row) const { return storage_.starts[row + 1] - storage_.starts[row]; }

  __device__ int owned_row(int i) const {
    return i * (block_threads >> team_.log2_size) + team_.index();
  }

  /// Collective. `fetch(row, number)` starts the loads of a `gathered_edge`. A round later,
  /// `resolve(edge)` may use them to complete it, and `source` then loads its row.
  template <class Fetch, class Resolve, class Source>
  __device__ void run(Fetch fetch, Resolve resolve, const Source& source, lane_columns columns,
                      total_type (&totals)[RowsPerTeam]) {
    const int edges = storage_.starts[rows_];
    const int log2_teams = bit_width(block_threads - 1) - team_.log2_size;
    const int share = (edges + (1 << log2_teams) - 1) >> log2_teams;
    walk(fetch, resolve, source, columns, share, min((team_.index() + 1) * share, edges));
    __syncthreads();
#pragma unroll
    for (int i = 0; i < RowsPerTeam; ++i) {
      const int row = owned_row(i);
      if (row < rows_ && degree(row) > 0) {
        const int end = storage_.starts[row + 1];
#pragma unroll 1
        for (int team = static_cast<unsigned>(storage_.starts[row]) / share; team * share < end;
             ++team) {
          fold_into(totals[i], fold_, segment(place_of(row + team)));
        }
      }
    }
  }

private:
  template <class Edge>
  struct placed_edge {
    Edge edge;
    bool exists = false;
    int segment = -1;  // the place of the one that it ends, if any
  };

  __device__ int place_of(int slot) const { return slot << team_.log2_size; }
  __device__ total_type& segment(int place) const {
    return storage_.segments[place + team_.lane()];
  }

  /// Moves `row` on to the one that has edge `number`.
  template <class Fetch>
  __device__ auto place(Fetch& fetch, int& row, int number, int end) const {
    placed_edge<decltype(fetch(0, 0))> result;
    if (number < end) {
      while (storage_.starts[row + 1] <= number) {
        ++row;
      }
      const bool is_last = number + 1 == min(storage_.starts[row + 1], end);
      result = {fetch(row, number), true, is_last ? place_of(row + team_.index()) : -1};
    }
    return result;
  }

  /// Each lane fetches one edge, a round ahead, and the team then goes through them together.
  template <class Fetch, class Resolve, class Source>
  __device__ void walk(Fetch& fetch, Resolve& resolve, const Source& source, lane_columns columns,
                       int share, int end) {
    const int first = team_.index() * share + team_.lane();
    int row = partition_point(rows_, [&](int i) { return storage_.starts[i + 1] <= first; });
    total_type total = identity_piece<Size>(fold_);
    auto next = place(fetch, row, first, end);
#pragma unroll 1
    for (int done = 0; done < share; done += team_.size()) {
      auto mine = next;
      if (mine.exists) {
        resolve(mine.edge);
      }
      next = place(fetch, row, first + done + team_.size(), end);
#pragma unroll 1
      for (int lane = 0; lane < min(team_.size(), share - done); lane += Batch) {
        fold_batch(mine, lane, source, columns, total);
      }
    }
  }

  /// What is folded past the share's end comes after its last segment, and so goes nowhere.
  template <class Edge, class Source>
  __device__ void fold_batch(const placed_edge<Edge>& mine, int first_lane, const Source& source,
                             lane_columns columns, total_type& total) {
    decltype(Edge::source) rows[Batch];
#pragma unroll
    for (int b = 0; b < Batch; ++b) {
      rows[b] = team_.from_lane(mine.edge.source, first_lane + b);
    }
    typename Source::loaded pieces[Batch];
    source.load(rows, columns, pieces);
#pragma unroll
    for (int b = 0; b < Batch; ++b) {
      const auto factor = team_.from_lane(mine.edge.factor, first_lane + b);
      const int ended = team_.from_lane(mine.segment, first_lane + b);
      auto index = mine.edge.index;
      if constexpr (Fold::tracks_edges || Source::needs_edges) {
        index = team_.from_lane(index, first_lane + b);
      }
#pragma unroll
      for (int i = 0; i < Size; ++i) {
        total[i] = fold_(total[i], Fold::lift(source.value(pieces[b], i, factor, index), index));
      }
      if (ended >= 0) {
        segment(ended) = total;
        total = identity_piece<Size>(fold_);
      }
    }
  }

  TempStorage& storage_;
  const Fold& fold_;
  lane_team team_;
  int rows_;
};

}  // namespace ballast::detail::aggregation
