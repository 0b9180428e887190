// Chooses the teams for a batch, and launches them.

#pragma once

#include <ballast/core/launch.cuh>
#include <ballast/core/scratch.cuh>
#include <ballast/qr/team_kernels.cuh>

#include <utility>

namespace ballast::detail::qr {

struct device_limits {
  int sms = 0;
  int shared_bytes = 0;  // of a block

  /// The most blocks of one launch that may be in teams of several.
  int team_blocks() const { return 2 * sms; }

  int most_tile_rows() const {
    const auto room = static_cast<int>(shared_bytes - sizeof(team_storage) - tile::bytes(0));
    const auto square = static_cast<int>(tile::bytes(strip_width) - tile::bytes(0));
    return room / square * strip_width;
  }
};

struct team_request {
  index rows;  // of the tallest matrix
  int least_tile_rows = qr::least_tile_rows;
  bool takes_parts = false;  // whether the job works through as many rows at a time as a team holds
};

#pragma GCC visibility push(hidden)
/// The scratch memory through which teams exchange. One launch uses it at a time.
class team_exchange {
public:
  /// For matrices of at most `rows`.
  team_exchange(scratch_cursor& cursor, const device_limits& device, index rows, index count)
      : device_(device) {
    const index blocks = ceil_div(rows + strip_width, least_tile_rows);
    if (blocks > 1 && 2 * count <= device.team_blocks()) {
      teams_ = static_cast<int>(count);
      layout_.mailboxes = cursor.take<mailbox>(min<index>(blocks * count, device.team_blocks()));
      layout_.totals = cursor.take<team_totals>(teams_);
      layout_.barriers = cursor.take<unsigned>(teams_);
    }
  }

  template <class Job>
  status launch_teams(const Job& job, const team_request& request, const dealing& dealt,
                      const env& where) {
    const index count = job.a.count;
    const index useful = teams_ > 0 ? ceil_div(request.rows, request.least_tile_rows) : 1;
    const auto team_size = [&](index blocks) {
      return static_cast<int>(max(min(useful, blocks / count), 1));
    };

    // A block to an SM, if a team then holds its matrix. Else two, which stream through it.
    const int sms = min(device_.sms, where.sm_limit());
    team_layout layout = layout_;
    layout.size = team_size(sms);
    const index share = round_up(ceil_div(request.rows, layout.size), strip_width);
    const int most_rows = device_.most_tile_rows();
    const bool streams = count > sms || (share > most_rows && !request.takes_parts);
    layout.tile_rows =
        static_cast<int>(min(share, streams ? min(most_rows, streamed_tile_rows) : most_rows));

    launch_shape shape{team_block_threads, std::numeric_limits<index>::max(),
                       sizeof(team_storage) + tile::bytes(layout.tile_rows), 2};
    unsigned wave = 0;
    BALLAST_TRY(size_grid(team_kernel<Job>, shape, where, wave));
    layout.size = static_cast<int>(
        min(ceil_div(request.rows, layout.tile_rows), streams ? team_size(wave) : layout.size));
    shape.useful_threads = count * layout.size * team_block_threads;
    shape.cooperative = layout.size > 1;
    if (layout.size > 1) {
      BALLAST_TRY(clear_barriers(where));
    }
    // With a team for each matrix, there is nothing to deal.
    return launch(team_kernel<Job>, shape, where, job, layout, count > wave ? dealt : dealing{});
  }

private:
  /// Barriers leave themselves ready, so once is enough.
  status clear_barriers(const env& where) {
    if (std::exchange(is_clear_, true)) {
      return {};
    }
    return cuda_status(
        cudaMemsetAsync(layout_.barriers, 0, teams_ * sizeof(unsigned), where.stream()),
        "clearing scratch");
  }

  device_limits device_;
  team_layout layout_;
  int teams_ = 0;
  bool is_clear_ = false;
};
#pragma GCC visibility pop

}  // namespace ballast::detail::qr
