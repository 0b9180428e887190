// Aggregation straight from a CSR, which has not been checked.
//
// Tiles are outermost in the grid, so that the blocks which run together share a slice of X in the
// L2 cache. Within a tile the windows come first, as they are the longest tasks.

#pragma once

#include <ballast/aggregate/combine.cuh>
#include <ballast/aggregate/csr_shape.cuh>
#include <ballast/aggregate/problem.cuh>
#include <ballast/aggregate/tuning.cuh>
#include <ballast/core/fault.cuh>

#include <cuda/std/limits>

#include <cstdint>

namespace ballast::detail::aggregation {

/// One load's worth, but no more than keeps the totals of a block in 40 KB.
template <class T, class Fold, class State = typename Fold::state>
inline constexpr int csr_piece_size = min(widest_load / sizeof(T), 32 / sizeof(State));

template <class Offset>
struct csr_rows {
  __device__ output_row<Offset> operator()(std::int64_t row) const {
    return row < count ? output_row<Offset>{row, offsets[row + 1] - offsets[row]}
                       : output_row<Offset>{-1, 0};
  }

  /// Falling offsets can lead a window's search to another group.
  __device__ bool has_part(split_group split, int part) const {
    return windows[split.first_slot + part].group == split.group;
  }

  const Offset* offsets;
  std::int64_t count;
  const split_group* windows;
};

template <class Policy, class Vertex, class Offset, class Real, class Source, class Writer>
struct csr_problem {
  csr_view<Vertex, Offset> graph;
  csr_shape<Policy, Writer::piece_size> shape;
  edge_factors<Real> factors;
  Source source;
  Writer writer;
  split_group* splits;  // one for each window
  partial_totals<typename Writer::total_type> partials;
  fault_log faults;  // has only the caller's word
};

template <class Policy, class Vertex, class Offset, class Real, class Source, class Writer>
class csr_task {
  using fold_type = typename Writer::fold_type;
  using gather_type =
      block_gather<fold_type, Writer::piece_size, Policy::rows_per_team, Policy::batch>;
  using edge_type = cuda::std::make_unsigned_t<Offset>;
  using row_type = cuda::std::make_signed_t<Vertex>;
  using edge = gathered_edge<row_type, Real, Offset>;

public:
  using problem_type = csr_problem<Policy, Vertex, Offset, Real, Source, Writer>;
  using TempStorage = typename gather_type::TempStorage;

  __device__ csr_task(TempStorage& storage, const problem_type& problem, int tile)
      : storage_(storage), problem_(problem), tile_(tile) {}

  __device__ void run(int index) const {
    const int windows = problem_.shape.windows;
    const assignment work = index < windows ? in_window(index) : in_group(index - windows);
    // A split group's own block marks it invalid, which stands if its windows never find it.
    if (work.is_wanted || index >= windows) {
      aggregate(work, index < windows ? index : no_slot);
    }
  }

private:
  static constexpr int no_slot = -1;

  struct edge_range {
    edge_type begin;
    edge_type end;
  };

  struct assignment {
    std::int64_t group;
    edge_range edges;
    bool is_wanted;
  };

  __device__ assignment in_group(std::int64_t group) const {
    const edge_range all = edges_of(group);
    return {group, all, !is_split(all)};
  }

  /// Collective. The edges from the window's start to its end, if they are a split group's. A
  /// group's first window also takes the edges before it.
  __device__ assignment in_window(int window) const {
    const edge_type length = problem_.shape.window_edges;
    const edge_type start = window * length;
    const std::int64_t group = group_holding(start);
    const edge_range all = edges_of(group);
    const bool is_wanted = is_split(all) && all.begin <= start && start < all.end;
    const bool is_first = is_wanted && start - all.begin < length;
    if (tile_ == 0 && threadIdx.x == 0) {
      const int parts = is_first ? static_cast<int>(ceil_div(all.end - start, length)) : 0;
      problem_.splits[window] = {is_wanted ? group : -1, window, parts};
    }
    return {group, {is_first ? all.begin : start, start + min(length, all.end - start)}, is_wanted};
  }

  __device__ bool is_split(edge_range edges) const {
    return is_sound(edges) && edges.end - edges.begin > edge_type(problem_.shape.window_edges);
  }

  __device__ edge_type offset(std::int64_t row) const {
    return __ldg(problem_.graph.offsets().data() + min(row, problem_.shape.rows));
  }

  __device__ edge_range edges_of(std::int64_t group) const {
    const int rows = problem_.shape.group_rows;
    return {offset(group * rows), offset((group + 1) * rows)};
  }

  __device__ bool is_sound(edge_range edges) const {
    return edges.begin <= edges.end && edges.end <= problem_.graph.targets().size();
  }

  /// Collective. A search in which every thread tries one place, so it takes two or three steps.
  __device__ std::int64_t group_holding(edge_type index) const {
    std::int64_t first = 0;
    for (std::int64_t step = problem_.shape.groups; step > 1;) {
      step = ceil_div(step, block_threads);
      const std::int64_t tried = first + threadIdx.x * step;
      const bool is_before = threadIdx.x > 0 && tried < problem_.shape.groups &&
                             offset(tried * problem_.shape.group_rows) <= index;
      first += __syncthreads_count(is_before ? 1 : 0) * step;
    }
    return first;
  }

  __device__ void report(fault_kind kind, std::uint64_t index) const {
    if (!fold_type::keeps_nan && problem_.faults.caller_word == nullptr) {
      __trap();  // The user's operator might drop the NaN that marks the output.
    }
    problem_.faults.pass_on(first_fault(kind) - index);
  }

  __device__ edge fetch(edge_type index) const {
    return {static_cast<row_type>(__ldg(problem_.graph.targets().data() + index)),
            problem_.factors.of_edge(index), static_cast<Offset>(index)};
  }

  __device__ void resolve(edge& fetched) const {
    if (in_range(fetched.source, static_cast<row_type>(problem_.graph.columns()))) {
      fetched.factor *= problem_.factors.of_column(fetched.source);
    } else {
      report(fault_kind::target, fetched.index);
      fetched = {-1, cuda::std::numeric_limits<Real>::quiet_NaN(), fetched.index};
    }
    fetched.index = problem_.source.edge_name(fetched.index);
  }

  /// Collective. Says whether the offsets of all of the group's rows are sound.
  __device__ bool number_edges(gather_type& gather, std::int64_t first_row, edge_range part) const {
    bool is_bad = false;
    gather.number_edges([&](int i) {
      const edge_range row{offset(first_row + i), offset(first_row + i + 1)};
      if (i < problem_.shape.group_rows && first_row + i < problem_.shape.rows && !is_sound(row)) {
        report(fault_kind::offsets, first_row + i);
        is_bad = true;
      }
      return static_cast<int>(min(max(row.begin, part.begin), part.end) - part.begin);
    });
    return !block_any(is_bad);
  }

  __device__ void aggregate(const assignment& work, int slot) const {
    const edge_range part = work.edges;
    const auto& shape = problem_.shape;
    const std::int64_t first_row = work.group * shape.group_rows;
    const auto rows = static_cast<int>(min(problem_.shape.rows - first_row, shape.group_rows));
    const lane_team team = shape.tiles.team;
    const lane_columns columns = shape.tiles.columns(tile_, team.lane());
    const fold_type& fold = problem_.writer.fold;

    typename gather_type::total_type totals[Policy::rows_per_team];
    gather_type gather(storage_, fold, team, rows);
    const bool is_valid = number_edges(gather, first_row, part) && work.is_wanted;
#pragma unroll
    for (auto& total : totals) {
      total = is_valid ? identity_piece<Writer::piece_size>(fold) : Writer::invalid_total();
    }
    if (is_valid) {
      gather.run([&](int /*row*/, int number) { return fetch(part.begin + number); },
                 [&](edge& fetched) { resolve(fetched); }, problem_.source, columns, totals);
    }
#pragma unroll
    for (int i = 0; i < Policy::rows_per_team; ++i) {
      const int row = gather.owned_row(i);
      if (row < rows && slot != no_slot) {
        problem_.partials.at(slot, row, (tile_ << team.log2_size) + team.lane()) = totals[i];
      } else if (row < rows) {
        problem_.writer.write(static_cast<row_type>(first_row + row),
                              is_valid ? gather.degree(row) : 1, columns, totals[i]);
      }
    }
  }

  TempStorage& storage_;
  const problem_type& problem_;
  int tile_;
};

#pragma GCC visibility push(hidden)
template <class Task, int BlocksPerSm>
__global__ void __launch_bounds__(block_threads, BlocksPerSm)
    csr_aggregate_kernel(const __grid_constant__ typename Task::problem_type problem) {
  const auto tasks = static_cast<unsigned>(problem.shape.tasks());
  const auto index = static_cast<int>(blockIdx.x % tasks);
  const Task task(dynamic_shared<typename Task::TempStorage>(), problem, blockIdx.x / tasks);
  task.run(index);
}

template <class Total>
struct csr_scratch {
  split_group* splits;
  partial_totals<Total> partials;
};

template <class Fold, class Policy, int Size>
auto csr_layout(const csr_shape<Policy, Size>& shape) {
  return [shape](scratch_cursor& cursor) {
    return csr_scratch<piece<typename Fold::state, Size>>{
        cursor.take<split_group>(shape.windows),
        {cursor, shape.windows, shape.group_rows, shape.tiles}};
  };
}

template <class Policy, class T, class Fold, class Vertex, class Offset>
std::size_t csr_scratch_bytes(const csr_view<Vertex, Offset>& graph, std::int64_t most_degree,
                              int width) {
  return scratch_bytes(
      csr_layout<Fold>(csr_shape<Policy, csr_piece_size<T, Fold>>(graph, width, most_degree)));
}

/// Runs `call`, reading rows from `source`. The output is not empty.
template <class Policy, class Vertex, class Offset, class T, class Fold, class Source>
status aggregate_csr(const csr_view<Vertex, Offset>& graph, std::int64_t most_degree,
                     const aggregate_call<T, Offset, Fold>& call, const Source& source,
                     const env& where) {
  constexpr int size = csr_piece_size<T, Fold>;
  using real = accumulator_t<T>;
  using writer_type = row_writer<T, Offset, Fold, size>;
  using task = csr_task<Policy, Vertex, Offset, real, Source, writer_type>;
  constexpr int blocks_per_sm = resident_blocks<Policy, writer_type, Source>();

  csr_shape<Policy, size> shape(graph, call.width(), most_degree);
  shape.tiles.contiguous = source.aligned();
  const writer_type writer(call);
  const auto run = [&](const csr_scratch<typename writer_type::total_type>& scratch) {
    BALLAST_TRY(launch(csr_aggregate_kernel<task, blocks_per_sm>,
                       task_shape(shape.tasks() * shape.tiles.tiles(), block_threads,
                                  sizeof(typename task::TempStorage)),
                       where,
                       {graph, shape, edge_factors<real>(call), source, writer, scratch.splits,
                        scratch.partials, fault_log{nullptr, where.errors()}}));
    return combine_parts(
        writer, csr_rows<Offset>{graph.offsets().data(), graph.rows(), scratch.splits}, shape.tiles,
        {scratch.splits, static_cast<std::size_t>(shape.windows)}, scratch.partials, where);
  };
  return with_scratch(where, csr_layout<Fold>(shape), run);
}

template <class Policy, class Vertex, class Offset, class T, class Fold>
status aggregate_csr(const csr_view<Vertex, Offset>& graph, std::int64_t most_degree,
                     const aggregate_call<T, Offset, Fold>& call, const env& where) {
  return with_feature_source<csr_piece_size<T, Fold>>(call.input.features, [&](const auto& source) {
    return aggregate_csr<Policy>(graph, most_degree, call, source, where);
  });
}
#pragma GCC visibility pop

}  // namespace ballast::detail::aggregation
