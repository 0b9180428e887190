// Packs a valid graph into bins, step by step. It waits for the stream wherever the next step's
// size depends on the last.

#pragma once

#include <ballast/aggregate/plan/bin_edges.cuh>
#include <ballast/aggregate/plan/chunk_encoder.cuh>
#include <ballast/aggregate/plan/schedule.hpp>
#include <ballast/core/device_buffer.cuh>

#include <cub/device/device_scan.cuh>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

namespace ballast::detail::aggregation {

struct packing {
  device_buffer<std::byte> memory;
  packed_graph graph;
  aggregate_statistics statistics;
};

#pragma GCC visibility push(hidden)
/// Sets element i to `first + i * step`.
template <class T>
__global__ void __launch_bounds__(streaming_threads)
    sequence_kernel(span<T> values, T first, T step) {
  grid_for_each(values.size(), [&](std::int64_t i) { values[i] = first + i * step; });
}

template <class Policy, class Vertex, class Offset>
class plan_builder {
  using bins = typename Policy::bins;
  using partitioner = typename Policy::partitioner;
  using graph_type = csr_view<Vertex, Offset>;
  static constexpr int rows = bins::rows;

  /// The blocks for one tile that an H100 holds at once. They are equal in work, so more would
  /// gain nothing, and on a GPU that holds fewer they run in waves.
  static constexpr int most_blocks = 132 * bins::blocks_per_sm;

public:
  static bool may_pay(const graph_type& graph) {
    constexpr std::int64_t most = std::numeric_limits<int>::max() - 2 * rows;
    const auto edges = static_cast<std::int64_t>(graph.targets().size());
    return graph.rows() > 0 && edges >= graph.rows() * bins::least_mean_degree &&
           max(edges, max(graph.rows(), graph.columns())) <= most;
  }

  /// Lays out the scratch memory. Requires `may_pay(graph)`.
  plan_builder(scratch_cursor& cursor, const graph_type& graph)
      : graph_(graph),
        bins_(static_cast<int>(ceil_div(graph.rows(), rows))),
        sorter_(cursor, max<std::int64_t>(graph.targets().size(), graph.rows()), -1) {
    const std::size_t edges = graph.targets().size();
    edges_.format = {bit_width(graph.columns())};
    edges_.column_format = {bit_width(edges)};
    edges_.places = bins_ * rows;
    edges_.no_column = static_cast<int>(graph.columns());
    edges_.rows = cursor.take<placed_row>(edges_.places + 1);
    edges_.offsets = cursor.take<int>(edges_.places + 1);
    is_remaining_ = cursor.take<int>(edges + 1);
    shared_count_ = cursor.take<int>(1);
    bin_starts_ = cursor.take<bin_start>(bins_ + 1);

    // A shared column has two edges at least. A task has a chunk, ends a bin, or is half full.
    const std::size_t most_chunks = edges / 2 / chunk_columns + bins_;
    const std::size_t most_tasks = most_chunks + 2 * (bins_ + 4 * std::size_t{bins::most_tasks});
    chunks_ = cursor.take<chunk_record>(most_chunks);
    task_costs_ = cursor.take<std::int64_t>(most_tasks);
    task_parts_ = cursor.take<int>(most_tasks);

    std::size_t scan_bytes = 0;
    static_cast<void>(
        scan(nullptr, scan_bytes, nullptr, max<int>(edges, edges_.places) + 1, nullptr));
    const std::size_t lent =
        max(scan_bytes, max(Policy::order::workspace_bytes(graph),
                            partitioner::workspace_bytes(most_tasks, most_blocks)));
    lent_ = {cursor.take<std::byte>(lent), lent};
  }

  /// Leaves `result` alone if bins do not pay.
  status build(packing& result, const env& caller) {
    where_ = env(caller.stream(), lent_).with_sm_limit(caller.sm_limit());
    BALLAST_TRY(place_rows());
    BALLAST_TRY(sort_edges());
    std::vector<bin_start> starts(bins_ + 1);
    BALLAST_TRY(rank_shared_columns(starts));
    std::vector<chunk_record> candidates = cut_chunks(starts);
    BALLAST_TRY(encode(candidates, {}, nullptr));
    BALLAST_TRY(copy_and_wait(chunks_, candidates.data(), candidates.size(), where_.stream()));

    std::optional<bin_schedule<Policy>> schedule = choose_chunks(candidates, starts);
    if (!schedule) {
      return {};
    }
    BALLAST_TRY(deal_tasks(*schedule));
    return store(*schedule, result);
  }

private:
  static cudaError_t scan(void* storage, std::size_t& bytes, int* values, int count,
                          cudaStream_t stream) {
    return cub::DeviceScan::ExclusiveSum(storage, bytes, values, values, count, stream);
  }

  status scan_in_place(int* values, int count) const {
    std::size_t bytes = lent_.size();
    return cuda_status(scan(lent_.data(), bytes, values, count, where_.stream()), "scanning");
  }

  template <class T>
  status sequence(T* values, std::size_t count, T first, T step) const {
    return launch(sequence_kernel<T>, streaming_shape(count), where_, {values, count}, first, step);
  }

  template <class T>
  status upload(const std::vector<T>& values, T* to) const {
    return copy_and_wait(values.data(), to, values.size(), where_.stream());
  }

  status sort(std::int64_t count, int key_bits) {
    sorter_.count = count;
    sorter_.key_bits = key_bits;
    return sorter_.sort(where_);
  }

  status place_rows() {
    const auto count = static_cast<std::size_t>(graph_.rows());
    BALLAST_TRY(Policy::order::rank(graph_, {sorter_.keys.Current(), count}, where_));
    BALLAST_TRY(sequence(sorter_.payloads.Current(), count, 0U, 1U));
    BALLAST_TRY(sort(graph_.rows(), 64));
    BALLAST_TRY(launch(place_rows_kernel<rows, Vertex, Offset>, streaming_shape(edges_.places + 1),
                       where_, graph_, sorter_.payloads.Current(), edges_));
    BALLAST_TRY(scan_in_place(edges_.offsets, edges_.places + 1));
    return copy_and_wait(edges_.offsets + edges_.places, &edges_.count, 1, where_.stream());
  }

  status sort_edges() {
    BALLAST_TRY(launch(key_edges_kernel<rows, Vertex, Offset>, streaming_shape(edges_.count),
                       where_, graph_, edges_, sorter_.keys.Current(), sorter_.payloads.Current()));
    BALLAST_TRY(
        sort(edges_.count, bit_width(edges_.format.make(bins_ - 1, edges_.no_column, rows - 1))));
    edges_.keys = sorter_.keys.Current();
    edges_.positions = sorter_.payloads.Current();
    return {};
  }

  /// Sorts in the two halves of the buffers that the edges have left.
  status rank_shared_columns(std::vector<bin_start>& starts) {
    const int half = edges_.count / 2;
    sorter_.keys = {sorter_.keys.Alternate(), sorter_.keys.Alternate() + half};
    sorter_.payloads = {sorter_.payloads.Alternate(), sorter_.payloads.Alternate() + half};
    BALLAST_TRY(zero_scratch(shared_count_, where_));
    BALLAST_TRY(launch(list_shared_columns_kernel<rows>, streaming_shape(edges_.count), where_,
                       edges_, sorter_.keys.Current(), shared_count_));
    int count = 0;
    BALLAST_TRY(copy_and_wait(shared_count_, &count, 1, where_.stream()));
    BALLAST_TRY(sort(count, bit_width(edges_.column_format.make(bins_ - 1, 1, edges_.count))));
    BALLAST_TRY(launch(find_bin_starts_kernel<rows>, streaming_shape(bins_ + 1), where_, edges_,
                       {sorter_.keys.Current(), static_cast<std::size_t>(count)}, bin_starts_));
    return copy_and_wait(bin_starts_, starts.data(), starts.size(), where_.stream());
  }

  std::vector<chunk_record> cut_chunks(const std::vector<bin_start>& starts) const {
    std::vector<chunk_record> chunks;
    for (int bin = 0; bin < bins_; ++bin) {
      const int end = starts[bin + 1].shared_column;
      for (int first = starts[bin].shared_column; first < end; first += chunk_columns) {
        chunks.push_back({bin, first, min(end - first, chunk_columns)});
      }
    }
    return chunks;
  }

  status encode(const std::vector<chunk_record>& chunks, const packed_graph& packed,
                int* is_remaining) {
    if (chunks.empty()) {
      return {};
    }
    using miner = typename Policy::miner;
    BALLAST_TRY(upload(chunks, chunks_));
    return launch(encode_chunks_kernel<rows, miner>,
                  task_shape(chunks.size(), chunk_encoder<rows, miner>::threads), where_, edges_,
                  sorter_.keys.Current(), chunks_, packed, is_remaining);
  }

  auto layout_of(const bin_schedule<Policy>& schedule) const {
    return [&schedule, places = edges_.places](scratch_cursor& cursor) {
      const aggregate_statistics& sizes = schedule.statistics;
      return packed_graph{cursor.take<placed_row>(places + 1),
                          cursor.take<int>(places + 1),
                          cursor.take<int>(sizes.remaining_edges),
                          cursor.take<int>(sizes.remaining_edges),
                          cursor.take<chunk_header>(sizes.chunks),
                          cursor.take<int>(sizes.chunks * chunk_columns),
                          cursor.take<heap_unit>(schedule.heap_units),
                          cursor.take<bin_task>(sizes.tasks),
                          cursor.take<split_group>(schedule.splits.size()),
                          static_cast<int>(sizes.blocks),
                          static_cast<int>(schedule.splits.size()),
                          schedule.slots};
    };
  }

  /// The chunks that save least take the most bytes for each edge, so they go until the plan fits.
  std::optional<bin_schedule<Policy>> choose_chunks(const std::vector<chunk_record>& candidates,
                                                    const std::vector<bin_start>& starts) const {
    std::vector<int> edges(bins_);
    for (int bin = 0; bin < bins_; ++bin) {
      edges[bin] = starts[bin + 1].edge - starts[bin].edge;
    }
    const std::size_t most_bytes =
        2 * (graph_.offsets().size_bytes() + graph_.targets().size_bytes());
    for (int saving = bins::least_saved_loads;; saving += saving / 2 + 1) {
      bin_schedule<Policy> schedule(candidates, edges, saving);
      const aggregate_statistics& found = schedule.statistics;
      if (found.chunks == 0 || 100 * found.row_loads > bins::most_loads_percent * found.edges) {
        return std::nullopt;
      }
      if (scratch_bytes(layout_of(schedule)) <= most_bytes) {
        return schedule;
      }
    }
  }

  status deal_tasks(bin_schedule<Policy>& schedule) const {
    const std::size_t tasks = schedule.tasks.size();
    const int parts = min<int>(tasks, most_blocks);
    std::vector<int> part_of(tasks);
    BALLAST_TRY(upload(schedule.task_costs, task_costs_));
    BALLAST_TRY(partitioner::partition({task_costs_, tasks}, parts, {task_parts_, tasks}, where_));
    BALLAST_TRY(copy_and_wait(task_parts_, part_of.data(), tasks, where_.stream()));
    if (!is_assignment(part_of, tasks, parts)) {
      return {status_code::invalid_data,
              "the partitioner must give each task a part from 0 to parts - 1"};
    }
    schedule.statistics.blocks = chain_tasks(schedule.tasks, part_of, parts);
    return {};
  }

  status store(const bin_schedule<Policy>& schedule, packing& result) {
    const std::size_t bytes = scratch_bytes(layout_of(schedule));
    BALLAST_TRY(result.memory.resize(bytes));
    scratch_cursor cursor(result.memory.data());
    result.graph = layout_of(schedule)(cursor);
    result.statistics = schedule.statistics;
    result.statistics.bytes = static_cast<std::int64_t>(bytes);

    BALLAST_TRY(upload(schedule.headers, result.graph.chunks));
    BALLAST_TRY(upload(schedule.tasks, result.graph.tasks));
    BALLAST_TRY(upload(schedule.splits, result.graph.splits));
    BALLAST_TRY(sequence(is_remaining_, edges_.count + 1, 1, 0));
    BALLAST_TRY(encode(schedule.chunks, result.graph, is_remaining_));
    BALLAST_TRY(scan_in_place(is_remaining_, edges_.count + 1));
    BALLAST_TRY(launch(write_remaining_kernel<rows, Vertex, Offset>, streaming_shape(edges_.count),
                       where_, graph_, edges_, is_remaining_, result.graph));
    return wait(where_);
  }

  graph_type graph_;
  int bins_;
  edge_sorter<std::uint64_t, std::uint32_t> sorter_;
  bin_edges<rows> edges_{};
  int* is_remaining_;
  int* shared_count_;
  bin_start* bin_starts_;
  chunk_record* chunks_;
  std::int64_t* task_costs_;
  int* task_parts_;
  span<std::byte> lent_;  // to the order, the scans and the partitioner
  env where_;
};
#pragma GCC visibility pop

}  // namespace ballast::detail::aggregation
