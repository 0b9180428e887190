// Kernels in which a team of blocks takes a matrix through all of its strips.

#pragma once

#include <ballast/qr/elementwise.cuh>
#include <ballast/qr/jobs.cuh>
#include <ballast/qr/strip_apply.cuh>
#include <ballast/qr/strip_factor.cuh>

namespace ballast::detail::qr {

/// Which team has each matrix: what a partitioner said, or else each in turn.
struct dealing {
  const int* part_of = nullptr;

  /// The team's next matrix after `previous`, which starts at -1; or at least `count`.
  __device__ index next(const team& blocks, index previous, index count) const {
    if (part_of == nullptr) {
      return previous < 0 ? blocks.id() : previous + blocks.count();
    }
    for (index first = previous + 1; first < count; first += warp_threads) {
      const index i = first + lane_index();
      // As unsigned, even a part that is out of range names one team.
      const bool is_ours = i < count && static_cast<unsigned>(part_of[i]) % blocks.count() ==
                                            static_cast<unsigned>(blocks.id());
      if (const unsigned ours = __ballot_sync(whole_warp, is_ours ? 1 : 0); ours != 0) {
        return first + lowest_bit(ours);
      }
    }
    return count;
  }
};

/// Factors `matrix()`, which is asked for each time so that it holds no registers. Calls
/// `keep_tau()` while each strip's tau is in the storage.
template <class T, class Matrix, class KeepTau>
__device__ void factor_strips(team_storage& storage, const team& blocks, Matrix matrix,
                              KeepTau keep_tau) {
  strip_place<T>& place = storage.place<T>();
  for (int strip = 0; index{strip} * strip_width < matrix().diagonal(); ++strip) {
    __syncthreads();
    if (threadIdx.x == 0) {
      const index top = index{strip} * strip_width;
      place.set(matrix(), top, matrix(), min(top + strip_width, matrix().diagonal()));
    }
    __syncthreads();
    const tile held = storage.tile_of(blocks);
    // A strip that streams leaves its finished columns in memory.
    const auto load = [&](index first, int rows, int live, bool is_first) {
      if (is_first || !blocks.holds(place.strip.rows)) {
        held.load(place.rows(first, rows), rows, live);
      }
    };
    const auto store = [&](index first, int rows, int live, bool is_last) {
      if (const bool is_held = blocks.holds(place.strip.rows); is_last || !is_held) {
        held.store(place.rows(first, rows), is_held ? 0 : live);
      }
    };
    strip_factor<T>(storage, blocks, place.top, place.strip.rows, place.width()).run(load, store);
    keep_tau();
    strip_apply<T>(storage, blocks, false).run(true);
  }
}

template <class T>
__device__ void run_on(team_storage& storage, const team& blocks, const factor_job<T>& job) {
  const index& i = storage.problem;
  const strip_place<T>& place = storage.place<T>();
  const auto keep_tau = [&] {
    if (blocks.rank() == 0 && thread_index() < place.width()) {
      job.tau[i][place.top + thread_index()] = static_cast<T>(storage.tau[thread_index()]);
    }
  };
  factor_strips<T>(storage, blocks, [&] { return job.a[i]; }, keep_tau);
}

/// target(row, column) = entry(row, column) in this block's rows, but for the diagonal unless
/// `with_diagonal`. No other block reads those rows, so a block barrier is enough after it.
template <class T, class Entry>
__device__ void assign_own_rows(const team& blocks, const matrix_ref<T>& target, bool with_diagonal,
                                Entry entry) {
  blocks.for_each_tile(0, target.rows, [&](index first, int rows) {
    element_walk<index>(target.block(first, 0, rows, target.columns), not_hoisted(threadIdx.x),
                        team_block_threads)
        .template transfer<elements_in_flight>(
            [&](index row, index column) { return entry(first + row, column); },
            [&](index row, index column, T value) {
              if (with_diagonal || first + row != column) {
                target(first + row, column) = value;
              }
            });
  });
}

template <class T>
__device__ void run_on(team_storage& storage, const team& blocks, const staged_r_job<T>& job) {
  const index& i = storage.problem;
  strip_place<T>& place = storage.place<T>();
  if (threadIdx.x == 0) {
    place.rows_staged = 0;
  }
  __syncthreads();
  while (place.rows_staged < job.a[i].rows) {
    const matrix_ref<T> a = job.a[i];
    const matrix_ref<T> room = a.rows > a.columns ? job.stages[blocks.id()] : job.r[i];
    const index first = place.rows_staged;
    const index kept = first == 0 ? 0 : a.columns;
    const matrix_ref<T> stage = room.block(0, 0, min(room.rows, kept + a.rows - first), a.columns);
    __syncthreads();
    if (threadIdx.x == 0) {
      place.stage = stage;
      place.rows_staged = first + stage.rows - kept;
    }
    assign_own_rows(blocks, stage, true, [&](index row, index column) {
      return next_stage<T>{a, stage, kept, first}(0, row, column);
    });
    __syncthreads();
    factor_strips<T>(storage, blocks, [&] { return place.stage; }, [] {});
    __syncthreads();
  }
  // The diagonal goes last, since the stage may be R itself.
  const matrix_ref<T> r = job.r[i];
  const matrix_ref<T> stage = place.stage;
  assign_own_rows(blocks, r, false, [&](index row, index column) {
    return signed_r<T>{stage, diagonal_of(stage)}(0, row, column);
  });
  __syncthreads();
  blocks.for_each_tile(0, r.rows, [&](index first, int rows) {
    for (index row = first + not_hoisted(threadIdx.x); row < first + rows;
         row += team_block_threads) {
      r(row, row) = fabs(stage(row, row));
    }
  });
}

template <class T>
__device__ void run_on(team_storage& storage, const team& blocks, const apply_job<T>& job) {
  const index& i = storage.problem;
  strip_place<T>& place = storage.place<T>();
  for (int strip = 0; index{strip} * strip_width < job.a[i].diagonal(); ++strip) {
    __syncthreads();
    if (threadIdx.x == 0) {
      const index last = (job.a[i].diagonal() - 1) / strip_width;
      const index top = (job.backwards() ? last - strip : strip) * strip_width;
      place.set(job.a[i], top, job.target[i], job.first_column(job.target[i], top));
    }
    __syncthreads();
    if (const int j = thread_index(); j < strip_width) {
      const int column = job.backwards() ? place.width() - 1 - j : j;
      storage.tau[j] = j < place.width() ? job.tau[i][place.top + column] : 0;
    }
    strip_apply<T>(storage, blocks, job.backwards()).run(false);
  }
}

/// The team's first rows are R so far, and the rest take as much of A as they hold.
template <class T>
__device__ void run_on(team_storage& storage, const team& blocks, const r_job<T>& job) {
  const index& i = storage.problem;
  strip_place<T>& place = storage.place<T>();  // `top` is the first row of A that is held
  const tile held = storage.tile_of(blocks);
  const int room = blocks.size() * blocks.tile_rows() - strip_width;
  for (index start = 0; start < job.a.shape.rows; start += room) {
    __syncthreads();
    if (threadIdx.x == 0) {
      place.strip = job.a[i];
      place.top = start;
    }
    __syncthreads();
    const auto load = [&](index first, int rows, int /*live*/, bool is_first) {
      if (!is_first) {
        return;
      }
      const int kept = first == 0 ? strip_width : 0;
      for (int column = warp_index(); column < kept; column += team_block_warps) {
        if (place.top == 0 || lane_index() > column) {
          held(lane_index(), column) = 0;
        }
      }
      held.load(place.rows(place.top + first + kept - strip_width, rows - kept), rows - kept, 0,
                kept);
    };
    const index end = strip_width + min<index>(room, place.strip.rows - start);
    strip_factor<T>(storage, blocks, 0, end, place.width())
        .run(load, [](index, int, int, bool) {}, false);
  }
  const matrix_ref<T> r = job.r[i];
  if (const int row = lane_index(); blocks.rank() == 0 && row < r.rows) {
    const double sign = copysign(1.0, held(row, row));
    for (int column = warp_index(); column < r.columns; column += team_block_warps) {
      r(row, column) = static_cast<T>(row <= column ? sign * held(row, column) : 0);
    }
  }
}

#pragma GCC visibility push(hidden)
template <class Job>
__global__ void __launch_bounds__(team_block_threads, 2)
    team_kernel(const __grid_constant__ Job job, const __grid_constant__ team_layout layout,
                const dealing dealt) {
  auto& storage = dynamic_shared<team_storage>();
  const team blocks(layout);
  const index count = job.a.count;
  for (index i = dealt.next(blocks, -1, count); i < count;
       i = dealt.next(blocks, storage.problem, count)) {
    __syncthreads();
    if (threadIdx.x == 0) {
      storage.problem = i;
    }
    __syncthreads();
    run_on(storage, blocks, job);
  }
}
#pragma GCC visibility pop

}  // namespace ballast::detail::qr
