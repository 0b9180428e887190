// Aggregation over a packed graph. All stages are fused: a block keeps one tile of a bin in
// registers through its dense chunks, its other chunks and its remaining edges.

#pragma once

#include <ballast/aggregate/chunk_stage.cuh>
#include <ballast/aggregate/combine.cuh>
#include <ballast/aggregate/tensor_stage.cuh>
#include <ballast/aggregate/tuning.cuh>

namespace ballast::detail::aggregation {

template <class Offset>
struct placed_rows {
  __device__ output_row<Offset> operator()(std::int64_t place) const {
    const placed_row placed = rows[place];
    return {placed.row, static_cast<Offset>(placed.degree)};
  }

  __device__ static bool has_part(split_group /*split*/, int /*part*/) { return true; }

  const placed_row* rows;
};

template <class T>
__host__ __device__ tiling<bin_piece_size<accumulator_t<T>>> bin_tiling(int width,
                                                                        bool contiguous = false) {
  return {lane_team{bin_team_log2}, width, contiguous};
}

template <class T, class Offset, class Fold, class Source>
struct bin_problem {
  using real = accumulator_t<T>;
  static constexpr int size = bin_piece_size<real>;
  using writer_type = row_writer<T, Offset, Fold, size>;
  using total_type = typename writer_type::total_type;

  packed_graph graph;
  const Offset* offsets;  // the caller's
  tiling<size> tiles;
  edge_factors<real> factors;
  Source source;
  writer_type writer;
  partial_totals<total_type> partials;
};

template <class Policy, class T, class Offset, class Fold, class Source>
class bin_worker {
public:
  using problem_type = bin_problem<T, Offset, Fold, Source>;

private:
  using real = accumulator_t<T>;
  using values = tile_piece<real>;
  using total_type = typename problem_type::total_type;
  using edge = gathered_edge<int, real, Offset>;

  static constexpr int rows = Policy::bins::rows;
  static constexpr int rows_per_team = rows / bin_teams;
  static constexpr bool has_tensor_stage =
      Policy::tensor::parts > 0 && Fold::is_sum&& cuda::std::is_same_v<real, float>;

  using gather_type = block_gather<Fold, problem_type::size, rows_per_team, 4>;
  using chunk_type = chunk_stage<rows, real, Fold>;
  using tensor_type = tensor_stage<rows, T, Source, Policy::tensor::parts>;

  struct edge_storage {
    typename gather_type::TempStorage gather;
    values slots[chunk_columns][bin_team_lanes];
  };

public:
  /// Each stage starts with a block barrier, so they can share it.
  union TempStorage {
    typename tensor_type::TempStorage tensor;
    typename chunk_type::TempStorage chunk;
    edge_storage edges;
  };

  __device__ bin_worker(TempStorage& storage, const problem_type& problem)
      : storage_(storage),
        problem_(problem),
        tile_(blockIdx.x / problem.graph.blocks),
        task_(blockIdx.x % problem.graph.blocks) {}

  __device__ bool next_task() {
    task_ = task().next;
    return task_ != bin_task::none;
  }

  __device__ void run() const {
    const packed_graph& graph = problem_.graph;
    const int first_place = task().bin * rows;
    prefetch(&graph.remaining_offsets[first_place], rows + 1);
    prefetch(graph.remaining_targets + task().first_remaining,
             task().end_remaining - task().first_remaining);
    prefetch(&graph.rows[first_place], rows);

    total_type totals[rows_per_team];
#pragma unroll
    for (total_type& total : totals) {
      total = identity_piece<problem_type::size>(fold());
    }
    if (is_weighted()) {
      for (int chunk = task().first_chunk; chunk < task().end_chunk; ++chunk) {
        add_weighted(task().bin, chunk, totals);
      }
    } else {
      add_chunks(totals);
    }
    if (task().first_remaining < task().end_remaining) {
      add_remaining(totals);
    }
    write(totals);
  }

private:
  // A task is read again from the L1 cache at each use, as registers are short.
  __device__ const bin_task& task() const { return problem_.graph.tasks[not_hoisted(task_)]; }
  __device__ int tile() const { return static_cast<int>(not_hoisted(tile_)); }
  __device__ const Fold& fold() const { return problem_.writer.fold; }
  __device__ lane_columns columns() const {
    return bin_tiling<T>(problem_.tiles.width, Source::is_whole || problem_.tiles.contiguous)
        .columns(tile(), bin_lane());
  }
  __device__ column_reader<T, Source> reader() const {
    return {problem_.source, problem_.factors, columns()};
  }

  __device__ bool is_weighted() const { return problem_.factors.weights != nullptr; }

  __device__ gather_type gather() const {
    return gather_type(storage_.edges.gather, fold(), lane_team{bin_team_log2}, rows);
  }

  __device__ void add_chunks(total_type (&totals)[rows_per_team]) const {
    int chunk = task().first_chunk;
    if constexpr (has_tensor_stage) {
      if (chunk < task().end_of_dense && tensor_type(storage_.tensor, problem_.graph)
                                             .sum(chunk, task().end_of_dense, reader(), totals)) {
        chunk = task().end_of_dense;
      }
    }
    chunk_type stage(storage_.chunk, problem_.graph, fold());
    for (; chunk < task().end_chunk; ++chunk) {
      stage.add(chunk, chunk + 1 < task().end_chunk, reader(), totals);
    }
  }

  /// Stages the chunk, but passes its virtual nodes by.
  __device__ void add_weighted(int bin, int chunk, total_type (&totals)[rows_per_team]) const {
    const packed_graph& graph = problem_.graph;
    const entry_lists<rows> lists{graph.heap + graph.chunks[chunk].entry_lists};
    const team_columns<chunk_columns> columns(graph, chunk);
    gather_type staged = gather();
    __syncthreads();
    staged.number_edges([&](int row) { return lists.starts()[row]; });
    stage_columns(reader(), columns, storage_.edges.slots);
    __syncthreads();
    const auto fetch = [&](int row, int number) {
      const auto entry = static_cast<int>(__ldg(lists.items() + number));
      return edge{entry, 1, __ldg(problem_.offsets + graph.rows[bin * rows + row].row)};
    };
    const auto resolve = [&](edge& fetched) {
      const auto entry = static_cast<edge_entry>(fetched.source);
      const auto index = static_cast<Offset>(fetched.index + (entry >> entry_slot_bits));
      fetched = {static_cast<int>(entry % chunk_slots), problem_.factors.of_edge(index), index};
    };
    staged.run(fetch, resolve, slot_source<values>{storage_.edges.slots}, {}, totals);
  }

  __device__ void add_remaining(total_type (&totals)[rows_per_team]) const {
    const packed_graph& graph = problem_.graph;
    gather_type direct = gather();
    __syncthreads();
    direct.number_edges([&](int row) {
      const int offset = __ldg(&graph.remaining_offsets[task().bin * rows + row]);
      return min(max(offset, task().first_remaining), task().end_remaining) -
             task().first_remaining;
    });
    __syncthreads();
    const auto fetch = [&](int /*row*/, int number) {
      const int at = task().first_remaining + number;
      const int index = is_weighted() ? __ldg(graph.remaining_edges + at) : 0;
      return edge{__ldg(graph.remaining_targets + at), 1, static_cast<Offset>(index)};
    };
    const auto resolve = [&](edge& fetched) {
      fetched.factor =
          problem_.factors.of_edge(fetched.index) * problem_.factors.of_column(fetched.source);
    };
    direct.run(fetch, resolve, problem_.source, columns(), totals);
  }

  __device__ void write(const total_type (&totals)[rows_per_team]) const {
    if (task().slot != bin_task::none) {
#pragma unroll
      for (int i = 0; i < rows_per_team; ++i) {
        problem_.partials.at(task().slot, i * bin_teams + bin_team(),
                             tile() * bin_team_lanes + bin_lane()) = totals[i];
      }
      return;
    }
    placed_row placed[rows_per_team];
#pragma unroll
    for (int i = 0; i < rows_per_team; ++i) {
      placed[i] = problem_.graph.rows[task().bin * rows + i * bin_teams + bin_team()];
    }
#pragma unroll
    for (int i = 0; i < rows_per_team; ++i) {
      if (placed[i].row >= 0) {
        problem_.writer.write(placed[i].row, placed[i].degree, columns(), totals[i]);
      }
    }
  }

  TempStorage& storage_;
  const problem_type& problem_;
  int tile_;
  int task_;
};

#pragma GCC visibility push(hidden)
template <class Worker, int BlocksPerSm>
__global__ void __launch_bounds__(block_threads, BlocksPerSm)
    bin_aggregate_kernel(const __grid_constant__ typename Worker::problem_type problem) {
  Worker worker(dynamic_shared<typename Worker::TempStorage>(), problem);
  do {
    worker.run();
  } while (worker.next_task());
}

template <class Policy, class T, class Fold>
auto bin_layout(const packed_graph& graph, int width) {
  using total_type = piece<typename Fold::state, bin_piece_size<accumulator_t<T>>>;
  return [slots = graph.slots, width](scratch_cursor& cursor) {
    return partial_totals<total_type>(cursor, slots, Policy::bins::rows, bin_tiling<T>(width));
  };
}

/// The output is not empty.
template <class Policy, class T, class Offset, class Fold, class Source>
status aggregate_bins(const packed_graph& graph, const Offset* offsets,
                      const aggregate_call<T, Offset, Fold>& call, const Source& source,
                      const env& where) {
  using worker = bin_worker<Policy, T, Offset, Fold, Source>;
  using problem = typename worker::problem_type;
  constexpr int blocks_per_sm =
      resident_blocks<typename Policy::bins, typename problem::writer_type, Source>();

  const auto tiles = bin_tiling<T>(call.width(), source.aligned());
  const typename problem::writer_type writer(call);
  const auto run = [&](const partial_totals<typename problem::total_type>& partials) {
    const auto shape = task_shape(std::int64_t{graph.blocks} * tiles.tiles(), block_threads,
                                  sizeof(typename worker::TempStorage));
    BALLAST_TRY(launch(
        bin_aggregate_kernel<worker, blocks_per_sm>, shape, where,
        {graph, offsets, tiles, edge_factors<accumulator_t<T>>(call), source, writer, partials}));
    return combine_parts(writer, placed_rows<Offset>{graph.rows}, tiles,
                         {graph.splits, static_cast<std::size_t>(graph.split_bins)}, partials,
                         where);
  };
  return with_scratch(where, bin_layout<Policy, T, Fold>(graph, call.width()), run);
}

template <class Policy, class T, class Offset, class Fold>
status aggregate_bins(const packed_graph& graph, const Offset* offsets,
                      const aggregate_call<T, Offset, Fold>& call, const env& where) {
  return with_feature_source<bin_piece_size<accumulator_t<T>>>(
      call.input.features, [&](const auto& source) {
        return aggregate_bins<Policy>(graph, offsets, call, source, where);
      });
}
#pragma GCC visibility pop

}  // namespace ballast::detail::aggregation
